"""corpus.collect"""

from __future__ import annotations

import os
from collections.abc import Iterable

from pandas import DataFrame

from corpus.collect import bluesky, client
from corpus.collect.cursors import list_gaps
from corpus.collect.endpoints import LOOKUP, TIMELINE, Plan, search_plan
from corpus.collect.fetch import collect
from corpus.ingest.tallies import Tally, tally_frame
from corpus.options import FilePath, Names
from corpus.readers.files.lists import id_of, read_accounts, read_ids
from corpus.runtime.frames import to_frame
from corpus.workspace import Feature


class Collect(Feature):
    """Reading X costs money, so its methods need `max_posts`. With `dry_run` they return the request and its cost."""

    def search(
        self,
        query: str | None = None,
        *,
        max_posts: int,
        preset: str | None = None,
        archive: bool = False,
        since: str | None = None,
        until: str | None = None,
        authors: bool = False,
        collection: str = "search",
        dry_run: bool = False,
    ) -> DataFrame:
        """Recent or full-archive search. A later run fetches what is new, then what the cap left."""
        return self._run(search_plan(query, preset, max_posts, archive, since, until, authors), collection, dry_run)

    def timelines(
        self, accounts: FilePath | Names, *, max_posts: int, collection: str = "news", dry_run: bool = False
    ) -> DataFrame:
        """The timelines of accounts, given as a file or a list of handles. They share the cap."""
        return self._run(Plan(TIMELINE, read_accounts(accounts), max_posts), collection, dry_run)

    def hydrate(
        self,
        ids: FilePath | Iterable[int],
        *,
        max_posts: int,
        authors: bool = False,
        recheck: bool = False,
        collection: str = "hydrated",
        dry_run: bool = False,
    ) -> DataFrame:
        """The posts of a file or list of ids. Those that are gone get a notice. `recheck` asks for stored ones too."""
        wanted = read_ids(ids, id_of) if isinstance(ids, str | os.PathLike) else map(id_of, ids)
        return self._run(
            Plan(LOOKUP, list(map(str, wanted)), max_posts, authors=authors, recheck=recheck), collection, dry_run
        )

    def bluesky(
        self,
        *,
        max_posts: int | None = None,
        minutes: float | None = None,
        collection: str = "bluesky",
        url: str | None = None,
    ) -> DataFrame:
        """Russian posts from Bluesky's live stream, until a limit or Ctrl-C. A later run goes on from there."""
        url = url or os.environ.get("JETSTREAM_URL") or bluesky.URL
        return _account_of([bluesky.collect_bluesky(self._workspace, url, collection, max_posts, minutes)])

    def gaps(self) -> DataFrame:
        """Periods that could not be fetched, or have not been yet."""
        return to_frame(["query", "since", "until", "reason"], list_gaps(self._store))

    def _run(self, plan: Plan, collection: str, dry_run: bool) -> DataFrame:
        if dry_run:
            request = plan.subjects[0] if plan.endpoint.takes_query else f"{len(plan.subjects):,} in the list"
            columns = ["endpoint", "max_posts", "highest_cost_usd", "query"]
            return to_frame(columns, [(plan.endpoint.method, plan.max_posts, plan.highest_cost, request)])
        return _account_of(collect(self._workspace, client.XClient(self._store.say), plan, collection))


def _account_of(tallies: list[Tally]) -> DataFrame:
    return tally_frame(tallies).drop(columns=["columns", "left"])
