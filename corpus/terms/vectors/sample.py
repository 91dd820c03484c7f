"""Which tweets vectors are trained on."""

from collections.abc import Sequence

import numpy as np

from corpus.identity.families import load_family_keys, peoples_family_keys, related
from corpus.options import FilterOptions
from corpus.runtime.arrays import Ints
from corpus.selection import Selection, select
from corpus.store import Store
from corpus.workspace import Workspace


def sample_tweets(store: Store, selection: Selection, left_out: Sequence[int] | Ints, most: int | None = None) -> Ints:
    """The selected tweets in digest order, which is as good as random and the same after any order of ingestion."""
    is_read = select(store, selection)
    is_read[np.asarray(left_out, int)] = False
    ids, digests = store.tweets.digest_table()
    return np.asarray(ids[is_read[ids]][np.argsort(digests[is_read[ids]])][:most])


def possible_test_tweets(workspace: Workspace, selection: Selection) -> Ints:
    """Those that models may be tested on: tweets with given or people's labels, and the families of people's."""
    labelled = np.array(workspace.store.labels.with_given_labels(), int)
    peoples = peoples_family_keys(workspace, ())
    if not len(peoples):
        return labelled
    selected = np.flatnonzero(select(workspace.store, selection))
    others = selected[~np.isin(selected, labelled)]
    is_related = related(load_family_keys(workspace, others, ()), peoples, FilterOptions.near_copies)
    return np.concatenate([labelled, others[is_related]])
