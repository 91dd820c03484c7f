"""corpus.models"""

from dataclasses import dataclass
from pathlib import Path

from pandas import DataFrame

from corpus.learning.models.files import load_file, save_file
from corpus.learning.models.kept import description_of, find_model, load_predictor
from corpus.learning.models.predictor import Predictor
from corpus.learning.models.scoring import score_kept_model, snapshots_behind
from corpus.learning.outcomes import scores_of
from corpus.options import FilePath, ModelOptions, Names, listed
from corpus.runtime.frames import to_frame
from corpus.runtime.results import Result
from corpus.workspace import Feature


@dataclass(frozen=True, repr=False)
class ModelDetails(Result):
    """The account of a model. Its `scores` are on tweets that it did not train on."""

    name: str
    used: list[str]
    would_help: list[str]
    not_measured: list[str]
    scores: DataFrame


class Models(Feature):
    def train(
        self,
        name: str,
        snapshots: Names | None = None,
        *,
        people: Names | None = None,
        vectors: str | None = None,
        encoder: str | None = None,
        examples: int | None = None,
        unlabelled: Names | None = None,
        neutral_share: float | None = None,
        seed: int = 0,
    ) -> ModelDetails:
        """Make the best model that the database allows. It replaces an earlier one of that name when it is done."""
        from corpus.learning.models.training import train_model  # scikit-learn takes a second to load

        options = ModelOptions.among(locals())
        existed = name in self._store.models.all()
        train_model(self._workspace, name, listed(snapshots), options)
        if existed:
            self._store.say(f"Replaced the earlier model {name!r}.")
        return self.show(name)

    def list(self) -> DataFrame:
        """List the kept models. One that was made here has an experiment, which holds its scores."""
        rows = [
            (
                kept.name,
                kept.created_at,
                ", ".join(snapshots_behind(self._store, kept)) or None,
                kept.experiment,
                kept.content_hash[:12],
            )
            for kept in self._store.models.all().values()
        ]
        return to_frame(["name", "created_at", "snapshots", "experiment", "id"], rows)

    def show(self, name: str) -> ModelDetails:
        """Show what a model used, what would help it, what was not measured, and its scores."""
        kept = find_model(self._store, name)
        account = description_of(self._store, kept.name).get("account", {})
        return ModelDetails(
            name=kept.name,
            used=account.get("used", [f"the settings of experiment {kept.experiment}"]),
            would_help=account.get("would_help", []),
            not_measured=account.get("not_measured", []),
            scores=scores_of(self._store, kept.experiment),
        )

    def test(self, name: str, snapshot: str) -> DataFrame:
        """Score a model on a snapshot, less the tweets that it trained on. The result is stored as an experiment."""
        return scores_of(self._store, score_kept_model(self._workspace, name, snapshot))

    def predictor(self, name: str | None = None) -> Predictor:
        """Load a model once, as a function from a list of texts to their labels and margins."""
        return load_predictor(self._store, name)

    def save(self, name: str, file: FilePath) -> None:
        """Write a model to a new file, which holds no pickle and no tweet's text."""
        save_file(self._workspace, name, file)

    def load(self, file: FilePath, name: str | None = None) -> ModelDetails:
        """Keep a saved model here, by default under the file's name."""
        name = name or Path(file).stem
        load_file(self._store, file, name)
        return self.show(name)

    def drop(self, name: str) -> None:
        """Delete a model. Its scores, and the labels that it gave, stay."""
        self._store.models.drop(find_model(self._store, name).name)
