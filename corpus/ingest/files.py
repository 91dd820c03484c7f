"""Ingest: files, folders, standard input and records into the store."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from secrets import token_hex
from typing import Any

from xxhash import xxh3_128

from corpus.classes import checked_classes
from corpus.ingest.batches import Batch, make_batch, parse_batch
from corpus.ingest.imported_labels import remark_on_labels
from corpus.ingest.loading import FILE_MARK_LENGTH, Loader
from corpus.ingest.readings import language_of, other_readings, reading_of, source_fingerprint, with_stored_platform
from corpus.ingest.tallies import Tally
from corpus.ingest.walking import InputWalker, IsRead, OnOpen
from corpus.labels.labellers import PREDICTED, check_classes, check_free, check_origin
from corpus.options import ReadOptions
from corpus.readers.files.formats import open_contents
from corpus.readers.files.inputs import Opened, inputs_of
from corpus.readers.records import Contents, FileRemark
from corpus.runtime.digests import fingerprint
from corpus.store import Store
from corpus.text.storable import storable
from corpus.workspace import Workspace

_RECORDS_PREVIEWED = 1000
_READ_BEFORE = (
    "were stored beside those of an earlier reading of this file, which had other options. "
    "To have only these, ingest it into a new database. --dry-run tries options without storing"
)


def ingest(
    workspace: Workspace,
    given: Any,
    options: ReadOptions,
    labeller: str,
    inherited: bool = False,
    is_read: IsRead | None = None,
) -> list[Tally]:
    """Stores the inputs' tweets and notices. A file that fails does not stop the others: errors are raised at the end.

    `inherited` gives new sources' tweets the digests of senticorpus_2, which a recipe of that time expects.
    Files for which `is_read` holds are passed over, and have no tally.
    """
    store = workspace.store
    options = _with_classes(store, labeller, options)
    inputs = inputs_of(given, options)
    sizes = [source.size for source in inputs]
    total_size = sum(sizes) if all(sizes) else None
    with store.writing(), workspace.track("Ingesting", total_size) as advance:
        _check_labeller(store, labeller, options)
        loader = Loader(store, labeller, options.replace_labels, options.origin, options.classes)
        ingester = _FileIngester(workspace, loader, options, inherited)
        walker = InputWalker(ingester.store_file, options.collection, store.say, advance, is_read)
        walker.walk(inputs)
        loader.finish()
    return walker.tallies_or_error()


def preview(workspace: Workspace, given: Any, options: ReadOptions, labeller: str) -> list[tuple[Tally, Batch]]:
    """Reads the first records of each source as ingest would, and stores nothing."""
    options = _with_classes(workspace.store, labeller, options)
    batches: dict[str, Batch] = {}

    def preview_file(opened: Opened, collection: str, on_open: OnOpen) -> Tally:
        with open_contents(opened, options) as contents:
            tally = Tally(opened.name, 0, contents.format)
            _note_contents(tally, contents)
            on_open(tally)
            batch = make_batch(list(islice(contents.records(), _RECORDS_PREVIEWED)), language_of(options))
        batches[opened.name] = batch
        remark_on_labels(batch.column("label"), options.classes, tally)
        tally.count(batch)
        tally.known += len(batch.returned)
        return tally

    walker = InputWalker(preview_file, options.collection, workspace.store.say, advance=lambda amount: None)
    walker.walk(inputs_of(given, options))
    return [(tally, batches[tally.source]) for tally in walker.tallies_or_error()]


def _check_labeller(store: Store, labeller: str, options: ReadOptions) -> None:
    """Refuses a labeller that cannot take a file's labels, before anything is stored."""
    stored = store.labels.labellers().get(labeller)
    kind = PREDICTED if stored and stored.kind == PREDICTED else "imported"
    check_free(store, labeller, kind)
    check_origin(store, labeller, options.origin)
    check_classes(store, labeller, options.classes)


def _with_classes(store: Store, labeller: str, options: ReadOptions) -> ReadOptions:
    """A labeller's own classes need to be said only once."""
    stored = store.labels.labellers().get(labeller)
    own = stored.settings.get("classes", ()) if stored else ()
    return replace(options, classes=checked_classes(options.classes) or own)


def _note_contents(tally: Tally, contents: Contents) -> None:
    tally.taken = contents.taken
    tally.left = contents.left
    for remark in contents.remarks:
        if isinstance(remark, FileRemark):
            tally.file_remarks.append(remark.message)
        else:
            tally.unread[remark] = None


@dataclass(frozen=True)
class _FileIngester:
    """Takes opened files through the workers to the loader."""

    workspace: Workspace
    loader: Loader
    options: ReadOptions
    inherited: bool

    def store_file(self, opened: Opened, collection: str, on_open: OnOpen) -> Tally:
        """Stores a file's records, and then how it was read."""
        store = self.workspace.store
        options = with_stored_platform(store, opened, self.options)
        if opened.checksum:
            checksum = opened.checksum
            tally = self._load(opened, checksum, options, collection, on_open)
        else:
            # A pipe cannot be read twice, so its source has a random checksum until its end gives the true one.
            hasher = xxh3_128()
            tally = self._load(_hashed_while_read(opened, hasher), token_hex(16), options, collection, on_open)
            checksum = hasher.hexdigest()
            true_fingerprint = source_fingerprint(checksum, opened.member.path, options)
            tally.source_id = store.sources.identify(tally.source_id, true_fingerprint, tally.allowed_name(collection))

        reading = reading_of(options)
        reading["labels"] = self.loader.labeller
        if tally.has_returned_rows:
            reading["returned"] = True
        if opened.member.path:
            reading["file"] = tally.allowed_name(storable(opened.file))
        store.sources.set_checksum(tally.source_id, checksum, reading)
        return tally

    def _load(self, opened: Opened, checksum: str, options: ReadOptions, collection: str, on_open: OnOpen) -> Tally:
        store = self.workspace.store
        earlier_readings = other_readings(store, opened, options)
        with open_contents(opened, options) as contents:
            identity = source_fingerprint(checksum, opened.member.path, options)
            tally = self.loader.open_file(opened.name, identity, contents.format, collection, self.inherited)
            tally.is_read_anew = bool(earlier_readings)
            _note_contents(tally, contents)
            if contents.chat:
                tally.file_mark = _chat_mark(opened, contents.chat)
            on_open(tally)

            store.sources.clear_rejects(tally.source_id)  # the file is read again from its start
            parse = partial(parse_batch, language_of(options), tally.file_mark)
            for batch in self.workspace.workers.map(parse, contents.jobs):
                self.loader.load(batch, tally)
            self.loader.close_file(tally)

        # With another column for the text, the file gives other tweets, and none is stored twice.
        earlier_text_columns = {reading.get("columns", {}).get("text") for reading in earlier_readings}
        if options.columns.get("text") in earlier_text_columns:
            tally.remark(_READ_BEFORE, tally.stored)
        return tally


def _hashed_while_read(opened: Opened, hasher: xxh3_128) -> Opened:
    """Returns the same file, whose bytes pass through the hasher as they are read."""

    def chunks() -> Iterator[bytes]:
        for chunk in opened.member.chunks:
            hasher.update(chunk)
            yield chunk

    return replace(opened, member=replace(opened.member, chunks=chunks()))


def _chat_mark(opened: Opened, chat: str) -> str:
    """Returns one file mark for all of a chat's pages, which share their ids and authors and lie in one folder."""
    folder = Path(opened.name).resolve().parent
    return fingerprint([str(folder), chat])[:FILE_MARK_LENGTH]
