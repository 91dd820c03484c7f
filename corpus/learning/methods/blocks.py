"""Blocks of features, as they were fitted to the training rows. A method's model has weights for each."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from corpus.classes import Classes
from corpus.learning.linear import Features, Linear
from corpus.learning.methods.texts import MEASURE_NAMES, HashedVectors, Texts, pick_columns
from corpus.learning.outcomes import TopFeature
from corpus.runtime.arrays import Ints, Numbers
from corpus.terms.lexicons import Lexicon
from corpus.terms.words import Hashes


@dataclass(frozen=True, eq=False)
class TermBlock:
    """A column for each of `terms`, which are sorted hashes, weighted by `scale`."""

    kind: str
    terms: Hashes
    scale: Numbers
    binary: bool = True
    length: float = 0  # of each row, if rows are normalised

    def matrix(self, texts: Texts, rows: Ints) -> Any:
        counts = texts.counts(self.kind)
        cells = counts.matrix[rows]
        if self.binary:
            cells = cells.astype(bool)
        return _with_length(cells @ pick_columns(counts, self.terms, self.scale), self.length)

    def feature_names(self, texts: Texts, columns: Ints) -> list[str]:
        return texts.spell(self.kind, self.terms[columns])


@dataclass(frozen=True, eq=False)
class MeasureBlock:
    """Measures of a whole text, less `centre` and times `scale`."""

    kind: str
    source: Lexicon | HashedVectors | None
    centre: Numbers
    scale: Numbers
    length: float = 0

    def matrix(self, texts: Texts, rows: Ints) -> Any:
        return _with_length((texts.measures(self.kind, self.source)[rows] - self.centre) * self.scale, self.length)

    def feature_names(self, texts: Texts, columns: Ints) -> list[str]:
        if self.kind not in MEASURE_NAMES:
            return [f"dimension {column}" for column in columns]
        prefix = f"{self.source.name}: " if isinstance(self.source, Lexicon) else ""
        return [prefix + MEASURE_NAMES[self.kind][column] for column in columns]


Block = TermBlock | MeasureBlock


def _with_length(matrix: Any, length: float) -> Any:
    from sklearn.preprocessing import normalize  # slow, and most kept models need none of it

    if length:
        matrix = normalize(matrix, copy=False)
        matrix *= length
    return matrix


def block_features(blocks: Iterable[Block], texts: Texts, rows: Ints) -> Features:
    return {block: block.matrix(texts, rows) for block in blocks}


def top_features(model: Linear, texts: Texts, classes: Classes, top: int) -> list[TopFeature]:
    """For each class, the features that speak for it most."""
    found = []
    for code, label in enumerate(classes):
        best = []
        for block, weights in model.weights.items():
            columns = np.argsort(-weights[:, code], kind="stable")[:top]
            best += [(float(weights[column, code]), block, column) for column in columns if weights[column, code] > 0]
        best = sorted(best, key=lambda feature: -feature[0])[:top]
        found += [(label, rank, *feature) for rank, feature in enumerate(best, 1)]

    names = {}
    for block in {block for *_, block, _ in found}:
        columns = np.unique([column for *_, other, column in found if other is block])
        names[block] = dict(zip(columns, block.feature_names(texts, columns), strict=True))
    return [
        TopFeature(label, rank, block.kind, names[block][column], weight)
        for label, rank, weight, block, column in found
    ]
