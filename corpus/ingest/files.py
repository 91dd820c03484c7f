"""Ingest: files, folders, standard input and records into the store."""

import shlex
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from secrets import token_hex
from typing import Any

from xxhash import xxh3_128

from corpus.errors import CorpusError, FatalError
from corpus.ingest.bans import FORGOTTEN
from corpus.ingest.batches import Batch, make_batch, parse_batch
from corpus.ingest.loading import Loader
from corpus.ingest.tallies import Tally
from corpus.labels.labellers import PREDICTED, check_free, check_origin
from corpus.options import ReadOptions
from corpus.readers.files.formats import open_contents
from corpus.readers.files.inputs import Input, Opened, Opener, inputs_of
from corpus.readers.records import POSTS, Contents, FileRemark, Unread, UnrecognisedError
from corpus.runtime.digests import fingerprint
from corpus.runtime.progress import Advance
from corpus.store import Store
from corpus.text.storable import storable
from corpus.workspace import Workspace

_SKIPS_SHOWN = 5
_REMARKS_SHOWN = 12
_RECORDS_PREVIEWED = 1000
# What an unread field may look like, from the gravest.
_LOOKS_LIKE = {
    POSTS: "a list of posts",
    "label": "a label",
    "text": "a text",
    "tweet_id": "an id",
    "author": "an author",
    "created_at": "a date",
}
_UNREAD_SHOWN = 20
_READ_BEFORE = (
    "were stored beside those of an earlier reading of this file, which had other options. "
    "To have only these, ingest it into a new database. --dry-run tries options without storing"
)


def ingest(
    workspace: Workspace, given: Any, options: ReadOptions, labeller: str, inherited: bool = False
) -> list[Tally]:
    """A file that fails does not stop the others; the failures are raised together at the end.

    `inherited` gives new sources' tweets the digests of senticorpus_2, which a recipe of that time expects.
    """
    inputs = inputs_of(given, options)
    sizes = [one.size for one in inputs]
    with workspace.store.writing(), workspace.track("Ingesting", sum(sizes) if all(sizes) else None) as advance:
        stored = workspace.store.labels.labellers().get(labeller)
        check_free(workspace.store, labeller, PREDICTED if stored and stored.kind == PREDICTED else "imported")
        check_origin(workspace.store, labeller, options.origin)
        loader = Loader(workspace.store, labeller, options.replace_labels, options.origin)
        run = _Run(workspace, options, advance, partial(_store, workspace, loader, options, inherited))
        for one in inputs:
            run.take(one)
        loader.finish()
    return run.outcome()


def _identity(checksum: str, path_in_archive: str, options: ReadOptions) -> str:
    """A file that is read in another way is another source."""
    reading = {name: getattr(options, name) for name in ("columns", "label_map", "dates", "encoding")}
    if options.platform:
        reading["platform"] = options.platform
    return fingerprint(
        [checksum, storable(path_in_archive), reading, _language(options), *["private"] * options.private_chats]
    )


def _with_stored_platform(store: Store, opened: Opened, options: ReadOptions) -> ReadOptions:
    """A file that an earlier format stored is read without --platform, or it would be stored twice."""
    if not (options.platform and opened.checksum):
        return options
    as_then = replace(options, platform=None)
    earlier = store.sources.with_fingerprint(_identity(opened.checksum, opened.member.path, as_then))
    if not (earlier and earlier.inherited):
        return options
    store.say(f"{opened.name}: its tweets are from an earlier version, and keep their platform.")
    return as_then


