"""Testing a line's kept models on the tweets that an update added."""

from pandas import DataFrame

from corpus.learning.examples import members_of
from corpus.learning.models.decay import Decay, NewTweets, measure_decay
from corpus.runtime.arrays import Ints
from corpus.runtime.frames import to_frame
from corpus.store.records import Snapshot
from corpus.updating.upkeep import outdated_models, versions_behind
from corpus.workspace import Workspace


def decay_of_models(workspace: Workspace, latest: Snapshot, added: Ints) -> DataFrame:
    """A row for each kept model that was made from an earlier version."""
    store = workspace.store
    models = outdated_models(store, latest)
    rows = []
    if models:
        new = NewTweets(latest, members_of(store, latest), added)
        for kept in models:
            names = versions_behind(store, kept, latest)
            stored = [version for version in store.snapshots.versions(latest.line) if version.name in names]
            rows.append(measure_decay(workspace, kept, stored[-1] if stored else None, new))
    return to_frame(Decay._fields, rows)
