"""What every stage works with."""

from dataclasses import dataclass

from corpus.runtime.progress import Track, untracked
from corpus.runtime.workers import Workers
from corpus.store import Store


@dataclass(frozen=True)
class Workspace:
    store: Store
    workers: Workers
    track: Track = untracked
