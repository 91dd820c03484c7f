"""Reading stored results."""

from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from corpus.errors import CorpusError
from corpus.learning.scores import paired_difference
from corpus.runtime.arrays import PACKED
from corpus.runtime.frames import to_frame
from corpus.runtime.results import Result
from corpus.scheme import CLASSES, listed_origins, whose_labels
from corpus.store import Store

_SCORES = [
    *("experiment", "method", "protocol", "train", "test", "train_size", "test_size"),
    *("accuracy", "precision", "recall", "macro_f1", "f1_low", "f1_high", "majority_f1", "against"),
]
_RESULT = ["method", "train", "test"]


@dataclass(frozen=True, repr=False)
class Details(Result):
    """The frames after `scores` begin with the method, train and test that their rows belong to."""

    configuration: dict[str, Any]
    scores: pd.DataFrame
    classes: pd.DataFrame
    confusion: pd.DataFrame
    features: pd.DataFrame
    errors: pd.DataFrame


def scores_of(store: Store, experiment: int) -> pd.DataFrame:
    return to_frame(_SCORES, [[row._mapping[name] for name in _SCORES] for row in store.results.scores(experiment)])


def list_experiments(store: Store) -> pd.DataFrame:
    rows = []
    kept = store.results.models()
    for one in store.results.experiments():
        models = [name for name, experiment in kept.items() if experiment == one.id]
        lists = (", ".join(names) for names in (one.configuration["snapshots"], one.configuration["methods"], models))
        best = max(store.results.scores(one.id), key=lambda score: score.macro_f1, default=None)
        figures = (best.macro_f1, best.majority_f1, best.against) if best else (None, None, None)
        rows.append((one.id, one.created_at, one.protocol, *lists, *figures))
    columns = ["experiment", "created_at", "protocol", "snapshots", "methods", "models", "best_macro_f1", "majority_f1"]
    return to_frame([*columns, "against"], rows)


def details(store: Store, experiment: int, top: int) -> Details:
    results = store.results
    configuration = store.results.configuration(experiment)
    [(_, trained_on)] = results.training_sets(experiment)
    if hides_features := np.isin(np.frombuffer(trained_on, PACKED), list(store.notices.withdrawn())).any():
        store.say("No top features are shown: the experiment trained on tweets that are withdrawn since. Run it again.")
    classes = []
    confusion = []
    features = []
    errors = []
    for score in results.scores(experiment):
        result = score.method, score.train, score.test
        classes += [
            (*result, *row) for row in sorted(results.class_scores(score.id), key=lambda row: CLASSES.index(row.label))
        ]
        cells = results.confusion(score.id)
        lines = {label: [cells.get((label, predicted), 0) for predicted in CLASSES] for label in CLASSES}
        confusion += [(*result, label, *line) for label, line in lines.items() if any(line)]
        features += [(*result, *row) for row in results.top_features(score.id, 0 if hides_features else top)]
        errors += [(*result, *row) for row in results.surest_errors(score.id, top)]
    return Details(
        configuration,
        scores_of(store, experiment),
        to_frame([*_RESULT, "label", "precision", "recall", "f1", "support"], classes),
        to_frame([*_RESULT, "label", *(f"as_{label}" for label in CLASSES)], confusion),
        to_frame([*_RESULT, "label", "block", "feature", "weight"], features),
        to_frame([*_RESULT, "tweet", "label", "predicted", "margin", "text"], errors),
    )


def compare(store: Store, first: int, second: int | None) -> pd.DataFrame:
    """Pairs results that were tested on the same tweets: across two experiments, or between the methods of one."""

    is_drift = "equal_size" in store.results.configuration(first)["plan"]
    store.results.configuration(second or first)
    ours = store.results.scores(first)
    rows = []
    for one, other in product(ours, store.results.scores(second)) if second else combinations(ours, 2):
        if is_drift and (one.train, one.test) != (other.train, other.test):
            continue
        # Joined here, since PostgreSQL plans badly on rows that it has no statistics of yet.
        theirs = {(row.tweet, row.label): row.predicted for row in store.results.predictions(other.id)}
        if shared := [row for row in store.results.predictions(one.id) if (row.tweet, row.label) in theirs]:
            verdicts = [(row.label, row.predicted, theirs[row.tweet, row.label]) for row in shared]
            truth, before, after = np.array([list(map(CLASSES.index, labels)) for labels in verdicts]).T
            first_name, second_name = (f"{score.experiment}: {score.method} on {score.train}" for score in (one, other))
            rows.append(
                {"first": first_name, "second": second_name, "test": one.test, "tweets": len(shared)}
                | paired_difference(truth, before, after, np.array([row.duplicate_key for row in shared]))
                | {"against": one.against}
            )
    if not rows:
        raise CorpusError("there are no two results on the same test tweets with the same labels to compare.")
    return pd.DataFrame(rows)


def drift_matrix(scores: pd.DataFrame, method: str, protocol: str) -> pd.DataFrame:
    """Macro-F1 with training periods down and test periods across, both in their order."""
    static = scores[scores["protocol"] == "static"]
    chosen = scores[(scores["method"] == method) & (scores["protocol"] == protocol)]
    matrix = chosen.pivot(index="train", columns="test", values="macro_f1")
    return matrix.reindex(index=chosen["train"].unique(), columns=static["train"].unique())


def majority_by_period(scores: pd.DataFrame) -> pd.Series:
    """What always answering a test period's commonest class would score."""
    return scores.groupby("test", sort=False)["majority_f1"].first()


def measured_against(scores: pd.DataFrame) -> str:
    """Whose labels any of these scores were measured against, in words."""
    return whose_labels(listed_origins(origin for listed in scores["against"] for origin in listed.split(", ")))
