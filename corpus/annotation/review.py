"""How believable each of a snapshot's labels is to a model that has not seen that tweet."""

import numpy as np
from sklearn.linear_model import SGDClassifier

from corpus.errors import CorpusError
from corpus.identity.families import families, near_copies_in
from corpus.learning.models.training_data import family_keys_in, features_of, members_of
from corpus.learning.word_table import WordTable
from corpus.runtime.arrays import Ints
from corpus.store.records import Snapshot
from corpus.workspace import Workspace

_FOLDS = 5
_AT_ONCE = 40_000


def least_believable(workspace: Workspace, snapshot: Snapshot) -> Ints:
    """Its members, by the out-of-fold probability of their own label."""
    rows = members_of(workspace.store, [snapshot])
    none = np.empty(0, np.uint64)
    wording = WordTable(none, none, none, np.zeros((1, 0)), np.zeros((1, 0)))
    folds = families(family_keys_in(rows), near_copies=near_copies_in([snapshot])).keys(rows["key"]) % _FOLDS
    labels = rows["label"]
    belief = np.ones(len(rows))
    models = {}
    with workspace.track("Doubting labels", len(rows)) as advance:
        for start in range(0, len(rows), _AT_ONCE):
            places = np.arange(start, min(start + _AT_ONCE, len(rows)))
            ngrams = features_of(workspace, rows[places], wording).ngrams
            for fold in range(_FOLDS):
                is_asked = folds[places] == fold
                if not start:  # digest order makes the first part a fair sample to learn from
                    if len(set(taught := labels[places[~is_asked]])) < 2:
                        raise CorpusError(f"{snapshot.name} has too few tweets of two classes to doubt any label.")
                    model = SGDClassifier("log_loss", alpha=5e-5, class_weight="balanced", average=True, random_state=0)
                    models[fold] = model.fit(ngrams[~is_asked], taught)
                if len(asked := places[is_asked]):
                    is_own = labels[asked, None] == models[fold].classes_
                    belief[asked] = (models[fold].predict_proba(ngrams[is_asked]) * is_own).sum(1)
            advance(len(places))
    return np.asarray(rows["tweet"][np.argsort(belief, kind="stable")])
