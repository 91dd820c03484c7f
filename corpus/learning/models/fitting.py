"""Fitting the linear model of `model train`: to distant labels, then to a model's, and then to people's.

Its weights were chosen as docs/models.md says.
"""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

from corpus.classes import Classes, is_sentiment
from corpus.learning.cue_evidence import CUE_COLUMNS, KINDS_OF_CUES
from corpus.learning.linear import (
    NEUTRAL_CODE,
    NEVER,
    POSITIVE_CODE,
    Features,
    Linear,
    polar_classes,
    rows_of,
    side_by_side,
    with_neutral_share,
)
from corpus.learning.models.features import BITS, MEASURES, STYLE_MEASURES
from corpus.runtime.arrays import Ints, Numbers
from corpus.scheme import CLASSES
from corpus.terms.strata import has_both_sides, pool_one_sided

_SPREAD_VOTE = 0.15
_FOR_NOISY_LABELS = 0.3  # a model's labels are held to less than people's
# For positive, negative and neutral.
_CUE_VOTES = {"smiling bracket": (2, 0, 0), "positive": (3, 0, 0), "negative": (0, 3, 0)}
# In standard deviations of polarity.
_SIGNS_OF_FEELING = {
    "most positive": 1.2,
    "most negative": 2,
    "exclamation": 1,
    "swearing": 0.7,
    "drawn out": 0.6,
    "length": 0.2,
    "first person": 0.15,
}


def source_groups(sides: Numbers, sources: Ints) -> Ints:
    """A number for each tweet's source. If the one-sided ones are so together too, they join the largest other."""
    groups = pool_one_sided(sides, sources)
    has_both = has_both_sides(sides, groups)
    largest = (np.bincount(groups, minlength=1) * has_both).argmax()
    return np.where(has_both[groups], groups, largest)


def balanced(sides: Numbers, sources: Ints, within: Numbers | None = None) -> Numbers:
    """Weights under which a tweet's source says nothing of its side: in each source, both weigh as the rarer one does.

    `within` gives the tweets' weights among those of the same source and side.
    """
    cells = source_groups(sides, sources) * 2 + sides
    within = np.ones(len(cells)) if within is None else within
    size = cells.max() // 2 * 2 + 2
    rarer_side = np.bincount(cells, minlength=size).reshape(-1, 2).min(1)
    return np.asarray(within * np.repeat(rarer_side, 2)[cells] / np.bincount(cells, within, size)[cells])


def _by_measures(weights: dict[str, float]) -> Linear:
    """A model whose weights are set by hand."""
    column = np.array([[weights.get(name, 0)] for name in MEASURES], np.float32)
    return Linear({"measures": column}, np.zeros(1))


def _fit(estimator: Any, features: Features, targets: Numbers, weights: Numbers, scales: dict[str, Any]) -> Linear:
    """Fits an estimator to the n-grams and to the blocks named in `scales`. A larger scale means a lighter penalty."""
    used = np.flatnonzero(np.bincount(features["ngrams"].indices, minlength=1))  # most columns are empty
    blocks = {"ngrams": features["ngrams"][:, used]}
    blocks |= {name: (features[name] * scale).astype(np.float32) for name, scale in scales.items()}
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        estimator.fit(side_by_side(list(blocks.values())), targets, weights)

    widths = {name: matrix.shape[1] for name, matrix in blocks.items()}
    learnt = Linear.fitted(widths, estimator.coef_, estimator.intercept_)
    ngrams = np.zeros((2**BITS, len(learnt.bias)), np.float32)
    ngrams[used] = learnt.weights["ngrams"]
    unscaled = {name: (learnt.weights[name].T * scale).T.astype(np.float32) for name, scale in scales.items()}
    return Linear({"ngrams": ngrams, **unscaled}, learnt.bias)


def _ridge(features: Features, sides: Numbers, weights: Numbers, penalty: float, scales: dict[str, Any]) -> Linear:
    ridge = Ridge(penalty, solver="sparse_cg", tol=1e-3, copy_X=False)
    return _fit(ridge, features, sides * 2 - np.float32(1), weights, scales)


