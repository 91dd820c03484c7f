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


def offsets_of(lengths: Ints | Mask) -> Ints:
    """Where each of some consecutive groups starts, and at last where they all end."""
    return np.concatenate([[0], np.cumsum(lengths)])


def rows_of(lengths: Ints) -> Ints:
    """The group that each item is in, where consecutive groups have these lengths."""
    return np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Counts on from each start, as far as its length says.

    >>> ranges(np.array([10, 3]), np.array([2, 3])).tolist()
    [10, 11, 3, 4, 5]
    """
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
