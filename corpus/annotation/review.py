"""Tweets in the order of a model's doubt: in a snapshot's labels, or in its own verdicts."""

from typing import Any

import numpy as np
from sklearn.linear_model import SGDClassifier

from corpus.errors import CorpusError
from corpus.identity.families import near_copies_in
from corpus.learning.examples import members_of
from corpus.learning.models.features import features_in_parallel
from corpus.learning.models.kept import load_predictor
from corpus.learning.models.word_table import WordTable
from corpus.learning.outcomes import family_keys_among
from corpus.runtime.arrays import Ints
from corpus.store.records import Snapshot, in_batches
from corpus.workspace import Workspace

_FOLDS = 5
_AT_ONCE = 40_000


def least_believable(workspace: Workspace, snapshot: Snapshot) -> Ints:
    """Its members, in the order of the out-of-fold probability of their own label."""
    members = members_of(workspace.store, snapshot)
    folds = family_keys_among(members, near_copies_in([snapshot])) % _FOLDS
    labels = members["label"]
    belief = np.ones(len(members))
    models: list[Any] = []
    with workspace.track("Doubting labels", len(members)) as advance:
        for start in range(0, len(members), _AT_ONCE):
            rows = np.arange(start, min(start + _AT_ONCE, len(members)))
            ngrams = features_in_parallel(workspace, members[rows], WordTable.empty())["ngrams"]
            # Digest order makes the first part a fair sample to learn from.
            models = models or _fit_without_each_fold(snapshot, ngrams, labels[rows], folds[rows])
            for fold, model in enumerate(models):
                in_fold = folds[rows] == fold
                if in_fold.any():
                    is_own = labels[rows[in_fold], None] == model.classes_
                    belief[rows[in_fold]] = (model.predict_proba(ngrams[in_fold]) * is_own).sum(1)
            advance(len(rows))
    return np.asarray(members["tweet"][np.argsort(belief, kind="stable")])


def least_sure(workspace: Workspace, model: str, tweets: Ints) -> Ints:
    """The tweets by the model's margin, the smallest first. Those without words are left out."""
    predictor = load_predictor(workspace.store, model)
    margins: dict[int, float] = {}
    with workspace.track("Predicting", len(tweets)) as advance:
        for ids in in_batches(np.sort(tweets)):
            rows = workspace.store.tweets.shown(ids, "id", "text")
            predictions = zip(rows, predictor([row.text for row in rows]), strict=True)
            margins |= {row.id: margin for row, (_, margin) in predictions if margin is not None}
            advance(len(ids))
    with_words = tweets[np.isin(tweets, list(margins))]
    return with_words[np.argsort([margins[tweet] for tweet in with_words.tolist()], kind="stable")]


def _fit_without_each_fold(snapshot: Snapshot, ngrams: Any, labels: Ints, folds: Ints) -> list[Any]:
    models = []
    for fold in range(_FOLDS):
        if len(set(labels[folds != fold])) < 2:
            raise CorpusError(f"{snapshot.name} has too few tweets of two classes to doubt any label.")
        model = SGDClassifier("log_loss", alpha=5e-5, class_weight="balanced", average=True, random_state=0)
        models.append(model.fit(ngrams[folds != fold], labels[folds != fold]))
    return models
