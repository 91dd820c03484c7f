"""Pages as HTML, and their tables as CSV."""

import io
from dataclasses import dataclass
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse, Response

from corpus.errors import check_choice
from corpus.runtime.frames import plain_rows, shown
from corpus.runtime.safe_csv import write_csv
from corpus.web.visit import Page, Table, Visit

_ROWS_PER_PAGE = 50

_templates = Environment(
    loader=PackageLoader("corpus.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {"shown": shown, "kind": lambda block: type(block).__name__}


@dataclass(frozen=True)
class _Window:
    rows: list[dict[str, Any]]
    page: int
    pages: int


def html(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(_templates.get_template(f"{template}.html.jinja").render(values), status)


def refusal(status: int, *lines: str) -> HTMLResponse:
    return html("refusal", status, lines=lines)


def _ordered(table: Table, visit: Visit) -> pd.DataFrame:
    order = visit[f"{table.name}-order"]
    if (column := order.removeprefix("-")) not in table.frame:
        return table.frame
    return table.frame.sort_values(column, ascending=order == column, kind="stable")


def _window(table: Table, visit: Visit) -> _Window:
    pages = max(-(-len(table.frame) // _ROWS_PER_PAGE), 1)
    page = min(max(visit.number(f"{table.name}-page", 1), 1), pages)
    rows = plain_rows(_ordered(table, visit).iloc[(page - 1) * _ROWS_PER_PAGE : page * _ROWS_PER_PAGE])
    return _Window([dict(zip(table.frame.columns, row, strict=True)) for row in rows], page, pages)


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
