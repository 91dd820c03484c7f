"""Stored vocabularies."""

import shutil
import tempfile
import weakref
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Select, and_, delete, func, or_, select, update

from corpus.store.engine import Database, Queries
from corpus.store.records import MIN_COUNT, Columns, Row, Snapshot, Stage, Window, by_column
from corpus.store.tables import entries, metadata, snapshots, term_weights, terms, vocabularies

Batches = Iterable[tuple[str, int, Columns]]  # a unit, n, and columns as arrays

_WEIGHT = ("label", "a", "c", "rf", "log_odds")


@dataclass(frozen=True)
class TermChoice:
    """Which terms to list. Ranked by polarity they are entries, and otherwise the paper's rows."""

    unit: str
    n: int
    rank: str = "polarity"  # or rf, or log_odds
    label: str | None = None
    min_count: int = MIN_COUNT
    min_authors: int | None = None
    only_content: bool = False
    content_parts: Sequence[str] = ()  # a term has one of these and is a content word, or has one of the other parts
    other_parts: Sequence[str] = ()
    only_slang: bool = False
    without: Collection[str] = ()  # terms, or their lemmas
    holds: str = ""  # letters; a space stands for a word's edge too


class Terms(Queries):
    def stage(self, snapshot: Snapshot) -> Stage | None:
        """None if the vocabulary has yet to be counted."""
        stage = self.db.value(select(vocabularies.c.stage).where(vocabularies.c.snapshot == snapshot.id))
        return Stage(stage) if stage else None

    def set_stage(self, snapshot: Snapshot, stage: Stage) -> None:
        self.db.put(vocabularies, snapshot=snapshot.id, min_count=MIN_COUNT, stage=stage.value)

    def outdated(self) -> list[str]:
        """Snapshots whose terms were emptied."""
        emptied = select(vocabularies.c.snapshot).where(vocabularies.c.min_count.is_(None))
        return self.db.column(select(snapshots.c.name).where(snapshots.c.id.in_(emptied)))

    def empty(self, ids: Collection[int]) -> None:
        """The vocabularies of these snapshots wait to be counted again."""
        for table in (terms, term_weights, entries):
            self.db.run(delete(table).where(table.c.snapshot.in_(ids)))
        self.db.run(update(vocabularies).where(vocabularies.c.snapshot.in_(ids)).values(min_count=None, stage=None))

    def replace_terms(self, snapshot: Snapshot, batches: Batches) -> None:
        numbers: dict[Row, int] = {}
        with self.db.transaction():
            for table in (terms, term_weights):
                self.db.run(delete(table).where(table.c.snapshot == snapshot.id))
            for unit, n, columns in batches:
                own = {name: columns[name] for name in ("term", "authors", "example", "headword")}
                own["weight"] = _weight_ids(columns, numbers)
                self.db.insert(terms, own, snapshot=snapshot.id, unit=unit, n=n)
            weighed = {"id": range(len(numbers)), **by_column(" ".join(_WEIGHT), list(numbers))}
            self.db.insert(term_weights, weighed, snapshot=snapshot.id)

    def replace_entries(self, snapshot: Snapshot, batches: Batches) -> None:
        with self.db.transaction():
            self.db.run(delete(entries).where(entries.c.snapshot == snapshot.id))
            for unit, n, columns in batches:
                self.db.insert(entries, columns, snapshot=snapshot.id, unit=unit, n=n)

    def entries(self, snapshot: Snapshot, unit: str, wanted: Collection[str]) -> dict[str, Row]:
        """The whole entries of those of these terms that have one."""
        chosen = entries.c.snapshot == snapshot.id, entries.c.unit == unit, entries.c.n.in_([1, 2])
        rows = self.db.rows(select(entries).where(*chosen, entries.c.term.in_(wanted)))
        return {row.term: row for row in rows}

    def count(self, snapshot: Snapshot, choice: TermChoice) -> int:
        return self.db.count(self._chosen(snapshot, choice))

    def listed(self, snapshot: Snapshot, choice: TermChoice, window: Window) -> tuple[list[str], list[Row]]:
        """The columns' names and the rows, the strongest first unless the window has an order. `example` is a tweet."""
        query = self._chosen(snapshot, choice)
        column = query.selected_columns
        strength = func.abs(column.polarity) if choice.rank == "polarity" else column[choice.rank]
        usual = strength.desc(), column.a.desc(), self.db.bytewise(column.term), column.label
        return column.keys(), self.db.rows(self.db.windowed(query, window, *usual))

    def _chosen(self, snapshot: Snapshot, choice: TermChoice) -> Select[Any]:
        query = _entries(snapshot, choice) if choice.rank == "polarity" else _papers_rows(snapshot, choice)
        column = query.selected_columns
        conditions = [column.a + column.c >= choice.min_count, *_on_the_entry(choice)]
        if choice.label:
            conditions.append(column.label == choice.label)
        if choice.holds:
            conditions.append(_holds(column.term, choice.holds))
        if choice.without:
            conditions += [~self.db.among(cell, choice.without) for cell in (column.term, column.lemma)]
        return query.where(*conditions)


