"""Fitting a method. Every weight, cut-off and vocabulary here comes from the training rows alone."""

import warnings
from dataclasses import dataclass, field, replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

from corpus.errors import CorpusError
from corpus.learning.experiments.class_counts import ClassCounts
from corpus.learning.experiments.features import Features
from corpus.learning.experiments.methods import Method
from corpus.learning.experiments.models import (
    NEGATIVE_CODE,
    NEUTRAL_CODE,
    POSITIVE_CODE,
    Block,
    Linear,
    Model,
    design_matrix,
    emotion,
)
from corpus.runtime.arrays import Ints, Numbers
from corpus.scheme import CLASSES
from corpus.terms import weights
from corpus.terms.lexicons import OWN_VOCABULARY, Lexicon

# `best`: the length of each block's rows, the weight of style and lexicon features, and LIBLINEAR's C.
_BEST_LENGTHS = {"word 1-2-grams": 0.7, "lemmas": 0.7, "characters": 1.4}
_BEST_DENSE_SCALE = 0.5
_BEST_COST = 0.1
# With a neutral share the labels are distant, hence noisy, and the model is held tighter.
_POLARITY_COST = 0.02
_SPREAD_VOTE = 0.5
_EMOTION_VOTE = 0.5
_LEXICON_THRESHOLD = 0.2  # a weak word alone leaves a tweet neutral
_OWN_LEXICON_MIN_COUNT = 5


