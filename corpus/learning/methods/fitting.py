"""Fitting a method. Every weight, cut-off and vocabulary here comes from the training rows alone."""

import warnings
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from corpus.classes import Classes, check_sentiment
from corpus.errors import CorpusError
from corpus.learning.linear import (
    NEGATIVE_CODE,
    NEUTRAL_CODE,
    NEVER,
    POSITIVE_CODE,
    Linear,
    polar_classes,
    side_by_side,
    verdicts,
    with_neutral_share,
)
from corpus.learning.methods.blocks import Block, MeasureBlock, TermBlock, block_features
from corpus.learning.methods.class_counts import ClassCounts
from corpus.learning.methods.names import Method
from corpus.learning.methods.terms import CHARACTERS, LEMMAS, WORD_NGRAMS, WORDS
from corpus.learning.methods.texts import (
    PAPER_LEXICON,
    SIGNED_LEXICON,
    STYLE,
    HashedVectors,
    Texts,
    hashed_lexicon,
    hashed_word,
)
from corpus.options import TrainOptions
from corpus.runtime.arrays import Ints, Mask, Numbers
from corpus.terms import weights
from corpus.terms.lexicons import OWN_VOCABULARY, Lexicon
from corpus.terms.vectors.stored import Vectors, lexicon_direction
from corpus.terms.words import Hashes

# `best`: the length of each block's rows, the weight of style and lexicon features, and LIBLINEAR's C.
_BEST_LENGTHS = {WORD_NGRAMS: 0.7, LEMMAS: 0.7, CHARACTERS: 1.4}
_BEST_MEASURES_SCALE = 0.5
_BEST_COST = 0.1
# With a neutral share the labels are distant, hence noisy, and the model is held tighter.
_POLARITY_COST = 0.02
_VECTORS_VOTE = 0.5
_FEELING_VOTE = 0.5
_LEXICON_THRESHOLD = 0.2  # a weak word alone leaves a tweet neutral
_OWN_LEXICON_MIN_COUNT = 5


