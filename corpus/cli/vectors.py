"""corpus vectors"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from corpus.cli.app import Collections, Name, NewName, Output, Unit, group
from corpus.cli.commands import command
from corpus.cli.output import Format, print_frame, say
from corpus.options import VectorOptions

if TYPE_CHECKING:
    from corpus.corpus import Corpus


vectors = group("vectors", "Train or load word vectors.")


@command(vectors)
def train(
    corpus: "Corpus",
    name: NewName,
    parameters: VectorOptions,
    where: Annotated[
        str | None, Option(metavar="SQL", help="Such as created_at < '2015-01-01', so that the future stays unseen.")
    ] = None,
    collection: Collections = None,
    labelled_too: Annotated[
        bool, Option("--labelled-too", help="Also read tweets that have imported or human labels.")
    ] = False,
    format: Output = Format.table,
) -> None:
    """Train word vectors on the stored tweets: by default skip-gram, with the 2018 paper's parameters."""
    trained = corpus.vectors.train(
        name, collections=collection, where=where, labelled_too=labelled_too, **vars(parameters)
    )
    print_frame(trained, format)


@command(vectors, name="add", creates=True)
def add_vectors(
    corpus: "Corpus",
    file: Annotated[Path, Argument(help="A word2vec file, text or binary.")],
    name: NewName,
    unit: Annotated[
        Unit | None, Option(help="What its words are. By default forms, or lemmas if they are like кот_NOUN.")
    ] = None,
    format: Output = Format.table,
) -> None:
    """Store vectors that were trained elsewhere."""
    print_frame(corpus.vectors.add(file, name, unit=unit and unit.value), format)


@command(vectors, name="list")
def list_vectors(corpus: "Corpus", format: Output = Format.table) -> None:
    """List the sets of vectors."""
    print_frame(corpus.vectors.list(), format)


@command(vectors, name="drop")
def drop_vectors(corpus: "Corpus", name: Name) -> None:
    """Delete a set of vectors that no kept model needs."""
    corpus.vectors.drop(name)
    say(f"Dropped the vectors {name!r}.")
