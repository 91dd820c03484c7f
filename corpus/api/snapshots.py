"""corpus.snapshots"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

from corpus.api.arguments import Filtering, Names, check_keywords, pass_options
from corpus.frames import record_frame, to_frame
from corpus.pipeline.context import Context
from corpus.store.snapshots import find_snapshot

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class SnapshotDetails:
    name: str
    content_hash: str
    recipe: dict[str, Any]
    description: dict[str, str]
    funnel: DataFrame
    classes: DataFrame


@dataclass(frozen=True)
class Snapshots:
    _context: Context

    def create(
        self,
        name: str,
        *,
        labels: Names | None = None,
        collections: Names | None = None,
        tagger: str = "context",
        **options: Unpack[Filtering],
    ) -> SnapshotDetails:
        """Label, filter, tag and freeze a selection. With several labellers, the first that has a label wins."""
        from corpus.pipeline.snapshot import create_snapshot

        check_keywords(options, Filtering)
        _, is_new = create_snapshot(self._context, name, pass_options(labels, collections, options), tagger)
        if not is_new:
            self._context.store.say(f"Nothing changed: the snapshot {name!r} already holds exactly this.")
        return self.show(name)

    def list(self) -> DataFrame:
        """Every snapshot, oldest first."""
        sql = """SELECT s.name, s.tweets, g.name, s.created_at, s.content_hash
            FROM snapshots s JOIN taggers g ON g.id = s.tagger ORDER BY s.id"""
        return to_frame(["name", "tweets", "tagger", "created_at", "content_hash"], self._context.store.rows(sql))

    def show(self, name: str) -> SnapshotDetails:
        """A snapshot's recipe, funnel and class sizes."""
        from corpus.analysis.summary import class_sizes, describe, funnel

        store = self._context.store
        frozen = find_snapshot(store, name)
        tables = funnel(store, frozen.filter_pass), class_sizes(store, frozen)
        return SnapshotDetails(name, frozen.content_hash, frozen.recipe, describe(store, frozen), *tables)

    def diff(self, old: str, new: str) -> DataFrame:
        """How many tweets were added, removed, relabelled or left unchanged."""
        from corpus.pipeline.snapshot import diff_snapshots

        return to_frame(["change", "old_label", "new_label", "tweets"], diff_snapshots(self._context.store, old, new))

    def verify(self, name: str) -> DataFrame:
        """Whether the members still match the hash, and how many are erased."""
        from corpus.pipeline.snapshot import verify_snapshot

        return record_frame(verify_snapshot(self._context.store, name))

    def drop(self, name: str) -> None:
        """Delete a snapshot and its vocabulary. Its tweets, tags and experiments stay."""
        from corpus.pipeline.snapshot import drop_snapshot

        drop_snapshot(self._context.store, name)
