"""CSV in which a text stays a text when a spreadsheet opens it."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import IO

_ID = re.compile(r"-\d+_\d+")  # of a post on a VK community's wall


def _defused(cell: object) -> object:
    is_formula = (
        isinstance(cell, str)
        and (cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@")))
        and not _ID.fullmatch(cell)
    )
    return f"'{cell}" if is_formula else cell


def write_csv(file: IO[str], header: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> None:
    # Quoting every text keeps a semicolon in it from starting a new cell where that is the separator.
    writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    if header:
        csv.writer(file, lineterminator="\n").writerow(map(_defused, header))
    writer.writerows(map(_defused, row) for row in rows)
