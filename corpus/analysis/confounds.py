"""How well something other than the words predicts the class."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import count

import numpy as np

from corpus.runtime.arrays import Ints
from corpus.scheme import CLASSES
from corpus.store import Store
from corpus.store.records import Snapshot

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
        self._numbers: defaultdict[Hashable, int] = defaultdict(count().__next__)
        self._parts: list[Ints] = [np.zeros(0, np.int32)]

    def add(self, values: Iterable[Hashable]) -> None:
        self._parts.append(np.fromiter(map(self._numbers.__getitem__, values), np.int32))

    def array(self) -> Ints:
        return np.concatenate(self._parts)


@lru_cache(maxsize=1024)
def _only(source: int) -> frozenset[int]:
    return frozenset([source])


def provenance(store: Store, snapshot: Snapshot) -> dict[str, Predictability]:
    """By the set of sources that a tweet came from, and by its month. No date is a month of its own."""
    sources = Buckets()
    months = Buckets()
    facts = [np.zeros((2, 0), np.int64)]
    for tweets, classes, families, firsts, dates in store.members.parts(
        snapshot, "label", "duplicate_key", "source", "created_at"
    ):
        own: dict[int, frozenset[int]] = dict(zip(tweets, map(_only, firsts), strict=True))
        for tweet, source in store.members.repeats(snapshot, tweets):
            own[tweet] |= {source}
        sources.add(own.values())
        months.add([date[:7] if date else "" for date in dates])
        facts.append(np.array([[*map(CLASSES.index, classes)], families]))
    labels, keys = np.hstack(facts)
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
