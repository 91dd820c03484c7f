"""Scores from predictions, with bootstrap intervals."""

from dataclasses import dataclass

import numpy as np

from corpus.runtime.arrays import Ints, Numbers
from corpus.scheme import CLASSES

_RESAMPLES = 2000
_N = len(CLASSES)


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
    return np.bincount(truth * _N + predicted, minlength=_N**2).reshape(_N, _N)


def _resample(cells: Ints, size: int, keys: Ints, seed: int) -> Numbers:
    """Counts of each cell in each resample. Duplicates are drawn together, since they are one observation."""
    groups = np.unique(keys, return_inverse=True)[1]
    counts = np.zeros((groups.max() + 1, size), np.int32)
    np.add.at(counts, (groups, cells), 1)
    patterns, times = np.unique(counts, axis=0, return_counts=True)
    return np.asarray(np.random.default_rng(seed).multinomial(len(counts), times / len(counts), _RESAMPLES) @ patterns)


def score(truth: Ints, predicted: Ints, keys: Ints, seed: int) -> Scores:
    confusion = _confusion(truth, predicted)
    precision, recall, f1 = _measures(confusion)
    present = np.flatnonzero(confusion.sum(1))
    resampled = _resample(truth * _N + predicted, _N**2, keys, seed).reshape(-1, _N, _N)
    low, high = np.quantile(_macro_f1(resampled), [0.025, 0.975])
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
            (CLASSES[code], float(precision[code]), float(recall[code]), float(f1[code]), int(confusion[code].sum()))
            for code in present
        ],
    )


def paired_difference(truth: Ints, first: Ints, second: Ints, keys: Ints, seed: int = 0) -> dict[str, float]:
    """The second's macro-F1 less the first's on the same resamples, its 95% interval and a two-sided p."""
    cubes = _resample((truth * _N + first) * _N + second, _N**3, keys, seed).reshape(-1, _N, _N, _N)
    differences = _macro_f1(cubes.sum(2)) - _macro_f1(cubes.sum(3))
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
