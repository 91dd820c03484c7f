"""corpus lexicon"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from corpus.cli.app import Name, NewName, Output, group
from corpus.cli.commands import command
from corpus.cli.output import Format, print_frame, say

if TYPE_CHECKING:
    from corpus.corpus import Corpus


lexicons = group("lexicon", "Store sentiment lexicons for models, experiments and quiet neutrals.")


@command(lexicons, name="add", creates=True)
def add_lexicon(
    corpus: "Corpus",
    file: Annotated[Path, Argument(help="RuSentiLex, a Linis Crowd file, or a table of terms and weights.")],
    name: NewName,
    format: Output = Format.table,
) -> None:
    """Store a lexicon. A term's senses or votes are averaged."""
    print_frame(corpus.lexicons.add(file, name), format)


@command(lexicons, name="list")
def list_lexicons(corpus: "Corpus", format: Output = Format.table) -> None:
    """List the lexicons."""
    print_frame(corpus.lexicons.list(), format)


@command(lexicons, name="drop")
def drop_lexicon(corpus: "Corpus", name: Name) -> None:
    """Delete a lexicon."""
    corpus.lexicons.drop(name)
    say(f"Dropped the lexicon {name!r}.")
