"""corpus.snapshots"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from corpus.api.arguments import Names, pass_request
from corpus.options import FilterOptions, listed
from corpus.runtime.frames import record_frame, to_frame
from corpus.runtime.results import Result
from corpus.workspace import Workspace

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False)
class SnapshotDetails(Result):
    name: str
    content_hash: str
    recipe: dict[str, Any]
    description: dict[str, str]
    funnel: DataFrame
    classes: DataFrame


@dataclass(frozen=True)
class Snapshots:
    _workspace: Workspace

    def create(
        self,
        name: str,
        *,
        labels: Names | None = None,
        collections: Names | None = None,
        tagger: str | None = None,
        like: str | None = None,
        **options: Any,
    ) -> SnapshotDetails:
        """Label, filter, tag and freeze a selection. With several labellers, the first that has a label wins.

        The tagger is context by default. `like` takes from another snapshot's recipe whatever is not given.
        """
        from corpus.snapshots.create import create_snapshot
        from corpus.snapshots.replay import request_like

        store = self._workspace.store
        given = {option: value for option, value in options.items() if value is not None}
        request = pass_request(labels, collections, FilterOptions(**given))
        with store.writing():
            if like:
                old = store.snapshots.find(like)
                request = request_like(store, old, listed(labels), listed(collections), given)
                tagger = tagger or old.recipe["tagging"]["tagger"]
            _, is_new = create_snapshot(self._workspace, name, request, tagger or "context")
        if not is_new:
            self._workspace.store.say(f"Nothing changed: the snapshot {name!r} already holds exactly this.")
        return self.show(name)

    def list(self) -> DataFrame:
        """Every snapshot, oldest first."""
        store = self._workspace.store
        taggers = {one.id: one.name for one in store.tags.taggers()}
        rows = [
            (one.name, store.members.count(one), taggers[one.tagger], one.created_at, one.content_hash)
            for one in store.snapshots.all()
        ]
        return to_frame(["name", "tweets", "tagger", "created_at", "content_hash"], rows)

    def show(self, name: str) -> SnapshotDetails:
        """A snapshot's recipe, funnel and class sizes."""
        from corpus.filters.funnel import funnel
        from corpus.snapshots.summary import class_sizes, describe

        store = self._workspace.store
        frozen = store.snapshots.find(name)
        tables = funnel(store, frozen.filter_pass), class_sizes(store, frozen)
        return SnapshotDetails(name, frozen.content_hash, frozen.recipe, describe(store, frozen), *tables)

    def diff(self, old: str, new: str) -> DataFrame:
        """How many tweets were added, removed, withdrawn, relabelled or left unchanged."""
        from corpus.snapshots.create import diff_snapshots

        return to_frame(["change", "old_label", "new_label", "tweets"], diff_snapshots(self._workspace.store, old, new))

    def verify(self, name: str) -> DataFrame:
        """Whether the members still match the hash, and how many are erased."""
        from corpus.snapshots.create import verify_snapshot

        return record_frame(verify_snapshot(self._workspace.store, name))

    def drop(self, name: str) -> None:
        """Delete a snapshot and its vocabulary. Its tweets, tags and experiments stay."""
        self._workspace.store.snapshots.drop(name)