def fit_distant(features: Features, labels: Ints, sources: Ints, unlabelled: Features, share: float) -> Linear:
    """Learns polarity from the polar tweets, and feeling from those against the neutral ones, which are merely calm.

    Both are standardised on the `unlabelled` tweets, of which `share` then come out neutral.
    """
    is_polar = labels != NEUTRAL_CODE
    is_positive = labels[is_polar] == POSITIVE_CODE
    weights = np.ones(len(labels))
    weights[is_polar] = balanced(is_positive, sources[is_polar])
    polarity = _polarity(rows_of(features, is_polar), is_positive, weights[is_polar], unlabelled)

    feeling = _by_measures(_SIGNS_OF_FEELING)
    if not is_polar.all():
        style_only = np.array([0.5 if name in STYLE_MEASURES else 0 for name in MEASURES])
        learnt = _ridge(
            features, is_polar, balanced(is_polar, sources, weights), 30, {"measures": style_only, "vectors": 3}
        )
        feeling += learnt.standardised(unlabelled, 0.5)
    model = polar_classes(polarity, feeling)
    return with_neutral_share(model, model(unlabelled), share)


def _polarity(features: Features, is_positive: Numbers, weights: Numbers, unlabelled: Features) -> Linear:
    """The votes of a regression, of the lexicons, and of the words that are used as theirs are; less swearing."""
    votes = _ridge(features, is_positive, weights, 4, {"vectors": 1}).standardised(unlabelled)
    votes += _by_measures({"positive": 1, "negative": -1}).standardised(unlabelled)
    votes += _by_measures({"spread positive": 1, "spread negative": -1}).standardised(unlabelled, _SPREAD_VOTE)
    return votes.scaled(1 / max(votes(unlabelled).std(), 1e-6)) + _by_measures({"swearing": -1})


def with_cue_votes(distant: Linear) -> Linear:
    """A model cannot learn what cues mean from labels that they made, so each kind of cue gets a set weight."""
    weights = np.zeros((CUE_COLUMNS, len(CLASSES)), np.float32)
    weights[: len(KINDS_OF_CUES)] = [_CUE_VOTES[kind] for kind in KINDS_OF_CUES]
    return distant + Linear({"cues": weights}, np.zeros(len(CLASSES)))


def fit_labels(
    features: Features, labels: Ints, classes: Classes, earlier: Linear | None, are_noisy: bool = False
) -> Linear:
    """Fits a classifier in which the earlier stage's model gives a few features, so that a few labels only correct it.

    The classifier scores x·W + s·V. As those features s = x·D are linear too, the whole is the one linear model
    x·(W + D·V).
    """
    if is_sentiment(classes):
        estimator = LogisticRegression(max_iter=200)
        scales = {"measures": 1.0, "vectors": 1.0} | ({"cues": 0.5} if "cues" in features else {})
        looseness = 0.8 if earlier else 2
    else:  # with many small classes, an SVM does better
        estimator = LinearSVC(dual=True, tol=0.01, random_state=0)
        scales = {"measures": 0.3, "vectors": 0.3}
        looseness = 0.5
    head_start = earlier and _as_head_start(earlier, classes)
    if head_start:
        features = {**features, "earlier": head_start(features)}
        scales["earlier"] = 1
    # The factor stands for C, which scikit-learn 1.10 replaces by alpha.
    weights = looseness * (_FOR_NOISY_LABELS if are_noisy else 1) * compute_sample_weight("balanced", labels)
    model = _fit(estimator, features, labels, weights, scales)
    if head_start:
        own = dict(model.weights)
        of_the_earlier_scores = own.pop("earlier")
        model = Linear(own, model.bias) + head_start.mixed(of_the_earlier_scores)

    known = np.unique(labels).tolist()
    if len(known) == 2:  # its one score is the gap between the two, which each gets half of
        model = model.scaled(0.5)
    return model.for_all_classes(known, len(classes))


def _as_head_start(earlier: Linear, classes: Classes) -> Linear:
    """For sentiment, polarity and feeling; otherwise each class's score. A class that it never gives counts as 0."""
    known = earlier.mixed(np.diag(earlier.bias > NEVER / 2))
    return known.mixed([[1, 1], [-1, 1], [0, -2]]) if is_sentiment(classes) else known
