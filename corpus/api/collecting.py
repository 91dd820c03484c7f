"""corpus.collect"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from corpus.api.arguments import Names
from corpus.frames import to_frame
from corpus.options import FilePath
from corpus.pipeline.workspace import Workspace

if TYPE_CHECKING:
    from collections.abc import Iterable

    from pandas import DataFrame

    from corpus.collect.endpoints import Plan


@dataclass(frozen=True)
class Collect:
    """Reads cost money, so each method needs `max_posts`. With `dry_run` it returns the request and its cost."""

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
        from corpus.readers.lists import read_accounts

        return self._run(Plan(TIMELINE, read_accounts(accounts), max_posts), collection, dry_run)

    def hydrate(
        self,
        ids: FilePath | Iterable[int],
        *,
        max_posts: int,
        authors: bool = False,
        collection: str = "hydrated",
        dry_run: bool = False,
    ) -> DataFrame:
        """The posts of a file or list of ids. Those that are gone are recorded as deleted."""
        from os import PathLike

        from corpus.collect.endpoints import LOOKUP, Plan
        from corpus.readers.lists import id_of, read_ids

        wanted = read_ids(ids, id_of) if isinstance(ids, str | PathLike) else map(id_of, ids)
        return self._run(Plan(LOOKUP, list(map(str, wanted)), max_posts, authors=authors), collection, dry_run)

    def gaps(self) -> DataFrame:
        """Periods that could not be fetched, or have not been yet."""
        from corpus.collect.cursors import list_gaps

        return to_frame(["query", "since", "until", "reason"], list_gaps(self._workspace.store))

    def _run(self, plan: Plan, collection: str, dry_run: bool) -> DataFrame:
        if dry_run:
            request = plan.subjects[0] if plan.endpoint.longest_query else f"{len(plan.subjects):,} in the list"
            columns = ["endpoint", "max_posts", "highest_cost_usd", "query"]
            return to_frame(columns, [(plan.endpoint.method, plan.max_posts, plan.highest_cost, request)])
        from corpus.collect.client import XClient
        from corpus.collect.fetch import collect
        from corpus.pipeline.loading import tally_frame

        return tally_frame(collect(self._workspace, XClient(self._workspace.store.say), plan, collection)).drop(
            columns=["columns", "left"]
        )
