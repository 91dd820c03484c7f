"""corpus.experiments"""

from __future__ import annotations

from collections.abc import Sequence

from pandas import DataFrame

from corpus.learning.experiments.plans import Drift, TrainAndTest
from corpus.learning.experiments.results import ExperimentDetails, compare, details, drift_matrix, list_experiments
from corpus.learning.models.scoring import score_outside_model
from corpus.learning.outcomes import scores_of
from corpus.options import FilePath, Names, TrainOptions, listed
from corpus.workspace import Feature


class Experiments(Feature):
    def run(
        self,
        train: Names,
        test: Names | None = None,
        *,
        train_where: str | None = None,
        test_where: str | None = None,
        keep: str | None = None,
        methods: Names = "bow",
        lexicons: Names | None = None,
        vectors: str | None = None,
        classes: Names | None = None,
        neutral_share: float | None = None,
        folds: int = 5,
        seed: int = 0,
    ) -> DataFrame:
        """Cross-validate, or train on some snapshots and test on others. Returns a row per method and test."""
        options = TrainOptions.among(locals())
        plan = TrainAndTest(self._resolved(train), self._resolved(test), train_where, test_where)
        return self._run(plan, options, keep)

    def drift(
        self,
        snapshots: Names,
        *,
        by: str | None = None,
        where: str | None = None,
        equal_size: bool = False,
        min_size: int = 50,
        methods: Names = "bow",
        lexicons: Names | None = None,
        vectors: str | None = None,
        classes: Names | None = None,
        neutral_share: float | None = None,
        folds: int = 5,
        seed: int = 0,
    ) -> DataFrame:
        """Test every training period against every test period, static and updated. Returns a row per cell."""
        options = TrainOptions.among(locals())
        plan = Drift(self._resolved(snapshots), by, where, equal_size, min_size)
        return self._run(plan, options, None)

    def _resolved(self, snapshots: Names | None) -> Sequence[str]:
        """An experiment remembers the versions that it ran on, since NAME.latest moves on."""
        return [self._store.snapshots.resolve(name) for name in listed(snapshots)]

    def _run(self, plan: TrainAndTest | Drift, options: TrainOptions, keep: str | None) -> DataFrame:
        from corpus.learning.experiments.runner import run_experiment  # scikit-learn takes a second to load

        experiment, _ = run_experiment(self._workspace, plan, options, keep)
        return scores_of(self._store, experiment)

    def add(self, file: FilePath, test: str, method: str) -> DataFrame:
        """Score an outside model's predictions, given by the export's `key`, as an experiment of our own."""
        return scores_of(self._store, score_outside_model(self._store, file, test, method))

    @staticmethod
    def matrix(scores: DataFrame, method: str, protocol: str = "static") -> DataFrame:
        """The rows of `drift` as a matrix: training periods down, test periods across."""
        return drift_matrix(scores, method, protocol)

    def list(self) -> DataFrame:
        """Every experiment, oldest first."""
        return list_experiments(self._store)

    def show(self, experiment: int, *, top: int = 10) -> ExperimentDetails:
        """Configuration, scores by class, confusion, top features and the most confident errors."""
        return details(self._store, int(experiment), top)

    def compare(self, first: int, second: int | None = None) -> DataFrame:
        """A paired bootstrap between two experiments, or between the methods of one."""
        return compare(self._store, int(first), second and int(second))

    def drop(self, experiment: int) -> None:
        """Delete an experiment with its predictions and kept models."""
        self._store.results.drop(int(experiment))
