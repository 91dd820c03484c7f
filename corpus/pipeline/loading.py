"""The writer's half of ingest: storing batches, with every record accounted for."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Any

from corpus.frames import to_frame
from corpus.pipeline.batches import Batch
from corpus.pipeline.identity import METADATA, merge
from corpus.pipeline.labellers import claim_labeller
from corpus.pipeline.marks import Identified, marks_borne_by, marks_left_by, own_marks
from corpus.pipeline.withdrawal import add_tombstones, tombstones_among
from corpus.readers.records import Reject
from corpus.store.database import Store, now
from corpus.store.snapshots import FROZEN_COLUMNS

if TYPE_CHECKING:
    import pandas as pd

FORGOTTEN = "the tweet was forgotten"


@dataclass
class Tally:
    """What became of a source's records."""

    source: str
    source_id: int
    format: str
    stored: int = 0
    known: int = 0
    notices: int = 0
    rejected: int = 0
    other_language: int = 0
    met_forgotten: bool = False
    remarks: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)

    @property
    def read(self) -> int:
        return self.stored + self.known + self.notices + self.rejected + self.other_language


def tally_frame(tallies: list[Tally]) -> "pd.DataFrame":
    columns = ["source", "format", "read", "stored", "known", "notices", "rejected"]
    columns += ["other_language"] * any(tally.other_language for tally in tallies)
    return to_frame(columns, [[getattr(tally, column) for column in columns] for tally in tallies])


def register_source(store: Store, name: str, fingerprint: str, format: str, collection: str) -> Tally:
    with store.transaction():
        source = store.value("SELECT id FROM sources WHERE fingerprint = :fingerprint", fingerprint=fingerprint)
        source = source or store.add("sources", name=name, fingerprint=fingerprint, format=format, added_at=now())
        store.run(
            "INSERT INTO collection_sources VALUES (:collection, :source) ON CONFLICT DO NOTHING",
            collection=collection,
            source=source,
        )
    return Tally(name, source, format)


def load_batch(store: Store, batch: Batch, tally: Tally, labeller: str = "imported") -> None:
    with store.transaction():
        any_forgotten = store.value("SELECT 1 FROM tombstones LIMIT 1")
        if any_forgotten and len(batch):
            tally.met_forgotten |= _refuse_forgotten(store, batch)
        if "label" in batch.columns:
            claim_labeller(store, labeller, "imported")
        known = _find_known(store, batch)
        tally.known += batch.repeated + len(known)
        if known:
            _merge_known(store, batch, known, tally.source_id, labeller)
            batch.keep([digest not in known for digest in batch.columns["digest"]])
        _insert_new(store, batch, tally.source_id, labeller)
        store.run_many(
            "INSERT INTO notices VALUES (:tweet_id, :reason) ON CONFLICT DO NOTHING",
            [vars(notice) for notice in batch.notices if notice.tweet_id],
        )
        if batch.rejects:
            # A broken line may hold a forgotten text in any spelling, so none is kept once anything is forgotten.
            rejects = [without_content(reject) for reject in batch.rejects] if any_forgotten else batch.rejects
            _insert_rejects(store, sorted(rejects, key=lambda reject: reject.line), tally.source_id)
    tally.stored += len(batch)
    tally.notices += len(batch.notices)
    tally.rejected += len(batch.rejects)
    tally.other_language += batch.other_language
    tally.remarks += batch.remarks
    tally.reasons.update(without_content(reject).reason for reject in batch.rejects)


def without_content(reject: Reject) -> Reject:
    return Reject(reject.line, reject.reason.partition(": '")[0])


def _refuse_forgotten(store: Store, batch: Batch) -> bool:
    """Returns whether a tweet that was forgotten unseen has now shown its text, by which its copies are known."""
    tweets = [Identified(*cells) for cells in zip(*map(batch.column, Identified._fields), strict=True)]
    borne = list(map(marks_borne_by, tweets))
    found = tombstones_among(store, chain.from_iterable(borne))
    named = (tweet for tweet in tweets if found and not found.isdisjoint(own_marks(tweet)))
    left = {mark for tweet in named for mark in marks_left_by(tweet)}
    learnt = left - tombstones_among(store, left)
    add_tombstones(store, learnt)
    found |= left
    allowed = [found.isdisjoint(marks) for marks in borne]
    batch.rejects += [
        Reject(line, FORGOTTEN) for line, ok in zip(batch.columns["line"], allowed, strict=True) if not ok
    ]
    batch.keep(allowed)
    return bool(learnt)


