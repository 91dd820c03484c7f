"""Scores from predictions, with bootstrap intervals."""

from dataclasses import dataclass

import numpy as np

from corpus.classes import Classes
from corpus.runtime.arrays import Ints, Numbers
from corpus.scheme import CLASSES

_RESAMPLES = 2000


@dataclass(frozen=True)
class Scores:
    """Macro averages run over the classes that the test has."""

    overall: dict[str, float]
    by_class: list[tuple[str, float, float, float, int]]  # label, precision, recall, F1, support


def _measures(confusions: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    right = np.diagonal(confusions, axis1=-2, axis2=-1)
    true = confusions.sum(-1)
    predicted = confusions.sum(-2)
    return (right / np.maximum(predicted, 1), right / np.maximum(true, 1), 2 * right / np.maximum(true + predicted, 1))


def _macro_f1(confusions: Numbers) -> Numbers:
    return np.asarray(_measures(confusions)[2].sum(-1) / (confusions.sum(-1) > 0).sum(-1))


def macro_f1(truth: Ints, predicted: Ints) -> float:
    return float(_macro_f1(_confusion(truth, predicted)))


def majority_f1(truth: Ints) -> float:
    """The score of always answering the commonest class."""
    return macro_f1(truth, np.full_like(truth, np.bincount(truth).argmax()))


def _confusion(truth: Ints, predicted: Ints) -> Numbers:
    size = max(truth.max(), predicted.max()) + 1
    return np.bincount(truth * size + predicted, minlength=size**2).reshape(size, size)


def _resampled_f1(truth: Ints, predictions: list[Ints], keys: Ints, seed: int) -> list[Numbers]:
    """Each prediction's macro-F1 on the same resamples. Duplicates are drawn together: they are one observation."""
    cells, cell_of_tweet = np.unique(np.column_stack([truth, *predictions]), axis=0, return_inverse=True)
    groups = np.unique(keys, return_inverse=True)[1]
    counts = np.zeros((groups.max() + 1, len(cells)), np.int32)
    np.add.at(counts, (groups, cell_of_tweet.ravel()), 1)
    patterns, times = np.unique(counts, axis=0, return_counts=True)
    resampled = np.random.default_rng(seed).multinomial(len(counts), times / len(counts), _RESAMPLES) @ patterns
    size = cells.max() + 1
    scores = []
    for predicted in cells.T[1:]:
        confusions = np.zeros((size, size, _RESAMPLES), int)
        np.add.at(confusions, (cells[:, 0], predicted), resampled.T)
        scores.append(_macro_f1(confusions.transpose(2, 0, 1)))
    return scores


def score(truth: Ints, predicted: Ints, keys: Ints, seed: int, classes: Classes = CLASSES) -> Scores:
    confusion = _confusion(truth, predicted)
    precision, recall, f1 = _measures(confusion)
    present = np.flatnonzero(confusion.sum(1))
    [resampled] = _resampled_f1(truth, [predicted], keys, seed)
    low, high = np.quantile(resampled, [0.025, 0.975])
    overall = {
        "accuracy": (truth == predicted).mean(),
        "precision": precision[present].mean(),
        "recall": recall[present].mean(),
        "macro_f1": f1[present].mean(),
        "f1_low": low,
        "f1_high": high,
        "majority_f1": majority_f1(truth),
    }
    return Scores(
        {name: float(value) for name, value in overall.items()},
        [
            (classes[code], float(precision[code]), float(recall[code]), float(f1[code]), int(confusion[code].sum()))
            for code in present
        ],
    )


def resampled_f1(truth: Ints, predicted: Ints, keys: Ints, seed: int) -> Numbers:
    """The macro-F1 of each bootstrap resample, in which tweets with one key are drawn together."""
    return _resampled_f1(truth, [predicted], keys, seed)[0]


def paired_difference(truth: Ints, first: Ints, second: Ints, keys: Ints, seed: int = 0) -> dict[str, float]:
    """The second's macro-F1 less the first's on the same resamples, its 95% interval and a two-sided p."""
    of_first, of_second = _resampled_f1(truth, [first, second], keys, seed)
    differences = of_second - of_first
    low, high = np.quantile(differences, [0.025, 0.975])
    tail = min((differences <= 0).sum(), (differences >= 0).sum())
    first_f1 = macro_f1(truth, first)
    second_f1 = macro_f1(truth, second)
    p = min(2 * (tail + 1) / (_RESAMPLES + 1), 1)
    return {
        "first_f1": first_f1,
        "second_f1": second_f1,
        "difference": second_f1 - first_f1,
        "low": float(low),
        "high": float(high),
        "p": float(p),
        "majority_f1": majority_f1(truth),
    }
