"""Setting a process up for work on large batches, and keeping it small."""

import atexit
import gc
import os
import sys


def prepare_for_batches() -> None:
    """Sets up a process of our own, before Arrow is loaded."""
    gc.set_threshold(200_000)  # batches make many objects and no cycles
    atexit.register(gc.freeze)  # or the last collection walks every object once more
    # With an allocator of its own, Arrow could not use what NumPy and SQLite have freed, nor they what it has.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def release_freed_memory() -> None:
    """Hands freed memory back to the system. The allocator keeps it, though the next stage seldom fits its gaps."""
    import pyarrow as pa

    pa.system_memory_pool().release_unused()


class _NoPandas:
    """An import hook under which pandas seems not to be installed."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def load_arrow_without_pandas() -> None:
    """Arrow looks for pandas once, at its first array, and loading it would cost a worker 0.2 s and 40 MB."""
    import pyarrow as pa

    hook = _NoPandas()
    sys.meta_path.insert(0, hook)
    pa.array([])
    sys.meta_path.remove(hook)
