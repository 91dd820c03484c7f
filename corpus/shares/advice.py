"""How to get the sample of people's labels that would correct a table of shares."""

import shlex
from collections.abc import Sequence

from corpus.classes import Classes, is_sentiment
from corpus.options import ShareOptions
from corpus.shares.estimates import interval
from corpus.shares.groups import PERIODS

_LABELS_PER_GROUP = 200
_LARGEST_TASK = 100_000
_USUAL_SHARE = 0.3


def advice_on(
    options: ShareOptions, kinds: Sequence[str], classes: Classes, sizes: Sequence[int], selected: int
) -> str:
    """`sizes` are the groups'. A task draws from all that is selected, of which a topic may be a small part."""
    size = min(_LABELS_PER_GROUP * len(sizes), _LARGEST_TASK, selected)
    stratum = _stratum_for(kinds)
    if list(kinds) == [stratum]:
        labels = [min(size / len(sizes), posts) for posts in sizes]
    else:
        labels = [size * posts / selected for posts in sizes]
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
    """`labels` holds the number that each group is likely to get."""
    least = _points_with(max(labels))
    most = _points_with(min(labels))
    if least == most:
        return f"Expect about ±{least} points."
    return f"Expect about ±{least} points in the largest group, and ±{most} in the smallest."


def _points_with(labels: float) -> int:
    low, high = interval(_USUAL_SHARE, max(labels, 1))
    return round(100 * (high - low) / 2)
