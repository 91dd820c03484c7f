"""Rows as DataFrames, without letting an id pass through a float."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import astuple, fields
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

# A tweet must not move the cursor or turn the line round.
CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def escaped(text: str) -> str:
    """Writes control characters as JSON's escapes. Tabs and line ends stay."""
    return CONTROL.sub(lambda match: match[0] if match[0] in "\t\n" else f"\\u{ord(match[0]):04x}", text)


def to_frame(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> "pd.DataFrame":
    """Makes a DataFrame of rows. A column of integers with gaps becomes Int64, where pandas would choose floats."""
    import pandas as pd

    cells_by_column = list(zip(*rows, strict=True)) or [()] * len(columns)
    series = {}  # by position, since two columns may have one name
    for position, cells in enumerate(cells_by_column):
        is_integers_with_gaps = set(map(type, cells)) == {int, type(None)}
        series[position] = pd.Series(cells, dtype="Int64" if is_integers_with_gaps else None)
    return pd.DataFrame(series).set_axis(list(columns), axis=1)


def record_frame(record: Any) -> "pd.DataFrame":
    """Makes a DataFrame of one row from a dataclass."""
    return to_frame([field.name for field in fields(record)], [astuple(record)])


def plain_rows(frame: "pd.DataFrame") -> list[tuple[Any, ...]]:
    """The frame's rows as Python values, with None for whatever is missing."""
    return list(frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None))


def shown(value: object, column: str) -> str:
    """Formats a cell for people. Ids and line numbers get no thousands separator."""
    if value is None or isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) >= 0.0005 or not value else f"{value:.2g}"
    if isinstance(value, int) and column not in ("id", "tweet", "tweet_id", "experiment", "line"):
        return f"{value:,}"
    return str(value)


def cross_table(first: str, counts: dict[tuple[str, str], int], rows: list[str], columns: list[str]) -> "pd.DataFrame":
    """Counts by row and column as a table, with each row's sum. `first` heads the column of the rows' names."""
    cells = [[counts.get((row, column), 0) for column in columns] for row in rows]
    return to_frame([first, *columns, "all"], [(row, *line, sum(line)) for row, line in zip(rows, cells, strict=True)])
