"""corpus snapshot"""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from corpus.cli.app import Collections, Labels, Output, Rules, SnapshotName, Tagger, group
from corpus.cli.building import FUNNEL
from corpus.cli.commands import command
from corpus.cli.output import Format, print_facts, print_frame, print_rows, say
from corpus.errors import CorpusError
from corpus.options import FilterOptions

if TYPE_CHECKING:
    from corpus.corpus import Corpus
    from corpus.snapshots.api import SnapshotDetails


commands = group("snapshot", "Freeze a selection of labelled tweets, and look after what is frozen.")


def _print(details: "SnapshotDetails", format: Format) -> None:
    if format is Format.table:
        print_facts({"snapshot": details.name, **details.description})
        print_frame(details.funnel, title=FUNNEL)
        print_frame(details.classes, title="Classes")
        return
    sizes = dict(zip(details.classes["label"], details.classes["all"].tolist(), strict=True))
    row = {"name": details.name, "content_hash": details.content_hash, "tweets": sum(sizes.values()), **sizes}
    row |= {"recipe": details.recipe} if format is Format.json else {}
    print_rows(list(row), [list(row.values())], format)


@command(commands, parallel=True)
def create(
    corpus: "Corpus",
    context: Context,
    name: SnapshotName,
    filtering: FilterOptions,
    collection: Collections = None,
    labels: Labels = None,
    tagger: Annotated[
        Tagger | None, Option(help="context, the default, is the more accurate, pymorphy the faster.")
    ] = None,
    like: Annotated[str | None, Option(metavar="SNAPSHOT", help="Follow its recipe, on what is stored now.")] = None,
    rule: Rules = None,
    without_rule: Annotated[
        list[str] | None, Option(metavar="NAME", help="With --like: leave out this function of its recipe. Repeatable.")
    ] = None,
    format: Output = Format.table,
) -> None:
    """Label, filter, tag and freeze a selection, with splits of 80/10/10."""
    # Only what was typed replaces the values of --like's recipe.
    given = {option: value for option, value in vars(filtering).items() if _was_typed(context, option)}
    created = corpus.snapshots.create(
        name,
        labels=labels,
        collections=collection,
        tagger=tagger and tagger.value,
        like=like,
        rules=rule,
        without_rules=without_rule,
        **given,
    )
    _print(created, format)


def _was_typed(context: Context, option: str) -> bool:
    source = context.get_parameter_source(option)
    return source is not None and source.name == "COMMANDLINE"


@command(commands, name="list")
def list_(corpus: "Corpus", format: Output = Format.table) -> None:
    """List the snapshots."""
    print_frame(corpus.snapshots.list(), format)


@command(commands)
def show(corpus: "Corpus", name: SnapshotName, format: Output = Format.table) -> None:
    """Show a snapshot's recipe, funnel and class sizes."""
    _print(corpus.snapshots.show(name), format)


@command(commands)
def diff(
    corpus: "Corpus",
    old: Annotated[str, Argument(help="The earlier snapshot.")],
    new: Annotated[str, Argument(help="The later one.")],
    format: Output = Format.table,
) -> None:
    """Count the tweets that were added, removed or relabelled between two snapshots, or withdrawn since."""
    print_frame(corpus.snapshots.diff(old, new), format)


@command(commands)
def verify(corpus: "Corpus", name: SnapshotName, format: Output = Format.table) -> None:
    """Check the members against the content hash, and count those erased. Fails if they differ."""
    result = corpus.snapshots.verify(name)
    print_frame(result, format)
    if not result["intact"].all():
        raise CorpusError(f"the snapshot {name!r} no longer matches its hash: its rows were changed from outside.")


@command(commands)
def drop(corpus: "Corpus", name: SnapshotName) -> None:
    """Delete a snapshot and its vocabulary. Its tweets, tags and experiments stay."""
    corpus.snapshots.drop(name)
    say(f"Dropped the snapshot {name!r}.")
