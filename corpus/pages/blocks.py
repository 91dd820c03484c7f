"""The blocks that a page is made of."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

import pandas as pd


def address(path: str, **query: Any) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


@dataclass
class Table:
    """A table with the columns of its frame.

    `links` give a column's address for a row. `empty` says what to do where there are no rows.
    """

    name: str
    title: str
    frame: pd.DataFrame
    note: str = ""
    empty: str = "Nothing here."
    links: Mapping[str, Callable[[Mapping[str, Any]], str]] = field(default_factory=dict)
    names_people: bool = False  # and so stays out of the report, which is made to be passed on


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    svg: str

    @property
    def address(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg.encode()).decode()}"


@dataclass
class Field:
    name: str
    label: str
    kind: str = "text"  # or number, textarea, checkbox, hidden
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
