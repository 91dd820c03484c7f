"""The root command, and the parameters that several commands share."""

from enum import StrEnum
from importlib.metadata import version
from typing import Annotated

import typer
from typer import Argument, Option

from corpus.cli.help import PlainGroup, RootGroup
from corpus.cli.output import Format

app = typer.Typer(
    cls=RootGroup,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)


def group(name: str, description: str) -> typer.Typer:
    commands = typer.Typer(cls=PlainGroup, no_args_is_help=True, help=description)
    app.add_typer(commands, name=name)
    return commands


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"senticorpus {version('senticorpus')}")
        raise typer.Exit


@app.callback()
def root(
    _: Annotated[bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")] = False,
) -> None:
    """Build sentiment corpora of Russian posts. Every command has its own --help."""


class Tagger(StrEnum):
    context = "context"
    pymorphy = "pymorphy"


class Unit(StrEnum):
    form = "form"
    lemma = "lemma"


Output = Annotated[Format, Option("--format", case_sensitive=False, help="How to print rows.")]
Name = Annotated[str, Argument(help="Its name.")]
NewName = Annotated[str, Option("--name", help="The name to store it under.")]
SnapshotName = Annotated[str, Argument(metavar="SNAPSHOT", help="The snapshot's name.")]
TaggerName = Annotated[Tagger, Option("--tagger", help="context is the more accurate, pymorphy the faster.")]
UnitName = Annotated[Unit, Option("--unit", help="Count words as written, or their lemmas.")]
Collections = Annotated[list[str] | None, Option("--collection", help="Only this collection's tweets. Repeatable.")]
Where = Annotated[str | None, Option(metavar="SQL", help="Only tweets that meet this condition on `tweets`.")]
Seed = Annotated[int, Option(help="Seeds everything that is random.")]
Since = Annotated[str | None, Option(metavar="DATE", help="From this UTC date on.")]
Until = Annotated[str | None, Option(metavar="DATE", help="Before this UTC date.")]
Labels = Annotated[
    list[str] | None,
    Option(
        "--labels",
        metavar="LABELLER",
        help="Whose labels; distant by default. If repeated, the first with a label wins.",
    ),
]
Rules = Annotated[
    list[str] | None,
    Option("--rule", metavar="FILE.py:NAME", help="Drop the tweets for which this function returns True. Repeatable."),
]
