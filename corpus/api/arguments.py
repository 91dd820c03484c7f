"""Keyword arguments that several methods share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, TypedDict

if TYPE_CHECKING:
    from corpus.pipeline.filter import PassOptions
    from corpus.pipeline.ingest import IngestOptions
    from corpus.pipeline.label import LabelOptions
    from corpus.pipeline.selection import Selection

FilePath = str | PathLike[str]
Files = FilePath | Iterable[FilePath]
Names = str | Iterable[str]


def listed(value: Any) -> list[Any]:
    """One value or several: a string is never taken for a list of letters."""
    return [] if value is None else [value] if isinstance(value, str | int | PathLike) else list(value)


class Reading(TypedDict, total=False):
    collection: str | None
    label_map: Mapping[Any, str] | None
    columns: Mapping[str, str | int] | None
    dates: str | None
    encoding: str | None
    language: str | None


class Labelling(TypedDict, total=False):
    news_accounts: Files | None  # a file, or a list of handles
    cues: FilePath | None
    ignore_cues: Names | None


class Filtering(TypedDict, total=False):
    where: str | None
    filters: str | None
    min_length: int | None
    min_cyrillic: float | None
    max_per_author: int | None
    balance: bool


class Building(Reading, Labelling, Filtering, total=False):
    pass


def check_keywords(given: Mapping[str, object], known: type) -> None:
    """Python does not check **keywords, and a misspelt filter must not pass unnoticed."""
    if unknown := given.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


def ingest_options(labeller: str, given: Reading) -> IngestOptions:
    from corpus.pipeline.ingest import IngestOptions
    from corpus.readers.records import ReadOptions

    columns = {field: str(column) for field, column in (given.get("columns") or {}).items()}
    label_map = {str(value): label for value, label in (given.get("label_map") or {}).items()}
    reading = ReadOptions(columns, label_map, given.get("dates"), given.get("encoding"))
    return IngestOptions(given.get("collection"), labeller, (given.get("language") or "").lower() or None, reading)


def label_options(given: Labelling, kind: str | None = None, lexicons: Names | None = None) -> LabelOptions:
    from corpus.pipeline.label import LabelOptions
    from corpus.readers.small_files import read_accounts, read_cues

    cues, accounts = given.get("cues"), given.get("news_accounts")
    return LabelOptions(
        kind,
        None if cues is None else read_cues(cues),
        listed(given.get("ignore_cues")),
        None if accounts is None else read_accounts(accounts),  # type: ignore[arg-type]
        listed(lexicons),
    )


def selection_of(collections: Names | None, where: str | None, sources: Iterable[int] = ()) -> Selection:
    from corpus.pipeline.selection import Selection

    return Selection(listed(collections), sorted(set(sources)), where)


def pass_options(
    labels: Names | None, collections: Names | None, given: Filtering, sources: Iterable[int] = ()
) -> PassOptions:
    from corpus.pipeline.filter import PassOptions

    return PassOptions(
        selection_of(collections, given.get("where"), sources),
        listed(labels) or ["distant"],
        given.get("filters"),
        given.get("min_length"),
        given.get("min_cyrillic"),
        given.get("max_per_author"),
        given.get("balance", False),
    )
