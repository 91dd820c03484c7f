"""How long work reports its progress."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress, ProgressColumn

Advance = Callable[[int], object]  # takes the amount of work that has just been done
Track = Callable[[str, int | None], AbstractContextManager[Advance]]  # takes a description, and the total if known

_REDRAWS_PER_SECOND = 4
_NOTEBOOK_WIDTH = 80


@contextmanager
def untracked(description: str, total: int | None) -> Iterator[Advance]:
    """Shows nothing."""
    yield lambda amount: None


@contextmanager
def bars(description: str, total: int | None) -> Iterator[Advance]:
    """Shows a bar on standard error."""
    from rich.console import Console
    from rich.progress import BarColumn

    with _make_bar(Console(stderr=True), BarColumn(), total) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)
        bar.update(task, total=1, completed=1)


@contextmanager
def notebook_bars(description: str, total: int | None) -> Iterator[Advance]:
    """Shows a bar as one line of plain text, redrawn after a carriage return.

    rich's live display needs ipywidgets or a terminal, so it is never started here.
    """
    from rich.console import Console
    from rich.progress import BarColumn, TextColumn

    console = Console(force_jupyter=False, color_system=None, width=_NOTEBOOK_WIDTH)
    # Without colour, a bar of unknown length would look full.
    gauge = BarColumn() if total else TextColumn("{task.completed:,}")
    bar = _make_bar(console, gauge, total)
    task = bar.add_task(description, total=total)
    drawn_at = 0.0

    def draw(end: str = "") -> None:
        nonlocal drawn_at
        if bar.disable:
            return
        with console.capture() as capture:
            console.print(bar)
        print(f"\r{capture.get().rstrip()}", end=end, flush=True)
        drawn_at = time.monotonic()

    def advance(amount: int) -> None:
        bar.advance(task, amount)
        if time.monotonic() - drawn_at >= 1 / _REDRAWS_PER_SECOND:
            draw()

    draw()
    try:
        yield advance
        bar.update(task, completed=total)
    finally:
        draw(end="\n")


def _make_bar(console: "Console", gauge: "ProgressColumn", total: int | None) -> "Progress":
    """A bar with its columns, which is disabled if there is no work."""
    from rich import progress

    return progress.Progress(
        progress.TextColumn("{task.description:<22}", markup=False),
        gauge,
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True) if total else progress.TimeElapsedColumn(),
        console=console,
        disable=total == 0,
        redirect_stdout=False,
        refresh_per_second=_REDRAWS_PER_SECOND,
    )


def usual_track() -> Track:
    """Bars in a notebook, and none in a script unless it asks."""
    return notebook_bars if "ipykernel" in sys.modules else untracked
