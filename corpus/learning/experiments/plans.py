"""From what a user asks for to the trials that answer it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corpus.errors import CorpusError, check_choice
from corpus.learning.experiments import protocols
from corpus.learning.experiments.pool import Pool
from corpus.learning.experiments.protocols import Trial
from corpus.options import TrainOptions
from corpus.scheme import PERIOD_LENGTHS
from corpus.store.records import Snapshot


@dataclass(frozen=True)
class TrainAndTest:
    train: Sequence[str]
    test: Sequence[str] = ()
    train_where: str | None = None
    test_where: str | None = None

    @property
    def snapshots(self) -> list[str]:
        return [*self.train, *self.test]

    def trials(self, pool: Pool, snapshots: dict[str, Snapshot], options: TrainOptions) -> list[Trial]:
        if not self.train or (self.test_where and not self.test):
            raise CorpusError("name a snapshot with --train, and one with --test if there is a --test-where.")
        parts = {name: pool.take(snapshots[name], self.train_where) for name in self.train}
        train = pool.union(list(parts.values()))
        train_name = "+".join(parts)
        if not self.test:
            folds = protocols.cross_validation(pool, train, options.folds, options.seed)
            return [Trial("cross-validation", train_name, train_name, folds)]
        trials = []
        for name in dict.fromkeys(self.test):
            test = pool.take(snapshots[name], self.test_where)
            fold = protocols.stored_splits(pool, train, test) if name in parts else protocols.apart(pool, train, test)
            if not len(fold.test):
                raise CorpusError(f"the test split of {name} is empty. Leave --test out to cross-validate.")
            trials.append(Trial("splits" if name in parts else "across", train_name, name, [fold]))
        return trials


@dataclass(frozen=True)
class Drift:
    """The periods are the snapshots in the order given or, with `by`, the months or years of their tweets."""

    snapshots: Sequence[str]
    by: str | None = None
    where: str | None = None
    equal_size: bool = False
    min_size: int = 50

    def trials(self, pool: Pool, snapshots: dict[str, Snapshot], options: TrainOptions) -> list[Trial]:
        if not self.snapshots or (len(self.snapshots) == 1 and not self.by):
            raise CorpusError("name several snapshots, or one with --by month or --by year.")
        periods = {name: pool.take(snapshots[name], self.where) for name in self.snapshots}
        if self.by:
            check_choice("period", self.by, PERIOD_LENGTHS)
            rows = pool.union(list(periods.values()))
            periods = protocols.periods_of(pool, rows, self.by)
            if undated := len(rows) - sum(map(len, periods.values())):
                pool.store.say(f"Left out {undated:,} tweets without a date.")
        # Two classes must be there in every fold, so a stray tweet of a second one is not enough.
        large_enough = {
            name: rows
            for name, rows in periods.items()
            if len(rows) >= self.min_size and (np.bincount(pool.examples["label"][rows]) >= options.folds).sum() >= 2
        }
        if small := [name for name in periods if name not in large_enough]:
            pool.store.say(f"Left out, with under {self.min_size} tweets or one class: {', '.join(small)}.")
        trials = list(protocols.drift(pool, large_enough, options.folds, options.seed))
        return protocols.at_equal_size(pool, trials, options.seed) if self.equal_size else trials
