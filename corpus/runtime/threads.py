"""Using a second core within one process. NumPy, Arrow and the database drivers let other threads run meanwhile."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


@contextmanager
def made_ahead(items: Iterable[Item], most: int) -> Iterator[Iterator[Item]]:
    """Gives the items, of which another thread makes up to `most` before they are asked for. It starts at once.

    Making them must not use the store, whose transactions each belong to a thread.
    """
    source = ((item,) for item in items)  # so that None can mark the end
    thread = ThreadPoolExecutor(1)
    coming = deque(thread.submit(next, source, None) for _ in range(most))

    def in_turn() -> Iterator[Item]:
        while made := coming.popleft().result():
            coming.append(thread.submit(next, source, None))
            yield made[0]

    try:
        yield in_turn()
    finally:
        thread.shutdown(cancel_futures=True)
