"""Polarity: how far a term moves the log-odds that a tweet is positive, against other tweets of the same source."""

from dataclasses import dataclass

import numpy as np

from corpus.runtime.arrays import Numbers
from corpus.terms.evidence import Evidence
from corpus.terms.weights import SIGNIFICANT

# How far polarities are expected to lie from 0, and from what related terms suggest: standard deviations.
SPREAD_ALONE = 0.6
SPREAD_AMONG_RELATED = 0.3

_MOST_STEPS = 30
_SETTLED = 1e-6


@dataclass(frozen=True)
class Polarities:
    """For each term. `lean` is above 0 where its own tweets are more often positive than their sources' are."""

    estimates: Numbers
    deviations: Numbers
    lean: Numbers

    @property
    def weights(self) -> Numbers:
        """The estimates, or 0 where related terms outvote a term's own tweets."""
        return np.where(self.estimates * self.lean > 0, self.estimates, 0.0)

    @property
    def interval(self) -> tuple[Numbers, Numbers]:
        low = self.estimates - SIGNIFICANT * self.deviations
        high = self.estimates + SIGNIFICANT * self.deviations
        return np.minimum(low, self.weights), np.maximum(high, self.weights)


def estimate_polarities(
    evidence: Evidence, expected: Numbers | float = 0.0, spread: Numbers | float = SPREAD_ALONE
) -> Polarities:
    """Fits each term's logistic model under a normal prior, by Newton's method."""
    size = len(evidence.codes)
    terms = np.searchsorted(evidence.codes, evidence.cell_codes)

    def surplus_and_information(estimates: Numbers) -> tuple[Numbers, Numbers]:
        """How many more of a term's tweets are positive than these estimates predict, and that number's variance."""
        chances = 1 / (1 + np.exp(-evidence.cell_odds - estimates[terms]))
        surplus = np.bincount(terms, evidence.cell_positives - evidence.cell_weights * chances, size)
        return surplus, np.bincount(terms, evidence.cell_weights * chances * (1 - chances), size)

    estimates = np.zeros(size)
    lean, _ = surplus_and_information(estimates)
    for _ in range(_MOST_STEPS):
        surplus, information = surplus_and_information(estimates)
        precision = information + spread**-2
        step = (surplus - (estimates - expected) / spread**2) / precision
        estimates += step.clip(-1, 1)
        if np.abs(step).max(initial=0) < _SETTLED:
            break
    return Polarities(estimates, precision**-0.5, lean.round(9))
