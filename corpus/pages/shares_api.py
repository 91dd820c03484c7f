"""corpus.shares. It stands here because it draws a chart."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from corpus.options import FilePath, Names, ShareOptions
from corpus.runtime.progress import untracked
from corpus.workspace import Feature

if TYPE_CHECKING:
    from pandas import DataFrame

    from corpus.search.hits import Hits
    from corpus.shares.table import Shares


class Sharing(Feature):
    def shares(
        self,
        *,
        labels: Names = "distant",
        people: Names | None = None,
        by: Names | None = None,
        topics: Mapping[str, str] | None = None,
        snapshot: str | None = None,
        collections: Names | None = None,
        where: str | None = None,
        copies: bool = False,
        chart: FilePath | None = None,
    ) -> DataFrame:
        """Each class's share in each group: as the labeller counts it and, with `people`, corrected by their sample."""
        options = ShareOptions.among(locals())
        from corpus.shares.table import compute_shares

        shares = compute_shares(self._workspace, options)
        table = shares.table()
        if advice := shares.advice:
            self._store.say(advice)
        if chart:
            from corpus.pages.share_chart import save_chart

            save_chart(table, shares.kinds, chart)
        return table

    def telling_terms(
        self,
        group: str,
        label: str,
        *,
        top: int | None = 15,
        labels: Names = "distant",
        people: Names | None = None,
        by: Names | None = None,
        topics: Mapping[str, str] | None = None,
        snapshot: str | None = None,
        collections: Names | None = None,
        where: str | None = None,
        copies: bool = False,
    ) -> DataFrame:
        """The terms that set a group's posts of one class apart from the other groups', with examples."""
        options = ShareOptions.among(locals())
        from corpus.shares.reasons import telling_terms
        from corpus.shares.table import compute_shares

        return telling_terms(self._store, compute_shares(self._workspace, options), group, label.casefold(), top)

    def share_groups(self, options: ShareOptions) -> Shares:
        """What the workbench's page of shares reads."""
        from corpus.shares.table import compute_shares

        return compute_shares(replace(self._workspace, track=untracked), options)

    def behind_a_share(self, shares: Shares, group: str, label: str) -> tuple[DataFrame, Hits]:
        """The telling terms and the posts of one point on that page."""
        from corpus.search.hits import Hits
        from corpus.shares.reasons import posts_of, telling_terms
        from corpus.store.search import Narrowing

        posts = posts_of(shares, group, label).tolist()
        hits = Hits(self._store, [], Narrowing(labellers=shares.options.labels), posts, len(posts))
        return telling_terms(self._store, shares, group, label, 30), hits
