"""Experiments with their scores and predictions."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import delete, func, select

from corpus.errors import CorpusError
from corpus.store.engine import Queries
from corpus.store.records import Columns, Row, by_column, now
from corpus.store.tables import (
    class_scores,
    experiments,
    predictions,
    scores,
    top_features,
    training_sets,
    tweets,
)
from corpus.store.tweets import is_shown


class Results(Queries):
    def experiments(self) -> list[Row]:
        """Id, protocol, configuration and created_at, oldest first."""
        columns = *experiments.c["id", "protocol", "configuration"], self.db.plain(experiments.c.created_at)
        return self.db.rows(select(*columns).order_by(experiments.c.id))

    def configuration(self, experiment: int) -> dict[str, Any]:
        query = select(experiments.c.configuration).where(experiments.c.id == experiment)
        if not 0 < experiment < 2**31 or (stored := self.db.value(query)) is None:
            raise CorpusError(f"there is no experiment {experiment}. See: corpus experiment list")
        return dict(stored)

    def latest_with(self, configuration: dict[str, Any]) -> int | None:
        found: int | None = self.db.value(
            select(func.max(experiments.c.id)).where(experiments.c.configuration == configuration)
        )
        return found

    def add_experiment(self, protocol: str, configuration: dict[str, Any], trained_on: bytes) -> int:
        added = self.db.add(experiments, protocol=protocol, configuration=configuration, created_at=now())
        self.db.put(training_sets, experiment=added, tweets=trained_on)
        return added

    def add_score(
        self, overall: dict[str, Any], by_class: Sequence[Row], features: Sequence[Row], predicted: Columns
    ) -> None:
        added = self.db.add(scores, **overall)
        self.db.insert(class_scores, by_column("label precision recall f1 support", by_class), score=added)
        self.db.insert(top_features, by_column("label rank block feature weight", features), score=added)
        self.db.insert(predictions, predicted, score=added)

    def drop(self, experiment: int) -> None:
        with self.db.transaction():
            self.configuration(experiment)
            own = select(scores.c.id).where(scores.c.experiment == experiment)
            self.db.run(delete(predictions).where(predictions.c.score.in_(own)))
            self.db.run(delete(experiments).where(experiments.c.id == experiment))

    def training_set(self, experiment: int | None) -> bytes:
        """The ids of the tweets that an experiment trained on, packed."""
        return bytes(
            self.db.value(select(training_sets.c.tweets).where(training_sets.c.experiment == experiment)) or b""
        )

    def training_sets(self) -> Iterator[tuple[int, bytes]]:
        """Each experiment with its training set, read one at a time."""
        for experiment in self.db.column(select(training_sets.c.experiment)):
            yield experiment, self.training_set(experiment)

    def scores(self, experiment: int) -> list[Row]:
        return self.db.rows(select(scores).where(scores.c.experiment == experiment).order_by(scores.c.id))

    def class_scores(self, score: int) -> list[Row]:
        columns = class_scores.c["label", "precision", "recall", "f1", "support"]
        return self.db.rows(select(*columns).where(class_scores.c.score == score))

    def confusion(self, score: int) -> dict[tuple[str, str], int]:
        pair = predictions.c.label, predictions.c.predicted
        rows = self.db.rows(select(*pair, func.count()).where(predictions.c.score == score).group_by(*pair))
        return {(label, predicted): count for label, predicted, count in rows}

    def top_features(self, score: int, top: int) -> list[Row]:
        query = select(*top_features.c["label", "block", "feature", "weight"])
        query = query.where(top_features.c.score == score, top_features.c.rank <= top)
        return self.db.rows(query.order_by(top_features.c.label.desc(), top_features.c.rank))

    def surest_errors(self, score: int, top: int) -> list[Row]:
        query = select(*predictions.c["tweet", "label", "predicted", "margin"], tweets.c.text)
        query = query.join_from(predictions, tweets, tweets.c.id == predictions.c.tweet)
        wrong = predictions.c.score == score, predictions.c.label != predictions.c.predicted, is_shown(tweets.c.id)
        return self.db.rows(query.where(*wrong).order_by(predictions.c.margin.desc(), tweets.c.digest).limit(top))

    def predictions(self, score: int) -> list[Row]:
        columns = predictions.c["tweet", "label", "predicted", "duplicate_key"]
        return self.db.rows(select(*columns).where(predictions.c.score == score))

    def drop_top_features(self, experiments: Collection[int]) -> None:
        """Deletes these experiments' top features, which are n-grams of their training texts."""
        their_scores = select(scores.c.id).where(self.db.among(scores.c.experiment, experiments))
        self.db.run(delete(top_features).where(top_features.c.score.in_(their_scores)))
