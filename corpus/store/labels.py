"""Labellers and their labels."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from sqlalchemy import Select, delete, func, select, update

from corpus.errors import CorpusError, check_choice
from corpus.scheme import COMPUTED_ORIGINS, KNOWN_LABELS, PEOPLE
from corpus.store.engine import Queries
from corpus.store.records import Columns, Labeller, Row
from corpus.store.tables import annotations, label_sources, labellers, labels, passed_over, tasks
from corpus.store.tweets import is_shown
from corpus.text.cues import CueTable, default_cues

_WIDE_RANGE = 100_000


def _seen_by(name: str) -> list[Select[Any]]:
    return [select(table.c.tweet).where(table.c.labeller == name) for table in (labels, passed_over)]


class Labels(Queries):
    def labellers(self) -> dict[str, Labeller]:
        rows = sorted(self.db.rows(select(labellers)), key=lambda row: row.name)
        return {row.name: Labeller(**row._mapping) for row in rows}

    def labeller(self, name: str) -> Labeller:
        stored = self.labellers()
        check_choice("labeller", name, stored)
        return stored[name]

    def cues(self) -> CueTable:
        """The cue table of the labeller `distant`, or the built-in one."""
        distant = self.labellers().get("distant")
        return distant.cues if distant else default_cues()

    def known(self) -> list[str]:
        """Every label that any labeller may give."""
        own = (name for labeller in self.labellers().values() for name in labeller.classes)
        return list(dict.fromkeys([*KNOWN_LABELS, *own]))

    def news_accounts(self) -> list[str]:
        """The news accounts of the labeller `distant`."""
        distant = self.labellers().get("distant")
        return distant.news_accounts if distant else []

    def people(self) -> list[str]:
        """The names of the labellers whose labels people made."""
        return [labeller.name for labeller in self.labellers().values() if labeller.origin == PEOPLE]

    def with_given_labels(self) -> list[int]:
        """The tweets whose labels no rule or model is known to have made, on which models may be tested."""
        labellers = self.labellers().values()
        return self.labelled_by([labeller.name for labeller in labellers if labeller.origin not in COMPUTED_ORIGINS])

    def check_no_task(self, name: str) -> None:
        if self.db.value(select(tasks.c.name).where(tasks.c.name == name)):
            raise CorpusError(f"the labels of {name!r} are the outcome of that task. See: corpus task --help")

    def register(self, name: str, kind: str, origin: str, settings: dict[str, Any] | None = None) -> None:
        """Adds a labeller, unless there is one of that name."""
        labeller = {"name": name, "kind": kind, "origin": origin, "settings": settings or {}, "labelled_through": 0}
        self.db.add_new(labellers, [labeller])

    def set_origin(self, name: str, origin: str) -> None:
        self.db.run(update(labellers).where(labellers.c.name == name).values(origin=origin))

    def set_settings(self, name: str, settings: dict[str, Any]) -> None:
        self.db.run(update(labellers).where(labellers.c.name == name).values(settings=settings))

    def add_source(self, name: str, source: int, replaces: bool) -> None:
        """Records that a source gave the labeller labels. That it once replaced any is never unrecorded."""
        row = {"labeller": name, "source": source, "replaces": int(replaces)}
        if replaces:
            self.db.put(label_sources, **row)
        else:
            self.db.add_new(label_sources, [row])

    def sources(self, name: str) -> dict[int, bool]:
        """The sources that gave it labels, each with whether it replaced any."""
        rows = self.db.rows(select(*label_sources.c["source", "replaces"]).where(label_sources.c.labeller == name))
        return {source: bool(replaces) for source, replaces in rows}

    def start_afresh(self, name: str, kind: str, origin: str, settings: dict[str, Any]) -> None:
        with self.db.transaction():
            self.db.run(delete(labels).where(labels.c.labeller == name))
            self.db.run(delete(passed_over).where(passed_over.c.labeller == name))
            self.db.put(labellers, name=name, kind=kind, origin=origin, settings=settings, labelled_through=0)

    def drop(self, name: str) -> None:
        with self.db.transaction():
            self.labeller(name)
            self.check_no_task(name)
            self.db.run(delete(labels).where(labels.c.labeller == name))
            self.db.run(delete(labellers).where(labellers.c.name == name))

    def replace_range(self, name: str, start: int, end: int, verdicts: Columns) -> None:
        """The labeller has now read the tweets after `start`, through `end`. Verdicts are tweet, label and evidence."""
        with self.db.transaction():
            self.db.run(delete(labels).where(labels.c.labeller == name, labels.c.tweet > start, labels.c.tweet <= end))
            self.db.insert(labels, verdicts, labeller=name)
            self.db.run(update(labellers).where(labellers.c.name == name).values(labelled_through=end))

    def add(self, name: str, given: Mapping[int, str]) -> None:
        self.db.insert(labels, {"tweet": list(given), "label": list(given.values())}, labeller=name)

    def add_seen(self, name: str, given: Mapping[int, str | None]) -> None:
        """Stores a function's answers on tweets that are new to it. None means that it passed over one."""
        with self.db.transaction():
            self.add(name, {tweet: label for tweet, label in given.items() if label})
            self.db.insert(passed_over, {"tweet": [tweet for tweet in given if not given[tweet]]}, labeller=name)

    def seen_by(self, name: str) -> list[int]:
        """The tweets that it has labelled or passed over."""
        return [tweet for query in _seen_by(name) for tweet in self.db.column(query)]

    def count_seen(self, name: str) -> int:
        return sum(map(self.db.count, _seen_by(name)))

    def replace(self, name: str, given: Mapping[int, str | None]) -> None:
        """None takes a label back."""
        with self.db.transaction():
            self.db.run(delete(labels).where(labels.c.labeller == name, self.db.among(labels.c.tweet, given)))
            self.add(name, {tweet: label for tweet, label in given.items() if label})

    def of(self, name: str, ids: Collection[int]) -> dict[int, str]:
        chosen = labels.c.labeller == name, self.db.among(labels.c.tweet, ids)
        return dict(self.db.rows(select(labels.c.tweet, labels.c.label).where(*chosen)))

    def on(self, tweet: int) -> list[Row]:
        return sorted(self.db.rows(select(*labels.c["labeller", "label", "evidence"]).where(labels.c.tweet == tweet)))

    def batches(self, name: str, below: int) -> Iterator[list[Row]]:
        """Tweet and label."""
        for start in range(0, below, _WIDE_RANGE):
            chosen = (
                labels.c.labeller == name,
                labels.c.tweet >= start,
                labels.c.tweet < min(start + _WIDE_RANGE, below),
            )
            yield self.db.tuples(select(labels.c.tweet, labels.c.label).where(*chosen))

    def labelled_by(self, names: Collection[str]) -> list[int]:
        """Tweets that are shown and have a label from any of them. In a task, the first answer counts."""
        if not names:
            return []
        labelled = select(labels.c.tweet).where(labels.c.labeller.in_(names), is_shown(labels.c.tweet))
        answered = select(annotations.c.tweet).where(
            annotations.c.task.in_(names), annotations.c.label.is_not(None), is_shown(annotations.c.tweet)
        )
        return sorted({*self.db.column(labelled), *self.db.column(answered)})

    def counts(self) -> list[Row]:
        """Labeller, label and tweets."""
        return self.db.rows(select(labels.c.labeller, labels.c.label, func.count()).group_by("labeller", "label"))
