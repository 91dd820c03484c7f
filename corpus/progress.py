"""How long work reports its progress."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[int], None]
Track = Callable[[str, int | None], AbstractContextManager[Advance]]


@contextmanager
def untracked(description: str, total: int | None) -> Iterator[Advance]:
    yield lambda amount: None
