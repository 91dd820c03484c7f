"""CSV in which a text stays a text when a spreadsheet opens it."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import IO

_VK_POST_ID = re.compile(r"-\d+_\d+")  # on a community's wall it begins with a minus


def _defused(cell: object) -> object:
    """Puts an apostrophe before a text that a spreadsheet would run as a formula."""
    is_formula = (
        isinstance(cell, str)
        and (cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@")))
        and not _VK_POST_ID.fullmatch(cell)
    )
    return f"'{cell}" if is_formula else cell


def write_csv(file: IO[str], header: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> None:
    """Writes the header, if any, and the rows, with formulas defused."""
    # Quoting every text keeps a semicolon in it from starting a new cell where that is the separator.
    writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    if header:
        csv.writer(file, lineterminator="\n").writerow(map(_defused, header))
    writer.writerows(map(_defused, row) for row in rows)
