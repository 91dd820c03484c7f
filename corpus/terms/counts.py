"""The 2014 paper's vocabulary: each term as it is written, with its counts and its RF in each class."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from corpus.runtime.arrays import Ints, changes
from corpus.runtime.columns import text_column
from corpus.store.records import Columns
from corpus.terms.stream import TermStream
from corpus.terms.token_table import TokenTable
from corpus.terms.weights import log_odds, rf

_ROWS_PER_BATCH = 20_000


def count_terms(table: TokenTable, stream: TermStream, n: int, min_count: int) -> Iterator[Columns]:
    """Yields batches of arrays, with a row for each term and each class that has it."""
    class_sizes = np.bincount(table.labels)
    for codes, rows in stream.holdings(n, table.by_class_and_author):
        starts, inside, outside, authors = _count_by_class(table, codes, rows)
        kept = np.flatnonzero(inside + outside >= min_count)
        for offset in range(0, len(kept), _ROWS_PER_BATCH):
            part = kept[offset : offset + _ROWS_PER_BATCH]
            a = inside[part]
            c = outside[part]
            labels = table.labels[rows[starts[part]]]
            sizes = class_sizes[labels]
            yield {
                "term": stream.spell(codes[starts[part]], n),
                "label": text_column(table.classes).take(labels),
                "a": a,
                "c": c,
                "rf": rf(a, c),
                "log_odds": log_odds(a, c, sizes, len(table.tweets) - sizes),
                "authors": pa.array(authors[part], mask=authors[part] == 0),
                "example": table.tweets[rows[starts[part] + a // 2]],
            }


def _count_by_class(table: TokenTable, codes: Ints, rows: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """For each term and class: where its rows start, its tweets inside and outside the class, and its known authors."""
    authors = table.authors[rows]
    is_new_term = changes(codes)
    is_new_class = is_new_term | changes(table.labels[rows])
    starts = np.flatnonzero(is_new_class)
    inside = np.diff(starts, append=len(codes))
    totals = np.diff(np.flatnonzero(is_new_term), append=len(codes))[np.cumsum(is_new_term)[starts] - 1]
    is_new_author = (is_new_class | changes(authors)) & (authors != 0)
    return starts, inside, totals - inside, np.add.reduceat(is_new_author, starts, dtype=np.int64)
