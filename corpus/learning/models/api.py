"""corpus.models"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from corpus.api.arguments import Names
from corpus.options import FilePath, ModelOptions, listed
from corpus.runtime.frames import to_frame
from corpus.runtime.results import Result
from corpus.workspace import Workspace

if TYPE_CHECKING:
    from pandas import DataFrame

    from corpus.learning.models.kept import Predictor


@dataclass(frozen=True, repr=False)
class ModelDetails(Result):
    """`scores` are on tweets that it did not train on."""

    name: str
    used: list[str]
    would_help: list[str]
    not_measured: list[str]
    scores: DataFrame


@dataclass(frozen=True)
class Models:
    _workspace: Workspace

    def train(self, name: str, snapshots: Names | None = None, **options: Any) -> ModelDetails:
        """The best model that the database allows. It replaces an earlier one of that name when it is done."""
        from corpus.learning.models.training import train

        existed = name in self._workspace.store.results.models()
        train(self._workspace, name, listed(snapshots), ModelOptions(**options))
        if existed:
            self._workspace.store.say(f"Replaced the earlier model {name!r}.")
        return self.show(name)

    def list(self) -> DataFrame:
        """Every kept model, with the experiment that holds its scores."""
        results = self._workspace.store.results
        made = {one.id: one for one in results.experiments()}
        rows = [
            (name, made[at].created_at, ", ".join(made[at].configuration["snapshots"]) or None, at)
            for name, at in results.models().items()
        ]
        return to_frame(["name", "created_at", "snapshots", "experiment"], rows)

    def show(self, name: str) -> ModelDetails:
        """What it used, what would help, what was not measured, and its scores."""
        from corpus.learning.experiments.results import scores_of
        from corpus.learning.models.kept import description_of

        store = self._workspace.store
        account = description_of(store, name).get("account", {})
        experiment = store.results.models()[name]
        used = account.get("used", [f"the settings of experiment {experiment}"])
        return ModelDetails(
            name, used, account.get("would_help", []), account.get("not_measured", []), scores_of(store, experiment)
        )

    def test(self, name: str, snapshot: str) -> DataFrame:
        """Score it on a snapshot, less the tweets that it trained on. The result is stored as an experiment."""
        from corpus.learning.experiments.results import scores_of
        from corpus.learning.models.scoring import test_model

        return scores_of(self._workspace.store, test_model(self._workspace, name, snapshot))

    def predictor(self, name: str | None = None) -> Predictor:
        """A function from a list of texts to their labels and margins, which loads the model only once."""
        from corpus.learning.models.kept import load

        return load(self._workspace.store, name)

    def save(self, name: str, file: FilePath) -> None:
        """Write it to a new file, which holds no pickle and no tweet's text."""
        from corpus.learning.models.files import save_file

        save_file(self._workspace, name, file)

    def load(self, file: FilePath, name: str | None = None) -> ModelDetails:
        """Keep a saved model here, by default under the file's name."""
        from corpus.learning.models.files import load_file

        return self.show(load_file(self._workspace.store, file, name))

    def drop(self, name: str) -> None:
        """Delete a model. Its scores, and the labels that it gave, stay."""
        from corpus.learning.models.kept import chosen

        self._workspace.store.results.drop_model(chosen(self._workspace.store, name))
