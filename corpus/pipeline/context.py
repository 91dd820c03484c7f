"""What every stage works with."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from corpus.pipeline.workers import Workers
from corpus.store.database import Store

Advance = Callable[[int], None]
Track = Callable[[str, int | None], AbstractContextManager[Advance]]


@contextmanager
def untracked(description: str, total: int | None) -> Iterator[Advance]:
    yield lambda amount: None


@dataclass(frozen=True)
class Context:
    store: Store
    workers: Workers
    track: Track = untracked
