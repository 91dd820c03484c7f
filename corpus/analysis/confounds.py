"""How well something other than the words predicts the class."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np

from corpus.classes import Classes, in_coding_order
from corpus.runtime.arrays import Ints
from corpus.store import Store
from corpus.store.records import Snapshot

_FOLDS = 5
_SPLIT_CYCLE = 10  # a duplicate key's last digit decides the split, so the one before it decides the fold
_KEY_CYCLE = _SPLIT_CYCLE * _FOLDS
_SET_APART = 0.85  # a class's F1


@dataclass(frozen=True)
class Predictability:
    """How well a trait predicts the class. Classes are weighted equally, so `chance` does not depend on their sizes."""

    macro_f1: float
    chance: float
    set_apart: list[str]  # the classes that it tells nearly without fail


def predictability(buckets: Ints, labels: Ints, keys: Ints, classes: Classes, tweets: Ints | int = 1) -> Predictability:
    """Cross-validates the plainest model there is: a bucket's commonest class. A row may stand for many tweets."""
    present, labels = np.unique(labels, return_inverse=True)
    if len(present) < 2:
        return Predictability(1.0, 1.0, [])
    folds = keys % _KEY_CYCLE // _SPLIT_CYCLE
    tweets = np.broadcast_to(tweets, len(labels))
    weights = tweets / np.bincount(labels, tweets)[labels]  # each class weighs 1 in all
    counts = np.zeros((_FOLDS, buckets.max() + 1, len(present)))
    np.add.at(counts, (folds, buckets, labels), weights)
    confusion = np.zeros((len(present), len(present)))  # by true class and guess
    for held_out in counts:
        trained = counts.sum(0) - held_out
        guesses = np.isclose(trained, trained.max(1, keepdims=True))  # a tie is shared
        confusion += held_out.T @ (guesses / guesses.sum(1, keepdims=True))
    f1 = 2 * np.diag(confusion) / (confusion.sum(0) + confusion.sum(1))
    set_apart = [classes[code] for code in present[f1 >= _SET_APART]]
    return Predictability(float(f1.mean()), 1 / len(present), set_apart)


class Buckets:
    """Numbers each distinct value as it comes."""

    def __init__(self) -> None:
        self._numbers: defaultdict[Hashable, int] = defaultdict(count().__next__)
        self._parts: list[Ints] = [np.zeros(0, np.int32)]

    def add(self, values: Iterable[Hashable]) -> None:
        self._parts.append(np.fromiter(map(self._numbers.__getitem__, values), np.int32))

    def array(self) -> Ints:
        return np.concatenate(self._parts)


def provenance(store: Store, snapshot: Snapshot) -> dict[str, Predictability]:
    """How well the class follows from a tweet's set of sources, and from its month. No date is a month of its own."""
    rows = store.members.counts_by_provenance(snapshot, _KEY_CYCLE)
    traits = {"source": Buckets(), "date": Buckets()}
    traits["source"].add(frozenset(row.sources.split()) for row in rows)
    traits["date"].add(row.month for row in rows)
    counted = [(snapshot.classes.index(row.label), row.remainder, row.tweets) for row in rows]
    labels, keys, tweets = np.array(counted, np.int64).reshape(-1, 3).T
    return {
        name: predictability(buckets.array(), labels, keys, snapshot.classes, tweets)
        for name, buckets in traits.items()
    }


def provenance_warnings(traits: dict[str, Predictability]) -> list[str]:
    """Warns of the classes that their sources or dates set apart, once for each cause."""
    labels_by_cause = defaultdict(list)
    for label in reversed(in_coding_order([label for result in traits.values() for label in result.set_apart])):
        if causes := [f"{name}s" for name, result in traits.items() if label in result.set_apart]:
            labels_by_cause[" and ".join(causes)].append(label)
    warnings = []
    for cause, (first, *others) in labels_by_cause.items():
        likewise = "".join(f", and so does {label}" for label in others)
        warnings.append(
            f"Scores are inflated: the {first} class comes from other {cause} than the rest{likewise}. "
            "A model can tell it by topic and style, with no sense of what it means."
        )
    return warnings
