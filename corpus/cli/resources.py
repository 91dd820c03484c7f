"""corpus cues, labeller, lexicon and vectors"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from corpus.cli import app as shared
from corpus.cli.app import BUILD, DEFAULT_DB, LEARN, Db, Output, Unit, app, group, opened
from corpus.cli.output import Format, print_frame, say

labellers = group("labeller", BUILD, "List or drop sets of labels.")
lexicons = group("lexicon", LEARN, "Store sentiment lexicons for experiments and quiet neutrals.")
vectors = group("vectors", LEARN, "Train or load word vectors.")

Name = Annotated[str, Argument(help="Its name.")]
NewName = Annotated[str, Option("--name", help="The name to store it under.")]


@app.command(rich_help_panel=BUILD)
def cues(
    labeller: Annotated[str | None, Argument(help="Show this labeller's table, not the built-in one.")] = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Write it as a CSV to edit and give to --cues.")] = None,
    format: Output = Format.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Show the cue table: which emoticons and emoji mean what."""
    with opened(db) as corpus:
        table = corpus.labellers.cues(labeller, save=save)
    if save:
        say(f"Wrote {len(table)} cues to {save}.")
    else:
        print_frame(table, format)


@labellers.command("list")
def list_labellers(format: Output = Format.table, db: Db = DEFAULT_DB) -> None:
    """List the labellers, with their labels by class."""
    with opened(db) as corpus:
        print_frame(corpus.labellers.list(), format)


@labellers.command("drop")
def drop_labeller(name: Name, db: Db = DEFAULT_DB) -> None:
    """Delete a labeller with its labels and settings. Snapshots keep theirs."""
    with opened(db) as corpus:
        corpus.labellers.drop(name)
    say(f"Dropped the labeller {name!r}.")


@lexicons.command("add")
def add_lexicon(
    file: Annotated[Path, Argument(help="RuSentiLex, a Linis Crowd file, or a table of terms and weights.")],
    name: NewName,
    format: Output = Format.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Store a lexicon. A term's senses or votes are averaged."""
    with opened(db) as corpus:
        print_frame(corpus.lexicons.add(file, name), format)


@lexicons.command("list")
def list_lexicons(format: Output = Format.table, db: Db = DEFAULT_DB) -> None:
    """List the lexicons."""
    with opened(db) as corpus:
        print_frame(corpus.lexicons.list(), format)


@lexicons.command("drop")
def drop_lexicon(name: Name, db: Db = DEFAULT_DB) -> None:
    """Delete a lexicon."""
    with opened(db) as corpus:
        corpus.lexicons.drop(name)
    say(f"Dropped the lexicon {name!r}.")


@vectors.command()
def train(
    name: NewName,
    where: Annotated[
        str | None, Option(metavar="SQL", help="Such as created_at < '2015-01-01', so that the future stays unseen.")
    ] = None,
    collection: shared.Collections = None,
    labelled_too: Annotated[
        bool, Option("--labelled-too", help="Also read tweets that have imported or human labels.")
    ] = False,
    unit: shared.UnitName = Unit.form,
    size: Annotated[int, Option(max=5000, help="Dimensions.")] = 300,
    window: Annotated[int, Option(help="Words of context on each side.")] = 5,
    negative: Annotated[int, Option(help="Negative samples.")] = 10,
    sample: Annotated[float, Option(min=0, help="The threshold for thinning out frequent words.")] = 1e-4,
    min_count: Annotated[int, Option(help="Ignore rarer words.")] = 3,
    epochs: Annotated[int, Option(help="Passes over the tweets.")] = 15,
    seed: shared.Seed = 0,
    format: Output = Format.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Train skip-gram vectors on the stored tweets, with the 2018 paper's parameters on one thread."""
    with opened(db) as corpus:
        trained = corpus.vectors.train(
            name,
            collections=collection,
            where=where,
            labelled_too=labelled_too,
            unit=unit.value,
            size=size,
            window=window,
            negative=negative,
            sample=sample,
            min_count=min_count,
            epochs=epochs,
            seed=seed,
        )
    print_frame(trained, format)


@vectors.command("add")
def add_vectors(
    file: Annotated[Path, Argument(help="A word2vec file, text or binary.")],
    name: NewName,
    unit: Annotated[
        Unit | None, Option(help="What its words are. By default forms, or lemmas if they are like кот_NOUN.")
    ] = None,
    format: Output = Format.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Store vectors that were trained elsewhere."""
    with opened(db) as corpus:
        print_frame(corpus.vectors.add(file, name, unit=unit and unit.value), format)


@vectors.command("list")
def list_vectors(format: Output = Format.table, db: Db = DEFAULT_DB) -> None:
    """List the sets of vectors."""
    with opened(db) as corpus:
        print_frame(corpus.vectors.list(), format)


@vectors.command("drop")
def drop_vectors(name: Name, db: Db = DEFAULT_DB) -> None:
    """Delete a set of vectors. Kept models that use it stop working."""
    with opened(db) as corpus:
        corpus.vectors.drop(name)
    say(f"Dropped the vectors {name!r}.")
