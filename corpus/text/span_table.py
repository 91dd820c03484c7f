"""The spans of a batch of texts, as columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa

from corpus.runtime.arrays import Ints, Mask, offsets_of, ranges, rows_of
from corpus.runtime.columns import Column, Table, cells, distinct, glued, is_among
from corpus.text.spans import Span


@dataclass(frozen=True)
class Spans:
    """Each span is an index into `table`, whose columns are those of a Span. They stand text after text."""

    lengths: Ints  # of each text, in spans
    ids: Ints
    table: Table

    @classmethod
    def joined(cls, parts: Sequence["Spans"]) -> "Spans":
        """The spans of several batches, one after another."""
        starts = offsets_of(np.array([len(part.table) for part in parts])).tolist()
        return cls(
            np.concatenate([part.lengths for part in parts]),
            np.concatenate([part.ids + start for part, start in zip(parts, starts, strict=False)]),
            pa.concat_batches([part.table for part in parts]),
        )

    @cached_property
    def rows(self) -> Ints:
        """The text that each span stands in."""
        return rows_of(self.lengths)

    def column(self, name: str) -> Column:
        """The kind, text or cue of each span."""
        return self.table[name].take(self.ids)

    def only(self, is_wanted: Mask) -> "Spans":
        """Those spans whose row of the table is marked."""
        is_kept = is_wanted[self.ids]
        return Spans(np.bincount(self.rows[is_kept], minlength=len(self.lengths)), self.ids[is_kept], self.table)

    def of_kinds(self, kinds: Sequence[str] | frozenset[str]) -> "Spans":
        return self.only(is_among(self.table["kind"], kinds))

    def of_texts(self, rows: Ints) -> "Spans":
        """The spans of the texts at these indexes."""
        lengths = self.lengths[rows]
        return Spans(lengths, self.ids[ranges(offsets_of(self.lengths)[rows], lengths)], self.table)

    def compacted(self) -> "Spans":
        """The same spans, over a table that has each of them once and no others."""
        is_used = np.zeros(len(self.table), bool)
        is_used[self.ids] = True
        used = self.table.filter(is_used)
        keys, numbers = distinct(glued(*used.columns, separator="\t"))  # no span holds a tab
        any_row = np.empty(len(keys), np.intp)
        any_row[numbers] = np.arange(len(numbers))
        new_ids = np.zeros(len(self.table), np.int32)
        new_ids[is_used] = numbers
        return Spans(self.lengths, new_ids[self.ids], used.take(any_row))

    def by_text(self) -> list[list[Span]]:
        spans = list(map(Span, *(cells(self.column(name)) for name in Span.__struct_fields__)))
        return [spans[start:end] for start, end in pairwise(offsets_of(self.lengths).tolist())]
