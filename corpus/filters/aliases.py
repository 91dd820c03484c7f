"""Recognising one author, whether a tweet gives their handle, their id or both."""

from dataclasses import dataclass, field

import numpy as np

from corpus.filters.group_rules import Facts
from corpus.runtime.arrays import Ints
from corpus.runtime.digests import digest
from corpus.store import Store


@dataclass(frozen=True)
class Aliases:
    """The ids of authors whom some tweet names by handle alone, and the handles of those named by id alone."""

    ids: dict[int, int] = field(default_factory=dict)  # by a handle's digest
    handles: dict[int, str] = field(default_factory=dict)  # by id

    @classmethod
    def learn(cls, store: Store, sources: list[int], facts: Facts) -> "Aliases":
        """Finds them in tweets that give both. It reads these sources only, so that no other changes a snapshot."""
        has_handle = facts["handle"] != 0
        bare_handles = set(facts["handle"][has_handle & (facts["author"] == facts["handle"])].tolist())
        bare_ids = set(facts["author"][~has_handle & (facts["author"] != 0)].tolist())
        if not bare_handles and not bare_ids:
            return cls()
        ids: dict[int, int] = {}
        handles: dict[int, str] = {}
        for rows in store.tweets.authors_from(sources):
            for handle, author_id in set(rows):
                key = digest(handle.lower())
                if key in bare_handles and ids.setdefault(key, author_id) != author_id:
                    ids[key] = 0  # the handle has changed hands
                if author_id in bare_ids:
                    handles[author_id] = min(handle, handles.get(author_id, handle))
        return cls({key: author_id for key, author_id in ids.items() if author_id}, handles)

    def authors(self, facts: Facts) -> Ints:
        """The column `author`, with an id in place of each bare handle that has one."""
        return np.array([self.ids.get(key, key) for key in facts["author"].tolist()], np.int64)

    def missing_from(self, facts: Facts) -> dict[str, list[object]]:
        """The columns `author` and `author_id`, filled in only where the tweet itself lacks the value."""
        if not self.ids and not self.handles:
            return {}
        pairs = facts[["author", "handle"]].tolist()
        return {
            "author": [None if handle else self.handles.get(key) for key, handle in pairs],
            "author_id": [key if handle and self.ids.get(handle) == key else None for key, handle in pairs],
        }
