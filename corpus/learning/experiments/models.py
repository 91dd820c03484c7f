"""A fitted model: plain arrays, and how to apply them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from corpus.learning.experiments.counts import stacked
from corpus.learning.experiments.features import LEXICON_KINDS, STYLE, TERM_KINDS, Features
from corpus.learning.scores import verdicts
from corpus.runtime.arrays import Ints, Numbers
from corpus.scheme import CLASSES, NEGATIVE, NEUTRAL, POSITIVE
from corpus.terms.lexicons import Lexicon

POSITIVE_CODE, NEGATIVE_CODE, NEUTRAL_CODE = (CLASSES.index(label) for label in (POSITIVE, NEGATIVE, NEUTRAL))
_AT_ONCE = 4000  # rows


@dataclass(frozen=True)
class Block:
    """One kind of features, as fitted to the training rows."""

    kind: str
    scale: Numbers
    columns: Ints | None = None  # of term counts
    centre: Numbers | None = None  # of dense features
    lexicon: Lexicon | None = None
    binary: bool = True
    length: float = 0  # of each row, where rows are normalised

    def matrix(self, features: Features, rows: Ints) -> Any:
        if self.kind in TERM_KINDS:
            counts = features.terms(self.kind).matrix[rows][:, self.columns]
            scaled = self.scale[counts.indices] if self.binary else self.scale[counts.indices] * counts.data
            values = sparse.csr_matrix((scaled, counts.indices, counts.indptr), counts.shape)
        else:
            values = (features.dense(self.kind, self.lexicon)[rows] - self.centre) * self.scale
        if self.length:
            values = normalize(values, copy=False)
            values *= self.length
        return sparse.csr_matrix(values)

    def most_cells(self, features: Features, rows: Ints) -> int:
        if self.kind in TERM_KINDS:
            return int(np.diff(features.terms(self.kind).matrix.indptr)[rows].sum())
        return len(rows) * len(self.scale)

    def name(self, features: Features, place: int) -> str:
        if self.columns is not None:
            return features.terms(self.kind).names(self.columns[[place]])[0]
        if self.lexicon:
            return f"{self.lexicon.name}: {LEXICON_KINDS[self.kind][1][place]}"
        return STYLE[place] if self.kind == "style" else f"dimension {place}"


def design_matrix(blocks: list[Block], features: Features, rows: Ints) -> Any:
    parts = (
        sparse.hstack([block.matrix(features, rows[start : start + _AT_ONCE]) for block in blocks], format="csr")
        for start in range(0, len(rows), _AT_ONCE)
    )
    width = sum(len(block.scale) for block in blocks)
    cells = sum(block.most_cells(features, rows) for block in blocks)
    return stacked(parts, width, cells, np.float64)


@dataclass(frozen=True)
class Linear:
    """`weights` has a row for each output."""

    blocks: list[Block]
    weights: Numbers
    bias: Numbers

    def __call__(self, features: Features, rows: Ints) -> Numbers:
        return np.asarray(design_matrix(self.blocks, features, rows) @ self.weights.T + self.bias)

    def scaled(self, factor: Numbers) -> "Linear":
        return Linear(self.blocks, self.weights * factor, self.bias * factor)


@dataclass(frozen=True)
class Model:
    """Without voters, the classifier's best class wins.

    With them, their sum is the polarity, and a tweet is neutral where its feeling is at most `threshold`.
    A classifier of all three classes then adds to the feeling.
    """

    classes: list[int]
    classifier: Linear | None
    voters: list[Linear]
    threshold: float = -np.inf

    def predict(self, features: Features, rows: Ints) -> tuple[Ints, Numbers]:
        """Classes, and how far each tweet is from another verdict."""
        if self.classifier and not self.voters:
            places, margins = verdicts(self.classifier(features, rows))
            return np.array(self.classes)[places], margins
        polarity, feeling = self.sense(features, rows)
        predicted = np.where(
            feeling <= self.threshold, NEUTRAL_CODE, np.where(polarity >= 0, POSITIVE_CODE, NEGATIVE_CODE)
        )
        return predicted, np.abs(feeling - self.threshold if np.isfinite(self.threshold) else polarity)

    def sense(self, features: Features, rows: Ints) -> tuple[Numbers, Numbers]:
        polarity = np.sum([voter(features, rows)[:, 0] for voter in self.voters], axis=0)
        return polarity, np.abs(polarity) + (emotion(self.classifier(features, rows)) if self.classifier else 0)

    def top_features(self, features: Features, top: int) -> list[tuple[str, int, str, str, float]]:
        """Label, rank, block, feature and weight."""
        linear = self.voters[0] if self.voters or not self.classifier else self.classifier
        weights = np.concatenate([linear.weights, -linear.weights]) if self.voters else linear.weights
        starts = np.cumsum([0, *(len(block.scale) for block in linear.blocks)])

        def named(place: int) -> tuple[str, str]:
            block = int(np.searchsorted(starts, place, "right")) - 1
            return linear.blocks[block].kind, linear.blocks[block].name(features, place - starts[block])

        return [
            (CLASSES[label], rank, *named(place), float(row[place]))
            for label, row in zip([POSITIVE_CODE, NEGATIVE_CODE] if self.voters else self.classes, weights, strict=True)
            for rank, place in enumerate(np.argsort(-row, kind="stable")[:top].tolist(), 1)
            if row[place] > 0
        ]


def emotion(scores: Numbers) -> Numbers:
    return np.asarray(scores[:, [POSITIVE_CODE, NEGATIVE_CODE]].max(1) - scores[:, NEUTRAL_CODE])
