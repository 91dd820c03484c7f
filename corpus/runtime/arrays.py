"""Names for the kinds of arrays that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Numbers = NDArray[Any]
Mask = NDArray[np.bool_]  # a mask over the stored tweets is indexed by tweets.id

PACKED = np.dtype("<i4")  # how a list of tweets' ids is stored as bytes


def changes(values: Ints) -> Mask:
    """Marks the first of each run of equal values."""
    is_first = np.ones(len(values), bool)
    is_first[1:] = values[1:] != values[:-1]
    return is_first


def numbered(values: Ints) -> Ints:
    """Each value's index among the sorted distinct ones."""
    return np.unique(values, return_inverse=True)[1]
