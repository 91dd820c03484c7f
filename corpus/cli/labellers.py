"""corpus cues and corpus labeller"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from corpus.cli.app import Name, Output, app, group
from corpus.cli.commands import command
from corpus.cli.output import Format, print_frame, say
from corpus.scheme import ORIGINS

if TYPE_CHECKING:
    from corpus.corpus import Corpus


labellers = group("labeller", "List sets of labels, say who made them, or drop them.")


@command(app, needs_no_data=lambda given: not given["labeller"])
def cues(
    corpus: "Corpus",
    labeller: Annotated[str | None, Argument(help="Show this labeller's table, not the built-in one.")] = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Write it as a CSV to edit and give to --cues.")] = None,
    format: Output = Format.table,
) -> None:
    """Show the cue table: which emoticons and emoji mean what."""
    table = corpus.labellers.cues(labeller, save=save)
    if save:
        say(f"Wrote {len(table)} cues to {save}.")
    else:
        print_frame(table, format)


@command(labellers, name="list")
def list_labellers(corpus: "Corpus", format: Output = Format.table) -> None:
    """List the labellers, with their labels by class."""
    print_frame(corpus.labellers.list(), format)


@command(labellers, name="set")
def set_labeller(
    corpus: "Corpus",
    name: Name,
    origin: Annotated[str, Option(metavar="|".join(ORIGINS), help="Who made its labels.")],
    format: Output = Format.table,
) -> None:
    """Correct who made a labeller's labels. Only people's are held out of training, and count as a test."""
    print_frame(corpus.labellers.set(name, origin=origin), format)


@command(labellers, name="drop")
def drop_labeller(corpus: "Corpus", name: Name) -> None:
    """Delete a labeller with its labels and settings. Snapshots keep theirs."""
    corpus.labellers.drop(name)
    say(f"Dropped the labeller {name!r}.")
