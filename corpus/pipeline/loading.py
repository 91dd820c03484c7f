"""The writer's half of ingest: storing batches, with every record accounted for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Any

from corpus.classes import MIXED
from corpus.frames import to_frame
from corpus.pipeline.batches import Batch, make_batch
from corpus.pipeline.copies import Identified, Name, author_names, marks_borne_by, marks_left_by, post_names
from corpus.pipeline.identity import METADATA, merge
from corpus.pipeline.labellers import PREDICTED, claim_labeller
from corpus.pipeline.withdrawal import Covered, by_authors, settle
from corpus.readers.labels import class_named
from corpus.readers.records import Notice, Reject
from corpus.store import Store

if TYPE_CHECKING:
    import pandas as pd

FORGOTTEN = "the tweet was forgotten"
_CONTRADICTED = "had another label under {!r}, and are now mixed. To correct them, run it with --replace-labels"
# Labels, entities and withdrawal depend on these.
_READ_BY_PASSES = {"author", "author_id", "account", "truncated", "links", "repost_of", "first_version"}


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
    skipped: Counter[str] = field(default_factory=Counter)
    taken: Mapping[str, str] = field(default_factory=dict)
    left: Sequence[str] = ()
    remarks: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)

    @property
    def read(self) -> int:
        return self.stored + self.known + self.notices + self.rejected + self.skipped.total()

    def count(self, batch: Batch) -> None:
        self.stored += len(batch)
        self.notices += len(batch.notices)
        self.rejected += len(batch.rejects)
        self.skipped += batch.skipped
        self.remarks += batch.remarks
        self.reasons.update(reject.reason for reject in batch.rejects)


def tally_frame(tallies: list[Tally]) -> "pd.DataFrame":
    columns = ["source", "format", "read", "stored", "known", "notices", "rejected"]
    skipped = sorted({column for tally in tallies for column in tally.skipped})
    rows = [
        (
            *(getattr(tally, column) for column in columns),
            *(tally.skipped[column] for column in skipped),
            ", ".join(name if name == column else f"{name}={column}" for name, column in tally.taken.items()) or None,
            ", ".join(tally.left) or None,
        )
        for tally in tallies
    ]
    return to_frame([*columns, *skipped, "columns", "left"], rows)


class Loader:
    """Call `finish` after the last batch."""

    def __init__(self, store: Store, labeller: str = "imported", replace_labels: bool = False) -> None:
        self._store, self.labeller = store, labeller
        self._replaced: set[int] | None = set() if replace_labels else None
        self._banned: list[Covered] = []  # tweets whose text is first seen after their ban

    def open(self, name: str, fingerprint: str, format: str, collection: str) -> Tally:
        return Tally(name, self._store.sources.register(name, fingerprint, format, collection), format)

    def load(self, batch: Batch, tally: Tally) -> None:
        store = self._store
        with store.transaction():
            if batch.returned:
                self._take_returned(batch, tally)
            any_forgotten = store.notices.any_tombstone()
            if any_forgotten and len(batch):
                self._refuse_forgotten(batch)
            if "label" in batch.columns:
                claim_labeller(store, self.labeller, "imported")
            known = _find_known(store, batch)
            tally.known += batch.repeated + len(known)
            if known:
                self._merge_known(batch, known, tally)
                batch.keep([digest not in known for digest in batch.columns["digest"]])
            self._add_new(batch, tally.source_id)
            _take_notices(store, batch)
            # A broken line may hold a forgotten text in any spelling, so none is kept once anything is forgotten.
            rejects = [(one.line, one.reason, None if any_forgotten else one.raw) for one in batch.rejects]
            if rejects:
                store.sources.add_rejects(tally.source_id, sorted(rejects, key=lambda reject: reject[0]))
        tally.count(batch)

    def finish(self) -> None:
        if self._banned:
            from corpus.pipeline.forget import forget_copies

            with self._store.writing():
                forget_copies(self._store, self._banned)
            self._banned = []
        settle(self._store)

    def _take_returned(self, batch: Batch, tally: Tally) -> None:
        """An export's texts are cleaned and its authors are pseudonyms, so only labels are taken from its rows."""
        store, rows = self._store, batch.returned
        ids = [tweet.tweet_id for *_, tweet in rows if tweet.tweet_id]
        known = dict(map(tuple, store.tweets.known(ids, [digest for digest, *_ in rows])))
        if lost := {digest for digest, *_ in rows} - known.keys():  # a spreadsheet may have spoilt their ids
            known |= dict(map(tuple, store.tweets.with_value("digest", lost, "digest", "id")))
        forgotten = store.notices.bans_of(lost)
        batch.rejects += [Reject(tweet.line, FORGOTTEN) for digest, _, tweet in rows if digest in forgotten]
        self.load(make_batch([row[2] for row in rows if row[0] not in known and row[0] not in forgotten]), tally)
        ours = [(known[digest], answer, tweet.label) for digest, answer, tweet in rows if digest in known]
        tally.known += len(ours)
        store.sources.add_repeats([row for row, *_ in ours], tally.source_id)
        if answers := {row: class_named(answer) or answer for row, answer, _ in ours if answer}:
            name = "predicted" if self.labeller == "imported" else self.labeller
            claim_labeller(store, name, PREDICTED)
            store.labels.replace(name, answers)
            tally.remarks[f"came back with a prediction, which is now their label under {name!r}"] += len(answers)
        elif labels := {row: label for row, _, label in ours if label}:
            claim_labeller(store, self.labeller, "imported")
            self._merge_labels(labels, tally)

    def _refuse_forgotten(self, batch: Batch) -> None:
        notices = self._store.notices
        tweets = [Identified(*cells) for cells in zip(*map(batch.column, Identified._fields), strict=True)]
        borne = list(map(marks_borne_by, tweets))
        found = notices.bans_of(chain.from_iterable(borne))
        for tweet in tweets if found else ():
            ban: Name | None = next(
                (one for one in (*post_names(tweet), *author_names(tweet)) if one.mark in found), None
            )
            if ban and tweet.digest not in found:
                self._banned.append(Covered(tweet, "named", ban))
                found |= dict.fromkeys(marks_left_by(tweet), ban.mark)
        allowed = [found.keys().isdisjoint(marks) for marks in borne]
        batch.rejects += [
            Reject(line, FORGOTTEN) for line, ok in zip(batch.columns["line"], allowed, strict=True) if not ok
        ]
        batch.keep(allowed)

    def _add_new(self, batch: Batch, source: int) -> None:
        left_out = ("line", "label", *["platform"] * (set(batch.column("platform")) == {"x"}))
        ids = self._store.tweets.add(
            {name: cells for name, cells in batch.columns.items() if name not in left_out}, source
        )
        if labels := batch.columns.get("label"):
            self._store.labels.add(self.labeller, {row: label for row, label in zip(ids, labels, strict=True) if label})
            if self._replaced is not None:
                self._replaced.update(ids)

    def _merge_known(self, batch: Batch, known: dict[int, int], tally: Tally) -> None:
        store = self._store
        places = {known[digest]: index for index, digest in enumerate(batch.columns["digest"]) if digest in known}
        fields = [name for name in METADATA if name in batch.columns]
        changes: dict[int, dict[str, Any]] = {}
        to_revisit = []
        for row, tweet_id, *old in store.tweets.fetch(places, "id", "tweet_id", *fields):
            new = [batch.columns[name][places[row]] for name in fields]
            if new != old and (merged := [merge(*one, tweet_id) for one in zip(fields, old, new, strict=True)]) != old:
                changes[row] = dict(zip(fields, merged, strict=True))
                if any(
                    changes[row][name] != was for name, was in zip(fields, old, strict=True) if name in _READ_BY_PASSES
                ):
                    to_revisit.append(row)
        store.tweets.change_metadata(changes)
        if to_revisit:
            store.tweets.revisit_from(min(to_revisit))
        store.sources.add_repeats(places, tally.source_id)
        if labels := batch.columns.get("label"):
            self._merge_labels({row: labels[index] for row, index in places.items() if labels[index]}, tally)

    def _merge_labels(self, given: dict[int, str], tally: Tally) -> None:
        stored = self._store.labels.of(self.labeller, given)
        changes = {row: label for row, label in given.items() if stored.get(row) != label}
        # Even a correction is not believed where it contradicts itself.
        disputed = [row for row in changes if row in stored and (self._replaced is None or row in self._replaced)]
        self._store.labels.replace(self.labeller, changes | dict.fromkeys(disputed, MIXED))
        tally.remarks += Counter({_CONTRADICTED.format(self.labeller): len(disputed)})
        if self._replaced is not None:
            self._replaced.update(given)
            tally.remarks += Counter({"had their label replaced": len(changes.keys() & stored.keys()) - len(disputed)})


