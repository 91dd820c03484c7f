"""Reading stored results."""

from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from corpus.classes import in_coding_order
from corpus.errors import CorpusError
from corpus.learning.outcomes import scores_of
from corpus.learning.scores import paired_difference
from corpus.runtime.arrays import PACKED
from corpus.runtime.frames import to_frame
from corpus.runtime.results import Result
from corpus.scheme import listed_origins, whose_labels
from corpus.store import Store
from corpus.store.records import Row

_RESULT = ["method", "train", "test"]


@dataclass(frozen=True, repr=False)
class ExperimentDetails(Result):
    """The frames after `scores` begin with the method, train and test that their rows belong to."""

    configuration: dict[str, Any]
    scores: pd.DataFrame
    classes: pd.DataFrame
    confusion: pd.DataFrame
    features: pd.DataFrame
    errors: pd.DataFrame


def list_experiments(store: Store) -> pd.DataFrame:
    kept = store.models.all().values()
    rows = []
    for experiment in store.results.experiments():
        snapshots = ", ".join(experiment.configuration["snapshots"])
        methods = ", ".join(experiment.configuration["methods"])
        models = ", ".join(model.name for model in kept if model.experiment == experiment.id)
        best = max(store.results.scores(experiment.id), key=lambda score: score.macro_f1, default=None)
        figures = (best.macro_f1, best.majority_f1, best.against) if best else (None, None, None)
        rows.append((experiment.id, experiment.created_at, experiment.protocol, snapshots, methods, models, *figures))
    columns = ["experiment", "created_at", "protocol", "snapshots", "methods", "models", "best_macro_f1", "majority_f1"]
    return to_frame([*columns, "against"], rows)


def details(store: Store, experiment: int, top: int) -> ExperimentDetails:
    results = store.results
    configuration = store.results.configuration(experiment)
    trained_on = np.frombuffer(results.training_set(experiment), PACKED)
    hides_features = np.isin(trained_on, list(store.notices.withdrawn())).any()
    if hides_features:
        store.say("No top features are shown: the experiment trained on tweets that are withdrawn since. Run it again.")
    classes = []
    confusion = []
    features = []
    errors = []
    cells_of = {score.id: results.confusion(score.id) for score in results.scores(experiment)}
    names = in_coding_order([name for cells in cells_of.values() for pair in cells for name in pair])
    for score in results.scores(experiment):
        result = score.method, score.train, score.test
        classes += [
            (*result, *row) for row in sorted(results.class_scores(score.id), key=lambda row: names.index(row.label))
        ]
        cells = cells_of[score.id]
        lines = {label: [cells.get((label, predicted), 0) for predicted in names] for label in names}
        confusion += [(*result, label, *line) for label, line in lines.items() if any(line)]
        features += [(*result, *row) for row in results.top_features(score.id, 0 if hides_features else top)]
        errors += [(*result, *row) for row in results.surest_errors(score.id, top)]
    return ExperimentDetails(
        configuration,
        scores_of(store, experiment),
        to_frame([*_RESULT, "label", "precision", "recall", "f1", "support"], classes),
        to_frame([*_RESULT, "label", *(f"as_{label}" for label in names)], confusion),
        to_frame([*_RESULT, "label", "block", "feature", "weight"], features),
        to_frame([*_RESULT, "tweet", "label", "predicted", "margin", "text"], errors),
    )


def compare(store: Store, first: int, second: int | None) -> pd.DataFrame:
    """Pairs results that were tested on the same tweets: across two experiments, or between the methods of one."""
    is_drift = "equal_size" in store.results.configuration(first)["plan"]
    if second:
        store.results.configuration(second)  # refuses an unknown one
        pairs = list(product(store.results.scores(first), store.results.scores(second)))
    else:
        pairs = list(combinations(store.results.scores(first), 2))
    if is_drift:
        pairs = [(before, after) for before, after in pairs if (before.train, before.test) == (after.train, after.test)]
    rows = list(filter(None, (_comparison(store, before, after) for before, after in pairs)))
    if not rows:
        raise CorpusError("there are no two results on the same test tweets with the same labels to compare.")
    return pd.DataFrame(rows)


def _comparison(store: Store, first: Row, second: Row) -> dict[str, Any] | None:
    """Compares two scores on the tweets that both were tested on under the same label, if there are any."""
    # Joined here, since PostgreSQL plans badly on rows that it has no statistics of yet.
    by_second = {(row.tweet, row.label): row.predicted for row in store.results.predictions(second.id)}
    shared = [row for row in store.results.predictions(first.id) if (row.tweet, row.label) in by_second]
    if not shared:
        return None
    labels = [(row.label, row.predicted, by_second[row.tweet, row.label]) for row in shared]
    names = in_coding_order([name for three in labels for name in three])
    truth, of_first, of_second = np.array([list(map(names.index, three)) for three in labels]).T
    difference = paired_difference(truth, of_first, of_second, np.array([row.duplicate_key for row in shared]))
    return {
        "first": f"{first.experiment}: {first.method} on {first.train}",
        "second": f"{second.experiment}: {second.method} on {second.train}",
        "test": first.test,
        "tweets": len(shared),
        **difference,
        "against": first.against,
    }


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
