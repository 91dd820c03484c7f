"""How long work reports its progress."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[int], object]
Track = Callable[[str, int | None], AbstractContextManager[Advance]]


@contextmanager
def untracked(description: str, total: int | None) -> Iterator[Advance]:
    yield lambda amount: None


@contextmanager
def bars(description: str, total: int | None) -> Iterator[Advance]:
    """On standard error, or in a notebook's cell."""
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description:<22}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True) if total else progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), disable=total == 0, redirect_stdout=False, refresh_per_second=4
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)
        bar.update(task, total=1, completed=1)


@contextmanager
def notebook_bars(description: str, total: int | None) -> Iterator[Advance]:
    """As text, since widgets need an extension that a notebook may lack."""
    from tqdm import tqdm

    with tqdm(desc=description, total=total, disable=total == 0, unit="", unit_scale=True, file=sys.stdout) as bar:
        yield bar.update


def usual_track() -> Track:
    """A script gets no bars unless it asks."""
    return notebook_bars if "ipykernel" in sys.modules else untracked
