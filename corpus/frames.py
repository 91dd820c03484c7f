"""Rows as DataFrames, without letting an id pass through a float."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, fields
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def to_frame(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> "pd.DataFrame":
    import pandas as pd

    cells = list(zip(*rows, strict=True)) or [()] * len(columns)
    series = [
        pd.Series(column, dtype="Int64" if set(map(type, column)) == {int, type(None)} else None) for column in cells
    ]
    return pd.DataFrame(dict(enumerate(series))).set_axis(list(columns), axis=1)


def record_frame(record: Any) -> "pd.DataFrame":
    return to_frame([field.name for field in fields(record)], [astuple(record)])


def plain_rows(frame: "pd.DataFrame") -> list[tuple[Any, ...]]:
    """Python values, with None for whatever is missing."""
    return list(frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None))