def _find_known(store: Store, batch: Batch) -> dict[int, int]:
    """Row ids by digest."""
    tweet_ids, digests = batch.column("tweet_id"), batch.column("digest")
    others = [] if all(tweet_ids) else [one for one, tweet_id in zip(digests, tweet_ids, strict=True) if not tweet_id]
    stored = store.tweets.known(list(filter(None, tweet_ids)), others)
    wanted = set(digests) if stored else ()
    return {digest: row for digest, row in stored if digest in wanted}


def _take_notices(store: Store, batch: Batch) -> None:
    """What a notice names is hidden with its batch. Copies follow when the load is finished."""
    store.notices.record([_event(notice) for notice in batch.notices if notice.subject])
    if not all(notice.active for notice in batch.notices):
        store.tweets.save_progress("withdrawal", 0)  # any tweet may have come back
    if store.notices.any_active():
        posts = {*filter(None, batch.column("post_id")), *(str(notice.subject) for notice in batch.notices)}
        reasons = {one.subject: one.reason for one in store.notices.on("post", posts)}
        named = store.tweets.with_value("post_id", reasons, "id", "post_id")
        hidden = {row: reasons[post_id] for row, post_id in named}
        for row, tweet in by_authors(store, closed := _closed_accounts(store, batch)).items():
            hidden[row] = next(closed[name] for name in author_names(tweet) if name in closed)
        store.notices.withdraw(hidden)


def _closed_accounts(store: Store, batch: Batch) -> dict[Name, str]:
    subjects = {str(notice.subject) for notice in batch.notices if notice.kind == "author"}
    return {Name("user", one.subject, one.platform): one.reason for one in store.notices.on("author", subjects)}


def _event(notice: Notice) -> dict[str, Any]:
    is_tweet = notice.kind == "post" and notice.platform == "x"
    return vars(notice) | {"active": int(notice.active), "tweet_id": int(notice.subject or 0) if is_tweet else None}
