"""A snapshot's members as a stream of examples, in an order that no database or ingestion can change."""

import hmac
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from corpus.classes import SPLITS
from corpus.morphology.tokens import Token
from corpus.pipeline.identity import COUNTS
from corpus.pipeline.withdrawal import withdrawn
from corpus.store.database import Store, in_batches
from corpus.store.snapshots import MEMBER_JOINS, Snapshot, as_frozen, member_batches
from corpus.terms.token_table import PACKED, author_key, load_analyses

KEY_VARIABLE = "CORPUS_PSEUDONYM_KEY"
_METADATA = {"created_at": "string", "lang": "string", **dict.fromkeys(COUNTS, "int64")}

Example = dict[str, Any]


@dataclass(frozen=True)
class Contents:
    raw: bool = False
    metadata: bool = False

    @property
    def types(self) -> dict[str, str]:
        """Ids are strings, since JavaScript and spreadsheets round them."""
        return dict.fromkeys(("text", "label", "tweet_id", "author"), "string") | (_METADATA if self.metadata else {})


class Examples:
    """Leaves out members that are erased or have a delete notice. Use it within one read transaction."""

    def __init__(self, store: Store, snapshot: Snapshot, contents: Contents) -> None:
        self.store, self.snapshot, self.contents = store, snapshot, contents
        key = os.environ.get(KEY_VARIABLE) or store.value("SELECT value FROM secrets WHERE name = 'pseudonyms'")
        self._key = key.encode()
        batches = member_batches(store, snapshot, "t.digest, m.split")
        parts = [np.array([(tweet, digest, SPLITS.index(split)) for tweet, digest, split in rows]) for rows in batches]
        members = np.concatenate([np.zeros((0, 3), np.int64), *parts])
        members = members[~np.isin(members[:, 0], list(withdrawn(store)))]
        self._members = members[np.argsort(members[:, 1])]
        self.deleted = snapshot.tweets - len(members)

    def _rows(self, split: str, columns: str) -> Iterator[list[tuple[Any, ...]]]:
        sql = f"""
            SELECT {columns} FROM members m {MEMBER_JOINS}
            WHERE m.snapshot = :snapshot AND m.tweet IN :ids ORDER BY t.digest"""
        for ids in in_batches(self._members[self._members[:, 2] == SPLITS.index(split), 0]):
            yield self.store.rows(sql, tagger=self.snapshot.tagger, snapshot=self.snapshot.id, ids=ids)

    def batches(self, split: str) -> Iterator[list[Example]]:
        names = list(self.contents.types)
        text = "t.text" if self.contents.raw else "g.clean_text"
        columns = f"{text}, m.label, t.tweet_id, {as_frozen('author', 'author_id', *names[4:])}"
        for rows in self._rows(split, columns):
            yield [
                dict(
                    zip(
                        names,
                        (text, label, tweet_id and str(tweet_id), self._pseudonym(author, author_id), *rest),
                        strict=True,
                    )
                )
                for text, label, tweet_id, author, author_id, *rest in rows
            ]

    def of(self, split: str) -> Iterator[Example]:
        return (example for batch in self.batches(split) for example in batch)

    def tagged(self, split: str) -> Iterator[tuple[str, int | None, list[Token]]]:
        """Label, tweet id and every token."""
        for rows in self._rows(split, "m.label, t.tweet_id, g.analyses"):
            ids = np.unique(np.frombuffer(b"".join([row[2] for row in rows]), PACKED))
            found = load_analyses(self.store, ids)
            columns = (found.forms, found.kinds, found.lemmas, found.parts, found.features)
            tokens = dict(zip(ids.tolist(), zip(*columns, strict=True), strict=True))
            for label, tweet_id, packed in rows:
                yield label, tweet_id, [tokens[token] for token in np.frombuffer(packed, PACKED).tolist()]

    def _pseudonym(self, author: str | None, author_id: int | None) -> str | None:
        """Keyed, since anyone can hash a list of handles."""
        identity = author_key(author, author_id)
        return "u" + hmac.digest(self._key, str(identity).encode(), "sha256").hex()[:16] if identity else None
