"""How a function becomes a command: it is given the open database, and its classes of options become flags."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer
from typer import Option

from corpus.cli.help import PlainCommand
from corpus.cli.output import say
from corpus.connection import Connection
from corpus.errors import CorpusError, NoDatabaseError
from corpus.options import Declaration, Options, flag_of
from corpus.runtime.progress import bars

Db = Annotated[
    str, Option("--db", envvar="CORPUS_DB", metavar="PATH_OR_URL", help="A SQLite file or a postgresql:// URL.")
]


DEFAULT_DB = "corpus.db"


_WORKERS = {
    "workers": Annotated[int | None, Option(min=1, help="Worker processes. By default, one per core.")],
    "scheduler": Annotated[str | None, Option(metavar="ADDRESS", help="Run the workers' part on this Dask scheduler.")],
}


Command = Callable[..., None]


Condition = bool | Callable[[dict[str, Any]], bool]  # on the command's arguments


def command(
    parent: typer.Typer,
    name: str | None = None,
    *,
    creates: Condition = False,
    needs_no_data: Condition = False,
    parallel: bool = False,
    takes_dashes: bool = False,
) -> Callable[[Command], Command]:
    """Registers a function as a command.

    Its first parameter gets the open Corpus, or only a Connection if it asks for no more. A parameter whose type is a
    class of options.py becomes that class's flags. Only a command that adds data `creates` a database, and one that
    `needs_no_data` runs without one.
    """

    def register(function: Command) -> Command:
        first, *own = signature(function).parameters.values()
        takes_db = any(parameter.name == "db" for parameter in own)
        option_classes = {parameter.name: parameter.annotation for parameter in own if _is_options(parameter)}

        @wraps(function)
        def run(**given: Any) -> None:
            db = given["db"] if takes_db else given.pop("db")
            workers = {name: given.pop(name) for name in _WORKERS if parallel}
            flags = {flag: given.pop(flag) for flag in _flags_of(option_classes.values())}
            given |= {name: _options_from(options, flags) for name, options in option_classes.items()}
            may_be_absent = _holds(needs_no_data, given)
            create = _holds(creates, given) and not may_be_absent
            with _opened(_class_asked_for(first), db, create, may_be_absent, **workers) as corpus:
                function(corpus, **given)

        parameters = _as_typer_parameters(own, parallel, takes_db)
        run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        settings = {"ignore_unknown_options": takes_dashes}
        parent.command(name, cls=PlainCommand, context_settings=settings)(run)
        return function

    return register


def _holds(condition: Condition, given: dict[str, Any]) -> bool:
    return condition(given) if callable(condition) else condition


def _flags_of(option_classes: Iterable[type[Options]]) -> set[str]:
    return {name for options in option_classes for name in options.declarations()}


def _is_options(parameter: Parameter) -> bool:
    return Options in getattr(parameter.annotation, "__mro__", ())


def _class_asked_for(first: Parameter) -> type[Connection]:
    if first.annotation is Connection:
        return Connection
    from corpus.corpus import Corpus  # only now, so that --help loads none of the features

    return Corpus


def _as_typer_parameters(own: list[Parameter], parallel: bool, takes_db: bool) -> list[Parameter]:
    parameters = []
    for parameter in own:
        if _is_options(parameter):
            options = parameter.annotation
            parameters += [
                _flag(name, declared, getattr(options, name)) for name, declared in options.declarations().items()
            ]
        else:
            parameters.append(parameter.replace(kind=Parameter.KEYWORD_ONLY))
    if parallel:
        parameters += [_parameter(name, annotation, None) for name, annotation in _WORKERS.items()]
    if not takes_db:
        parameters.append(_parameter("db", Db, DEFAULT_DB))
    return list({parameter.name: parameter for parameter in parameters}.values())  # two classes may share a flag


def _parameter(name: str, annotation: Any, default: Any) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def _flag(name: str, declared: Declaration, default: Any) -> Parameter:
    """The command line's form of a declared option."""
    flag = flag_of(name, declared)
    # A filter that a recipe has turned on can be turned off again.
    if default is True or (default is False and declared.rule):
        flag += f"/--no-{flag.removeprefix('--')}"
    metavar = declared.metavar or "|".join(declared.choices) or None
    if declared.kind is Path:
        metavar = "FILE"

    description = declared.help
    kind: Any = bool if declared.kind is bool else declared.kind | None
    if declared.kind in (list, dict):
        description += " Repeatable."
        kind = list[str] | None
        default = None
    if declared.limit:
        description += f" The filters' own value is {declared.limit}."
    return _parameter(name, Annotated[kind, Option(flag, metavar=metavar, help=description)], default)


def _options_from(options: type[Options], given: dict[str, Any]) -> Options:
    """Gathers a class's options among the command's flags."""
    values = {}
    for name, declared in options.declarations().items():
        value = commas(given[name]) if declared.commas else given[name]
        values[name] = _pairs(flag_of(name, declared), value or []) if declared.kind is dict else value
    return options(**values)


@contextmanager
def _opened(kind: type[Connection], db: str, create: bool, may_be_absent: bool, **workers: Any) -> Iterator[Connection]:
    try:
        with ExitStack() as stack:
            try:
                corpus = kind(db, create=create, say=say, track=bars, **workers)
            except NoDatabaseError:
                if not may_be_absent:
                    raise
                empty = Path(stack.enter_context(TemporaryDirectory()), "empty.db")
                kind(empty, say=lambda _: None).close()  # that it is made is no news
                corpus = kind(empty, say=say, track=bars)
            yield stack.enter_context(corpus)
    except KeyboardInterrupt:
        say("Interrupted. What was stored is intact: run the command again to finish.")
        raise typer.Exit(130) from None


def commas(values: list[str] | None) -> list[str]:
    """Splits the values of a repeatable option, which may be written with commas too."""
    return [part.strip() for value in values or () for part in value.split(",") if part.strip()]


def _pairs(option: str, values: list[str]) -> dict[str, str]:
    if bad := [value for value in values if "=" not in value]:
        raise CorpusError(f"{option} takes NAME=VALUE, and {bad[0]!r} has no =.")
    pairs: dict[str, str] = {}
    for name, _, value in (pair.partition("=") for pair in values):
        if pairs.setdefault(name.strip(), value.strip()) != value.strip():
            raise CorpusError(f"{option} gives {name.strip()!r} two values.")
    return pairs
