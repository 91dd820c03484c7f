"""How often each term occurs in each class, kept up to date rather than recounted."""

from typing import Any

import numpy as np

from corpus.runtime.arrays import Ints
from corpus.scheme import CLASSES

_AT_ONCE = 8000


class ClassCounts:
    """Tweets and mentions by class and term. TF-ICF needs no more, so a new collection costs only its own tweets."""

    def __init__(self, matrix: Any, labels: Ints, classes: int = len(CLASSES)) -> None:
        self._matrix = matrix
        self._labels = labels
        self._counted = np.zeros(len(labels), bool)
        self.tweets = np.zeros((classes, matrix.shape[1]), np.int32)
        self.mentions = np.zeros_like(self.tweets)

    def add(self, rows: Ints, sign: int = 1) -> None:
        for start in range(0, len(rows), _AT_ONCE):
            batch = rows[start : start + _AT_ONCE]
            for label in np.unique(self._labels[batch]):
                cells = self._matrix[batch[self._labels[batch] == label]]
                self.tweets[label] += sign * np.bincount(cells.indices, minlength=cells.shape[1])
                self.mentions[label] += sign * np.bincount(cells.indices, cells.data, cells.shape[1]).astype(np.int32)
        self._counted[rows] = sign > 0

    def move_to(self, rows: Ints) -> None:
        """Count exactly these rows, reading only those that come or go."""
        wanted = np.zeros_like(self._counted)
        wanted[rows] = True
        self.add(np.flatnonzero(self._counted & ~wanted), -1)
        self.add(np.flatnonzero(wanted & ~self._counted))
