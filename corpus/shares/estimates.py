"""A class's share from a sample of people's labels, sharpened by a labeller's verdicts on all posts.

It is prediction-powered inference (Angelopoulos and others, 2023), in which the labeller counts only as far as it
agrees with people. So a useless one leaves the sample's own answer.
"""

import math
from typing import NamedTuple

import numpy as np

from corpus.runtime.arrays import Mask, Numbers
from corpus.terms.weights import SIGNIFICANT

_FEWEST_TO_CORRECT = 10  # checked posts on each side of the class, by people and by the labeller
_LEAST_VARIANCE_LEFT = 0.25  # a small sample may happen to hold none of the labeller's errors
_FEWEST_FOR_WILSON = 4


class Estimate(NamedTuple):
    share: float
    effective_size: float  # of a plain random sample that would be as exact


def estimate_share(is_class: Mask, surplus: Numbers, weights: Numbers) -> Estimate:
    """Each array has an entry for each checked post.

    `surplus` is 1 if the labeller gave it the class, else 0, less the labeller's share in the whole group. It is 0
    for a post on which the labeller is not trusted.
    """
    weights = weights / weights.sum()
    size = 1 / (weights**2).sum()
    share = float(weights @ is_class)
    fewest = min(is_class.sum(), (~is_class).sum(), (surplus > 0).sum(), (surplus < 0).sum())
    if fewest < _FEWEST_TO_CORRECT:
        return Estimate(share, size)
    mean_surplus = weights @ surplus
    errors = is_class - share
    deviations = surplus - mean_surplus
    trust = float(np.clip((weights @ (errors * deviations)) / (weights @ deviations**2), 0, 1))
    left = (weights @ (errors - trust * deviations) ** 2) / (weights @ errors**2)
    left *= 1 + 2 / size  # for having fitted the trust to the same posts
    if left >= 1:
        return Estimate(share, size)
    return Estimate(float(np.clip(share - trust * mean_surplus, 0, 1)), size / max(left, _LEAST_VARIANCE_LEFT))


def interval(share: float, size: float) -> tuple[float, float]:
    """Wilson's 95% interval, or Clopper and Pearson's where there are too few on one side for that to hold."""
    hits = share * size
    misses = size - hits
    if round(min(hits, misses), 6) < _FEWEST_FOR_WILSON:
        from scipy.special import betaincinv

        low = betaincinv(hits, misses + 1, 0.025) if hits > 1e-9 else 0
        high = betaincinv(hits + 1, misses, 0.975) if misses > 1e-9 else 1
        return float(low), float(high)
    squared = SIGNIFICANT**2
    centre = (hits + squared / 2) / (size + squared)
    reach = SIGNIFICANT * math.sqrt(hits * misses / size + squared / 4) / (size + squared)
    return centre - reach, centre + reach
