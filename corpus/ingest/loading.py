"""The writer's half of ingest: storing batches, with every record accounted for."""

import shlex
from collections import Counter
from functools import partial
from typing import Any

from corpus.deletion.source_names import STAND_IN
from corpus.deletion.withdrawal import apply_notices, withdraw_named
from corpus.identity.posts import METADATA, merge
from corpus.ingest.bans import FORGOTTEN, Gate
from corpus.ingest.batches import DISAGREEING, NO_CLASS, Batch, make_batch
from corpus.ingest.inherited import Rereading, adopt_earlier_digests
from corpus.ingest.known import find_known
from corpus.ingest.tallies import Tally
from corpus.labels.labellers import PREDICTED, claim_labeller
from corpus.readers.labels import class_named
from corpus.readers.records import Notice, Reject
from corpus.scheme import KNOWN_LABELS, MIXED, PEOPLE
from corpus.store import Store
from corpus.text.folding import wording

_MAY_BE_FORGOTTEN = "an earlier version read this file otherwise, and this may be a tweet that was forgotten since"
_READ_OTHERWISE = "were stored by an earlier version, which read them otherwise, and stay as they are"
_CONTRADICTED = "had another label under {!r}, and are now mixed. To correct them, run it with --replace-labels"
_UNKNOWN_KEY = "no stored tweet has this key"
# Labels, entities and withdrawal depend on these.
_READ_BY_PASSES = {"author", "author_id", "account", "truncated", "links", "repost_of", "first_version"}
_READ_BY_PASSES |= {"version_at", "retweeted_account"}


