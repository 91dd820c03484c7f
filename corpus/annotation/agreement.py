"""The measures of agreement. To skip a tweet is to give no opinion of it, so a skip counts in none of them."""

from collections.abc import Mapping
from typing import NamedTuple

from pandas import DataFrame

from corpus.runtime.frames import to_frame
from corpus.scheme import KNOWN_LABELS, SKIP

Pairs = Mapping[tuple[str, str], int]  # how many tweets have each pair of labels


class Agreement(NamedTuple):
    tweets: int
    agreement: float | None
    kappa: float | None


def pair_agreement(pairs: Pairs) -> Agreement:
    """How many tweets two labellers both judged, the share of equal labels, and Cohen's kappa.

    Kappa is undefined where both always give the same one label.
    """
    from sklearn.metrics import cohen_kappa_score

    judged = {pair: tweets for pair, tweets in pairs.items() if SKIP not in pair}
    if not judged:
        return Agreement(0, None, None)
    equal = sum(tweets for (first, second), tweets in judged.items() if first == second)
    firsts, seconds = zip(*judged, strict=True)
    kappa = None
    if len({*firsts, *seconds}) > 1:
        kappa = float(cohen_kappa_score(firsts, seconds, sample_weight=list(judged.values())))
    return Agreement(sum(judged.values()), equal / sum(judged.values()), kappa)


def confusion_table(pairs: Pairs) -> DataFrame:
    """The first label of each pair down, and the second across."""
    used = {label for pair in pairs for label in pair}
    labels = [label for label in KNOWN_LABELS if label in used] + sorted(used - set(KNOWN_LABELS))
    rows = [(first, *(pairs.get((first, second), 0) for second in labels)) for first in labels]
    return to_frame(["label", *labels], rows)
