"""corpus snapshot"""

from typing import Annotated

from typer import Argument

from corpus.api.arguments import Filtering
from corpus.api.snapshots import SnapshotDetails
from corpus.cli import app as shared
from corpus.cli.app import BUILD, DEFAULT_DB, Db, Output, SnapshotName, Tagger, group, opened
from corpus.cli.building import FUNNEL
from corpus.cli.output import Format, print_facts, print_frame, print_rows, say
from corpus.errors import CorpusError

commands = group("snapshot", BUILD, "Freeze a selection of labelled tweets, and look after what is frozen.")


def _print(details: SnapshotDetails, format: Format) -> None:
    if format is Format.table:
        print_facts({"snapshot": details.name, **details.description})
        print_frame(details.funnel, title=FUNNEL)
        print_frame(details.classes, title="Classes")
        return
    sizes = dict(zip(details.classes["label"], details.classes["all"].tolist(), strict=True))
    row = {"name": details.name, "content_hash": details.content_hash, "tweets": sum(sizes.values()), **sizes}
    row |= {"recipe": details.recipe} if format is Format.json else {}
    print_rows(list(row), [list(row.values())], format)


@commands.command()
def create(
    name: SnapshotName,
    collection: shared.Collections = None,
    labels: shared.Labels = None,
    where: shared.Where = None,
    filters: shared.Filters = None,
    min_length: shared.MinLength = None,
    min_cyrillic: shared.MinCyrillic = None,
    max_per_author: shared.MaxPerAuthor = None,
    balance: shared.Balance = False,
    tagger: shared.TaggerName = Tagger.context,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
    format: Output = Format.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Label, filter, tag and freeze a selection, with splits of 80/10/10."""
    filtering = Filtering(
        where=where,
        filters=filters,
        min_length=min_length,
        min_cyrillic=min_cyrillic,
        max_per_author=max_per_author,
        balance=balance,
    )
    with opened(db, workers, scheduler) as corpus:
        _print(
            corpus.snapshots.create(name, labels=labels, collections=collection, tagger=tagger.value, **filtering),
            format,
        )


@commands.command("list")
def list_(format: Output = Format.table, db: Db = DEFAULT_DB) -> None:
    """List the snapshots."""
    with opened(db) as corpus:
        print_frame(corpus.snapshots.list(), format)


@commands.command()
def show(name: SnapshotName, format: Output = Format.table, db: Db = DEFAULT_DB) -> None:
    """Show a snapshot's recipe, funnel and class sizes."""
    with opened(db) as corpus:
        _print(corpus.snapshots.show(name), format)


@commands.command()
def diff(
    old: Annotated[str, Argument(help="The earlier snapshot.")],
    new: Annotated[str, Argument(help="The later one.")],
    format: Output = Format.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Count the tweets that were added, removed or relabelled between two snapshots."""
    with opened(db) as corpus:
        print_frame(corpus.snapshots.diff(old, new), format)


@commands.command()
def verify(name: SnapshotName, format: Output = Format.table, db: Db = DEFAULT_DB) -> None:
    """Check the members against the content hash, and count those erased. Fails if they differ."""
    with opened(db) as corpus:
        result = corpus.snapshots.verify(name)
    print_frame(result, format)
    if not result["intact"].all():
        raise CorpusError(f"the snapshot {name!r} no longer matches its hash: its rows were changed from outside.")


@commands.command()
def drop(name: SnapshotName, db: Db = DEFAULT_DB) -> None:
    """Delete a snapshot and its vocabulary. Its tweets, tags and experiments stay."""
    with opened(db) as corpus:
        corpus.snapshots.drop(name)
    say(f"Dropped the snapshot {name!r}.")
