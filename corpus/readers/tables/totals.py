"""The row of totals that a spreadsheet has under its data."""

import re
from collections.abc import Sequence

from corpus.readers.tables.layout import Cells, Layout, filled_cells
from corpus.readers.values import cell_text

_CAPTION = re.compile(r"(?:(?:grand )?totals?|итого?|общий итог|всего) ?:?", re.IGNORECASE)
_SUM = re.compile(r"-?[\d\s.,]*(?:[eE]\+?\d+)?%?")


def find_totals_row(layout: Layout, rows: Sequence[Cells]) -> int | None:
    """Returns the index of the last row that is filled, if it has Total for a text and only numbers beside that."""
    if layout.width == 1 or "text" not in layout.fields:
        return None
    for index in reversed(range(len(rows))):
        [row] = rows[index : index + 1]  # a slice, so that rows which are held by column stay so
        if filled_cells(row):
            return index if _is_totals(row, layout.fields["text"]) else None
    return None


def _is_totals(row: Cells, text_column: int) -> bool:
    if len(row) <= text_column or not _CAPTION.fullmatch(str(row[text_column]).strip()):
        return False
    others = filled_cells([*row[:text_column], *row[text_column + 1 :]])
    return all(_SUM.fullmatch(cell_text(cell).strip()) for cell in others)