def _find_known(store: Store, batch: Batch) -> dict[int, int]:
    """Row ids by digest."""
    tweet_ids, digests = batch.column("tweet_id"), batch.column("digest")
    stored = store.rows("SELECT digest, id FROM tweets WHERE tweet_id IN :ids", ids=list(filter(None, tweet_ids)))
    if not all(tweet_ids):
        idless = [digest for digest, tweet_id in zip(digests, tweet_ids, strict=True) if tweet_id is None]
        stored += store.rows(
            "SELECT digest, id FROM tweets WHERE tweet_id IS NULL AND digest IN :idless", idless=idless
        )
    wanted = set(digests) if stored else ()
    return {digest: row_id for digest, row_id in stored if digest in wanted}


def _insert_new(store: Store, batch: Batch, source: int, labeller: str) -> None:
    first = store.last_id("tweets") + 1
    ids = range(first, first + len(batch))
    columns = {name: column for name, column in batch.columns.items() if name not in ("line", "label")}
    store.insert("tweets", {"id": ids, **columns}, source=source)
    if labels := batch.columns.get("label"):
        labelled = ids if all(labels) else [row_id for row_id, label in zip(ids, labels, strict=True) if label]
        store.insert("labels", {"tweet": labelled, "label": list(filter(None, labels))}, labeller=labeller)


def _merge_known(store: Store, batch: Batch, known: dict[int, int], source: int, labeller: str) -> None:
    places = {known[digest]: index for index, digest in enumerate(batch.columns["digest"]) if digest in known}
    fields = [name for name in METADATA if name in batch.columns]
    stored = store.rows(f"SELECT {', '.join(['id, tweet_id', *fields])} FROM tweets WHERE id IN :ids", ids=list(places))
    updates: list[dict[str, Any]] = []
    for row_id, tweet_id, *old in stored:
        new = [batch.columns[name][places[row_id]] for name in fields]
        if (
            new != old
            and (merged := [merge(*triple, tweet_id) for triple in zip(fields, old, new, strict=True)]) != old
        ):
            changes = dict(zip(fields, merged, strict=True))
            updates.append({"id": row_id, **changes})
            if any(
                changes[name] != was for name, was in zip(fields, old, strict=True) if name in ("author", "truncated")
            ):
                # Labels depend on these two, so labellers must look at the tweet again.
                store.run("UPDATE labellers SET labelled_through = :id - 1 WHERE labelled_through >= :id", id=row_id)
    if updates:
        _keep_for_snapshots(store, [update["id"] for update in updates])
    store.run_many(f"UPDATE tweets SET {', '.join(f'{name} = :{name}' for name in fields)} WHERE id = :id", updates)
    add_repeats(store, list(places), source)
    if labels := batch.columns.get("label"):
        _merge_labels(store, {row_id: labels[index] for row_id, index in places.items() if labels[index]}, labeller)


def add_repeats(store: Store, tweets: list[int], source: int) -> None:
    """Record that a source holds these stored tweets too."""
    sql = """INSERT INTO repeats SELECT id, :source FROM tweets
        WHERE id IN :ids AND source <> :source ON CONFLICT DO NOTHING"""
    store.run(sql, source=source, ids=tweets)


def _keep_for_snapshots(store: Store, tweets: list[int]) -> None:
    """Set aside what snapshots knew of these tweets, so that their exports stay the same."""
    columns = ", ".join(FROZEN_COLUMNS)
    store.run(
        f"""INSERT INTO frozen_metadata (tweet, snapshot, {columns})
        SELECT m.tweet, m.snapshot, {columns} FROM members m JOIN tweets t ON t.id = m.tweet
        WHERE m.snapshot IN (SELECT id FROM snapshots) AND m.tweet IN :ids ON CONFLICT DO NOTHING""",
        ids=tweets,
    )


def _merge_labels(store: Store, labels: dict[int, str], labeller: str) -> None:
    sql = "SELECT tweet, label FROM labels WHERE labeller = :labeller AND tweet IN :ids"
    stored: dict[int, str] = dict(store.rows(sql, labeller=labeller, ids=list(labels)))
    store.insert_rows(
        "labels", "tweet label", [pair for pair in labels.items() if pair[0] not in stored], labeller=labeller
    )
    store.run(
        "UPDATE labels SET label = 'mixed' WHERE labeller = :labeller AND tweet IN :ids",
        labeller=labeller,
        ids=[tweet for tweet, label in stored.items() if label != labels[tweet]],
    )


def _insert_rejects(store: Store, rejects: list[Reject], source: int) -> None:
    numbered = enumerate(rejects, store.last_id("rejected_records") + 1)
    rows = [(number, reject.line, reject.reason, reject.raw) for number, reject in numbered]
    store.insert_rows("rejected_records", "id line reason raw", rows, source=source)