@dataclass
class Trainer:
    """Fits methods to rows of `texts`, and applies what it has fitted to other rows."""

    texts: Texts
    labels: Ints  # of the first rows. Any further rows are unlabelled, and set the neutral threshold.
    classes: Classes
    options: TrainOptions
    lexicons: dict[str, Lexicon]  # each with its terms' lemmas
    default_lexicons: list[str]
    vectors: Vectors | None
    _class_counts: dict[str, ClassCounts] = field(default_factory=dict)

    def fit(self, method: Method, rows: Ints) -> Linear:
        """A model with a score for each class."""
        classes = np.unique(self.labels[rows]).tolist()
        self._check_classes(classes, len(rows))
        if self.options.neutral_share is not None:
            return self._fit_with_neutral_share(method, rows, self.options.neutral_share)
        if method.is_untrained:
            check_sentiment(self.classes, f"the method {method.name}")
            polarity = self._lexicon_score(method, rows)
            if NEUTRAL_CODE not in classes:
                return polar_classes(polarity.scaled(0.5)).shifted([0, 0, NEVER])
            return polar_classes(polarity).shifted([0, 0, _LEXICON_THRESHOLD])
        cost = _BEST_COST if method.is_best else 1.0
        svm = self._svm(method, self._blocks(method, rows), rows, self.labels[rows], cost, method.is_best)
        return svm.for_all_classes(classes, len(self.classes))

    def predict(self, model: Linear, rows: Ints) -> tuple[Ints, Numbers]:
        return verdicts(model(block_features(model.weights, self.texts, rows)))

    def _check_classes(self, classes: list[int], tweets: int) -> None:
        if self.options.neutral_share is not None and not {POSITIVE_CODE, NEGATIVE_CODE} <= set(classes):
            needed = "positive and negative tweets"
        elif len(classes) < 2:
            needed = "two classes"
        else:
            return
        present = " and ".join(self.classes[label] for label in classes) or "none"
        raise CorpusError(f"training needs {needed}, and the {tweets:,} tweets left to train on have {present}.")

    def _svm(
        self, method: Method, blocks: list[Block], rows: Ints, labels: Ints, cost: float, is_balanced: bool
    ) -> Linear:
        svm = LinearSVC(
            C=cost,
            class_weight="balanced" if is_balanced else None,
            dual=method.scheme is not None,
            tol=0.01,
            random_state=self.options.seed,
        )
        matrix = side_by_side([block.matrix(self.texts, rows) for block in blocks])
        with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):  # LIBLINEAR's own limit of steps
            svm.fit(matrix, labels)
        return Linear.fitted({block: len(block.scale) for block in blocks}, svm.coef_, svm.intercept_)

    def _blocks(self, method: Method, rows: Ints) -> list[Block]:
        return self._best_blocks(method, rows) if method.is_best else self._paper_blocks(method, rows)

    def _paper_blocks(self, method: Method, rows: Ints) -> list[Block]:
        blocks: list[Block] = [self._weighted_words(method, rows)] if method.scheme else []
        for lexicon in self._lexicons(method, rows):
            measures = self.texts.measures(PAPER_LEXICON, lexicon)[rows]
            deviations = np.where(measures.std(0) > 0, measures.std(0), 1)
            blocks.append(MeasureBlock(PAPER_LEXICON, lexicon, measures.mean(0), 1 / deviations))
        if method.vectors:
            blocks.append(self._centred_block("vectors", self._plain_vectors, rows))
        return blocks

    def _weighted_words(self, method: Method, rows: Ints) -> TermBlock:
        counts = self._counts_in(WORDS, rows)
        is_kept = (counts.mentions.max(0) >= method.in_one_class) & (counts.mentions.sum(0) >= method.in_all)
        if not is_kept.any():
            raise CorpusError(f"no word of the training rows passes the cut-off of {method.name}.")
        terms, tweets = self._terms_and_tweets(WORDS, is_kept, rows)
        if method.scheme == "bow":
            return TermBlock(WORDS, terms, np.ones(len(terms)))
        scales = {
            "tfidf": weights.idf(tweets.sum(0), len(rows)),
            "tficf": weights.icf(tweets),
            "tfrf": weights.rf(tweets, tweets.sum(0) - tweets).max(0),
        }
        return TermBlock(WORDS, terms, scales[method.scheme or ""], binary=False, length=1)

    def _best_blocks(self, method: Method, rows: Ints) -> list[Block]:
        blocks: list[Block] = []
        for kind, length in _BEST_LENGTHS.items():
            terms, tweets = self._terms_and_tweets(kind, self._counts_in(kind, rows).tweets.sum(0) > 0, rows)
            if not len(terms):
                raise CorpusError("the training tweets have no words left after cleaning.")
            blocks.append(TermBlock(kind, terms, np.sqrt(weights.naive_bayes_ratio(tweets)), length=length))
        blocks.append(self._centred_block(STYLE, None, rows, _BEST_MEASURES_SCALE))
        for lexicon in self._lexicons(method, rows):
            blocks.append(self._centred_block(SIGNED_LEXICON, lexicon, rows, _BEST_MEASURES_SCALE))
        if self.options.vectors:  # only if they are named, since they may have seen the test period
            blocks.append(self._centred_block("centred vectors", self._centred_vectors, rows, length=1))
        return blocks

    def _counts_in(self, kind: str, rows: Ints) -> ClassCounts:
        if kind not in self._class_counts:
            if not len(self.texts.counts(kind).terms):
                raise CorpusError("the tweets have no words left after cleaning.")
            self._class_counts[kind] = ClassCounts(self.texts.counts(kind).matrix, self.labels, len(self.classes))
        self._class_counts[kind].move_to(rows)
        return self._class_counts[kind]

    def _terms_and_tweets(self, kind: str, is_kept: Mask, rows: Ints) -> tuple[Hashes, Numbers]:
        """The kept terms in order, and how many of the rows hold each, in each class that the rows have."""
        terms = self.texts.counts(kind).terms
        columns = np.flatnonzero(is_kept)[np.argsort(terms[is_kept], kind="stable")]
        return terms[columns], self._class_counts[kind].tweets[np.unique(self.labels[rows])][:, columns]

    def _centred_block(
        self, kind: str, source: Lexicon | HashedVectors | None, rows: Ints, scale: float = 1, length: float = 0
    ) -> MeasureBlock:
        centre = self.texts.measures(kind, source)[rows].mean(0)
        return MeasureBlock(kind, source, centre, np.full(len(centre), scale), length)

    @cached_property
    def _plain_vectors(self) -> HashedVectors | None:
        return HashedVectors.of(self.vectors) if self.vectors else None

    @cached_property
    def _centred_vectors(self) -> HashedVectors | None:
        return HashedVectors.of(self.vectors.centred()) if self.vectors else None

    @cached_property
    def _hashed_lexicons(self) -> dict[str, Lexicon]:
        return {name: hashed_lexicon(lexicon) for name, lexicon in self.lexicons.items()}

    def _lexicons(self, method: Method, rows: Ints) -> list[Lexicon]:
        """Those that the method uses, hashed."""
        if method.lexicons is None:
            return []
        names = method.lexicons or self.default_lexicons
        if not names and not method.is_best:
            raise CorpusError(
                f"{method.name} needs a lexicon: corpus lexicon add FILE --name NAME, or lexicon:{OWN_VOCABULARY}"
            )
        return [self._own_lexicon(rows) if name == OWN_VOCABULARY else self._hashed_lexicons[name] for name in names]

    def _own_lexicon(self, rows: Ints) -> Lexicon:
        """Weighs a word by its RF for positive less its RF for negative."""
        check_sentiment(self.classes, f"the lexicon {OWN_VOCABULARY!r}")
        tweets = self._counts_in(WORDS, rows).tweets
        is_kept = tweets.sum(0) >= _OWN_LEXICON_MIN_COUNT
        relevance = weights.rf(tweets[:, is_kept], (tweets.sum(0) - tweets)[:, is_kept])
        words = map(hashed_word, self.texts.counts(WORDS).terms[is_kept].tolist())
        polarity = relevance[POSITIVE_CODE] - relevance[NEGATIVE_CODE]
        return Lexicon(OWN_VOCABULARY, dict(zip(words, polarity.tolist(), strict=True)))

    def _lexicon_score(self, method: Method, rows: Ints) -> Linear:
        """Scores a text by its positive words less its negative ones, in the mean over the lexicons."""
        lexicons = self._lexicons(method, rows)
        difference = np.array([[1.0], [-1.0], [0], [0]]) / len(lexicons)
        blocks = [MeasureBlock(SIGNED_LEXICON, lexicon, np.zeros(4), np.ones(4)) for lexicon in lexicons]
        return Linear(dict.fromkeys(blocks, difference), np.zeros(1))

    def _vectors_score(self, block: MeasureBlock, lexicons: list[Lexicon]) -> Linear:
        """Scores a text by how far its mean vector lies in the direction of the lexicons' good words."""
        assert isinstance(block.source, HashedVectors)
        row_of = {hashed_word(word): row for row, word in enumerate(block.source.words.tolist())}
        listed = [
            (row_of[term], weight / lexicon.strongest)
            for lexicon in lexicons
            for term, weight in lexicon.weights.items()
            if term in row_of
        ]
        direction = np.zeros(len(block.scale))
        if listed:
            rows, polarities = map(np.array, zip(*listed, strict=True))
            direction = lexicon_direction(block.source.matrix[rows].astype(float), polarities)
        return Linear({block: direction[:, None]}, np.zeros(1))

    def _fit_with_neutral_share(self, method: Method, rows: Ints, share: float) -> Linear:
        """Distant labels teach polarity well and neutrality badly, so the mildest share of tweets is called neutral."""
        is_polar = self.labels[rows] != NEUTRAL_CODE
        blocks = [] if method.is_untrained else self._blocks(method, rows[is_polar])
        voters = self._voters_on_polarity(method, blocks, rows)
        every_block = {block: None for voter, _ in voters for block in voter.weights}
        unlabelled = block_features(every_block, self.texts, np.arange(len(self.labels), len(self.texts.documents)))

        first, *others = (voter.standardised(unlabelled, vote) for voter, vote in voters)
        polarity = sum(others, first)
        feeling = None
        if blocks and not is_polar.all():
            svm = self._svm(method, blocks, rows, is_polar.astype(int), _BEST_COST if method.is_best else 1.0, True)
            feeling = svm.standardised(unlabelled, _FEELING_VOTE * np.abs(polarity(unlabelled)).std())
        model = polar_classes(polarity, feeling)
        return with_neutral_share(model, model(unlabelled), share)

    def _voters_on_polarity(self, method: Method, blocks: list[Block], rows: Ints) -> list[tuple[Linear, float]]:
        """Models whose one output is above 0 for positive, each with the weight of its vote."""
        voters = []
        if blocks:
            polar = rows[self.labels[rows] != NEUTRAL_CODE]
            is_positive = (self.labels[polar] == POSITIVE_CODE).astype(int)
            cost = _POLARITY_COST if method.is_best else 1.0
            voters.append((self._svm(method, blocks, polar, is_positive, cost, True), 1.0))
        if lexicons := self._lexicons(method, rows):
            voters.append((self._lexicon_score(method, rows), 1.0))
            voters += [
                (self._vectors_score(block, lexicons), _VECTORS_VOTE)
                for block in blocks
                if isinstance(block, MeasureBlock) and block.kind == "centred vectors"
            ]
        return voters
