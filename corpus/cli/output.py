"""Rows go to standard output; progress and messages to standard error."""

import json
import math
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from corpus.errors import check_choice
from corpus.runtime.frames import CONTROL, escaped, plain_rows, shown
from corpus.runtime.safe_csv import write_csv

if TYPE_CHECKING:
    from pandas import DataFrame

_MEASURED_ROWS = 1000
_WIDEST_PADDING = 160
_NARROWEST_WRAP = 30


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def printable(text: str) -> str:
    return CONTROL.sub(" ", text)


def say(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def print_rows(
    columns: Sequence[str], rows: Iterable[Sequence[Any]], format: Format, spell: Callable[[Any, str], str] = shown
) -> None:
    rows = ([cell.hex() if isinstance(cell, bytes) else cell for cell in row] for row in rows)
    if format is Format.csv:
        if sys.stdout.isatty():  # a file gets the exact text
            columns = list(map(escaped, columns))
            rows = ([escaped(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
        write_csv(sys.stdout, columns, rows)
    elif format is Format.json:
        _print_json(columns, rows)
    else:
        _print_table(columns, iter(rows), spell)


def _print_json(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    # An object cannot have one key twice.
    keys = [name if name not in columns[:column] else f"{name}_{column + 1}" for column, name in enumerate(columns)]
    opening = "["
    for row in rows:
        cells = [None if isinstance(cell, float) and not math.isfinite(cell) else cell for cell in row]
        print(
            opening + escaped(json.dumps(dict(zip(keys, cells, strict=True)), ensure_ascii=False, default=str)), end=""
        )
        opening = ",\n "
    print("[]" if opening == "[" else "]")


def _print_table(columns: Sequence[str], rows: Iterator[Sequence[Any]], spell: Callable[[Any, str], str]) -> None:
    """Widths come from the first rows, so that a long result streams. On a terminal the last column wraps."""

    def cells_of(row: Sequence[Any]) -> list[str]:
        return [printable(spell(cell, name)) for cell, name in zip(row, columns, strict=True)]

    first = list(islice(rows, _MEASURED_ROWS))
    header = list(map(printable, columns))
    widths = [min(max(map(len, cells)), _WIDEST_PADDING) for cells in zip(header, *map(cells_of, first), strict=True)]
    to_right = [
        name == "left" or any(type(row[column]) in (int, float) for row in first) for column, name in enumerate(columns)
    ]
    indent = sum(widths[:-1]) + 2 * (len(widths) - 1)
    room = shutil.get_terminal_size().columns - indent if sys.stdout.isatty() else 0
    longest_rule = room if room >= _NARROWEST_WRAP else _WIDEST_PADDING // 2
    rule = ["─" * width for width in widths[:-1]] + ["─" * min(width, longest_rule) for width in widths[-1:]]
    for cells in chain([header, rule], map(cells_of, chain(first, rows))):
        if cells and room >= _NARROWEST_WRAP:
            cells = [*cells[:-1], ("\n" + " " * indent).join(textwrap.wrap(cells[-1], room))]
        padded = (
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(cells, widths, to_right, strict=True)
        )
        print("  ".join(padded).rstrip())


def print_frame(frame: "DataFrame", format: Format = Format.table, title: str | None = None) -> None:
    if title and format is Format.table:
        print(f"\n{printable(title)}")
    print_rows(list(map(str, frame.columns)), plain_rows(frame), format)


def print_sections(sections: Mapping[str, tuple[str, "DataFrame"]], only: str | None, format: Format) -> None:
    """Titled tables by name. CSV and JSON hold one table: the first, unless `only` names another."""
    if only:
        check_choice("part", only, sections)
    for name in [only] if only else list(sections)[: None if format is Format.table else 1]:
        print_frame(sections[name][1], format, sections[name][0])


def print_facts(facts: Mapping[str, object]) -> None:
    width = max(map(len, facts), default=0)
    for name, value in facts.items():
        print(f"{name:<{width}}  {printable(str(value))}".rstrip())
