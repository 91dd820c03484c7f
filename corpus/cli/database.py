"""corpus sql, export, forget and db"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from corpus.api.corpus import Corpus
from corpus.cli.app import DEFAULT_DB, LOOK, SHIP, Db, Output, SnapshotName, app, group, opened
from corpus.cli.output import Format, print_frame, print_rows, say

commands = group("db", SHIP, "Describe or upgrade the database.")


@app.command(rich_help_panel=LOOK, context_settings={"ignore_unknown_options": True})
def sql(query: Annotated[str, Argument(help="One query.")], format: Output = Format.table, db: Db = DEFAULT_DB) -> None:
    """Run a query that cannot write."""
    with opened(db) as corpus, corpus.stream(query) as (columns, rows):
        print_rows(columns, rows, format, spell=lambda cell, _: "" if cell is None else str(cell))


@app.command(rich_help_panel=SHIP)
def export(
    snapshot: SnapshotName,
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    kind: Annotated[
        str, Option("--as", metavar="FORMAT", help="jsonl, parquet, csv, fasttext, libsvm, conllu or ids.")
    ] = "jsonl",
    raw: Annotated[bool, Option("--raw", help="The text as written. Its emoticons give the label away.")] = False,
    metadata: Annotated[bool, Option("--metadata", help="Add dates, language and counts.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier export in that folder.")] = False,
    format: Output = Format.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Write a snapshot's train, validation and test files, with a dataset card."""
    with opened(db) as corpus:
        print_frame(
            corpus.export(snapshot, folder, kind.lower(), raw=raw, metadata=metadata, overwrite=overwrite), format
        )


@app.command(rich_help_panel=SHIP)
def forget(
    ids: Annotated[
        list[str] | None, Argument(metavar="[ID]...", help="X's ids of tweets (`tweet_id`), or links to them.")
    ] = None,
    ids_file: Annotated[Path | None, Option(metavar="FILE", help="A file of such ids.")] = None,
    author: Annotated[list[str] | None, Option(metavar="HANDLE", help="Everything by this author. Repeatable.")] = None,
    author_id: Annotated[list[int] | None, Option(metavar="ID", help="The same by user id. Repeatable.")] = None,
    noticed: Annotated[bool, Option("--noticed", help="Every tweet that has a delete notice.")] = False,
    format: Output = Format.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Erase tweets for good, with their retweets and copies, in snapshots too. This cannot be undone."""
    with opened(db) as corpus:
        result = corpus.forget(
            ids or (), ids_file=ids_file, authors=author or (), author_ids=author_id or (), noticed=noticed
        )
    print_frame(result, format)
    if not result["named"][0] and not noticed:
        say("No stored tweet matched. Any that does will be refused from now on.")
    if same := result["same_text"][0]:
        say(f"{same:,} other tweets, with ids of their own, have the same text and were kept.")


@commands.command()
def info(format: Output = Format.table, db: Db = DEFAULT_DB) -> None:
    """Show the database's format and how much it holds."""
    with opened(db) as corpus:
        print_frame(corpus.info(), format)


@commands.command()
def upgrade(db: Db = DEFAULT_DB) -> None:
    """Bring a database made by an older release to the current format, in one transaction."""
    before, after = Corpus.upgrade(db)
    say(
        f"The format is current: {after}."
        if before == after
        else f"Upgraded from {before or 'an empty database'} to {after}."
    )