def _store(
    workspace: Workspace, loader: Loader, options: ReadOptions, inherited: bool, opened: Opened, collection: str
) -> Iterator[Tally]:
    passed = xxh3_128()
    member = opened.member
    sources = workspace.store.sources

    def hashed() -> Iterator[bytes]:
        for chunk in member.chunks:
            passed.update(chunk)
            yield chunk

    options = _with_stored_platform(workspace.store, opened, options)
    other_ways = _other_ways(sources.readings_of(opened.checksum) if opened.checksum else [], options)

    # A pipe cannot be read twice, so its source is known only at its end.
    with open_contents(
        opened if opened.checksum else replace(opened, member=replace(member, chunks=hashed())), options
    ) as contents:
        tally = loader.open_file(
            opened.name,
            _identity(opened.checksum or token_hex(16), member.path, options),
            contents.format,
            collection,
            inherited,
        )
        tally.is_read_anew = bool(other_ways)
        _note_contents(tally, contents)
        if contents.chat:
            # A chat's pages share their ids and their authors, and lie in one folder.
            tally.file_mark = fingerprint([str(Path(opened.name).resolve().parent), contents.chat])[:8]
        yield tally
        sources.clear_rejects(tally.source_id)  # the file is read again from its start
        for batch in workspace.workers.map(partial(parse_batch, _language(options), tally.file_mark), contents.parcels):
            loader.load(batch, tally)
        loader.close_file(tally)
    if tally.stored and options.columns.get("text") in other_ways:
        tally.remarks[_READ_BEFORE] += tally.stored
    if not opened.checksum:
        tally.source_id = sources.identify(
            tally.source_id, _identity(passed.hexdigest(), member.path, options), tally.allowed_name(collection)
        )
    sources.set_checksum(
        tally.source_id,
        opened.checksum or passed.hexdigest(),
        reading_of(options)
        | {"labels": loader.labeller}
        | ({"returned": True} if tally.has_returned_rows else {})
        | ({"file": tally.allowed_name(storable(opened.file))} if member.path else {}),
    )


def _other_ways(readings: list[dict[str, Any]], options: ReadOptions) -> set[str | None]:
    """Of the readings that may have given a file's tweets other ids or authors, the columns named for the text."""
    ours = reading_of(options)
    others = [
        one for one in readings if any(one.get(name) != ours.get(name) for name in ("columns", "platform", "dates"))
    ]
    return {reading.get("columns", {}).get("text") for reading in others}


def _note_contents(tally: Tally, contents: Contents) -> None:
    tally.taken = contents.taken
    tally.left = contents.left
    for remark in contents.remarks:
        if isinstance(remark, FileRemark):
            tally.file_remarks.append(remark.message)
        else:
            tally.unread[remark] = None


def _unread_message(unread: Collection[Unread]) -> str:
    ordered = sorted(unread, key=lambda one: list(_LOOKS_LIKE).index(one.field))
    named = [f"{one.name[:60]!r} (like {_LOOKS_LIKE[one.field]})" for one in ordered[:_UNREAD_SHOWN]]
    if len(ordered) > _UNREAD_SHOWN:
        named.append(f"and {len(ordered) - _UNREAD_SHOWN:,} more")
    first = ordered[0]
    choice = f"text={first.name}.FIELD" if first.field == POSTS else f"{first.field}={first.number or first.name}"
    return f"not read: {', '.join(named)}. To read one, name it: --column {shlex.quote(storable(choice[:100]))}"


def reading_of(options: ReadOptions) -> dict[str, Any]:
    """How a file was read, where that is not the default way."""
    usual = vars(ReadOptions())
    return {
        name: value
        for name, value in vars(options).items()
        if value != usual[name] and name not in ("collection", "replace_labels", "origin")
    }


def _language(options: ReadOptions) -> str | None:
    return (options.language or "").lower() or None


