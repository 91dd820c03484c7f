"""What the API does with the tables that it returns."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpus.errors import CorpusError
from corpus.runtime.frames import plain_rows, to_frame
from corpus.runtime.safe_csv import write_csv

if TYPE_CHECKING:
    from pandas import DataFrame


def rows_where(frame: "DataFrame", column: str, value: object) -> "DataFrame":
    return frame[frame[column] == value].reset_index(drop=True)


def check_new(path: "str | PathLike[str]") -> None:
    """Refuses a name that `save_new` cannot write to."""
    if Path(path).suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise CorpusError(f"{path}: the table is written as CSV, so end its name in .csv")
    if Path(path).exists():
        raise CorpusError(f"{path} exists and may hold someone's work. Name another file.")


def save_new(frame: "DataFrame", path: "str | PathLike[str]") -> None:
    """Writes a new CSV file, with a byte-order mark, without which Excel misreads Cyrillic."""
    check_new(path)
    with Path(path).open("x", encoding="utf-8-sig", newline="") as file:
        write_csv(file, list(frame.columns), plain_rows(frame))


def one_row(facts: Mapping[str, object]) -> "DataFrame":
    return to_frame(list(facts), [list(facts.values())])


def rows_by_column(frame: "DataFrame") -> list[dict[str, Any]]:
    """Each row as a dict of plain values."""
    return [dict(zip(frame.columns, row, strict=True)) for row in plain_rows(frame)]
