"""Texts as sets of the pairs of their neighbouring words, which is how near copies are found."""

import re
from functools import lru_cache
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpus.runtime.arrays import Ints, Numbers, changes, offsets_of, rows_of
from corpus.runtime.columns import Column, as_mask, distinct, mapped, split_at_spaces
from corpus.text.folded_columns import folded_if_usual, where_usual

Checksums = NDArray[np.uint32]

_WORD = re.compile(r"\w+")


def word_pairs(clean_texts: Column) -> tuple[Column, Column]:
    """Packs each text's pairs into two sets: with its numbers, and without them. A set is its sorted checksums.

    Copies of a form letter differ in their numbers. The second set is empty for a text that has none.
    """
    spaced = pc.replace_substring_regex(folded_if_usual(clean_texts), "[^0-9a-z_а-я ]+", " ")
    pieces, lengths = split_at_spaces(where_usual(clean_texts, spaced, _spaced_words))
    words, ids = distinct(pieces)
    rows = rows_of(lengths)
    checksums = mapped(crc32, np.uint32, words.cast(pa.binary()))[ids]
    sizes = pc.binary_length(words).to_numpy()[ids]

    is_number = as_mask(pc.ascii_is_decimal(words))[ids]
    has_numbers = np.bincount(rows[is_number], minlength=len(lengths)) > 0
    others = has_numbers[rows] & ~is_number
    return (
        _packed_pairs(rows, checksums, sizes, len(lengths)),
        _packed_pairs(rows[others], checksums[others], sizes[others], len(lengths)),
    )


def _spaced_words(text: str) -> str:
    return " ".join(_WORD.findall(text.casefold().replace("ё", "е")))


def _packed_pairs(rows: Ints, checksums: Checksums, sizes: Ints, text_count: int) -> Column:
    """Takes each word's text, checksum and size in bytes."""
    pairs = _checksums_of_both(checksums[:-1], checksums[1:], sizes[1:])
    in_texts = (rows[1:].astype(np.int64) << 32 | pairs)[rows[1:] == rows[:-1]]
    in_texts.sort()
    in_texts = in_texts[changes(in_texts)]
    offsets = offsets_of(np.bincount(in_texts >> 32, minlength=text_count)) * 4
    buffers = [None, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(in_texts.astype(np.uint32))]
    return pa.Array.from_buffers(pa.binary(), text_count, buffers)


def _checksums_of_both(firsts: Checksums, seconds: Checksums, second_sizes: Ints) -> Checksums:
    """The CRC-32 of two words together, from each one's own.

    A CRC is linear: crc(first + second) = crc(second) ^ carried(crc(first), len(second)). That is looked up by byte.
    """
    is_present = np.bincount(second_sizes, minlength=1) > 0
    tables = np.array([_carried_over(size) for size in np.flatnonzero(is_present).tolist()], np.uint32).ravel()
    starts = (np.cumsum(is_present) - 1)[second_sizes] * 4 * 256
    both = seconds.copy()
    for byte in range(4):
        both ^= tables[starts + byte * 256 + (firsts >> 8 * byte & 255)]
    return both


@lru_cache(maxsize=256)
def _carried_over(size: int) -> Numbers:
    """For each of a checksum's four bytes, and each value of it: what it adds to the checksum `size` bytes later."""
    zeros = bytes(size)
    of_bits = np.array([crc32(zeros, 1 << bit) ^ crc32(zeros) for bit in range(32)], np.uint32).reshape(4, 1, 8)
    has_bit = np.arange(256)[:, None] >> np.arange(8) & 1
    return np.asarray(np.bitwise_xor.reduce(of_bits * has_bit, axis=2), np.uint32)