def preview(workspace: Workspace, given: Any, options: ReadOptions) -> list[tuple[Tally, Batch]]:
    """The first records of each source, as ingest would read them. Stores nothing."""
    batches: dict[str, Batch] = {}

    def glance(opened: Opened, collection: str) -> Iterator[Tally]:
        with open_contents(opened, options) as contents:
            tally = Tally(opened.name, 0, contents.format)
            _note_contents(tally, contents)
            yield tally
            records = (record for parcel in contents.parcels for record in parcel())
            batches[opened.name] = make_batch(list(islice(records, _RECORDS_PREVIEWED)), _language(options))
            tally.count(batches[opened.name])
            tally.known += len(batches[opened.name].returned)

    run = _Run(workspace, options, lambda amount: None, glance)
    for one in inputs_of(given, options):
        run.take(one)
    return [(tally, batches[tally.source]) for tally in run.outcome()]


class _Run:
    """`read` yields a file's tally when it has opened it, and then goes on to fill it."""

    def __init__(
        self,
        workspace: Workspace,
        options: ReadOptions,
        advance: Advance,
        read: Callable[[Opened, str], Iterator[Tally]],
    ) -> None:
        self.workspace = workspace
        self.options = options
        self._read = read
        self.tallies: list[Tally] = []
        self._failures: list[str] = []
        self._skipped: list[str] = []
        self._opener = Opener(self._skipped.append, advance)

    def outcome(self) -> list[Tally]:
        if self._failures or not self.tallies:
            done = [f"{one.source}: {one.stored:,} stored, {one.known:,} already known" for one in self.tallies]
            raise CorpusError(
                "\n".join(self._failures + done) or "that file holds no tweets: it completes the ones beside it."
            )
        return self.tallies

    def take(self, given: Input) -> None:
        def outcomes() -> int:
            return len(self.tallies) + len(self._failures) + self._opener.companions_met

        self._skipped.clear()
        before = outcomes()
        say = self.workspace.store.say
        for file in given.files:
            try:
                for opened in self._opener.open(given, file):
                    self._take_member(
                        replace(opened, name=storable(opened.name)), self.options.collection or given.stem
                    )
            except (CorpusError, OSError) as error:
                self._fail(f"{file}: {getattr(error, 'strerror', None) or error}", error)
        if outcomes() == before:
            self._failures += self._skipped[:_SKIPS_SHOWN] or [f"{given.name}: it holds no files."]
            return
        for skip in self._skipped[:_SKIPS_SHOWN]:
            say(f"Skipped {skip.splitlines()[0]}")
        if len(self._skipped) > _SKIPS_SHOWN:
            say(f"Skipped {len(self._skipped) - _SKIPS_SHOWN:,} more files without tweets.")

    def _fail(self, message: str, error: Exception) -> None:
        if isinstance(error, FatalError):
            raise error
        self._failures.append(storable(message))

    def _take_member(self, opened: Opened, collection: str) -> None:
        try:
            for tally in self._read(opened, storable(collection)):
                self.tallies.append(tally)
            self._review(self.tallies[-1])
        except UnrecognisedError as error:
            self._skipped.append(f"{opened.name}: {error}")
        except CorpusError as error:
            self._fail(f"{opened.name}: {error}", error)

    def _review(self, tally: Tally) -> None:
        say = self.workspace.store.say
        if tally.read == tally.rejected and FORGOTTEN not in tally.reasons:
            self.tallies.remove(tally)
            cause = (
                f"every record was rejected: {tally.reasons.most_common(1)[0][0]}"
                if tally.read
                else "it holds no records"
            )
            self._skipped.append(f"{tally.source}: {cause}.")
            return
        if tally.unread:
            say(f"{tally.source}: {_unread_message(tally.unread)}")
        for remark in tally.file_remarks:
            say(f"{tally.source}: {remark}")
        for remark, count in tally.remarks.most_common(_REMARKS_SHOWN):
            say(f"{tally.source}: {count:,} tweets {remark}.")
        for reason, count in tally.reasons.most_common(3):
            say(f'{tally.source}: {count:,} rejected: {reason}. See: corpus sql "select * from rejects"')
        if private := tally.skipped["private"]:
            say(f"{tally.source}: {private:,} messages of private chats were skipped. To read them: --private-chats")
