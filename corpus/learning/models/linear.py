"""The linear model: fitted to distant labels, and then to people's. Its weights were chosen as docs/models.md says."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from corpus.learning.features import BITS, MEASURES, STYLE, Features
from corpus.runtime.arrays import Ints, Numbers
from corpus.scheme import CLASSES

POSITIVE, NEGATIVE, NEUTRAL = range(len(CLASSES))

# a source with less of a class cannot be balanced by itself
_FEWEST = 5
_SMALLEST_SHARE = 0.02
_PLACES = {name: place for place, name in enumerate([*MEASURES, *(f"spread {name}" for name in MEASURES), *STYLE])}
# In standard deviations of polarity.
_SIGNS_OF_FEELING = {"most positive": 1.2, "most negative": 2, "exclamation": 1, "swearing": 0.7, "drawn out": 0.6}
_SIGNS_OF_FEELING |= {"length": 0.2, "first person": 0.15}


@dataclass(frozen=True)
class Linear:
    """A column for each output. `dense` has rows for the measures, then the vectors, then the bias."""

    ngrams: Numbers
    dense: Numbers

    def __call__(self, features: Features) -> Numbers:
        return np.asarray(features.ngrams @ self.ngrams + features.dense @ self.dense[:-1] + self.dense[-1])

    def __add__(self, other: "Linear") -> "Linear":
        return Linear(self.ngrams + other.ngrams, self.dense + other.dense)

    def __matmul__(self, mix: Any) -> "Linear":
        return Linear(*((part @ np.asarray(mix)).astype(np.float32) for part in (self.ngrams, self.dense)))

    def shifted(self, bias: Any) -> "Linear":
        return Linear(self.ngrams, np.vstack([self.dense[:-1], self.dense[-1] + bias]).astype(np.float32))


def _of_measures(like: Features, weights: dict[str, float]) -> Linear:
    dense = np.zeros((like.dense.shape[1] + 1, 1), np.float32)
    dense[[_PLACES[name] for name in weights], 0] = list(weights.values())
    return Linear(np.zeros((2**BITS, 1), np.float32), dense)


def groups_of(sides: Numbers, sources: Ints) -> Ints:
    """Sources, with those that hold one side only, as positive.csv does, taken together."""
    groups = np.unique(sources, return_inverse=True)[1] + 1
    for _ in range(2):
        totals = np.bincount(groups, minlength=1)
        ones = np.bincount(groups, sides, minlength=1)
        is_mixed = np.minimum(ones, totals - ones) >= np.maximum(_FEWEST, _SMALLEST_SHARE * totals)
        groups = np.where(is_mixed[groups], groups, 0 if is_mixed[0] or not totals[0] else (totals * is_mixed).argmax())
    return groups


def balanced(sides: Numbers, sources: Ints, within: Numbers | None = None) -> Numbers:
    """Weights under which a tweet's source says nothing of its side."""
    cells = groups_of(sides, sources) * 2 + sides
    within = np.ones(len(cells)) if within is None else within
    counts, sums = (np.bincount(cells, weights, minlength=cells.max() // 2 * 2 + 2) for weights in (None, within))
    return np.asarray(within * np.repeat(counts.reshape(-1, 2).min(1), 2)[cells] / sums[cells])


def _design(features: Features, scales: Numbers, *more: Numbers) -> tuple[Any, Ints]:
    """Over the n-grams that occur, which are returned too."""
    used = np.flatnonzero(np.bincount(features.ngrams.indices, minlength=1))
    dense = sparse.csr_matrix(np.hstack([features.dense * scales, *more]).astype(np.float32))
    return sparse.hstack([features.ngrams[:, used], dense], format="csr"), used


def _fitted(weights: Numbers, bias: Numbers, used: Ints, scales: Numbers) -> Linear:
    ngrams = np.zeros((2**BITS, len(weights)), np.float32)
    ngrams[used] = weights[:, : len(used)].T
    dense = (weights[:, len(used) : len(used) + len(scales)] * scales).T
    return Linear(ngrams, np.vstack([dense, bias]).astype(np.float32))


def _scales(features: Features, lexicons: float, style: float, vectors: float) -> Numbers:
    return np.repeat([lexicons, style, vectors], [2 * len(MEASURES), len(STYLE), features.vectors.shape[1]])


def _ridge(features: Features, sides: Numbers, weights: Numbers, penalty: float, scales: Numbers) -> Linear:
    from sklearn.linear_model import Ridge

    matrix, used = _design(features, scales)
    ridge = Ridge(penalty, solver="sparse_cg", tol=1e-3, copy_X=False).fit(matrix, sides * 2 - np.float32(1), weights)
    return _fitted(ridge.coef_[None], np.array([ridge.intercept_]), used, scales)


def _standardised(linear: Linear, ordinary: Features, weight: float = 1) -> Linear:
    scores = linear(ordinary)[:, 0]
    return linear.shifted(-np.median(scores)) @ [[weight / scores.std() if scores.std() > 1e-6 else 0]]


def fit_distant(features: Features, labels: Ints, sources: Ints, ordinary: Features, share: float) -> Linear:
    """Polarity comes from the polar tweets; feeling from those against the neutral ones, which are merely calm.

    Both are standardised on `ordinary` tweets, of which `share` then come out neutral.
    """
    is_polar = labels != NEUTRAL
    is_positive = labels[is_polar] == POSITIVE
    weights = np.ones(len(labels))
    weights[is_polar] = balanced(is_positive, sources[is_polar])
    learnt = _ridge(features[is_polar], is_positive, weights[is_polar], 4, _scales(features, 0, 0, 1))
    polarity = _standardised(learnt, ordinary)
    for kind, weight in (("", 1), ("spread ", 0.15)):  # the lexicons, and the words that are used as theirs are
        polarity += _standardised(
            _of_measures(features, {f"{kind}positive": 1, f"{kind}negative": -1}), ordinary, weight
        )
    polarity = polarity @ [[1 / max(polarity(ordinary).std(), 1e-6)]] + _of_measures(features, {"swearing": -1})
    feeling = _of_measures(features, _SIGNS_OF_FEELING)
    if not is_polar.all():
        weights = balanced(is_polar, sources, weights)
        learnt = _ridge(features, is_polar, weights, 30, _scales(features, 0, 0.5, 3))
        feeling += _standardised(learnt, ordinary, 0.5)
    model = polarity @ [[1, -1, 0]] + feeling @ [[1, 1, 0]]
    return model.shifted(neutral_bias(model(ordinary), share))


def neutral_bias(scores: Numbers, share: float) -> Numbers:
    """What to add to the scores so that this share of them is neutral."""
    lead = scores[:, :NEUTRAL].max(1) - scores[:, NEUTRAL]
    return np.array([0, 0, np.quantile(lead, share) if share else -1e6])


def fit_people(features: Features, labels: Ints, distant: Linear | None) -> Linear:
    """The distant model's scores are features that are hardly penalised, so a few labels only correct it."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.utils.class_weight import compute_sample_weight

    scales = _scales(features, 1, 1, 1)
    head_start = distant @ np.array([[1, 1], [-1, 1], [0, 0]]) if distant else None
    matrix, used = _design(features, scales, *([head_start(features)] if head_start else []))
    # The factor stands for C, which scikit-learn 1.10 replaces by alpha.
    weights = (0.8 if distant else 2) * compute_sample_weight("balanced", labels)
    fitted = LogisticRegression(max_iter=200).fit(matrix, labels, weights)
    model: Linear = _fitted(fitted.coef_, fitted.intercept_, used, scales)
    if head_start:
        model += head_start @ fitted.coef_[:, -2:].T
    spread = np.eye(len(CLASSES))[fitted.classes_]
    is_unseen = ~spread.any(0)
    mix: Numbers = spread if len(spread) > 2 else np.diff(spread, axis=0) / 2
    over_classes: Linear = (model @ mix).shifted(np.where(is_unseen, -1e6, 0))
    return over_classes
