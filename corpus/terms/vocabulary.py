"""Counting and storing a snapshot's vocabulary: the paper's rows, and the entries with their polarity."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow.compute as pc

from corpus.runtime.columns import Column, joined, split_at_spaces, text_column
from corpus.runtime.process import release_freed_memory
from corpus.runtime.progress import Track, untracked
from corpus.runtime.threads import made_ahead
from corpus.store import Store
from corpus.store.records import MIN_COUNT, Columns, Snapshot, Stage
from corpus.store.terms import Terms, scratch_terms
from corpus.terms.borrowing import own_vectors
from corpus.terms.counts import count_terms
from corpus.terms.documents import UNITS
from corpus.terms.entries import FEWEST_STORED_AUTHORS, UnitEntries
from corpus.terms.evidence import Witnesses
from corpus.terms.headwords import HeadwordFinder
from corpus.terms.strata import sources_by_content
from corpus.terms.stream import TermStream
from corpus.terms.token_table import load_tokens
from corpus.terms.vectors.stored import Vectors
from corpus.workspace import Workspace

Batches = Iterator[tuple[str, int, Columns]]  # a unit, n, and rows by column

_BATCHES_AHEAD = 6  # all of the entries


@dataclass(frozen=True)
class Vocabulary:
    """A vocabulary that is ready to be read. `terms` are in the user's database, or else in a temporary one."""

    snapshot: Snapshot
    terms: Terms
    stage: Stage


class _Count:
    """One reading of a snapshot's tokens, and the rows that follow from it."""

    def __init__(self, store: Store, snapshot: Snapshot) -> None:
        with store.reading():
            self._table = load_tokens(store, snapshot)
            self._witnesses = Witnesses(self._table, sources_by_content(store, snapshot, self._table))
        finder = HeadwordFinder(self._table)
        self._headwords = {unit: finder.headwords(unit) for unit in UNITS}
        self.stage = Stage.COUNTED if self._witnesses.support_polarity else Stage.UNSUPPORTED

    def terms(self, min_count: int = MIN_COUNT, units: Sequence[str] = UNITS, sizes: Sequence[int] = (1, 2)) -> Batches:
        for unit in units:
            yield from self._terms_of(unit, sizes, min_count)

    def _terms_of(self, unit: str, sizes: Sequence[int], min_count: int) -> Batches:
        stream = TermStream.as_written(self._table, unit)
        of_written = self._headwords[unit].of_written
        written = text_column(list(of_written))
        headwords = text_column(list(of_written.values()))
        for n in sizes:
            for columns in count_terms(self._table, stream, n, min_count):
                yield unit, n, {**columns, "headword": _other_headwords(columns["term"], written, headwords)}

    def entries(self, vectors: Vectors | None = None, min_authors: int = FEWEST_STORED_AUTHORS) -> Batches:
        lemmas = UnitEntries(self._witnesses, self._headwords["lemma"], min_authors, vectors)
        forms = UnitEntries(self._witnesses, self._headwords["form"], min_authors, lemmas=lemmas)
        for unit, entries in (("form", forms), ("lemma", lemmas)):
            for n, columns in entries.batches():
                yield unit, n, columns


def _other_headwords(terms: Column, written: Column, headwords: Column) -> Column:
    """Each term as its words' headwords spell it, or null if that is the term itself."""
    words, lengths = split_at_spaces(terms)
    respelt = joined(pc.coalesce(headwords.take(pc.index_in(words, written)), words), lengths, " ")
    return pc.if_else(pc.equal(respelt, terms), None, respelt)


def ensure_vocabulary(store: Store, snapshot: Snapshot, track: Track = untracked) -> bool:
    """Counts and stores the vocabulary, unless it is there or we may not write just now. Returns whether it did."""
    if store.terms.stage(snapshot):
        return False
    with store.writing_if_free() as may_write:
        if may_write:
            with track("Counting terms", None):
                _store_vocabulary(store, store.snapshots.find(snapshot.name))
        return may_write


def recount_outdated(store: Store) -> None:
    for name in store.terms.outdated():
        _store_vocabulary(store, store.snapshots.find(name))


def _store_vocabulary(store: Store, snapshot: Snapshot) -> None:
    count = _Count(store, snapshot)
    release_freed_memory()
    with made_ahead(count.entries(), _BATCHES_AHEAD) as entries, store.transaction():
        store.terms.replace_terms(snapshot, count.terms())
        store.terms.replace_entries(snapshot, entries)
        store.terms.set_stage(snapshot, count.stage)


def open_vocabulary(workspace: Workspace, snapshot: Snapshot, *, borrowing: bool = True) -> Vocabulary:
    """Finishes the vocabulary if need be. It is stored if we may write just now, and reads the same if we may not."""
    store = workspace.store
    ensure_vocabulary(store, snapshot, workspace.track)
    stamp = store.erasure.stamp()
    stage = store.terms.stage(snapshot)
    if stage and (stage != Stage.COUNTED or not borrowing):
        return Vocabulary(snapshot, store.terms, stage)

    # This is the long part, so other commands may write meanwhile.
    with workspace.track("Weighing terms", None):
        count = _Count(store, snapshot)
        stage, vectors = _vectors_for(workspace, snapshot, count.stage, borrowing)
        entries = list(count.entries(vectors))
        with store.writing_if_free() as may_write:
            if may_write and store.terms.stage(snapshot) and store.erasure.stamp() == stamp:
                with store.transaction():
                    store.terms.replace_entries(snapshot, entries)
                    store.terms.set_stage(snapshot, stage)
                return Vocabulary(snapshot, store.terms, stage)
        return Vocabulary(snapshot, scratch_terms(snapshot, count.terms(), entries), stage)


def with_rare_terms(workspace: Workspace, snapshot: Snapshot, unit: str, n: int, borrowing: bool) -> Vocabulary:
    """Counts every term of one kind on the spot, since those of one tweet or of very few authors are not stored."""
    with workspace.track("Counting rare terms", None):
        count = _Count(workspace.store, snapshot)
        stage, vectors = _vectors_for(workspace, snapshot, count.stage, borrowing)
        entries = (batch for batch in count.entries(vectors, min_authors=1) if batch[:2] == (unit, n))
        return Vocabulary(snapshot, scratch_terms(snapshot, count.terms(1, [unit], [n]), entries), stage)


def _vectors_for(
    workspace: Workspace, snapshot: Snapshot, stage: Stage, borrowing: bool
) -> tuple[Stage, Vectors | None]:
    """The stage that borrowing leads to, and the vectors if there are any."""
    if stage == Stage.UNSUPPORTED or not borrowing:
        return stage, None
    vectors = own_vectors(workspace, snapshot)
    return (Stage.BORROWED if vectors else Stage.ALONE), vectors
