"""What the methods' arguments may be."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from corpus.errors import CorpusError
from corpus.options import FilePath, FilterOptions, listed
from corpus.runtime.frames import plain_rows
from corpus.runtime.safe_csv import write_csv

if TYPE_CHECKING:
    from pandas import DataFrame

    from corpus.filters.passes import PassRequest
    from corpus.selection import Selection

Inputs: TypeAlias = "FilePath | Iterable[FilePath] | DataFrame | Iterable[Mapping[str, Any]]"
Names = str | Iterable[str]


def selection_of(collections: Names | None, where: str | None, sources: Iterable[int] = ()) -> "Selection":
    from corpus.selection import Selection

    return Selection(listed(collections), sorted(set(sources)), where)


def pass_request(
    labels: Names | None, collections: Names | None, options: FilterOptions, sources: Iterable[int] = ()
) -> "PassRequest":
    from corpus.filters.passes import PassRequest

    return PassRequest(selection_of(collections, options.where, sources), listed(labels) or ["distant"], options)


def save_new(frame: "DataFrame", path: FilePath) -> None:
    """With a byte-order mark, without which Excel misreads Cyrillic."""
    if Path(path).suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise CorpusError(f"{path}: the table is written as CSV, so end its name in .csv")
    try:
        with Path(path).open("x", encoding="utf-8-sig", newline="") as file:
            write_csv(file, list(frame.columns), plain_rows(frame))
    except FileExistsError:
        raise CorpusError(f"{path} exists and may hold someone's work. Name another file.") from None
