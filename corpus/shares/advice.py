"""How to get the sample of people's labels that would correct a table of shares."""

import shlex
from collections.abc import Sequence

import numpy as np

from corpus.classes import Classes, is_sentiment
from corpus.options import ShareOptions
from corpus.runtime.arrays import Ints, Numbers
from corpus.shares.estimates import interval
from corpus.shares.groups import PERIODS, ChosenTweets

_LABELS_PER_GROUP = 200
_LARGEST_TASK = 100_000
_USUAL_SHARE = 0.3


def advice_on(
    options: ShareOptions, kinds: Sequence[str], classes: Classes, groups: Sequence[Ints], chosen: ChosenTweets
) -> str:
    """A task draws from all that is chosen, of which a topic may be a small part."""
    size = min(_LABELS_PER_GROUP * len(groups), _LARGEST_TASK, int(chosen.is_chosen.sum()))
    stratum = _stratum_for(kinds)
    posts_per_label = _posts_per_label(chosen, stratum, size)
    # Kish's effective size: labels that stand for unequal numbers of posts are worth fewer.
    labels = [len(tweets) / posts_per_label[tweets].mean() for tweets in groups]
    return (
        f"These shares are the opinion of {', '.join(options.labels)}, which may be far from people's. "
        f"To correct them, have people label a sample, and add --people check:\n"
        f"  {_command(options, classes, size, stratum)}\n"
        f"{_width_to_expect(labels)}"
    )


def _stratum_for(kinds: Sequence[str]) -> str | None:
    """What a task should take equally many of, so that every group gets labels."""
    if "year" in kinds:
        return "year"
    if any(kind in PERIODS for kind in kinds):
        return "month"
    return "collection" if "collection" in kinds else None


def _posts_per_label(chosen: ChosenTweets, stratum: str | None, size: int) -> Numbers:
    """By `tweets.id`, how many posts a label in its stratum stands for. What a small one cannot take goes to others."""
    strata = sorted(chosen.grouped_by([stratum] if stratum else []).values(), key=len)
    posts_per_label = np.zeros(len(chosen.is_chosen))
    left = float(size)
    for filled, tweets in enumerate(strata):
        labels = min(left / (len(strata) - filled), len(tweets))
        posts_per_label[tweets] = len(tweets) / labels
        left -= labels
    return posts_per_label


def _command(options: ShareOptions, classes: Classes, size: int, stratum: str | None) -> str:
    flags = [
        ("size", size),
        ("stratify", stratum),
        ("snapshot", options.snapshot),
        ("where", options.where),
        ("classes", None if is_sentiment(classes) else ",".join(classes)),
        *(("collection", name) for name in options.collections),
    ]
    words = " ".join(f"--{flag} {shlex.quote(str(value))}" for flag, value in flags if value)
    return f"corpus task create check --annotator NAME {words}"


def _width_to_expect(labels: Sequence[float]) -> str:
    """`labels` holds the size of the plain random sample that each group's labels are worth."""
    least = _points_with(max(labels))
    most = _points_with(min(labels))
    if least == most:
        return f"Expect about ±{least} points."
    return f"Expect from about ±{least} to ±{most} points, depending on the group."


def _points_with(labels: float) -> int:
    low, high = interval(_USUAL_SHARE, max(labels, 1))
    return round(100 * (high - low) / 2)
