"""Pages as HTML, and their tables as CSV."""

import io
import math
from dataclasses import dataclass
from typing import Any

import pandas as pd
from starlette.responses import HTMLResponse, Response

from corpus.errors import check_choice
from corpus.pages.blocks import Page, Table
from corpus.pages.templating import render
from corpus.runtime.frames import plain_rows
from corpus.runtime.safe_csv import write_csv
from corpus.runtime.tables import rows_by_column
from corpus.web.visit import Visit

_ROWS_PER_PAGE = 50


@dataclass(frozen=True)
class _Window:
    rows: list[dict[str, Any]]
    page: int
    pages: int


def html(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(render(template, **values), status)


def refusal(status: int, *lines: str) -> HTMLResponse:
    return html("refusal", status, lines=lines)


def _ordered(table: Table, visit: Visit) -> pd.DataFrame:
    order = visit[f"{table.name}-order"]
    if (column := order.removeprefix("-")) not in table.frame:
        return table.frame
    return table.frame.sort_values(column, ascending=order == column, kind="stable")


def _window(table: Table, visit: Visit) -> _Window:
    pages = max(math.ceil(len(table.frame) / _ROWS_PER_PAGE), 1)
    page = min(max(visit.number(f"{table.name}-page", 1), 1), pages)
    rows = _ordered(table, visit).iloc[(page - 1) * _ROWS_PER_PAGE : page * _ROWS_PER_PAGE]
    return _Window(rows_by_column(rows), page, pages)


def rendered(page: Page, visit: Visit) -> Response:
    if not visit["csv"] or page.status != 200:
        return html("page", page.status, page=page, visit=visit, window=_window)
    tables = {block.name: block for block in page.blocks if isinstance(block, Table)}
    check_choice("table", visit["csv"], tables)
    frame = _ordered(tables[visit["csv"]], visit)
    text = io.StringIO()
    write_csv(text, list(frame.columns), plain_rows(frame))
    attachment = {"Content-Disposition": f'attachment; filename="{visit["csv"]}.csv"'}
    return Response(text.getvalue().encode("utf-8-sig"), headers=attachment, media_type="text/csv")
