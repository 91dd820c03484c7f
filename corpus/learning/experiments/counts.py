"""N-grams counted on arrays: the same columns as CountVectorizer gives, several times sooner and in less memory."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from corpus.runtime.arrays import Ints
from corpus.terms.documents import BREAK

SIZES = (2, 3, 4, 5)  # of character n-grams
_ROW_BITS = 11  # a batch has up to 2,048 texts


class Counts(NamedTuple):
    """Columns are in the order of their terms. There can be millions, so they are spelt on demand."""

    matrix: Any
    names: Callable[[Ints], list[str]]


def stacked(parts: Iterable[Any], width: int, most_cells: int, dtype: Any) -> Any:
    """As sparse.vstack, which would hold all the parts beside the whole. Room that stays unused costs no memory."""
    index = np.int32 if most_cells < 2**31 else np.int64
    data = np.empty(most_cells, dtype)
    indices = np.empty(most_cells, index)
    ends = [np.zeros(1, index)]
    filled = 0
    for part in parts:
        data[filled : filled + part.nnz], indices[filled : filled + part.nnz] = part.data, part.indices
        ends.append(part.indptr[1:].astype(index) + filled)
        filled += part.nnz
    matrix = sparse.csr_matrix((sum(map(len, ends)) - 1, width), dtype=dtype)
    matrix.data = data[:filled]
    matrix.indices = indices[:filled]
    matrix.indptr = np.concatenate(ends)
    return matrix


def _counted(
    batches: Iterable[tuple[Ints, Ints, int]], row_bits: int, most_cells: int, longest: int
) -> tuple[Any, Ints]:
    """A batch is n-grams as numbers, the row of each, and its number of rows. Returns each column's n-gram too."""
    found: list[Ints] = []  # each batch's own columns, which are renumbered at the end
    sizes: list[int] = []

    def parts() -> Iterator[Any]:
        for grams, rows, size in batches:
            cells = np.sort(grams << row_bits | rows)
            firsts = np.flatnonzero(np.diff(cells, prepend=-1))
            grams = cells[firsts] >> row_bits
            starts = np.flatnonzero(np.diff(grams, prepend=-1))
            found.append(grams[starts])
            columns = (
                np.diff(firsts, append=len(cells)),
                cells[firsts] & (2**row_bits - 1),
                np.append(starts, len(grams)),
            )
            sizes.append(len(firsts))
            yield sparse.csc_matrix(columns, (size, len(starts))).tocsr()

    matrix = stacked(parts(), 0, most_cells, np.min_scalar_type(longest))
    distinct = np.sort(np.concatenate([np.zeros(0, np.int64), *found]))
    distinct = distinct[np.diff(distinct, prepend=-1) != 0]
    for own, indices in zip(found, np.split(matrix.indices, np.cumsum(sizes, dtype=int)), strict=False):
        indices[:] = np.searchsorted(distinct, own)[indices]
    matrix.resize(matrix.shape[0], len(distinct))
    return matrix, distinct


def count_words(texts: Sequence[Sequence[str]], pairs: bool) -> Counts:
    """Of words, and if asked of neighbours too. BREAK is no word, and parts its neighbours."""
    places = defaultdict(count(1).__next__, {BREAK: 0})
    met = np.fromiter(map(places.__getitem__, chain.from_iterable(texts)), np.int32)
    words = sorted(places)
    lengths = np.fromiter(map(len, texts), np.int64)
    ranks = np.argsort(np.fromiter(map(places.__getitem__, words), np.int64))  # BREAK comes first
    offsets = np.concatenate([[0], np.cumsum(lengths)])

    def batches() -> Iterator[tuple[Ints, Ints, int]]:
        for start in range(0, len(texts), 2**_ROW_BITS):
            sizes = lengths[start : start + 2**_ROW_BITS]
            ids = ranks[met[offsets[start] : offsets[start + len(sizes)]]]
            rows = np.repeat(np.arange(len(sizes)), sizes)
            at = np.flatnonzero((ids[:-1] > 0) & (ids[1:] > 0) & (rows[:-1] == rows[1:]) & pairs)
            grams = ids[ids > 0] * len(words), ids[at] * len(words) + ids[at + 1]
            yield np.concatenate(grams), np.concatenate([rows[ids > 0], rows[at]]), len(sizes)

    def names(columns: Ints) -> list[str]:
        both = (divmod(gram, len(words)) for gram in grams[columns].tolist())
        return [f"{words[first]} {words[second]}" if second else words[first] for first, second in both]

    matrix, grams = _counted(batches(), _ROW_BITS, (1 + pairs) * len(met), int(lengths.max(initial=0)))
    return Counts(matrix, names)


def _code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le", "replace"), "<u4")


def count_characters(texts: Sequence[str]) -> Counts | None:
    """None where the texts have so many thousands of distinct characters that five do not fit one number."""
    alphabet = np.sort(_code_points("".join(set().union(*texts))))
    bits = len(alphabet).bit_length()
    shifts = bits * np.arange(max(SIZES) - 1, -1, -1)
    row_bits = min(63 - bits * max(SIZES), _ROW_BITS)
    if row_bits < 0:
        return None

    def batches() -> Iterator[tuple[Ints, Ints, int]]:
        for start in range(0, len(texts), 2**row_bits):
            some = texts[start : start + 2**row_bits]
            letters = np.searchsorted(alphabet, _code_points("".join(some))) + 1
            rows = np.repeat(np.arange(len(some)), list(map(len, some)))
            running = letters << shifts[0]
            found = []
            owners = []
            for extra in range(1, max(SIZES)):
                running = running[:-1] | (letters[extra:] << shifts[extra])
                within = rows[:-extra] == rows[extra:]
                found.append(running[within])
                owners.append(rows[extra:][within])
            yield np.concatenate(found), np.concatenate(owners), len(some)

    def names(columns: Ints) -> list[str]:
        letters = np.concatenate([[0], alphabet]).astype("<u4")[(grams[columns, None] >> shifts) & (2**bits - 1)]
        return list(letters.view(f"<U{max(SIZES)}").ravel().tolist())

    lengths = list(map(len, texts))
    matrix, grams = _counted(batches(), row_bits, len(SIZES) * sum(lengths), max(lengths, default=0))
    return Counts(matrix, names)
