"""corpus collect"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from corpus.cli.app import Output, Since, Until, group
from corpus.cli.commands import command
from corpus.cli.output import Format, print_frame

if TYPE_CHECKING:
    from corpus.corpus import Corpus


commands = group("collect", "Fetch posts from Bluesky for free, or from X for money, with a token in `X_BEARER_TOKEN`.")

MaxPosts = Annotated[int, Option(help="The most posts that this run may pay for.")]
Authors = Annotated[
    bool, Option("--authors", help="Fetch handles and follower counts too, which may triple the price.")
]
Collection = Annotated[str, Option(help="The collection to put the posts in.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the request and its highest cost, and fetch nothing.")]

_fetching = command(commands, creates=True, needs_no_data=lambda given: given["dry_run"])


@command(commands, creates=True)
def bluesky(
    corpus: "Corpus",
    max_posts: Annotated[int | None, Option(help="Stop after this many Russian posts.")] = None,
    minutes: Annotated[float | None, Option(help="Stop after this long.")] = None,
    collection: Collection = "bluesky",
    url: Annotated[str | None, Option(envvar="JETSTREAM_URL", help="Another Jetstream v2 server.")] = None,
    format: Output = Format.table,
) -> None:
    """Keep the Russian posts of Bluesky's live stream. It needs no login, and goes on where the last run stopped."""
    print_frame(corpus.collect.bluesky(max_posts=max_posts, minutes=minutes, collection=collection, url=url), format)


@_fetching
def search(
    corpus: "Corpus",
    max_posts: MaxPosts,
    query: Annotated[str | None, Argument(help="A query in X's syntax.")] = None,
    preset: Annotated[
        str | None,
        Option(metavar="positive|negative|words", help="A ready-made query: emoji, or frequent Russian words."),
    ] = None,
    archive: Annotated[bool, Option("--archive", help="Search the full archive, not the last 7 days.")] = False,
    since: Since = None,
    until: Until = None,
    authors: Authors = False,
    collection: Collection = "search",
    dry_run: DryRun = False,
    format: Output = Format.table,
) -> None:
    """Search X. A later run fetches what is new, then what a cap or a failure left."""
    result = corpus.collect.search(
        query,
        max_posts=max_posts,
        preset=preset,
        archive=archive,
        since=since,
        until=until,
        authors=authors,
        collection=collection,
        dry_run=dry_run,
    )
    print_frame(result, format)


@_fetching
def timelines(
    corpus: "Corpus",
    accounts: Annotated[Path, Argument(help="A file of handles, one a line.")],
    max_posts: MaxPosts,
    collection: Collection = "news",
    dry_run: DryRun = False,
    format: Output = Format.table,
) -> None:
    """Fetch the timelines of news accounts, which share the cap."""
    print_frame(corpus.collect.timelines(accounts, max_posts=max_posts, collection=collection, dry_run=dry_run), format)


@_fetching
def hydrate(
    corpus: "Corpus",
    ids: Annotated[Path, Argument(help="A file of tweet ids, one a line or in a tweet_id column.")],
    max_posts: MaxPosts,
    authors: Authors = False,
    recheck: Annotated[bool, Option("--recheck", help="Ask for stored posts too, to learn which are gone.")] = False,
    collection: Collection = "hydrated",
    dry_run: DryRun = False,
    format: Output = Format.table,
) -> None:
    """Fetch posts by id, skipping those already stored. Those that are gone are recorded as deleted."""
    print_frame(
        corpus.collect.hydrate(
            ids, recheck=recheck, max_posts=max_posts, authors=authors, collection=collection, dry_run=dry_run
        ),
        format,
    )


@command(commands)
def gaps(corpus: "Corpus", format: Output = Format.table) -> None:
    """List the periods that could not be fetched, or have not been yet."""
    print_frame(corpus.collect.gaps(), format)
