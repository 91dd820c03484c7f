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


def sorted_set(values: Ints) -> Numbers:
    """What `np.unique` gives. That hashes them, which takes thirty times as long where most values differ."""
    ordered = np.sort(values, axis=None)
    return ordered[changes(ordered)]


def find(known: Ints, wanted: Ints) -> Ints:
    """The index of each wanted value in a sorted array, or -1."""
    if not len(known):
        return np.full(len(wanted), -1)
    indices = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
    return np.where(known[indices] == wanted, indices, -1)


def is_in(values: Ints, others: Ints) -> Mask:
    """What `np.isin` gives, for many hashes. That is quick only where the numbers are close together, as ids are.

    >>> is_in(np.array([7, -3, 9]), np.array([9, 7, 7])).tolist()
    [True, False, True]
    """
    return find(np.sort(others), values) >= 0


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


def stable_order(values: Ints) -> Ints:
    """The order that sorts values, none of which may be negative, and keeps equal ones as they stand.

    Sorting numbers is several times quicker than sorting by them, so each takes its index along in its low bits.
    """
    index_bits = len(values).bit_length()
    if int(values.max(initial=0)).bit_length() + index_bits > 63:
        return np.argsort(values, kind="stable")
    packed = values.astype(np.int64) << index_bits
    packed |= np.arange(len(values))
    packed.sort()
    packed &= 2**index_bits - 1
    return packed


def sorted_distinct(values: Ints) -> tuple[Ints, Ints]:
    """What `np.unique` gives with `return_inverse`, more quickly, for values that are not negative.

    >>> [part.tolist() for part in sorted_distinct(np.array([7, 3, 7]))]
    [[3, 7], [1, 0, 1]]
    """
    order = stable_order(values)
    ordered = values[order]
    is_first = changes(ordered)
    indices = np.empty(len(values), np.int32)
    indices[order] = np.cumsum(is_first, dtype=np.int32) - 1
    return ordered[is_first], indices