@dataclass
class Trainer:
    features: Features
    labels: Ints
    lexicons: dict[str, Lexicon]
    default_lexicons: list[str]
    has_vectors: bool
    seed: int
    neutral_share: float | None
    unlabelled: Ints  # rows that set the neutral threshold
    _counts: dict[str, ClassCounts] = field(default_factory=dict)

    def fit(self, method: Method, rows: Ints) -> Model:
        classes = np.unique(self.labels[rows]).tolist()
        if len(classes) < 2 or (self.neutral_share is not None and not {POSITIVE_CODE, NEGATIVE_CODE} <= set(classes)):
            needed = "two classes" if self.neutral_share is None else "positive and negative tweets"
            found = " and ".join(CLASSES[label] for label in classes) or "none"
            raise CorpusError(f"training needs {needed}, and the {len(rows):,} tweets left to train on have {found}.")
        if self.neutral_share is not None:
            return self._with_neutral_band(method, rows, classes, self.neutral_share)
        if method.is_untrained:
            return Model(
                classes,
                None,
                [self._lexicon_score(method, rows)],
                _LEXICON_THRESHOLD if NEUTRAL_CODE in classes else -np.inf,
            )
        return Model(classes, self._svm(method, rows, _BEST_COST if method.scheme == "best" else 1.0), [])

    def _svm(self, method: Method, rows: Ints, cost: float, balanced: bool = False) -> Linear:
        blocks = self._best_blocks(method, rows) if method.scheme == "best" else self._paper_blocks(method, rows)
        class_weight = "balanced" if balanced or method.scheme == "best" else None
        svm = LinearSVC(
            C=cost, class_weight=class_weight, dual=method.scheme is not None, tol=0.01, random_state=self.seed
        )
        with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):  # LIBLINEAR's own limit of steps
            svm.fit(design_matrix(blocks, self.features, rows), self.labels[rows])
        if len(svm.classes_) == 2:
            return Linear(
                blocks, np.concatenate([-svm.coef_, svm.coef_]), np.concatenate([-svm.intercept_, svm.intercept_])
            )
        return Linear(blocks, svm.coef_, svm.intercept_)

    def _class_counts(self, kind: str, rows: Ints) -> ClassCounts:
        if kind not in self._counts:
            self._counts[kind] = ClassCounts(self.features.terms(kind).matrix, self.labels)
        self._counts[kind].move_to(rows)
        return self._counts[kind]

    def _paper_blocks(self, method: Method, rows: Ints) -> list[Block]:
        blocks = [self._weighted_words(method, rows)] if method.scheme else []
        for lexicon in self._lexicons(method, rows):
            values = self.features.dense("lexicon", lexicon)[rows]
            blocks.append(Block("lexicon", 1 / _spread(values), centre=values.mean(0), lexicon=lexicon))
        if method.vectors:
            values = self.features.dense("vectors", None)[rows]
            blocks.append(Block("vectors", np.ones(values.shape[1]), centre=values.mean(0)))
        return blocks

    def _weighted_words(self, method: Method, rows: Ints) -> Block:
        counts = self._class_counts("words", rows)
        columns = np.flatnonzero(
            (counts.mentions.max(0) >= method.in_one_class) & (counts.mentions.sum(0) >= method.in_all)
        )
        if not len(columns):
            raise CorpusError(f"no word of the training rows passes the cut-off of {method.name}.")
        tweets = counts.tweets[np.unique(self.labels[rows])][:, columns]
        if method.scheme == "bow":
            return Block("words", np.ones(len(columns)), columns)
        scales = {
            "tfidf": weights.idf(tweets.sum(0), len(rows)),
            "tficf": weights.icf(tweets),
            "tfrf": weights.rf(tweets, tweets.sum(0) - tweets).max(0),
        }
        return Block("words", scales[method.scheme or ""], columns, binary=False, length=1)

    def _best_blocks(self, method: Method, rows: Ints) -> list[Block]:
        blocks = []
        for kind, length in _BEST_LENGTHS.items():
            tweets = self._class_counts(kind, rows).tweets[np.unique(self.labels[rows])]
            if not len(columns := np.flatnonzero(tweets.sum(0))):
                raise CorpusError("the training tweets have no words left after cleaning.")
            blocks.append(Block(kind, np.sqrt(weights.naive_bayes_ratio(tweets[:, columns])), columns, length=length))
        for kind, lexicon in [("style", None), *(("signed lexicon", one) for one in self._lexicons(method, rows))]:
            centre = self.features.dense(kind, lexicon)[rows].mean(0)
            blocks.append(Block(kind, np.full(len(centre), _BEST_DENSE_SCALE), centre=centre, lexicon=lexicon))
        if self.has_vectors:
            centre = self.features.dense("centred vectors", None)[rows].mean(0)
            blocks.append(Block("centred vectors", np.ones(len(centre)), centre=centre, length=1))
        return blocks

    def _lexicons(self, method: Method, rows: Ints) -> list[Lexicon]:
        names = [] if method.lexicons is None else method.lexicons or self.default_lexicons
        if method.lexicons is not None and not names and method.scheme != "best":
            raise CorpusError(
                f"{method.name} needs a lexicon: corpus lexicon add FILE --name NAME, or lexicon:{OWN_VOCABULARY}"
            )
        return [self._own_lexicon(rows) if name == OWN_VOCABULARY else self.lexicons[name] for name in names]

    def _own_lexicon(self, rows: Ints) -> Lexicon:
        """A word's RF for positive less its RF for negative."""
        tweets = self._class_counts("words", rows).tweets
        columns = np.flatnonzero(tweets.sum(0) >= _OWN_LEXICON_MIN_COUNT)
        relevance = weights.rf(tweets[:, columns], (tweets.sum(0) - tweets)[:, columns])
        terms = self.features.terms("words").names(columns)
        return Lexicon(
            OWN_VOCABULARY,
            dict(zip(terms, (relevance[POSITIVE_CODE] - relevance[NEGATIVE_CODE]).tolist(), strict=True)),
        )

    def _lexicon_score(self, method: Method, rows: Ints) -> Linear:
        """The lexicons' mean of positive words less negative ones."""
        blocks = [
            Block("signed lexicon", np.ones(4), centre=np.zeros(4), lexicon=one) for one in self._lexicons(method, rows)
        ]
        return Linear(blocks, np.tile([[1.0, -1.0, 0, 0]], len(blocks)) / len(blocks), np.zeros(1))

    def _spread_lexicons(self, lexicons: list[Lexicon]) -> Linear | None:
        """The direction in which lexicon words' vectors go from bad to good. It scores words that no lexicon has."""
        places = self.features.vectors.places
        known = [
            (places[term], weight / one.strongest)
            for one in lexicons
            for term, weight in one.weights.items()
            if term in places
        ]
        if not known:
            return None
        words, targets = zip(*known, strict=True)
        direction = Ridge().fit(self.features.centred_vectors[list(words)].astype(float), targets).coef_
        centre = self.features.dense("centred vectors", None)[self.unlabelled].mean(0)
        return Linear([Block("centred vectors", np.ones(len(centre)), centre=centre)], direction[None], np.zeros(1))

    def _with_neutral_band(self, method: Method, rows: Ints, classes: list[int], share: float) -> Model:
        """Distant labels teach polarity well and neutrality badly, so the mildest share of tweets is called neutral."""
        voters: list[tuple[Linear | None, float]] = []
        is_best = method.scheme == "best"
        if not method.is_untrained:
            polar = self._svm(
                method, rows[self.labels[rows] != NEUTRAL_CODE], _POLARITY_COST if is_best else 1.0, balanced=True
            )
            voters.append((Linear(polar.blocks, polar.weights[:1], polar.bias[:1]), 1))
        if lexicons := self._lexicons(method, rows):
            voters.append((self._lexicon_score(method, rows), 1))
            voters.append((self._spread_lexicons(lexicons) if is_best and self.has_vectors else None, _SPREAD_VOTE))
        standardised = [
            voter.scaled(vote / _spread(voter(self.features, self.unlabelled)[:, 0])) for voter, vote in voters if voter
        ]
        model = Model(
            [POSITIVE_CODE, NEGATIVE_CODE, NEUTRAL_CODE] if share else [POSITIVE_CODE, NEGATIVE_CODE],
            None,
            standardised,
        )
        if not share:
            return model
        if NEUTRAL_CODE in classes and not method.is_untrained:
            classifier = self._svm(method, rows, _BEST_COST if is_best else 1.0, balanced=True)
            strength = _spread(model.sense(self.features, self.unlabelled)[1])
            factor = _EMOTION_VOTE * strength / _spread(emotion(classifier(self.features, self.unlabelled)))
            model = replace(model, classifier=classifier.scaled(factor))
        return replace(model, threshold=float(np.quantile(model.sense(self.features, self.unlabelled)[1], share)))


def _spread(values: Numbers) -> Numbers:
    deviation = values.std(0)
    return np.where(deviation > 0, deviation, 1)
