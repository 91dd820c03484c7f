"""Stored tweets as columns, which is how labellers, rules and taggers read them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec import json

from corpus.runtime.arrays import Ints
from corpus.runtime.columns import Column, Table
from corpus.store.records import PackedTweets
from corpus.text.scanner import ScannedTexts, Scanner

_INTEGERS = frozenset(
    {"id", "source", "author_id", "truncated", "digest", "tweet_id", "first_version", "retweeted_author_id"}
)


@dataclass(frozen=True)
class TweetBatch:
    """Some columns of some tweets. Their texts are scanned once for all who use the same scanner."""

    table: Table
    _scans: dict[Scanner, ScannedTexts] = field(default_factory=dict)

    @classmethod
    def of(cls, columns: Mapping[str, Sequence[Any]]) -> "TweetBatch":
        types = {name: pa.int64() if name in _INTEGERS else pa.string() for name in columns}
        return cls(pa.record_batch({name: pa.array(cells, types[name]) for name, cells in columns.items()}))

    @classmethod
    def unpacked(cls, packed: PackedTweets) -> "TweetBatch":
        """Decodes what `Tweets.packed` returns, in the order of the ids."""
        batch = cls.of({name: json.decode(cells) for name, cells in packed.items()})
        is_sorted = (np.diff(batch.ids) > 0).all()
        return batch if is_sorted else batch.take(np.argsort(batch.ids))

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, name: str) -> Column:
        return self.table[name]

    @property
    def ids(self) -> Ints:
        ids: Ints = self.table["id"].to_numpy()
        return ids

    def scanned(self, scanner: Scanner) -> ScannedTexts:
        if scanner not in self._scans:
            self._scans[scanner] = scanner.scan(self.table["text"])
        return self._scans[scanner]

    def take(self, rows: Ints) -> "TweetBatch":
        """The tweets at these indexes."""
        if np.array_equal(rows, np.arange(len(self))):
            return self
        return TweetBatch(self.table.take(rows), {scanner: scan.take(rows) for scanner, scan in self._scans.items()})
