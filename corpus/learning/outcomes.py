"""What came of testing a classifier, and how it is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from pandas import DataFrame

from corpus.classes import Classes
from corpus.errors import CorpusError
from corpus.identity.families import families
from corpus.learning.examples import Examples
from corpus.learning.scores import score
from corpus.runtime.arrays import Ints, Numbers
from corpus.runtime.frames import to_frame
from corpus.scheme import PEOPLE, listed_origins
from corpus.store import Store

_SHOWN = [
    "experiment",
    "method",
    "protocol",
    "train",
    "test",
    "train_size",
    "test_size",
    "accuracy",
    "precision",
    "recall",
    "macro_f1",
    "f1_low",
    "f1_high",
    "majority_f1",
    "against",
]


class TopFeature(NamedTuple):
    label: str
    rank: int
    block: str
    feature: str
    weight: float


@dataclass(frozen=True)
class Outcome:
    """One row of `scores`. The arrays have an entry for each tested tweet."""

    method: str
    train: str
    test: str
    protocol: str
    train_size: int
    tested: Examples
    families: Ints  # a key that is equal within a family, which the bootstrap draws together
    predicted: Ints
    margins: Numbers
    top_features: Sequence[TopFeature] = ()


def family_keys_among(examples: Examples, near_copies: float) -> Ints:
    """A key for each example that is equal within its family."""
    return families(examples, near_copies=near_copies).keys(examples["key"])


def store_outcome(store: Store, experiment: int, outcome: Outcome, classes: Classes, seed: int = 0) -> None:
    """Scores the predictions, and stores them with their scores."""
    outcome = _on_random_draws(store, outcome)
    tested = outcome.tested
    scores = score(tested["label"], outcome.predicted, outcome.families, seed, classes)
    overall = scores.overall | {
        "experiment": experiment,
        "method": outcome.method,
        "train": outcome.train,
        "test": outcome.test,
        "protocol": outcome.protocol,
        "train_size": outcome.train_size,
        "test_size": len(tested),
        "against": listed_origins(tested["origin"].tolist()),
    }
    order = np.argsort(tested["tweet"])
    predictions = {
        "tweet": tested["tweet"][order].tolist(),
        "label": [classes[label] for label in tested["label"][order]],
        "predicted": [classes[label] for label in outcome.predicted[order]],
        "margin": outcome.margins[order].tolist(),
        "duplicate_key": outcome.families[order].tolist(),
    }
    store.results.add_score(overall, scores.by_class, outcome.top_features, predictions)


def _on_random_draws(store: Store, outcome: Outcome) -> Outcome:
    """Tweets that were picked for being hard would lower a score. Among computed labels they are part of the whole."""
    is_random = ~outcome.tested["is_picked"]
    if is_random.all() or (outcome.tested["origin"] != PEOPLE).any():
        return outcome
    if not is_random.any():
        raise CorpusError(
            f"the tweets of {outcome.test} were picked for being hard, so a score on them would mislead. "
            "Test on a task that was drawn at random."
        )
    store.say(f"The score of {outcome.method} is on the {is_random.sum():,} tweets that were drawn at random.")
    arrays = {name: getattr(outcome, name)[is_random] for name in ("tested", "families", "predicted", "margins")}
    return replace(outcome, **arrays)


def scores_of(store: Store, experiment: int | None) -> DataFrame:
    """An experiment's rows of `scores`, or none without an experiment."""
    stored = store.results.scores(experiment) if experiment else []
    return to_frame(_SHOWN, [[row._mapping[name] for name in _SHOWN] for row in stored])