class Loader:
    """Call `finish` after the last batch."""

    def __init__(
        self, store: Store, labeller: str = "imported", replace_labels: bool = False, origin: str | None = None
    ) -> None:
        self._store = store
        self.labeller = labeller
        self._origin = origin
        self._replaced: set[int] | None = set() if replace_labels else None
        self._gate = Gate(store)
        self._has_told_origin = origin is not None

    def open(self, name: str, fingerprint: str, format: str, collection: str) -> Tally:
        return Tally(name, self._store.sources.register(name, fingerprint, format, collection), format)

    def open_file(self, name: str, fingerprint: str, format: str, collection: str, inherited: bool) -> Tally:
        """Call `close_file` after its last batch. `inherited` asks for the digests of senticorpus_2."""
        earlier = self._store.sources.with_fingerprint(fingerprint)
        was_renamed = earlier is not None and STAND_IN in earlier.name
        allowed = partial(self._gate.without_banned_authors, loosely=was_renamed)
        tally = Tally(name, 0, format, file_mark=fingerprint[:8], allowed_name=allowed)
        if allowed(collection) != collection:
            self._store.say(f"{collection} is an author who was forgotten, so the collection is {allowed(collection)}.")
        tally.source_id = self._store.sources.register(
            allowed(name), fingerprint, format, allowed(collection), inherited
        )
        tally.is_inherited = bool(earlier.inherited) if earlier else inherited
        if earlier and earlier.inherited:
            tally.rereading = Rereading(earlier.id, earlier.format == format)
        return tally

    def load(self, batch: Batch, tally: Tally) -> None:
        store = self._store
        with store.transaction():
            if batch.returned:
                self._take_returned(batch, tally)
            adopted = adopt_earlier_digests(store, batch, tally.is_inherited) if store.sources.any_inherited() else {}
            if adopted and not tally.is_inherited:
                store.sources.mark_inherited(tally.source_id)
                tally.is_inherited = True
            if tally.rereading:
                tally.rereading.meet(batch)
            any_forgotten = store.notices.any_tombstone()
            if any_forgotten and len(batch):
                self._gate.sift(batch, tally.is_read_anew)
            if "label" in batch.columns:
                self._claim(self.labeller, "imported", tally)
            self._take_known(batch, adopted, tally, has_same_fields=False)
            self._take_known(batch, find_known(store, batch), tally, has_same_fields=True)
            tally.known += batch.repeated
            if tally.rereading and tally.rereading.must_wait(batch):
                tally.rereading.waiting.append(Batch(batch.columns))
                batch.columns = {}
            self._add_new(batch, tally.source_id)
            _take_notices(store, batch)
            # A broken line may hold a forgotten text in any spelling, so none is kept once anything is forgotten.
            rejects = [(one.line, one.reason, None if any_forgotten else one.raw, one.digest) for one in batch.rejects]
            if rejects:
                store.sources.add_rejects(tally.source_id, sorted(rejects, key=lambda reject: reject[0]))
        tally.count(batch)

    def close_file(self, tally: Tally) -> None:
        """Stores what waited for the end of a file that an earlier version had read, less what that one stored."""
        rereading = tally.rereading
        tally.rereading = None
        if not rereading or not rereading.waiting:
            return
        unmet, any_is_erased = rereading.unmet_rows(self._store)
        for batch in rereading.waiting:
            misread = {
                digest: rows.pop(0)
                for digest, text in zip(batch.columns["digest"], batch.columns["text"], strict=True)
                if (rows := unmet.get(wording(text)))
            }
            with self._store.transaction():
                self._take_known(batch, misread, tally, has_same_fields=False)
            tally.remarks += Counter({_READ_OTHERWISE: len(misread)})
            if any_is_erased:
                batch = Batch(rejects=[Reject(line, _MAY_BE_FORGOTTEN) for line in batch.columns["line"]])
            self.load(batch, tally)

    def finish(self) -> None:
        self._gate.erase_earlier_copies()
        apply_notices(self._store)

    def _claim(self, labeller: str, kind: str, tally: Tally) -> None:
        store = self._store
        claim_labeller(store, labeller, kind, self._origin)
        store.labels.add_source(labeller, tally.source_id, replaces=self._replaced is not None)
        if not self._has_told_origin and store.labels.labeller(labeller).origin == PEOPLE:
            store.say(
                f"The labels of {labeller!r} count as people's, so their tweets are held out of training. "
                f"If a model or a rule made them: corpus labeller set {shlex.quote(labeller)} --origin model"
            )
        self._has_told_origin = True

    def _take_returned(self, batch: Batch, tally: Tally) -> None:
        """An export's texts are cleaned and its authors are pseudonyms, so only labels are taken from its rows."""
        store = self._store
        rows = batch.returned
        ids = [tweet.tweet_id for *_, tweet in rows if tweet.tweet_id]
        known = dict(map(tuple, store.tweets.known(ids, [digest for digest, *_ in rows])))
        if lost := {digest for digest, *_ in rows} - known.keys():  # a spreadsheet may have spoilt their ids
            known |= store.tweets.by_digest(lost)
        forgotten = store.notices.bans_of(lost)
        batch.rejects += [Reject(tweet.line, FORGOTTEN) for digest, _, tweet in rows if digest in forgotten]
        strangers = [tweet for digest, _, tweet in rows if digest not in known and digest not in forgotten]
        batch.rejects += [Reject(tweet.line, _UNKNOWN_KEY) for tweet in strangers if not tweet.text]
        self.load(make_batch([tweet for tweet in strangers if tweet.text], file_mark=tally.file_mark), tally)
        ours = [(known[digest], answer, tweet.label) for digest, answer, tweet in rows if digest in known]
        tally.known += len(ours)
        tally.has_returned_rows |= bool(ours)
        store.sources.add_repeats([row for row, *_ in ours], tally.source_id)
        if answers := _agreed([(row, class_named(answer) or answer) for row, answer, _ in ours if answer], tally):
            name = "predicted" if self.labeller == "imported" else self.labeller
            self._claim(name, PREDICTED, tally)
            store.labels.replace(name, answers)
            tally.remarks[f"came back with a prediction, which is now their label under {name!r}"] += len(answers)
        elif labels := _agreed([(row, label) for row, _, label in ours if label], tally):
            self._claim(self.labeller, "imported", tally)
            self._merge_labels(labels, tally)

    def _add_new(self, batch: Batch, source: int) -> None:
        left_out = ("line", "label", *["platform"] * (set(batch.column("platform")) == {"x"}))
        ids = self._store.tweets.add(
            {name: cells for name, cells in batch.columns.items() if name not in left_out}, source
        )
        if labels := batch.columns.get("label"):
            self._store.labels.add(self.labeller, {row: label for row, label in zip(ids, labels, strict=True) if label})
            if self._replaced is not None:
                self._replaced.update(ids)

    def _take_known(self, batch: Batch, known: dict[int, int], tally: Tally, has_same_fields: bool) -> None:
        """Takes the records that are stored rows out of the batch. `known` gives those rows by digest."""
        digests = batch.column("digest")
        places = {known[digest]: index for index, digest in enumerate(digests) if digest in known}
        if not places:
            return
        if has_same_fields:
            self._merge_metadata(batch, places)
        self._store.sources.add_repeats(places, tally.source_id)
        if labels := batch.columns.get("label"):
            self._merge_labels({row: labels[index] for row, index in places.items() if labels[index]}, tally)
        tally.known += len(places)
        batch.keep([digest not in known for digest in digests])

    def _merge_metadata(self, batch: Batch, places: dict[int, int]) -> None:
        store = self._store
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


def _agreed(answers: list[tuple[int, str]], tally: Tally) -> dict[int, str]:
    """A label for each row that has come back. An annotation tool returns a row once for each annotator."""
    labels: dict[int, str] = {}
    for row, label in answers:
        if labels.setdefault(row, label) not in (label, MIXED):
            labels[row] = MIXED
            tally.remarks[DISAGREEING] += 1
    tally.remarks.update(NO_CLASS.format(label) for label in labels.values() if label not in KNOWN_LABELS)
    return labels


def _take_notices(store: Store, batch: Batch) -> None:
    """What a notice names is hidden with its batch. Copies follow when the load is finished."""
    store.notices.record([_event(notice) for notice in batch.notices if notice.subject])
    if not all(notice.active for notice in batch.notices):
        store.tweets.save_progress("withdrawal", 0)  # any tweet may have come back
    if store.notices.any_active():
        posts = {*filter(None, batch.column("post_id")), *(str(notice.subject) for notice in batch.notices)}
        authors = {str(notice.subject) for notice in batch.notices if notice.kind == "author"}
        withdraw_named(store, [*store.notices.on("post", posts), *store.notices.on("author", authors)])


def _event(notice: Notice) -> dict[str, Any]:
    is_tweet = notice.kind == "post" and notice.platform == "x"
    return vars(notice) | {"active": int(notice.active), "tweet_id": int(notice.subject or 0) if is_tweet else None}
