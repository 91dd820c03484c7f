"""The linear model that every method fits, and the steps that turn scores of polarity into three classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from corpus.runtime.arrays import Ints, Numbers
from corpus.scheme import CLASSES, NEGATIVE, NEUTRAL, POSITIVE

POSITIVE_CODE = CLASSES.index(POSITIVE)
NEGATIVE_CODE = CLASSES.index(NEGATIVE)
NEUTRAL_CODE = CLASSES.index(NEUTRAL)
NEVER = -1e6  # the score of a class that a model does not know

# Texts as numbers, in blocks: each is a matrix, sparse or dense, with a row for each text.
Features = Mapping[Any, Any]


def rows_of(features: Features, rows: Any) -> Features:
    return {block: matrix[rows] for block, matrix in features.items()}


def side_by_side(matrices: Sequence[Any]) -> Any:
    """Joins blocks into the one sparse matrix that scikit-learn fits to."""
    return sparse.hstack(list(map(sparse.csr_matrix, matrices)), format="csr")


def _product(matrix: Any, weights: Numbers) -> Any:
    """SciPy multiplies by a few columns more quickly one at a time, and gives the same sums."""
    if sparse.issparse(matrix) and weights.shape[1] <= len(CLASSES):
        return np.column_stack([matrix @ column for column in weights.T])
    return matrix @ weights


@dataclass(frozen=True)
class Linear:
    """A linear model. Each block's weights have a row for each feature and a column for each output."""

    weights: Mapping[Any, Numbers]
    bias: Numbers

    @classmethod
    def fitted(cls, widths: Mapping[Any, int], coefficients: Numbers, intercept: Numbers) -> "Linear":
        """From what scikit-learn has learnt of blocks that stood side by side, each with so many columns."""
        ends = np.cumsum(list(widths.values()))
        weights = np.split(np.atleast_2d(coefficients).T, ends[:-1])
        return cls(dict(zip(widths, weights, strict=True)), np.atleast_1d(intercept))

    def __call__(self, features: Features) -> Numbers:
        """A row of scores for each text."""
        products = (_product(features[block], weights) for block, weights in self.weights.items())
        return np.asarray(sum(products) + self.bias)

    def __add__(self, other: "Linear") -> "Linear":
        weights = dict(self.weights)
        for block, more in other.weights.items():
            weights[block] = weights[block] + more if block in weights else more
        return Linear(weights, self.bias + other.bias)

    def mixed(self, mix: Any) -> "Linear":
        """The model whose outputs are this one's times a matrix, which has a column for each new output."""
        mix = np.asarray(mix)
        weights = {block: (matrix @ mix).astype(matrix.dtype) for block, matrix in self.weights.items()}
        return Linear(weights, self.bias @ mix)

    def scaled(self, factor: float) -> "Linear":
        return self.mixed(np.eye(len(self.bias)) * factor)

    def shifted(self, bias: Any) -> "Linear":
        return Linear(self.weights, self.bias + bias)

    def standardised(self, unlabelled: Features, deviation: float = 1) -> "Linear":
        """Gives its one output the median 0 and this standard deviation on these texts, so that it can vote."""
        scores = self(unlabelled)[:, 0]
        return self.shifted(-np.median(scores)).scaled(deviation / scores.std() if scores.std() > 1e-6 else 0)

    def for_all_classes(self, known: Sequence[int], size: int) -> "Linear":
        """Gives a classifier of some classes an output for each of all `size`.

        Of two classes, scikit-learn scores only the second: the first gets the opposite score.
        """
        columns = np.eye(size)[list(known)]
        mix = columns if len(known) > 2 else np.diff(columns, axis=0)
        return self.mixed(mix).shifted(np.where(columns.any(0), 0, NEVER))


def polar_classes(polarity: Linear, feeling: Linear | None = None) -> Linear:
    """Scores positive as feeling + polarity, negative as feeling - polarity, and neutral as 0."""
    model = polarity.mixed([[1, -1, 0]])
    return model + feeling.mixed([[1, 1, 0]]) if feeling else model


def with_neutral_share(model: Linear, scores: Numbers, share: float) -> Linear:
    """Raises the neutral score until it wins for this share of the texts that had these scores: the mildest ones."""
    polar_lead = scores[:, [POSITIVE_CODE, NEGATIVE_CODE]].max(1) - scores[:, NEUTRAL_CODE]
    return model.shifted([0, 0, np.quantile(polar_lead, share) if share else NEVER])


def verdicts(scores: Numbers) -> tuple[Ints, Numbers]:
    """Each text's class, and its margin: how far it is from another verdict."""
    ordered = np.sort(scores)
    return scores.argmax(1), ordered[:, -1] - ordered[:, -2]
