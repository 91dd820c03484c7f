"""The blocks that a page is made of."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from secrets import token_hex
from typing import Any, Protocol
from urllib.parse import urlencode

import pandas as pd

from corpus.store.records import Window


def address(path: str, **query: Any) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


class Query(Protocol):
    """Rows that stay in the database until a window of them is asked for."""

    def count(self) -> int: ...

    def rows(self, window: Window) -> pd.DataFrame: ...


@dataclass
class Table:
    """A table with the columns of its content, less the `hidden` ones, which only its downloads have.

    `links` give a column's address for a row. `empty` says what to do where there are no rows.
    """

    name: str
    title: str
    content: pd.DataFrame | Query
    note: str = ""
    empty: str = "Nothing here."
    links: Mapping[str, Callable[[Mapping[str, Any]], str]] = field(default_factory=dict)
    names_people: bool = False  # and so stays out of the report, which is made to be passed on
    hidden: Sequence[str] = ()
    unsortable: Sequence[str] = ()
    is_plain: bool = False  # whole, and without links to sort, page or download it
    marks: Callable[[str], list[tuple[str, bool]]] | None = None  # cuts `text` into pieces, some to be marked

    def count(self) -> int:
        return len(self.content) if isinstance(self.content, pd.DataFrame) else self.content.count()

    def rows(self, window: Window) -> pd.DataFrame:
        if window.order.removeprefix("-") in self.unsortable:
            window = replace(window, order="")
        frame = self.content
        if not isinstance(frame, pd.DataFrame):
            return frame.rows(window)
        if (column := window.order.removeprefix("-")) in frame:
            frame = frame.sort_values(column, ascending=window.order == column, kind="stable")
        return frame.iloc[window.offset :].iloc[: window.limit]

    def shown(self, window: Window | None = None) -> pd.DataFrame:
        return self.rows(window or Window()).drop(columns=list(self.hidden), errors="ignore")


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    svg: str
    has_links: bool = False  # it is then put into the page itself, so all its text must be escaped

    @property
    def address(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg.encode()).decode()}"


@dataclass
class Field:
    name: str
    label: str
    kind: str = "text"  # or number, textarea, checkbox, switch (a checkbox in the row), hidden
    choices: Sequence[str] = ()  # the empty one reads as `hint`
    hint: str = ""
    usual: str = ""


@dataclass
class Form:
    path: str
    button: str
    fields: Sequence[Field]
    posts: bool = False
    title: str = ""


def posting_form(path: str, button: str, fields: Sequence[Field], title: str = "") -> Form:
    """A form that changes something. It bears a mark of its own, so that a double click sends it once."""
    return Form(path, button, [*fields, Field("once", "", "hidden", usual=token_hex(8))], True, title)


@dataclass
class Facts:
    title: str
    facts: Mapping[str, Any]


@dataclass
class Note:
    text: str
    tone: str = "plain"  # or ok, warning, leak, quote, secret
    action: tuple[str, str] | None = None  # a button's words and address


PageBlock = Table | Plot | Form | Facts | Note


@dataclass
class Page:
    title: str
    section: str
    blocks: list[PageBlock]
    tabs: Mapping[str, str] = field(default_factory=dict)
    status: int = 200


def to_tweet(row: Mapping[str, Any]) -> str:
    return address("/tweet", id=row["tweet"])
