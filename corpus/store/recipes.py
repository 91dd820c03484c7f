"""The parts of a snapshot's recipe that are too long for its row. They are written once, when it is frozen."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import select

from corpus.store.engine import Queries
from corpus.store.records import Row, Snapshot, by_column
from corpus.store.tables import recipe_exclusions, recipe_inputs, recipe_labels, sources, tweets
from corpus.store.tweets import is_shown


class Recipes(Queries):
    def add_inputs(self, snapshot: Snapshot, inputs: Sequence[Mapping[str, Any]]) -> None:
        self.db.run(recipe_inputs.insert(), [{"snapshot": snapshot.id, **row} for row in inputs])

    def add_labels(self, snapshot: Snapshot, labeller: str, labels: Sequence[tuple[int, str]]) -> None:
        self.db.insert(recipe_labels, by_column("tweet label", labels), snapshot=snapshot.id, labeller=labeller)

    def add_exclusions(self, snapshot: Snapshot, rule: str, digests: Sequence[int]) -> None:
        self.db.insert(recipe_exclusions, {"digest": digests}, snapshot=snapshot.id, rule=rule)

    def inputs(self, snapshot: Snapshot) -> list[Row]:
        """The snapshot's inputs, as rows of source, labeller, checksum, reading, name and inherited."""
        columns = *recipe_inputs.c["source", "labeller", "checksum", "reading"], *sources.c["name", "inherited"]
        query = select(*columns).join_from(recipe_inputs, sources, sources.c.id == recipe_inputs.c.source)
        return self.db.rows(query.where(recipe_inputs.c.snapshot == snapshot.id))

    def labels(self, snapshot: Snapshot, labeller: str) -> list[Row]:
        """The digest and label of each tweet whose label the recipe holds, less the withdrawn ones."""
        query = select(tweets.c.digest, recipe_labels.c.label)
        query = query.join_from(recipe_labels, tweets, tweets.c.id == recipe_labels.c.tweet)
        chosen = recipe_labels.c.snapshot == snapshot.id, recipe_labels.c.labeller == labeller
        return self.db.tuples(query.where(*chosen, is_shown(tweets.c.id)))

    def labelled_by(self, snapshot: Snapshot, labellers: Collection[str]) -> list[int]:
        """The tweets that have their label from one of these, whose labels the recipe holds."""
        chosen = recipe_labels.c.snapshot == snapshot.id, recipe_labels.c.labeller.in_(labellers)
        return self.db.column(select(recipe_labels.c.tweet).where(*chosen))

    def exclusions(self, snapshot: Snapshot, rule: str) -> list[int]:
        """The digests of the tweets that the rule left out."""
        chosen = recipe_exclusions.c.snapshot == snapshot.id, recipe_exclusions.c.rule == rule
        return self.db.column(select(recipe_exclusions.c.digest).where(*chosen))
