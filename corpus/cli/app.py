"""The root command, and the options that commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from corpus.api.corpus import Corpus
from corpus.cli.output import Format, progress, say
from corpus.errors import CorpusError

BUILD, LOOK, LEARN, SHIP = "Build a corpus", "Look at it", "Experiment", "Ship and maintain"

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="markdown"
)


def group(name: str, panel: str, description: str) -> typer.Typer:
    commands = typer.Typer(no_args_is_help=True, help=description)
    app.add_typer(commands, name=name, rich_help_panel=panel)
    return commands


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"senticorpus {version('senticorpus')}")
        raise typer.Exit


@app.callback()
def root(
    _: Annotated[bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")] = False,
) -> None:
    """Build sentiment corpora of Russian tweets in SQLite or PostgreSQL. Start with: corpus demo"""


class Tagger(StrEnum):
    context = "context"
    pymorphy = "pymorphy"


class Unit(StrEnum):
    form = "form"
    lemma = "lemma"


Db = Annotated[
    str, Option("--db", envvar="CORPUS_DB", metavar="PATH_OR_URL", help="A SQLite file or a postgresql:// URL.")
]
DEFAULT_DB = "corpus.db"
Output = Annotated[Format, Option("--format", case_sensitive=False, help="How to print rows.")]
Workers = Annotated[int | None, Option(min=1, help="Worker processes. By default, one per core.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run the workers' part on this Dask scheduler.")]
SnapshotName = Annotated[str, Argument(metavar="SNAPSHOT", help="The snapshot's name.")]
TaggerName = Annotated[Tagger, Option("--tagger", help="context is the more accurate, pymorphy the faster.")]
UnitName = Annotated[Unit, Option("--unit", help="Count words as written, or their lemmas.")]
Collections = Annotated[list[str] | None, Option("--collection", help="Only this collection's tweets. Repeatable.")]
Where = Annotated[str | None, Option(metavar="SQL", help="Only tweets that meet this condition on `tweets`.")]
Seed = Annotated[int, Option(help="Seeds everything that is random.")]
NewsAccounts = Annotated[Path | None, Option(metavar="FILE", help="Handles, one a line, whose tweets are neutral.")]
Cues = Annotated[Path | None, Option(metavar="FILE", help="Your own cue table. Start from: corpus cues --save FILE")]
IgnoreCues = Annotated[
    list[str] | None, Option("--ignore-cue", metavar="CUE", help="Take a weak cue's polarity away. Repeatable.")
]
Labels = Annotated[
    list[str] | None,
    Option(
        "--labels",
        metavar="LABELLER",
        help="Whose labels; distant by default. If repeated, the first with a label wins.",
    ),
]
Filters = Annotated[
    str | None, Option(metavar="default|paper|none", help="By default: default for distant labels, else none.")
]
MinLength = Annotated[int | None, Option(help="Drop shorter tweets. The filters' own value is 40.")]
MinCyrillic = Annotated[
    float | None, Option(help="Drop tweets with a lower share of Cyrillic letters. The filters' own is 0.5.")
]
MaxPerAuthor = Annotated[int | None, Option(help="Keep at most this many tweets of one author.")]
Balance = Annotated[bool, Option("--balance", help="Cut every class to the size of the smallest.")]


@contextmanager
def opened(db: str, workers: int | None = None, scheduler: str | None = None) -> Iterator[Corpus]:
    try:
        with Corpus(db, workers=workers, scheduler=scheduler, say=say, track=progress) as corpus:
            yield corpus
    except KeyboardInterrupt:
        say("Interrupted. What was stored is intact: run the command again to finish.")
        raise typer.Exit(130) from None


def commas(values: list[str] | None) -> list[str]:
    """A repeatable option may be written with commas too."""
    return [part.strip() for value in values or () for part in value.split(",") if part.strip()]


def pairs(option: str, values: list[str]) -> dict[str, str]:
    if bad := [value for value in values if "=" not in value]:
        raise CorpusError(f"{option} takes NAME=VALUE, and {bad[0]!r} has no =.")
    return {name.strip(): value.strip() for name, _, value in (pair.partition("=") for pair in values)}
