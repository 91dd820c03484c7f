"""Pages as HTML, and their tables as downloads."""

import io
import math
from dataclasses import dataclass
from typing import Any

import pandas as pd
import xlsxwriter
from starlette.responses import HTMLResponse, Response

from corpus.errors import CorpusError, check_choice
from corpus.pages.blocks import Page, Table
from corpus.pages.templating import render
from corpus.runtime.frames import plain_rows
from corpus.runtime.safe_csv import write_csv
from corpus.store.records import Window
from corpus.web.visit import Visit

_ROWS_PER_PAGE = 50
_MOST_DOWNLOADED = 1_000_000  # a sheet holds few more


@dataclass(frozen=True)
class _Paged:
    frame: pd.DataFrame
    page: int
    pages: int
    total: int


def html(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(render(template, **values), status)


def refusal(status: int, *lines: str) -> HTMLResponse:
    return html("refusal", status, lines=lines)


def _paged(table: Table, visit: Visit) -> _Paged:
    total = table.count()
    pages = max(math.ceil(total / _ROWS_PER_PAGE), 1)
    page = min(max(visit.number(f"{table.name}-page", 1), 1), pages)
    window = Window(visit[f"{table.name}-order"], (page - 1) * _ROWS_PER_PAGE, _ROWS_PER_PAGE)
    return _Paged(table.shown(window), page, pages, total)


def _as_csv(frame: pd.DataFrame) -> bytes:
    text = io.StringIO()
    write_csv(text, list(frame.columns), plain_rows(frame))
    return text.getvalue().encode("utf-8-sig")


def _as_xlsx(frame: pd.DataFrame) -> bytes:
    """Numbers stay numbers in any locale, and texts stay texts without an apostrophe."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"constant_memory": True, "nan_inf_to_errors": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.freeze_panes(1, 0)
        for number, row in enumerate([tuple(frame.columns), *plain_rows(frame)]):
            sheet.write_row(number, 0, row)
    return file.getvalue()


_DOWNLOADS = {
    "csv": (_as_csv, "text/csv"),
    "xlsx": (_as_xlsx, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
}


def rendered(page: Page, visit: Visit) -> Response:
    kind = next((kind for kind in _DOWNLOADS if visit[kind]), None)
    if not kind or page.status != 200:
        return html("page", page.status, page=page, visit=visit, paged=_paged)
    tables = {block.name: block for block in page.blocks if isinstance(block, Table)}
    check_choice("table", visit[kind], tables)
    table = tables[visit[kind]]
    if table.count() > _MOST_DOWNLOADED:
        raise CorpusError(f"a download has up to {_MOST_DOWNLOADED:,} rows. Narrow the table, or use the command line.")
    write, media_type = _DOWNLOADS[kind]
    content = write(table.rows(Window(visit[f"{table.name}-order"])))
    attachment = {"Content-Disposition": f'attachment; filename="{table.name}.{kind}"'}
    return Response(content, headers=attachment, media_type=media_type)
