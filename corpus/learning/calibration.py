"""Probabilities from a model's scores, by temperature scaling (Guo, Pleiss, Sun and Weinberger, 2017)."""

import numpy as np

from corpus.runtime.arrays import Ints, Numbers

FEWEST_LABELS = 100


def probabilities(scores: Numbers, temperature: float) -> Numbers:
    odds = np.exp((scores - scores.max(1, keepdims=True)) / temperature)
    return np.asarray(odds / odds.sum(1, keepdims=True))


def fit_temperature(scores: Numbers, labels: Ints) -> float:
    """The one under which the labels are likeliest. The scores must be of a model that had not seen them."""
    from scipy.optimize import minimize_scalar

    def surprise(temperature: float) -> float:
        return float(-np.log(probabilities(scores, temperature)[np.arange(len(labels)), labels] + 1e-9).mean())

    return float(minimize_scalar(surprise, bounds=(0.05, 50), method="bounded").x)