def _weight_ids(columns: Columns, numbers: dict[Row, int]) -> Any:
    """The id of each term's weights, which follow from its class and counts. `numbers` gains the new ones."""
    import numpy as np  # only now, so that `corpus sql` starts without it

    counts = columns["label"].dictionary_encode().indices.to_numpy(), columns["a"], columns["c"]
    keys = np.ravel_multi_index(counts, [column.max() + 1 for column in counts])
    _, firsts, of_term = np.unique(keys, return_index=True, return_inverse=True)
    weights = zip(*(columns[name].take(firsts).tolist() for name in _WEIGHT), strict=True)
    return np.array([numbers.setdefault(weight, len(numbers)) for weight in weights])[of_term]


def _entries(snapshot: Snapshot, choice: TermChoice) -> Select[Any]:
    columns = [*entries.c["label", "term", "polarity", "low", "high", "pos", "positive", "negative", "neutral"]]
    columns += entries.c["a", "c", "rf", "log_odds", "authors", "slang", "example", "lemma"]
    chosen = entries.c.snapshot == snapshot.id, entries.c.unit == choice.unit, entries.c.n == choice.n
    return select(*columns).where(*chosen, entries.c.polarity != 0)


def _papers_rows(snapshot: Snapshot, choice: TermChoice) -> Select[Any]:
    weight = term_weights.c
    columns = [weight.label, terms.c.term, *weight["a", "c", "rf", "log_odds"], terms.c.authors]
    columns += [*entries.c["polarity", "pos", "slang"], terms.c.example]
    lemma = func.coalesce(entries.c.lemma, terms.c.term).label("lemma")
    has_weight = (weight.snapshot == snapshot.id) & (weight.id == terms.c.weight)
    has_entry = and_(
        entries.c.snapshot == snapshot.id,
        entries.c.unit == choice.unit,
        entries.c.n == choice.n,
        entries.c.term == func.coalesce(terms.c.headword, terms.c.term),
    )
    query = select(*columns, lemma).select_from(terms.join(term_weights, has_weight).outerjoin(entries, has_entry))
    return query.where(terms.c.snapshot == snapshot.id, terms.c.unit == choice.unit, terms.c.n == choice.n)


def _on_the_entry(choice: TermChoice) -> list[ColumnElement[bool]]:
    is_content = entries.c.content == 1
    conditions = [is_content] if choice.only_content else []
    parts: list[ColumnElement[bool]] = [
        is_content & _holds(entries.c.pos, f" {part} ") for part in choice.content_parts
    ]
    parts += [_holds(entries.c.pos, f" {part} ") for part in choice.other_parts]
    if parts:
        conditions.append(or_(*parts))
    if choice.min_authors:
        conditions.append(entries.c.authors >= choice.min_authors)
    if choice.only_slang:
        conditions.append(entries.c.slang == 1)
    return conditions


def _holds(words: ColumnElement[Any], letters: str) -> ColumnElement[bool]:
    return (" " + words + " ").contains(letters, autoescape=True)


def scratch_terms(snapshot: Snapshot, term_batches: Batches, entry_batches: Batches) -> Terms:
    """A vocabulary in a database of its own, for whoever cannot store it. The file goes with the returned object."""
    folder = tempfile.mkdtemp()
    db = Database(str(Path(folder, "vocabulary.db")), lambda message: None)
    scratch = Terms(db)
    weakref.finalize(scratch, _discard, db, folder)
    db.backend.ensure_exists(create=True)
    with db.transaction() as connection:
        metadata.create_all(connection, [terms, term_weights, entries])
        scratch.replace_terms(snapshot, term_batches)
        scratch.replace_entries(snapshot, entry_batches)
    return scratch


def _discard(db: Database, folder: str) -> None:
    db.engine.dispose()
    shutil.rmtree(folder, ignore_errors=True)
