"""corpus.experiments"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from corpus.api.arguments import Names
from corpus.options import FilePath, TrainOptions, listed
from corpus.workspace import Workspace

if TYPE_CHECKING:
    from pandas import DataFrame

    from corpus.learning.experiments.plans import Drift, TrainAndTest
    from corpus.learning.experiments.results import Details


@dataclass(frozen=True)
class Experiments:
    _workspace: Workspace

    def run(
        self,
        train: Names,
        test: Names | None = None,
        *,
        train_where: str | None = None,
        test_where: str | None = None,
        keep: str | None = None,
        **options: Any,
    ) -> DataFrame:
        """Cross-validate, or train on some snapshots and test on others. Returns a row per method and test."""
        from corpus.learning.experiments.plans import TrainAndTest

        return self._run(TrainAndTest(listed(train), listed(test), train_where, test_where), options, keep)

    def drift(
        self,
        snapshots: Names,
        *,
        by: str | None = None,
        where: str | None = None,
        equal_size: bool = False,
        min_size: int = 50,
        **options: Any,
    ) -> DataFrame:
        """Every training period against every test period, static and updated. Returns a row per cell."""
        from corpus.learning.experiments.plans import Drift

        return self._run(Drift(listed(snapshots), by, where, equal_size, min_size), options, None)

    def _run(self, plan: TrainAndTest | Drift, options: dict[str, Any], keep: str | None) -> DataFrame:
        from corpus.learning.experiments.results import scores_of
        from corpus.learning.experiments.runner import run_experiment

        return scores_of(self._workspace.store, run_experiment(self._workspace, plan, TrainOptions(**options), keep)[0])

    def add(self, file: FilePath, test: str, method: str) -> DataFrame:
        """Score an outside model's predictions, given by the export's `key`, as an experiment of our own."""
        from corpus.learning.experiments.results import scores_of
        from corpus.learning.models.scoring import add_outside

        return scores_of(self._workspace.store, add_outside(self._workspace.store, file, test, method))

    @staticmethod
    def matrix(scores: DataFrame, method: str, protocol: str = "static") -> DataFrame:
        """The rows of `drift` as a matrix: training periods down, test periods across."""
        from corpus.learning.experiments.results import drift_matrix

        return drift_matrix(scores, method, protocol)

    def list(self) -> DataFrame:
        """Every experiment, oldest first."""
        from corpus.learning.experiments.results import list_experiments

        return list_experiments(self._workspace.store)

    def show(self, experiment: int, *, top: int = 10) -> Details:
        """Configuration, scores by class, confusion, top features and the most confident errors."""
        from corpus.learning.experiments.results import details

        return details(self._workspace.store, int(experiment), top)

    def compare(self, first: int, second: int | None = None) -> DataFrame:
        """A paired bootstrap between two experiments, or between the methods of one."""
        from corpus.learning.experiments.results import compare

        return compare(self._workspace.store, int(first), second and int(second))

    def drop(self, experiment: int) -> None:
        """Delete an experiment with its predictions and kept models."""
        self._workspace.store.results.drop(int(experiment))
