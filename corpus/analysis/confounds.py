"""How well something other than the words predicts the class."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from corpus.classes import CLASSES
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.terms.token_table import Ints

_FOLDS = 5
_SET_APART = 0.85  # a class's F1


@dataclass(frozen=True)
class Predictability:
    """Classes are weighted equally, so `chance` is the same however unequal they are."""

    macro_f1: float
    chance: float
    set_apart: list[str]


def predictability(buckets: Ints, labels: Ints, keys: Ints) -> Predictability:
    """Cross-validates the plainest model there is: a bucket's commonest class."""
    present, labels = np.unique(labels, return_inverse=True)
    if len(present) < 2:
        return Predictability(1.0, 1.0, [])
    counts = np.zeros((_FOLDS, buckets.max() + 1, len(present)))
    np.add.at(counts, (keys // 10 % _FOLDS, buckets, labels), 1 / np.bincount(labels)[labels])
    confusion = np.zeros((len(present), len(present)))
    for held_out in counts:
        trained = counts.sum(0) - held_out
        guesses = np.isclose(trained, trained.max(1, keepdims=True))  # a tie is shared
        confusion += held_out.T @ (guesses / guesses.sum(1, keepdims=True))
    f1 = 2 * np.diag(confusion) / (confusion.sum(0) + confusion.sum(1))
    return Predictability(float(f1.mean()), 1 / len(present), [CLASSES[code] for code in present[f1 >= _SET_APART]])


class Buckets:
    """Numbers each distinct value as it comes."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._parts: list[Ints] = [np.zeros(0, np.int32)]

    def add(self, values: Sequence[Hashable]) -> None:
        self._parts.append(
            np.array([self._numbers.setdefault(value, len(self._numbers)) for value in values], np.int32)
        )

    def array(self) -> Ints:
        return np.concatenate(self._parts)


def provenance(store: Store, snapshot: Snapshot) -> dict[str, Predictability]:
    """By the set of sources that a tweet came from, and by its month. No date is a month of its own."""
    sources, months = Buckets(), Buckets()
    facts = [np.zeros((0, 2), np.int64)]
    for rows in store.members.batches(snapshot, "label", "duplicate_key", "source", "created_at"):
        others = defaultdict(list)
        for tweet, source in store.members.repeats(snapshot, [member.tweet for member in rows]):
            others[tweet].append(source)
        sources.add([frozenset([member.source, *others.get(member.tweet, ())]) for member in rows])
        months.add([(member.created_at or "")[:7] for member in rows])
        facts.append(np.array([(CLASSES.index(member.label), member.duplicate_key) for member in rows], np.int64))
    labels, keys = np.concatenate(facts).T
    return {
        "source": predictability(sources.array(), labels, keys),
        "date": predictability(months.array(), labels, keys),
    }


def provenance_warnings(found: dict[str, Predictability]) -> list[str]:
    by_cause = defaultdict(list)
    for label in reversed(CLASSES):
        if cause := " and ".join(f"{name}s" for name, result in found.items() if label in result.set_apart):
            by_cause[cause].append(label)
    return [
        f"Scores are inflated: the {first} class comes from other {cause} than the rest"
        + "".join(f", and so does {label}" for label in others)
        + ". A model can tell it by topic and style, with no sense of sentiment."
        for cause, (first, *others) in by_cause.items()
    ]
