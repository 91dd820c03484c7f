"""corpus.collect"""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from corpus.api.arguments import Names
from corpus.options import FilePath
from corpus.runtime.frames import to_frame
from corpus.workspace import Workspace

if TYPE_CHECKING:
    from collections.abc import Iterable

    from pandas import DataFrame

    from corpus.collect.endpoints import Plan


@dataclass(frozen=True)
class Collect:
    """Reading X costs money, so its methods need `max_posts`. With `dry_run` they return the request and its cost."""

    _workspace: Workspace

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
        from corpus.collect.endpoints import search_plan

        return self._run(search_plan(query, preset, max_posts, archive, since, until, authors), collection, dry_run)

    def timelines(
        self, accounts: FilePath | Names, *, max_posts: int, collection: str = "news", dry_run: bool = False
    ) -> DataFrame:
        """The timelines of accounts, given as a file or a list of handles. They share the cap."""
        from corpus.collect.endpoints import TIMELINE, Plan
        from corpus.readers.files.lists import read_accounts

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
        from corpus.collect.endpoints import LOOKUP, Plan
        from corpus.readers.files.lists import id_of, read_ids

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
        from corpus.collect.bluesky import URL, collect_bluesky
        from corpus.ingest.tallies import tally_frame

        tally = collect_bluesky(
            self._workspace, url or os.environ.get("JETSTREAM_URL") or URL, collection, max_posts, minutes
        )
        return tally_frame([tally]).drop(columns=["columns", "left"])

    def gaps(self) -> DataFrame:
        """Periods that could not be fetched, or have not been yet."""
        from corpus.collect.cursors import list_gaps

        return to_frame(["query", "since", "until", "reason"], list_gaps(self._workspace.store))

    def _run(self, plan: Plan, collection: str, dry_run: bool) -> DataFrame:
        if dry_run:
            request = plan.subjects[0] if plan.endpoint.takes_query else f"{len(plan.subjects):,} in the list"
            columns = ["endpoint", "max_posts", "highest_cost_usd", "query"]
            return to_frame(columns, [(plan.endpoint.method, plan.max_posts, plan.highest_cost, request)])
        from corpus.collect.client import XClient
        from corpus.collect.fetch import collect
        from corpus.ingest.tallies import tally_frame

        return tally_frame(collect(self._workspace, XClient(self._workspace.store.say), plan, collection)).drop(
            columns=["columns", "left"]
        )
