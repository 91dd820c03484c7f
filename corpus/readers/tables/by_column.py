"""Rows that a reader has as columns, and that need not be turned into rows and back."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from corpus.readers.columns import Column, as_list
from corpus.readers.tables.layout import Cells


class RowsByColumn(Sequence[Cells]):
    """Passes for a list of rows of one width. It makes them only when one is asked for."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns

    def __len__(self) -> int:
        return len(self.columns[0])

    def __iter__(self) -> Iterator[Cells]:
        return iter(self._rows)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return RowsByColumn([column[index] for column in self.columns])
        return self._rows[index]

    @cached_property
    def _rows(self) -> list[Cells]:
        return list(zip(*map(as_list, self.columns), strict=True))


def widths_of(rows: Sequence[Cells]) -> set[int]:
    return {len(rows.columns)} if isinstance(rows, RowsByColumn) else set(map(len, rows))


def columns_of(rows: Sequence[Cells]) -> Sequence[Column]:
    """Transposes rows of one width."""
    return rows.columns if isinstance(rows, RowsByColumn) else list(zip(*rows, strict=True))
