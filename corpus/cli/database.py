"""corpus sql and corpus db"""

from typing import TYPE_CHECKING, Annotated

from typer import Argument

from corpus.cli.app import Output, app, group
from corpus.cli.commands import DEFAULT_DB, Db, command
from corpus.cli.output import Format, print_frame, print_rows, say
from corpus.connection import Connection

if TYPE_CHECKING:
    from corpus.corpus import Corpus


commands = group("db", "Describe, upgrade, copy or prune the database.")


@command(app, takes_dashes=True)
def sql(corpus: Connection, query: Annotated[str, Argument(help="One query.")], format: Output = Format.table) -> None:
    """Run a query that cannot write."""
    with corpus.stream(query) as (columns, rows):
        print_rows(columns, rows, format, spell=lambda cell, _: "" if cell is None else str(cell))


@command(commands)
def info(corpus: Connection, format: Output = Format.table) -> None:
    """Show the database's format and how much it holds."""
    print_frame(corpus.info(), format)


@commands.command()
def upgrade(db: Db = DEFAULT_DB) -> None:
    """Bring a database made by an older release to the current format, in one transaction."""
    before, after = Connection.upgrade(db)
    say(f"The format is current: {after}." if before == after else f"Upgraded from {before} to {after}.")
    if before != after:
        say("Check who made each labeller's labels: corpus labeller list. On PostgreSQL, also run: corpus db prune")


@command(commands)
def copy(
    corpus: "Corpus",
    target: Annotated[str, Argument(help="A new SQLite file, or the URL of a new or empty PostgreSQL database.")],
    format: Output = Format.table,
) -> None:
    """Copy the whole database, between SQLite and PostgreSQL too, and verify the copy."""
    print_frame(corpus.copy(target), format)


@command(commands)
def prune(corpus: "Corpus", format: Output = Format.table) -> None:
    """Delete the filter passes and tags that no snapshot needs, and give the space back.

    A tagger that `corpus tag` has run keeps all of its tags.
    """
    print_frame(corpus.prune(), format)
