"""The root command, the options that commands share, and how a function becomes a command."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from functools import wraps
from importlib.metadata import version
from inspect import Parameter, Signature, signature
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer
from typer import Argument, Option

from corpus.cli.help import PlainCommand, PlainGroup
from corpus.cli.output import Format, say
from corpus.corpus import Corpus
from corpus.errors import CorpusError, NoDatabaseError
from corpus.options import Declaration, Options, flag_of
from corpus.runtime.progress import bars

BUILD = "Build a corpus"
LOOK = "Look at it"
ANNOTATE = "Annotate"
LEARN = "Train and experiment"
SHIP = "Ship and maintain"

app = typer.Typer(
    cls=PlainGroup,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)


def group(name: str, panel: str, description: str) -> typer.Typer:
    commands = typer.Typer(cls=PlainGroup, no_args_is_help=True, help=description)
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
_WORKERS = {
    "workers": Annotated[int | None, Option(min=1, help="Worker processes. By default, one per core.")],
    "scheduler": Annotated[str | None, Option(metavar="ADDRESS", help="Run the workers' part on this Dask scheduler.")],
}

Command = Callable[..., None]
Condition = bool | Callable[[dict[str, Any]], bool]  # on the command's arguments


def command(
    parent: typer.Typer,
    panel: str | None = None,
    name: str | None = None,
    *,
    creates: Condition = False,
    needs_no_data: Condition = False,
    parallel: bool = False,
    takes_dashes: bool = False,
) -> Callable[[Command], Command]:
    """The function's first parameter gets the open corpus, and one of a class in options.py becomes its options.

    Only a command that adds data `creates` a database. One that `needs_no_data` runs without one.
    """

    def register(function: Command) -> Command:
        _, *own = signature(function).parameters.values()
        shared = {one.name: one.annotation for one in own if Options in getattr(one.annotation, "__mro__", ())}
        parameters = [part for one in own for part in (_expanded(one.annotation) if one.name in shared else [one])]
        parameters += [_parameter(name, kind, None) for name, kind in _WORKERS.items() if parallel]
        parameters += [_parameter("db", Db, DEFAULT_DB)] * ("db" not in signature(function).parameters)

        @wraps(function)
        def run(**given: Any) -> None:
            db = given["db"] if "db" in signature(function).parameters else given.pop("db")
            workers = {name: given.pop(name) for name in _WORKERS if parallel}
            given |= {name: _parsed(options, given) for name, options in shared.items()}
            create, scratch = (one(given) if callable(one) else one for one in (creates, needs_no_data))
            with opened(db, create and not scratch, scratch, **workers) as corpus:
                function(corpus, **given)

        run.__signature__ = Signature([one.replace(kind=one.KEYWORD_ONLY) for one in parameters])  # type: ignore[attr-defined]
        run.__annotations__ = {one.name: one.annotation for one in parameters}
        settings = {"ignore_unknown_options": takes_dashes}
        parent.command(name, cls=PlainCommand, rich_help_panel=panel, context_settings=settings)(run)
        return function

    return register


def _parameter(name: str, annotation: Any, default: Any) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def _expanded(options: type[Options]) -> Iterator[Parameter]:
    for name, declared in options.declarations().items():
        is_repeatable = declared.kind in (list, dict)
        default = getattr(options, name)
        flag = flag_of(name, declared)
        notes = " Repeatable." * is_repeatable + f" The filters' own value is {declared.limit}." * bool(declared.limit)
        metavar = declared.metavar or "|".join(declared.choices) or ("FILE" if declared.kind is Path else None)
        # A filter that a recipe has turned on can be turned off again.
        is_negatable = default is True or (default is False and declared.rule)
        option = Option(
            f"{flag}/--no-{flag[2:]}" if is_negatable else flag, metavar=metavar, help=declared.help + notes
        )
        kind: Any = list[str] if is_repeatable else declared.kind
        yield _parameter(
            name, Annotated[kind if kind is bool else kind | None, option], None if is_repeatable else default
        )


def _parsed(options: type[Options], given: dict[str, Any]) -> Options:
    def value(name: str, declared: Declaration) -> Any:
        spelt = commas(given.pop(name)) if declared.commas else given.pop(name)
        return _pairs(flag_of(name, declared), spelt or []) if declared.kind is dict else spelt

    return options(**{name: value(name, declared) for name, declared in options.declarations().items()})


@contextmanager
def opened(db: str, create: bool, may_be_absent: bool, **workers: Any) -> Iterator[Corpus]:
    try:
        with ExitStack() as stack:
            try:
                corpus = Corpus(db, create=create, say=say, track=bars, **workers)
            except NoDatabaseError:
                if not may_be_absent:
                    raise
                corpus = Corpus(Path(stack.enter_context(TemporaryDirectory()), "empty.db"), say=lambda _: None)
            yield stack.enter_context(corpus)
    except KeyboardInterrupt:
        say("Interrupted. What was stored is intact: run the command again to finish.")
        raise typer.Exit(130) from None


def commas(values: list[str] | None) -> list[str]:
    """A repeatable option may be written with commas too."""
    return [part.strip() for value in values or () for part in value.split(",") if part.strip()]


def _pairs(option: str, values: list[str]) -> dict[str, str]:
    if bad := [value for value in values if "=" not in value]:
        raise CorpusError(f"{option} takes NAME=VALUE, and {bad[0]!r} has no =.")
    return {name.strip(): value.strip() for name, _, value in (pair.partition("=") for pair in values)}
