"""What a view is given, and what its page is made of."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

import pandas as pd

from corpus import Corpus, CorpusError
from corpus.web.jobs import Jobs, Value


def address(path: str, **query: Any) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


@dataclass
class Visit:
    """`query` holds a form's fields too."""

    corpus: Corpus
    jobs: Jobs
    origin: str
    path: str
    query: Mapping[str, str]

    def __getitem__(self, name: str) -> str:
        return self.query.get(name, "").replace("\0", "").strip()

    def number(self, name: str, usual: int) -> int:
        if self[name] and not (self[name].isdecimal() and len(self[name]) < 11):
            raise CorpusError(f"{name} must be a whole number.")
        return int(self[name] or usual)

    def changed(self, **changes: Any) -> str:
        return address(self.path, **{**self.query, **changes})

    @cached_property
    def _stamp(self) -> Hashable:
        return self.corpus.stamp()

    def slow(self, what: str, work: Callable[..., Value], *arguments: Hashable, **options: Hashable) -> Value:
        key = self._stamp, arguments, tuple(options.items())
        return self.jobs.result(what, key, lambda: work(*arguments, **options))


@dataclass
class Table:
    """`links` give a column's address for a row. `empty` says what to do where there are no rows."""

    name: str
    title: str
    frame: pd.DataFrame
    note: str = ""
    empty: str = "Nothing here."
    links: Mapping[str, Callable[[Mapping[str, Any]], str]] = field(default_factory=dict)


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


@dataclass
class Page:
    title: str
    section: str
    blocks: list[Any]  # of the classes above, and the report's plots
    tabs: Mapping[str, str] = field(default_factory=dict)
    status: int = 200


def to_tweet(row: Mapping[str, Any]) -> str:
    return address("/tweet", id=row["tweet"])
