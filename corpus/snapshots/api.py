"""corpus.snapshots"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from pandas import DataFrame

from corpus.errors import CorpusError
from corpus.filters.api import pass_request
from corpus.filters.function_rules import GivenRules, function_rules
from corpus.filters.funnel import funnel
from corpus.options import FilterOptions, Names, listed
from corpus.runtime.frames import record_frame, to_frame
from corpus.runtime.results import Result
from corpus.snapshots.create import create_snapshot
from corpus.snapshots.diff import diff_snapshots
from corpus.snapshots.replay import check_rules_like, request_like
from corpus.snapshots.summary import class_sizes, describe
from corpus.snapshots.verification import verify_snapshot
from corpus.workspace import Feature


@dataclass(frozen=True, repr=False)
class SnapshotDetails(Result):
    name: str
    content_hash: str
    recipe: dict[str, Any]
    description: dict[str, str]
    funnel: DataFrame
    classes: DataFrame


class Snapshots(Feature):
    def create(
        self,
        name: str,
        *,
        labels: Names | None = None,
        collections: Names | None = None,
        tagger: str | None = None,
        like: str | None = None,
        where: str | None = None,
        filters: str | None = None,
        min_length: int | None = None,
        min_cyrillic: float | None = None,
        max_per_author: int | None = None,
        balance: bool | None = None,
        near_copies: float | None = None,
        held_out: bool | None = None,
        rules: GivenRules | None = None,
        without_rules: Names | None = None,
    ) -> SnapshotDetails:
        """Label, filter, tag and freeze a selection. With several labellers, the first that has a label wins.

        The tagger is context by default. `like` takes from another snapshot's recipe whatever is not given.
        `rules` are functions that take a DataFrame of tweets and return True for each to drop. A recipe holds no code,
        so with `like` each of its functions must be given again, or be named in `without_rules`.
        """
        arguments = locals()
        given = {option: arguments[option] for option in FilterOptions.declarations() if arguments[option] is not None}
        if without_rules and not like:
            raise CorpusError("--without-rule goes only with --like.")
        own_rules = function_rules(rules)
        request = pass_request(labels, collections, FilterOptions(**given))
        with self._store.writing():
            if like:
                old = self._store.snapshots.find(like)
                check_rules_like(self._store, old, own_rules, listed(without_rules))
                request = request_like(self._store, old, listed(labels), listed(collections), given)
                tagger = tagger or old.recipe["tagging"]["tagger"]
            request = replace(request, function_rules=own_rules)
            _, is_new = create_snapshot(self._workspace, name, request, tagger or "context")
        if not is_new:
            self._store.say(f"Nothing changed: the snapshot {name!r} already holds exactly this.")
        return self.show(name)

    def list(self) -> DataFrame:
        """List the snapshots, oldest first."""
        taggers = {tagger.id: tagger.name for tagger in self._store.tags.taggers()}
        rows = [
            (
                snapshot.name,
                self._store.members.count(snapshot),
                taggers[snapshot.tagger],
                snapshot.created_at,
                snapshot.content_hash,
            )
            for snapshot in self._store.snapshots.all()
        ]
        return to_frame(["name", "tweets", "tagger", "created_at", "content_hash"], rows)

    def show(self, name: str) -> SnapshotDetails:
        """Show a snapshot's recipe, funnel and class sizes."""
        snapshot = self._store.snapshots.find(name)
        return SnapshotDetails(
            name=snapshot.name,
            content_hash=snapshot.content_hash,
            recipe=snapshot.recipe,
            description=describe(self._store, snapshot),
            funnel=funnel(self._store, snapshot.filter_pass),
            classes=class_sizes(self._store, snapshot),
        )

    def diff(self, old: str, new: str) -> DataFrame:
        """How many tweets were added, removed, withdrawn, relabelled or left unchanged."""
        return to_frame(["change", "old_label", "new_label", "tweets"], diff_snapshots(self._store, old, new))

    def verify(self, name: str) -> DataFrame:
        """Whether the members still match the hash, and how many are erased."""
        return record_frame(verify_snapshot(self._store, name))

    def drop(self, name: str) -> None:
        """Delete a snapshot and its vocabulary. Its tweets, tags and experiments stay."""
        self._store.snapshots.drop(name)
