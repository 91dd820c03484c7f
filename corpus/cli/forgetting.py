"""corpus forget and corpus unban"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from corpus.cli.app import Output, app
from corpus.cli.commands import command
from corpus.cli.output import Format, print_frame, printable, say
from corpus.runtime.frames import plain_rows
from corpus.scheme import PLATFORMS

if TYPE_CHECKING:
    from pandas import DataFrame

    from corpus.corpus import Corpus

Ids = Annotated[list[str] | None, Argument(metavar="[ID]...", help="Ids of posts (`post_id`), or links to them.")]
Numbers = Annotated[
    list[int] | None, Option(min=1, help="A tweet's number here (`tweets.id`), as on its page. Repeatable.")
]
Authors = Annotated[list[str] | None, Option(metavar="HANDLE", help="Everything by this author. Repeatable.")]
AuthorIds = Annotated[list[str] | None, Option(metavar="ID", help="The same by user id. Repeatable.")]
Platform = Annotated[str | None, Option(metavar="|".join(PLATFORMS), help="The author's, where several know the name.")]

_LINES_SHOWN = 10


@command(app, takes_dashes=True)
def forget(
    corpus: "Corpus",
    ids: Ids = None,
    ids_file: Annotated[Path | None, Option(metavar="FILE", help="A file of such ids.")] = None,
    number: Numbers = None,
    author: Authors = None,
    author_id: AuthorIds = None,
    platform: Platform = None,
    collection: Annotated[
        list[str] | None, Option(help="Where to look for a table's own ids and display names. Repeatable.")
    ] = None,
    noticed: Annotated[bool, Option("--noticed", help="Every tweet that a notice says is deleted.")] = False,
    ban: Annotated[
        bool, Option("--ban", help="Refuse from now on the ids and authors that are not stored too.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="List what would go and why, and change nothing.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask. Scripts are never asked.")] = False,
    format: Output = Format.table,
) -> None:
    """Erase tweets for good, with their retweets and copies, in snapshots too. This cannot be undone."""
    result = corpus.forget(
        ids or (),
        ids_file=ids_file,
        numbers=number or (),
        authors=author or (),
        author_ids=author_id or (),
        platform=platform,
        collections=collection or (),
        noticed=noticed,
        ban=ban,
        dry_run=dry_run,
        confirm=_ask if sys.stdin.isatty() and not yes else None,
    )
    print_frame(result, format)
    if not dry_run and (same := result["same_text"][0]):
        say(f"{same:,} other people's tweets, or tweets with ids of their own, have the same text and were kept.")


def _ask(listing: "DataFrame") -> bool:
    tweets = listing["what"] == "tweet"
    for what, name, _, why, text in plain_rows(listing[tweets].head(_LINES_SHOWN)) + plain_rows(listing[~tweets]):
        say(printable(f"{what} {name or 'without an id'} {why}" + (f": {text[:60]}" if text else "")))
    return typer.confirm(f"Erase {tweets.sum():,} tweets for good? --dry-run lists them all.", err=True)


@command(app, takes_dashes=True)
def unban(
    corpus: "Corpus",
    ids: Ids = None,
    number: Numbers = None,
    author: Authors = None,
    author_id: AuthorIds = None,
    platform: Platform = None,
) -> None:
    """Let forgotten or banned tweets and authors be ingested again."""
    corpus.unban(ids or (), numbers=number or (), authors=author or (), author_ids=author_id or (), platform=platform)
    say("The ban is lifted. What was erased stays so until it is ingested again.")
