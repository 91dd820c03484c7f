"""One author, whether a tweet gives their handle, their id or both."""

from dataclasses import dataclass, field

import numpy as np

from corpus.filters.group_rules import Facts
from corpus.runtime.digests import digest
from corpus.store import Store


@dataclass(frozen=True)
class Aliases:
    """Only the selected sources are asked, so that nothing else in the database changes a snapshot."""

    ids: dict[int, int] = field(default_factory=dict)  # by a handle's digest
    handles: dict[int, str] = field(default_factory=dict)  # by id

    @classmethod
    def learn(cls, store: Store, sources: list[int], facts: Facts) -> "Aliases":
        bare_handles = set(facts["handle"][(facts["author"] == facts["handle"]) & (facts["handle"] != 0)].tolist())
        bare_ids = set(facts["author"][(facts["handle"] == 0) & (facts["author"] != 0)].tolist())
        ids: dict[int, int] = {}
        handles: dict[int, str] = {}
        for rows in store.tweets.authors_from(sources) if bare_handles or bare_ids else ():
            for handle, author_id in set(rows):
                if (key := digest(handle.lower())) in bare_handles and ids.setdefault(key, author_id) != author_id:
                    ids[key] = 0  # the handle has changed hands
                if author_id in bare_ids:
                    handles[author_id] = min(handle, handles.get(author_id, handle))
        return cls({key: author_id for key, author_id in ids.items() if author_id}, handles)

    def authors(self, facts: Facts) -> Facts:
        """`author`, with an id for each bare handle that has one."""
        return np.array([self.ids.get(key, key) for key in facts["author"].tolist()], np.int64)

    def missing_from(self, facts: Facts) -> dict[str, list[object]]:
        """By column, what each tweet lacks of its author."""
        pairs = facts[["author", "handle"]].tolist() if self.ids or self.handles else []
        columns: dict[str, list[object]] = {
            "author": [None if handle else self.handles.get(key) for key, handle in pairs],
            "author_id": [key if handle and self.ids.get(handle) == key else None for key, handle in pairs],
        }
        return columns if pairs else {}
