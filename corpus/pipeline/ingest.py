"""Ingest: files, folders and standard input into the store."""

import codecs
import hashlib
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path, PurePath

from xxhash import xxh3_128

from corpus.digests import fingerprint
from corpus.errors import CorpusError, FatalError, check_choice
from corpus.pipeline.batches import parse_block, storable
from corpus.pipeline.context import Context
from corpus.pipeline.labellers import check_free
from corpus.pipeline.loading import FORGOTTEN, Tally, load_batch, register_source
from corpus.progress import Advance
from corpus.readers.api_v2 import Json
from corpus.readers.containers import Member, chunks_of, reading_order, unpack
from corpus.readers.formats import open_reading
from corpus.readers.headers import FIELDS
from corpus.readers.json_files import archive_owner, is_archived_tweets
from corpus.readers.records import ReadOptions, UnrecognisedError
from corpus.readers.small_files import FilePath
from corpus.readers.streams import peek

STDIN = "-"
_CLUTTER = re.compile(r"(?:^|/)(?:\.[^/.]|__MACOSX|~\$)")
_SKIPS_SHOWN = 5


@dataclass(frozen=True)
class IngestOptions:
    collection: str | None = None
    labeller: str = "imported"
    language: str | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)


def ingest(context: Context, paths: Sequence[FilePath], options: IngestOptions) -> list[Tally]:
    """A file that fails does not stop the others; the failures are raised together at the end."""
    _check(paths, options.reading)
    files = {str(path): _files_in(path) for path in paths}
    sizes = [Path(file).stat().st_size if file != STDIN else 0 for found in files.values() for file in found]
    with context.store.writing(), context.track("Ingesting", sum(sizes) if all(sizes) else None) as advance:
        check_free(context.store, options.labeller, "imported")
        run = _Run(context, options, advance)
        for given, found in files.items():
            run.take(given, found)
        if run.met_forgotten:
            from corpus.pipeline.forget import forget_copies

            forget_copies(context.store)
    if run.failures:
        done = [f"{tally.source}: {tally.stored:,} stored, {tally.known:,} already known" for tally in run.tallies]
        raise CorpusError("\n".join(run.failures + done))
    return run.tallies


def _check(paths: Sequence[FilePath], options: ReadOptions) -> None:
    if not paths:
        raise CorpusError("give at least one file.")
    for name in options.columns:
        check_choice("field", name, FIELDS)
    if options.dates:
        check_choice("order of dates", options.dates, ("day-first", "month-first"))
    try:
        b"".decode(codecs.lookup(options.encoding or "utf-8").name)
    except LookupError:
        raise CorpusError(f"there is no encoding {options.encoding!r}.") from None


def _files_in(path: FilePath) -> list[str]:
    folder = Path(path)
    if str(path) != STDIN and not folder.exists():
        raise CorpusError(f"{path}: there is no such file or folder.")
    if str(path) == STDIN or not folder.is_dir():
        return [str(path)]
    inside = (file for file in folder.rglob("*") if not _CLUTTER.search(file.relative_to(folder).as_posix()))
    return sorted((str(file) for file in inside if file.is_file()), key=reading_order)


class _Run:
    def __init__(self, context: Context, options: IngestOptions, advance: Advance) -> None:
        self.context, self.options, self.advance = context, options, advance
        self.tallies: list[Tally] = []
        self.failures: list[str] = []
        self.met_forgotten = False
        self._skipped: list[str] = []
        self._archives: dict[PurePath, Json] = {}  # the owners of X archives, by their top folder

    def take(self, given: str, files: list[str]) -> None:
        """One argument: a file, or the files of a folder."""
        self._skipped = []
        before = len(self.tallies) + len(self.failures)
        stem = "stdin" if given == STDIN else Path(given).resolve().name.lstrip(".").partition(".")[0]
        collection = storable(self.options.collection or stem)
        for file in files:
            try:
                for member, name, content in self._members(file):
                    self._take_member(member, name, content, collection, named=file == given and not member.path)
            except (CorpusError, OSError) as error:
                self._fail(f"{file}: {getattr(error, 'strerror', None) or error}", error)
        if len(self.tallies) + len(self.failures) == before:
            self.failures += self._skipped[:_SKIPS_SHOWN] or [f"{given}: it holds no files."]
        else:
            for skip in self._skipped[:_SKIPS_SHOWN]:
                self.context.store.say(f"Skipped {skip.splitlines()[0]}")
            if len(self._skipped) > _SKIPS_SHOWN:
                self.context.store.say(f"Skipped {len(self._skipped) - _SKIPS_SHOWN:,} more files without tweets.")

    def _fail(self, message: str, error: Exception) -> None:
        if isinstance(error, FatalError):
            raise error
        self.failures.append(storable(message))

    def _members(self, file: str) -> Iterator[tuple[Member, str, str]]:
        """Each file inside, with its name and a hash that stands for its content."""
        with ExitStack() as stack:
            stream = sys.stdin.buffer if file == STDIN else stack.enter_context(Path(file).open("rb"))

            def read(size: int) -> bytes:
                piece = stream.read(size)
                self.advance(len(piece))
                return piece

            content = None
            if file != STDIN and stream.seekable():
                content = hashlib.file_digest(stream, xxh3_128).hexdigest()  # type: ignore[arg-type]
                stream.seek(0)
            head, chunks = peek(chunks_of(read))
            # A pipe cannot be read twice, so it is known by its first megabyte.
            content = content or xxh3_128(head).hexdigest()
            for member in unpack(chunks):
                if not _CLUTTER.search(member.path):
                    yield (member, storable(str(PurePath("stdin" if file == STDIN else file, member.path))), content)

    def _take_member(self, member: Member, name: str, content: str, collection: str, named: bool) -> None:
        store, options = self.context.store, self.options
        head, chunks = peek(member.chunks)
        if owner := archive_owner(head):
            folder = PurePath(name).parent
            self._archives[folder.parent if folder.name == "data" else folder] = owner
        owner = next((self._archives[root] for root in PurePath(name).parents if root in self._archives), None)
        if owner and not named and not is_archived_tweets(head):
            return  # the rest of an account archive is private
        member = replace(member, chunks=chunks)
        identity = fingerprint([content, storable(member.path), asdict(options.reading), options.language])
        try:
            with open_reading(member, name, options.reading, owner, named) as reading:
                tally = register_source(store, name, identity, reading.format, collection)
                self.tallies.append(tally)
                with store.transaction():  # the file is read again from its start
                    store.run("DELETE FROM rejected_records WHERE source = :source", source=tally.source_id)
                for batch in self.context.workers.map(partial(parse_block, options.language), reading.blocks):
                    load_batch(store, batch, tally, options.labeller)
                    self.met_forgotten |= tally.met_forgotten
        except UnrecognisedError as error:
            self._skipped.append(f"{name}: {error}")
        except CorpusError as error:
            self._fail(f"{name}: {error}", error)
        else:
            self._review(tally)

    def _review(self, tally: Tally) -> None:
        if tally.read == tally.rejected and FORGOTTEN not in tally.reasons:
            self.tallies.remove(tally)
            cause = (
                f"every record was rejected: {tally.reasons.most_common(1)[0][0]}"
                if tally.read
                else "it holds no records"
            )
            self._skipped.append(f"{tally.source}: {cause}.")
            return
        for remark, count in tally.remarks.most_common(5):
            self.context.store.say(f"{tally.source}: {count:,} tweets {remark}.")
        for reason, count in tally.reasons.most_common(3):
            self.context.store.say(
                f'{tally.source}: {count:,} rejected: {reason}. See: corpus sql "select * from rejects"'
            )
