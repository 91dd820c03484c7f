"""corpus shares"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from corpus.cli.app import Output, app
from corpus.cli.commands import command
from corpus.cli.output import Format, print_frame, say
from corpus.errors import CorpusError
from corpus.options import ShareOptions

if TYPE_CHECKING:
    from corpus.corpus import Corpus


@command(app, parallel=True)
def shares(
    corpus: "Corpus",
    grouping: ShareOptions,
    chart: Annotated[Path | None, Option(metavar="FILE", help="Draw them too, as SVG, PNG or PDF.")] = None,
    why: Annotated[
        str | None, Option(metavar="GROUP", help="Show instead the terms that set this group's posts apart.")
    ] = None,
    label: Annotated[str | None, Option(metavar="CLASS", help="With --why: its posts of this class.")] = None,
    format: Output = Format.table,
) -> None:
    """Show each class's share by period or other group, corrected by a sample of people's labels."""
    if bool(why) != bool(label):
        raise CorpusError("--why and --label go together, as in: --why 2014 --label negative")
    if why and chart:
        raise CorpusError("--why shows terms, and draws no chart. Leave out one of the two.")
    if why and label:
        terms = corpus.telling_terms(why, label, **vars(grouping))
        if terms.empty:
            say(f"No term sets the {label} posts of {why} apart beyond chance.")
        print_frame(terms, format)
        return
    table = corpus.shares(chart=chart, **vars(grouping))
    is_plain = format is Format.table and not grouping.people
    print_frame(table.drop(columns=["checked", "share", "low", "high"]) if is_plain else table, format)
