"""What every stage works with."""

from dataclasses import dataclass

from corpus.pipeline.workers import Workers
from corpus.progress import Track, untracked
from corpus.store import Store


@dataclass(frozen=True)
class Workspace:
    store: Store
    workers: Workers
    track: Track = untracked
