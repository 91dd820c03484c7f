"""The writer's half of ingest: storing batches, with every record accounted for."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from corpus.deletion.source_names import STAND_IN
from corpus.deletion.withdrawal import apply_notices, withdraw_named
from corpus.identity.export_keys import ReturnedRow
from corpus.identity.tweets import METADATA, merge_field
from corpus.ingest.bans import FORGOTTEN, BanFilter
from corpus.ingest.batches import Batch, make_batch
from corpus.ingest.imported_labels import LabelImporter
from corpus.ingest.inherited import Reconciliation, adopt_earlier_digests
from corpus.ingest.known import find_known
from corpus.ingest.tallies import Tally
from corpus.readers.records import Notice, Reject
from corpus.store import Store
from corpus.text.folding import wording

FILE_MARK_LENGTH = 8

_MAY_BE_FORGOTTEN = "an earlier version read this file otherwise, and this may be a tweet that was forgotten since"
_READ_OTHERWISE = "were stored by an earlier version, which read them otherwise, and stay as they are"
_UNKNOWN_KEY = "no stored tweet has this key"
# Labels, entities and withdrawal depend on these.
_READ_BY_PASSES = {
    "author",
    "author_id",
    "account",
    "truncated",
    "links",
    "repost_of",
    "first_version",
    "version_at",
    "retweeted_account",
}


class Loader:
    """Stores the batches of one ingest. Call `finish` after the last."""

    def __init__(
        self,
        store: Store,
        labeller: str = "imported",
        replace_labels: bool = False,
        origin: str | None = None,
        classes: Sequence[str] = (),
    ) -> None:
        self.labeller = labeller
        self._store = store
        self._labels = LabelImporter(store, labeller, replace_labels, origin, classes)
        self._bans = BanFilter(store)

    def open(self, name: str, fingerprint: str, format: str, collection: str) -> Tally:
        """Registers a source that is no file, such as a query to a service."""
        return Tally(name, self._store.sources.register(name, fingerprint, format, collection), format)

    def open_file(self, name: str, fingerprint: str, format: str, collection: str, inherited: bool) -> Tally:
        """Registers a file as a source. Call `close_file` after its last batch.

        `inherited` asks for the digests of senticorpus_2, if the source is new.
        """
        sources = self._store.sources
        earlier = sources.with_fingerprint(fingerprint)
        was_renamed = earlier is not None and STAND_IN in earlier.name
        allowed_name = partial(self._bans.without_banned_authors, loosely=was_renamed)
        allowed_collection = allowed_name(collection)
        if allowed_collection != collection:
            self._store.say(f"{collection} is an author who was forgotten, so the collection is {allowed_collection}.")

        source_id = sources.register(allowed_name(name), fingerprint, format, allowed_collection, inherited)
        tally = Tally(name, source_id, format, file_mark=fingerprint[:FILE_MARK_LENGTH], allowed_name=allowed_name)
        tally.is_inherited = bool(earlier.inherited) if earlier else inherited
        if earlier and earlier.inherited:
            tally.reconciliation = Reconciliation(earlier.id, has_same_format=earlier.format == format)
        return tally

    def load(self, batch: Batch, tally: Tally) -> None:
        """Stores a batch in one transaction. Each step takes its records out, so that only new tweets are left."""
        store = self._store
        if "label" in batch.fields:
            self._labels.remark_on(batch.column("label"), tally)
        with store.transaction():
            if batch.returned:
                self._load_returned(batch, tally)
            adopted = self._adopt_earlier_digests(batch, tally)
            if tally.reconciliation:
                tally.reconciliation.note_digests(batch)

            any_forgotten = store.notices.any_tombstone()
            if any_forgotten and len(batch):
                self._bans.apply(batch, tally.is_read_anew)
            if "label" in batch.fields:
                self._labels.claim(tally)

            # An earlier format may have read an adopted row's fields otherwise, so they stay as they are.
            self._take_out_known(batch, adopted, tally, merges_metadata=False)
            self._take_out_known(batch, find_known(store, batch), tally, merges_metadata=True)
            tally.known += batch.repeated
            if tally.reconciliation:
                tally.reconciliation.hold_back(batch)

            self._add_new(batch, tally.source_id)
            _store_notices(store, batch)
            # A broken line may hold a forgotten text in any spelling, so none is kept once anything is forgotten.
            _store_rejects(store, batch.rejects, tally.source_id, keeps_raw_lines=not any_forgotten)
        tally.count(batch)

    def close_file(self, tally: Tally) -> None:
        """Stores what waited for the end of a file that an earlier version had read, less what that one stored."""
        reconciliation = tally.reconciliation
        tally.reconciliation = None  # from here on, `load` holds nothing back
        if not reconciliation or not reconciliation.waiting:
            return
        unmatched_rows, any_is_erased = reconciliation.unmatched_rows(self._store)
        for batch in reconciliation.waiting:
            self._take_out_misread(batch, unmatched_rows, tally)
            if any_is_erased:
                rejects = [Reject(line, _MAY_BE_FORGOTTEN) for line in batch.column("line")]
                self.load(Batch(rejects=rejects), tally)
            else:
                # It takes every step again, since a batch that waited before it may have stored the same tweets.
                self.load(batch, tally)

    def finish(self) -> None:
        """Erases and withdraws the copies that the batches have brought to light."""
        self._bans.erase_earlier_copies()
        apply_notices(self._store)

    def _adopt_earlier_digests(self, batch: Batch, tally: Tally) -> dict[int, int]:
        """Returns the rows that an earlier format stored for the batch, by digest. Any makes the source inherited."""
        if not self._store.sources.any_inherited():
            return {}
        adopted = adopt_earlier_digests(self._store, batch, tally.is_inherited)
        if adopted and not tally.is_inherited:
            self._store.sources.mark_inherited(tally.source_id)
            tally.is_inherited = True
        return adopted

    def _load_returned(self, batch: Batch, tally: Tally) -> None:
        """Takes the labels of an export's rows, and no more: its texts are cleaned and its authors are pseudonyms.

        A row whose key leads to no stored tweet is loaded like any other, if it has a text.
        """
        store = self._store
        rows_by_digest, forgotten = _look_up_returned(store, batch.returned)
        known = [(rows_by_digest[row.digest], row) for row in batch.returned if row.digest in rows_by_digest]
        refused = [row.tweet for row in batch.returned if row.digest in forgotten]
        new = [row.tweet for row in batch.returned if row.digest not in rows_by_digest and row.digest not in forgotten]

        batch.rejects += [Reject(tweet.line, FORGOTTEN) for tweet in refused]
        batch.rejects += [Reject(tweet.line, _UNKNOWN_KEY) for tweet in new if not tweet.text]
        self.load(make_batch([tweet for tweet in new if tweet.text], file_mark=tally.file_mark), tally)

        tally.known += len(known)
        if known:
            tally.has_returned_rows = True
        store.sources.add_repeats([row_id for row_id, _ in known], tally.source_id)
        self._labels.add_returned(known, tally)

    def _take_out_misread(self, batch: Batch, unmatched_rows: dict[str, list[int]], tally: Tally) -> None:
        """Counts as known the records that have the wording of an unmatched row. Each row is used up by one record."""
        misread = {}
        for digest, text in zip(batch.column("digest"), batch.column("text"), strict=True):
            if rows := unmatched_rows.get(wording(text)):
                misread[digest] = rows.pop(0)
        with self._store.transaction():
            self._take_out_known(batch, misread, tally, merges_metadata=False)
        tally.remark(_READ_OTHERWISE, len(misread))

    def _take_out_known(self, batch: Batch, known: dict[int, int], tally: Tally, merges_metadata: bool) -> None:
        """Takes the records that are stored rows out of the batch. `known` gives those rows by digest."""
        if not known:
            return
        digests = batch.column("digest")
        index_by_row = {known[digest]: index for index, digest in enumerate(digests) if digest in known}
        if not index_by_row:
            return
        if merges_metadata:
            _merge_metadata(self._store, batch, index_by_row)
        self._store.sources.add_repeats(index_by_row, tally.source_id)
        if "label" in batch.fields:
            labels = batch.column("label")
            self._labels.merge({row: labels[index] for row, index in index_by_row.items() if labels[index]}, tally)
        tally.known += len(index_by_row)
        batch.keep([digest not in known for digest in digests])

    def _add_new(self, batch: Batch, source: int) -> None:
        left_out = {"line", "label"}
        if batch.is_all_from_x():
            left_out.add("platform")  # the column's default
        columns = {name: batch.array(name) for name in batch.fields if name not in left_out}
        rows = self._store.tweets.add(columns, source)
        if "label" in batch.fields:
            self._labels.add_new(rows, batch.column("label"))


def _look_up_returned(store: Store, returned: Sequence[ReturnedRow]) -> tuple[dict[int, int], set[int]]:
    """Returns the stored rows of an export's tweets by digest, and the digests of those that were forgotten."""
    digests = [row.digest for row in returned]
    tweet_ids = [row.tweet.tweet_id for row in returned if row.tweet.tweet_id]
    rows_by_digest = dict(map(tuple, store.tweets.known(tweet_ids, digests)))
    missing = set(digests) - rows_by_digest.keys()
    if missing:  # a spreadsheet may have spoilt their ids
        rows_by_digest |= store.tweets.by_digest(missing)
    return rows_by_digest, set(store.notices.bans_of(missing))


