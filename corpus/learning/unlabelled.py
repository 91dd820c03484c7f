"""A sample of ordinary tweets, on which a model's scores are standardised and its threshold is set."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from corpus.errors import CorpusError
from corpus.identity.families import FamilyKeys, load_family_keys, near_copies_in, peoples_family_keys, related
from corpus.labels.computed import distant_labels
from corpus.labels.new_tweets import LABELLED_BY
from corpus.learning.experiments.kept_models import documents_of
from corpus.runtime.arrays import Ints
from corpus.russian.tagging import Tagging
from corpus.scheme import RULE
from corpus.selection import Selection, select
from corpus.store.records import Labeller, Snapshot, in_batches
from corpus.terms.documents import Document
from corpus.workspace import Workspace

SAMPLE_SIZE = 10_000
FEWEST = 50


def ordinary_ids(
    workspace: Workspace, snapshot: Snapshot, taken: FamilyKeys, size: int, collections: Sequence[str] = ()
) -> Ints:
    """In digest order: tweets that the snapshot's cue table gives no label, and nobody else did.

    Stored distant labels are not asked, since they depend on which commands have run. Relatives of `taken` stay out.
    """
    store = workspace.store
    with_cues = (one for one in snapshot.recipe["labellers"] if "cues" in one["settings"])
    labeller = next(
        (Labeller(one["name"], one["kind"], one["settings"], 0, RULE) for one in with_cues),
        Labeller("distant", "distant", {}, 0, RULE),
    )
    cues = labeller.cues
    accounts = frozenset(labeller.news_accounts)
    with store.reading():
        is_free = select(store, Selection(collections))
        is_free[store.labels.with_given_labels()] = False
        ids, digests = store.tweets.digest_table()
        found: list[int] = []
        for batch in in_batches(ids[is_free[ids]][np.argsort(digests[is_free[ids]])]):
            labelled = {
                tweet for tweet, _, _ in distant_labels(cues, accounts, store.tweets.fetch(batch, *LABELLED_BY))
            }
            found += [tweet for tweet in batch if tweet not in labelled]
            if len(found) >= size:
                break
        chosen = np.array(found[:size], np.int64)
        family_keys = load_family_keys(workspace, np.sort(chosen), cues.extra_cues)
        others = np.concatenate([taken, peoples_family_keys(workspace, cues.extra_cues)])
        is_related = related(family_keys, others, near_copies_in([snapshot]))
    return chosen[~np.isin(chosen, np.sort(chosen)[is_related])]


def ordinary_tweets(workspace: Workspace, snapshot: Snapshot, taken: FamilyKeys) -> tuple[Ints, list[Document]]:
    """Their digests, and the tweets as a model sees them."""
    ids = ordinary_ids(workspace, snapshot, taken, SAMPLE_SIZE)
    rows = workspace.store.tweets.fetch(ids.tolist(), "digest", "text", order="digest")
    batches = ([rows[place].text for place in places] for places in in_batches(range(len(rows)), 1000))
    tagged = workspace.workers.map(partial(documents_of, Tagging.of(snapshot.recipe["tagging"])), batches)
    documents = [document for batch in tagged for document in batch if document.text]
    if len(documents) < FEWEST:
        raise CorpusError(
            f"a neutral share is measured on unlabelled tweets, and the database has only {len(documents)}."
        )
    return np.array([row.digest for row in rows], np.int64), documents
