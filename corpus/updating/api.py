"""corpus.update"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from corpus.errors import CorpusError
from corpus.filters.function_rules import GivenRules, function_rules
from corpus.ingest.api import Inputs
from corpus.ingest.tallies import tally_frame
from corpus.options import Names, listed
from corpus.runtime.frames import to_frame
from corpus.runtime.results import Result
from corpus.snapshots.replay import check_rules_like
from corpus.store.records import Snapshot
from corpus.updating.lines import finish, freeze_next, latest_of, unreported_since
from corpus.updating.new_files import read_new_files
from corpus.workspace import Feature

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False)
class Update(Result):
    """`name` is the line's latest version, and `previous` is what it is compared with, if it is new."""

    name: str
    content_hash: str
    changed: bool
    previous: str | None
    sources: DataFrame
    tweets: DataFrame
    terms: DataFrame
    models: DataFrame
    retrained: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


class Updating(Feature):
    def update(
        self,
        name: str,
        files: Inputs | None = None,
        *,
        collection: str | None = None,
        rules: GivenRules | None = None,
        without_rules: Names | None = None,
        retrain: bool = False,
        keep: int | None = None,
    ) -> Update:
        """Ingest what is new, and freeze the snapshot's next version by the same recipe: NAME.2, NAME.3 and so on.

        Returns what came and went, the terms that are new or have changed sides, and whether the line's models have
        decayed. `retrain` renews those, and `keep` drops all but so many versions, unless they are needed.
        A recipe holds no code, so each of its functions must be given in `rules`, or be named in `without_rules`.
        """
        from corpus.updating import upkeep  # these need pandas, which quick commands do without
        from corpus.updating.new_labels import label_new_tweets

        if keep is not None and (not isinstance(keep, int) or keep < 1):
            raise CorpusError("--keep must be a whole number, and at least 1.")
        store = self._store
        own_rules = function_rules(rules)
        has_files = files is not None and not (isinstance(files, Sequence) and len(files) == 0)
        if collection and not has_files:
            raise CorpusError("--collection says where new files go, and none is given.")
        with store.writing():
            old = latest_of(store, name)
            check_rules_like(store, old, own_rules, listed(without_rules))
            tallies = read_new_files(self._workspace, old, files, collection) if has_files else []
            label_new_tweets(self._workspace, old)
            latest = freeze_next(self._workspace, old, own_rules)
            previous = unreported_since(store, latest.line)
            if previous and previous.name != old.name:
                store.say(f"Finishing an update that was interrupted, which began with {previous.name}.")
            tweets, terms, models = self._compare(previous, latest)
            retrained, failures = upkeep.retrain_models(self._workspace, latest) if retrain else ([], [])
            dropped = upkeep.drop_old_versions(store, latest.line, keep) if keep else []
            finish(store, latest.line)
        return Update(
            name=latest.name,
            content_hash=latest.content_hash,
            changed=previous is not None,
            previous=previous.name if previous else None,
            sources=tally_frame(tallies),
            tweets=tweets,
            terms=terms,
            models=models,
            retrained=retrained,
            dropped=dropped,
            failures=failures,
        )

    def _compare(self, previous: Snapshot | None, latest: Snapshot) -> tuple[DataFrame, DataFrame, DataFrame]:
        """The changes in tweets and in terms, and the models' tests. Without a previous version they are empty."""
        from corpus.learning.models.decay import Decay
        from corpus.updating import changes
        from corpus.updating.model_tests import decay_of_models

        if previous is None:
            return to_frame(changes.CHANGES, []), to_frame(changes.TERMS, []), to_frame(Decay._fields, [])
        with self._workspace.track("Comparing", None):
            tweets, added = changes.tweet_changes(self._store, previous, latest)
            terms = changes.term_changes(self._store, previous, latest, added)
        return tweets, terms, decay_of_models(self._workspace, latest, added)
