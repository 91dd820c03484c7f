"""Protocols: which rows train and which test. A family of posts never stands on both sides."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from corpus.errors import CorpusError
from corpus.learning.experiments.pool import Pool
from corpus.runtime.arrays import Ints
from corpus.runtime.digests import digest
from corpus.scheme import PERIOD_LENGTHS

MOST_PERIODS = 48


class Fold(NamedTuple):
    """Rows of the pool."""

    train: Ints
    test: Ints


@dataclass(frozen=True)
class Trial:
    """One row of `scores`. The predictions of its folds are pooled."""

    protocol: str
    train: str
    test: str
    folds: list[Fold]


def apart(pool: Pool, train: Ints, test: Ints) -> Fold:
    """Takes the test rows' families out of the training rows."""
    return Fold(train[~pool.families.related_to(test)[train]], test)


def _shuffled(values: Ints, seed: int) -> Ints:
    """A seeded hash: the same for a row whatever other rows there are."""
    return np.array([digest(f"{seed} {value}") for value in values.tolist()], np.int64)


def cross_validation(pool: Pool, rows: Ints, folds: int, seed: int, earlier: Ints | None = None) -> list[Fold]:
    """Cuts the rows into folds by their families' keys. `earlier` rows train in every fold."""
    fold_of = _shuffled(pool.keys[rows], seed) % folds
    train = rows if earlier is None else pool.union([rows, earlier])
    return [apart(pool, train, rows[fold_of == fold]) for fold in np.unique(fold_of)]


def stored_splits(pool: Pool, train: Ints, test: Ints) -> Fold:
    splits = pool.examples["split"]
    return apart(pool, train[splits[train] == "train"], test[splits[test] == "test"])


def periods_of(pool: Pool, rows: Ints, by: str) -> dict[str, Ints]:
    """The rows of each month or year. Those without a date belong to none."""
    names = pool.examples["date"][rows].astype(f"U{PERIOD_LENGTHS[by]}")
    return {str(name): rows[names == name] for name in np.unique(names) if name}


def drift(pool: Pool, periods: Mapping[str, Ints], folds: int, seed: int) -> Iterator[Trial]:
    """Tests each period's model on each period. An updated one trains on all earlier periods too."""
    if not 2 <= len(periods) <= MOST_PERIODS:
        raise CorpusError(
            f"drift needs 2 to {MOST_PERIODS} periods with enough tweets of two classes, and there are {len(periods)}. "
            "Change --by, --where or --min-size."
        )
    names = list(periods)
    parts = list(periods.values())
    for name, rows in periods.items():
        yield from (
            Trial("static", name, other, [apart(pool, rows, periods[other])]) for other in names if other != name
        )
        yield Trial("static", name, name, cross_validation(pool, rows, folds, seed))
    for last in range(1, len(names)):
        name = f"{names[0]}..{names[last]}"
        so_far = pool.union(parts[: last + 1])
        yield Trial("updated", name, names[last], cross_validation(pool, parts[last], folds, seed, so_far))
        yield from (Trial("updated", name, later, [apart(pool, so_far, periods[later])]) for later in names[last + 1 :])


def at_equal_size(pool: Pool, trials: list[Trial], seed: int) -> list[Trial]:
    """Cuts every training set to the smallest, which tells newer data from more data."""
    size = min(len(train) for trial in trials for train, _ in trial.folds)
    order = _shuffled(pool.examples["digest"], seed)
    return [
        replace(
            trial, folds=[Fold(np.sort(train[np.argsort(order[train])[:size]]), test) for train, test in trial.folds]
        )
        for trial in trials
    ]
