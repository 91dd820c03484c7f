"""Reading stored results."""

import json
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from corpus.classes import CLASSES
from corpus.errors import CorpusError
from corpus.experiments.scores import paired_difference
from corpus.frames import to_frame
from corpus.pipeline.withdrawal import withdrawn
from corpus.store.database import Store

_SCORES = [
    *("experiment", "method", "protocol", "train", "test", "train_size", "test_size"),
    *("accuracy", "precision", "recall", "macro_f1", "f1_low", "f1_high"),
]
_RESULT = ["method", "train", "test"]


@dataclass(frozen=True)
class Details:
    """The frames after `scores` begin with the method, train and test that their rows belong to."""

    configuration: dict[str, Any]
    scores: pd.DataFrame
    classes: pd.DataFrame
    confusion: pd.DataFrame
    features: pd.DataFrame
    errors: pd.DataFrame


def configuration_of(store: Store, experiment: int) -> dict[str, Any]:
    stored = (
        store.value("SELECT configuration FROM experiments WHERE id = :id", id=experiment)
        if 0 < experiment < 2**31
        else None
    )
    if stored is None:
        raise CorpusError(f"there is no experiment {experiment}. See: corpus experiment list")
    return dict(json.loads(stored))


def scores_of(store: Store, experiment: int) -> pd.DataFrame:
    sql = f"SELECT {', '.join(_SCORES)} FROM scores WHERE experiment = :id ORDER BY id"
    return to_frame(_SCORES, store.rows(sql, id=experiment))


def list_experiments(store: Store) -> pd.DataFrame:
    rows = []
    for experiment, protocol, stored, created_at in store.rows(
        "SELECT id, protocol, configuration, created_at FROM experiments ORDER BY id"
    ):
        configuration = json.loads(stored)
        best = store.value("SELECT max(macro_f1) FROM scores WHERE experiment = :id", id=experiment)
        models = sorted(store.column("SELECT name FROM models WHERE experiment = :id", id=experiment))
        lists = (", ".join(names) for names in (configuration["snapshots"], configuration["methods"], models))
        rows.append((experiment, created_at, protocol, *lists, best))
    return to_frame(["experiment", "created_at", "protocol", "snapshots", "methods", "models", "best_macro_f1"], rows)


def details(store: Store, experiment: int, top: int) -> Details:
    configuration, hidden = configuration_of(store, experiment), withdrawn(store)
    classes, confusion, features, errors = [], [], [], []
    for score, *result in store.rows(
        "SELECT id, method, train, test FROM scores WHERE experiment = :id ORDER BY id", id=experiment
    ):
        by_class = store.rows(
            "SELECT label, precision, recall, f1, support FROM class_scores WHERE score = :id", id=score
        )
        classes += [(*result, *row) for row in sorted(by_class, key=lambda row: CLASSES.index(row[0]))]
        sql = "SELECT label, predicted, count(*) FROM predictions WHERE score = :id GROUP BY label, predicted"
        cells = {(label, predicted): count for label, predicted, count in store.rows(sql, id=score)}
        lines = [(label, *(cells.get((label, predicted), 0) for predicted in CLASSES)) for label in CLASSES]
        confusion += [(*result, *line) for line in lines if any(line[1:])]
        sql = """SELECT label, block, feature, weight FROM top_features
            WHERE score = :id AND rank <= :top ORDER BY label DESC, rank"""
        features += [(*result, *row) for row in store.rows(sql, id=score, top=top)]
        sql = """SELECT p.tweet, p.label, p.predicted, p.margin, t.text
            FROM predictions p JOIN tweets t ON t.id = p.tweet
            WHERE p.score = :id AND p.label <> p.predicted AND t.text IS NOT NULL AND NOT p.tweet IN :hidden
            ORDER BY p.margin DESC, t.digest LIMIT :top"""
        errors += [(*result, *row) for row in store.rows(sql, id=score, top=top, hidden=list(hidden))]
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

    def results(experiment: int) -> list[tuple[Any, ...]]:
        configuration_of(store, experiment)
        sql = "SELECT id, experiment, method, train, test FROM scores WHERE experiment = :id ORDER BY id"
        return store.rows(sql, id=experiment)

    pairs = list(product(results(first), results(second)) if second else combinations(results(first), 2))
    is_drift = "equal_size" in configuration_of(store, first)["plan"]
    pairs = [(one, other) for one, other in pairs if not is_drift or one[3:] == other[3:]]
    rows = []
    for one, other in pairs:
        # Joined here, since PostgreSQL plans badly on rows that it has no statistics of yet.
        sql = "SELECT tweet, label, predicted, duplicate_key FROM predictions WHERE score = :id"
        theirs = {(tweet, label): predicted for tweet, label, predicted, _ in store.rows(sql, id=other[0])}
        ours = store.rows(sql, id=one[0])
        shared = [
            (label, guess, theirs[tweet, label], key) for tweet, label, guess, key in ours if (tweet, label) in theirs
        ]
        if shared:
            truth, before, after = np.array([[CLASSES.index(label) for label in row[:3]] for row in shared]).T
            names = {
                "first": "{1}: {2} on {3}".format(*one),
                "second": "{1}: {2} on {3}".format(*other),
                "test": one[4],
            }
            rows.append(
                names
                | {"tweets": len(shared)}
                | paired_difference(truth, before, after, np.array([row[3] for row in shared]))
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


def drop_experiment(store: Store, experiment: int) -> None:
    with store.transaction():
        configuration_of(store, experiment)
        store.run(
            "DELETE FROM predictions WHERE score IN (SELECT id FROM scores WHERE experiment = :id)", id=experiment
        )
        store.run("DELETE FROM experiments WHERE id = :id", id=experiment)
