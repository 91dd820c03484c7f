"""A search's hits, which stay in the database to be sorted and paged there."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from corpus.runtime.frames import to_frame
from corpus.search.query import COLUMNS, holds, made_ready, matching_tweets, parse_query
from corpus.store import Store
from corpus.store.records import Window
from corpus.store.search import Clause, Narrowing
from corpus.text.folding import search_words
from corpus.workspace import Workspace

if TYPE_CHECKING:
    from pandas import DataFrame

_WORD = re.compile(r"((?:[^\W_]|[\u0300-\u036f])+)")


@dataclass(frozen=True)
class Hits:
    """`ids` are None where no words were asked for."""

    store: Store
    clauses: list[Clause]
    narrowing: Narrowing
    ids: list[int] | None
    total: int

    def count(self) -> int:
        return self.total

    def rows(self, window: Window) -> DataFrame:
        return to_frame(COLUMNS, self.store.search.window(self.narrowing, self.ids, window))

    def marks(self, text: str) -> list[tuple[str, bool]]:
        """Cuts a text into pieces, and says of each whether it is a word that was asked for."""
        wanted = Clause([word for clause in self.clauses if not clause.is_excluded for word in clause.words])
        return [(piece, holds(wanted, search_words(piece))) for piece in _WORD.split(text)]


def find_hits(workspace: Workspace, query: str, narrowing: Narrowing) -> Hits:
    store = workspace.store
    clauses = parse_query(query) if query else []
    narrowing = made_ready(workspace, narrowing)
    if not clauses:
        return Hits(store, clauses, narrowing, None, store.search.count(narrowing))
    with store.reading():
        ids = [row.tweet for row in matching_tweets(store, clauses, narrowing)]
    return Hits(store, clauses, narrowing, ids, len(ids))
