"""corpus model, and corpus predict"""

import os
import re
import sys
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from corpus.cli.app import Collections, Name, Output, SnapshotName, Where, app, group
from corpus.cli.commands import command
from corpus.cli.output import Format, print_frame, print_rows, printable, say
from corpus.errors import CorpusError
from corpus.options import ModelOptions, ReadOptions
from corpus.scheme import whose_labels

if TYPE_CHECKING:
    from corpus.corpus import Corpus
    from corpus.learning.models.api import ModelDetails


commands = group("model", "Train a model to use, test it, and pass it on.")

_PROTOCOLS = {
    "held-out polarity": "positive or negative on the test split of {test}",
    "cross-validation": "on {test} in five folds",
}


def _print(model: "ModelDetails", format: Format) -> None:
    if format is not Format.table:
        print_frame(model.scores, format)
        return
    scores = [
        f"{row['macro_f1']:.3f} ({row['f1_low']:.3f} to {row['f1_high']:.3f}; always the commonest class: "
        f"{row['majority_f1']:.3f}), {_PROTOCOLS.get(row['protocol'], 'on unseen tweets of {test}').format_map(row)}, "
        f"against {whose_labels(row['against'])}"
        for row in model.scores.to_dict("records")
    ]
    print(f"Model {printable(model.name)}")
    parts = {
        "Used": model.used,
        "Macro-F1": scores,
        "Would help most": model.would_help,
        "Not measured": model.not_measured,
    }
    for title, lines in parts.items():
        if lines:
            print(f"\n{title}", *(f"  {printable(line)}" for line in lines), sep="\n")


@command(commands, parallel=True)
def train(
    corpus: "Corpus",
    name: Name,
    training: ModelOptions,
    snapshots: Annotated[list[str] | None, Argument(metavar="SNAPSHOT...", help="What to train on.")] = None,
    format: Output = Format.table,
) -> None:
    """Make the best model that the database allows, and say what would make it better."""
    _print(corpus.models.train(name, snapshots, **vars(training)), format)


@command(commands, name="list")
def list_(corpus: "Corpus", format: Output = Format.table) -> None:
    """List the kept models."""
    print_frame(corpus.models.list(), format)


@command(commands)
def show(corpus: "Corpus", name: Name, format: Output = Format.table) -> None:
    """Show what a model used, its scores, and what would help."""
    _print(corpus.models.show(name), format)


@command(commands, parallel=True)
def test(corpus: "Corpus", name: Name, snapshot: SnapshotName, format: Output = Format.table) -> None:
    """Score a model on a snapshot, less the tweets that it trained on. See more with: corpus experiment show"""
    print_frame(corpus.models.test(name, snapshot).drop(columns="protocol"), format)


@command(commands)
def save(corpus: "Corpus", name: Name, file: Annotated[Path, Argument(help="A new file.")]) -> None:
    """Write a model to a file, which holds no pickle and no tweet's text."""
    corpus.models.save(name, file)
    say(f"Wrote {file}.")


@command(commands, creates=True)
def load(
    corpus: "Corpus",
    file: Annotated[Path, Argument(help="A file of model save.", exists=True, dir_okay=False)],
    name: Annotated[str | None, Option(help="The name to keep it under. By default, the file's.")] = None,
) -> None:
    """Keep a saved model in this database."""
    _print(corpus.models.load(file, name), Format.table)


@command(commands)
def drop(corpus: "Corpus", name: Name) -> None:
    """Delete a model. Its scores, and the labels that it gave, stay."""
    corpus.models.drop(name)
    say(f"Dropped the model {name!r}.")


def _needs_no_database(given: dict[str, Any]) -> bool:
    is_saved = given["model"] and (Path(given["model"]).is_file() or given["model"].endswith(".zip"))
    return bool(is_saved and (given["texts"] or given["file"]))


@command(app, needs_no_data=_needs_no_database)
def predict(
    corpus: "Corpus",
    texts: Annotated[list[str] | None, Argument(metavar="TEXT...", help="Texts; - reads one a line.")] = None,
    model: Annotated[
        str | None, Option(metavar="NAME|FILE", help="A kept model, where there are several, or a saved one.")
    ] = None,
    file: Annotated[list[str] | None, Option(help="A file that ingest reads; - is standard input.")] = None,
    snapshot: Annotated[str | None, Option(help="This snapshot's members.")] = None,
    stored: Annotated[bool, Option("--stored", help="All stored tweets.")] = False,
    only: Collections = None,
    where: Where = None,
    column: Annotated[str | None, Option(metavar="NAME", help="The file's column of texts, if in doubt.")] = None,
    encoding: Annotated[str | None, Option(help=ReadOptions.declarations()["encoding"].help)] = None,
    save: Annotated[str | None, Option(metavar="LABELLER", help="Store the labels under this name.")] = None,
    replace_labels: Annotated[
        bool, Option("--replace-labels", help="With --save: first delete another model's labels under that name.")
    ] = False,
    format: Output = Format.table,
) -> None:
    """Label texts, a file or stored tweets with a model. A saved one needs no database."""
    # Path.is_file would raise for a text that is too long to be a name.
    if named := next((text for text in texts or () if "." in text and os.path.isfile(text)), None):  # noqa: PTH113
        raise CorpusError(f"{named} is a file. To predict its rows, run: corpus predict --file {named}")
    given = _lines() if texts == ["-"] else texts or None
    columns = {"text": column.removeprefix("text=")} if column else {}
    chosen: dict[str, Any] = {"file": file or None, "snapshot": snapshot, "stored": stored, "collections": only}
    chosen |= {"model": model, "where": where, "columns": columns, "encoding": encoding}
    if save is not None:
        print_frame(corpus.predict(given, save=save, replace_labels=replace_labels, **chosen), format)
        return
    names, rows = corpus.predictions(given, **chosen)
    print_rows(names, chain(list(islice(rows, 1)), rows), format)  # an error comes before the header


def _lines() -> "chain[str]":
    from corpus.readers.headers import find_fields

    lines = (line.rstrip("\r\n") for line in sys.stdin)
    first = list(islice(lines, 50))
    header = re.split("[,;\t]", first[0].lstrip("\ufeff").replace('"', "")) if first else []
    if first and (first[0].startswith('{"') or (len(header) > 1 and "text" in find_fields(header, {}))):
        raise CorpusError("standard input holds a table or JSON, not one text a line. Use: corpus predict --file -")
    return chain(first, lines)