def _merge_metadata(store: Store, batch: Batch, index_by_row: dict[int, int]) -> None:
    """Fills in stored rows from the batch's records of them, and has the passes look again where that matters."""
    fields = [name for name in METADATA if name in batch.fields]
    columns = [batch.column(name) for name in fields]
    changes: dict[int, dict[str, Any]] = {}
    to_revisit = []
    for row, tweet_id, *old in store.tweets.fetch(index_by_row, "id", "tweet_id", *fields):
        new = [column[index_by_row[row]] for column in columns]
        if new == old:
            continue
        merged = {name: merge_field(name, was, now, tweet_id) for name, was, now in zip(fields, old, new, strict=True)}
        changed_fields = {name for name, was in zip(fields, old, strict=True) if merged[name] != was}
        if changed_fields:
            changes[row] = merged
        if changed_fields & _READ_BY_PASSES:
            to_revisit.append(row)
    store.tweets.change_metadata(changes)
    if to_revisit:
        store.tweets.revisit_from(min(to_revisit))


def _store_notices(store: Store, batch: Batch) -> None:
    """Records the batch's notices, and withdraws at once what they name. Copies follow when the load is finished."""
    if batch.notices:
        store.notices.record([_notice_row(notice) for notice in batch.notices if notice.subject])
    if not all(notice.active for notice in batch.notices):
        store.tweets.save_progress("withdrawal", 0)  # any tweet may have come back
    if store.notices.any_active():
        # An earlier notice may name a tweet of this batch.
        posts = set(filter(None, batch.column("post_id")))
        posts.update(str(notice.subject) for notice in batch.notices)
        authors = {str(notice.subject) for notice in batch.notices if notice.kind == "author"}
        withdraw_named(store, [*store.notices.on("post", posts), *store.notices.on("author", authors)])


def _notice_row(notice: Notice) -> dict[str, Any]:
    is_on_a_tweet = notice.kind == "post" and notice.platform == "x"
    tweet_id = int(notice.subject or 0) if is_on_a_tweet else None
    return vars(notice) | {"active": int(notice.active), "tweet_id": tweet_id}


def _store_rejects(store: Store, rejects: Sequence[Reject], source: int, keeps_raw_lines: bool) -> None:
    rows = []
    for reject in sorted(rejects, key=lambda reject: reject.line):
        raw = reject.raw if keeps_raw_lines else None
        rows.append((reject.line, reject.reason, raw, reject.digest))
    if rows:
        store.sources.add_rejects(source, rows)
