"""A sample of unlabelled tweets, on which a model's scores are standardised and its neutral threshold is set."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from corpus.identity.families import load_family_keys, near_copies_in, peoples_family_keys, related
from corpus.identity.family_keys import FamilyKeys
from corpus.labels.computed import distant_labels
from corpus.labels.new_tweets import labels_of
from corpus.runtime.arrays import Ints
from corpus.scheme import RULE
from corpus.selection import Selection
from corpus.store import Store
from corpus.store.records import Labeller, Snapshot, in_batches
from corpus.terms.vectors.sample import sample_tweets
from corpus.workspace import Workspace


def sample_unlabelled(
    workspace: Workspace, snapshot: Snapshot, taken: FamilyKeys, size: int, collections: Sequence[str] = ()
) -> Ints:
    """Tweets to which neither the snapshot's cue table nor anyone else gives a label, in digest order.

    Stored distant labels are not asked, since they depend on which commands have run. Relatives of `taken` stay out.
    """
    store = workspace.store
    labeller = _labeller_with_cues(snapshot)
    extra_cues = labeller.cues.extra_cues
    with store.reading():
        candidates = sample_tweets(store, Selection(collections), store.labels.with_given_labels())
        chosen = _without_a_cue(store, labeller, candidates, size)
        by_id = np.sort(chosen)
        left_out = np.concatenate([taken, peoples_family_keys(workspace, extra_cues)])
        is_related = related(load_family_keys(workspace, by_id, extra_cues), left_out, near_copies_in([snapshot]))
    return chosen[~np.isin(chosen, by_id[is_related])]


def _labeller_with_cues(snapshot: Snapshot) -> Labeller:
    """A distant labeller with the snapshot's cue table, or with the built-in one."""
    with_cues = (used["settings"] for used in snapshot.recipe["labellers"] if "cues" in used["settings"])
    return Labeller("distant", "distant", next(with_cues, {}), 0, RULE)


def _without_a_cue(store: Store, labeller: Labeller, candidates: Ints, size: int) -> Ints:
    """The first candidates that the labeller would leave alone."""
    accounts = frozenset(labeller.news_accounts)
    chosen: list[int] = []
    for batch in in_batches(candidates):
        labelled = labels_of(store, partial(distant_labels, labeller.cues, accounts), batch)
        chosen += [tweet for tweet in batch if tweet not in labelled]
        if len(chosen) >= size:
            break
    return np.array(chosen[:size], np.int64)
