"""What a tweet's answers in a task come to, and how well the annotators agree."""

from collections.abc import Collection, Sequence
from itertools import groupby

import numpy as np

from corpus.runtime.arrays import Ints
from corpus.scheme import DISPUTED, SKIP
from corpus.store.records import Row


def by_tweet(answers: Sequence[Row]) -> dict[int, list[Row]]:
    return {tweet: list(rows) for tweet, rows in groupby(answers, lambda answer: answer.tweet)}


def is_disputed(answers: Sequence[Row]) -> bool:
    """Whether all have answered, and differ. A majority settles nothing: the lone reader may have seen the irony."""
    labels = {answer.label for answer in answers}
    return None not in labels and len(labels) > 1


def outcome_of(answers: Sequence[Row]) -> str | None:
    """The label that a tweet's answers give it, once all have answered."""
    if is_disputed(answers):
        return answers[0].ruling or DISPUTED
    return answers[0].label if all(answer.label for answer in answers) else None


def krippendorff_alpha(labels_by_tweet: Sequence[Collection[str]]) -> float | None:
    """Alpha for nominal labels: 1 less the ratio of the disagreement that is observed to that of chance."""
    comparable = [list(labels) for labels in labels_by_tweet if len(labels) > 1]
    used = sorted({label for labels in comparable for label in labels})
    if len(used) < 2:
        return None
    counts = np.array([[labels.count(label) for label in used] for labels in comparable])
    return 1 - sum(map(_disagreement, counts)) / _disagreement(counts.sum(axis=0))


def _disagreement(counts: Ints) -> float:
    """Of some answers, counted by label: the ordered pairs that differ, over the number of answers less one."""
    answers = counts.sum()
    return float((answers**2 - (counts**2).sum()) / (answers - 1))


def opinions_in(answers: Sequence[Row]) -> dict[str, str]:
    """A tweet's labels by annotator. To skip it is to give no opinion."""
    return {answer.annotator: answer.label for answer in answers if answer.label not in (None, SKIP)}
