"""What a task's tweets were drawn from. A sample stands only for the tweets that it could have held."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from corpus.options import TaskOptions
from corpus.runtime.arrays import Ints
from corpus.selection import Selection, select_within
from corpus.store import Store


@dataclass(frozen=True)
class Draw:
    snapshot: str | None
    collections: tuple[str, ...]
    where: str | None
    last_tweet: int | None  # that was stored then, if that is known

    @classmethod
    def today(cls, store: Store, options: TaskOptions) -> "Draw":
        return cls(options.snapshot, tuple(options.collections), options.where, store.tweets.last_id())

    def candidates(self, store: Store) -> Ints:
        """The sorted ids of the tweets that it could have taken."""
        tweets = select_within(store, Selection(self.collections, where=self.where), self.snapshot)
        return tweets if self.last_tweet is None else tweets[tweets <= self.last_tweet]


def draws_of(settings: Mapping[str, Any]) -> list[Draw]:
    """A team's task has one, and that of someone who annotates alone has any number. An older task names its last."""
    stored = settings.get("draws", [settings] if "seed" in settings else [])
    return [
        Draw(draw.get("snapshot"), tuple(draw.get("collections") or ()), draw.get("where"), draw.get("last_tweet"))
        for draw in stored
    ]
