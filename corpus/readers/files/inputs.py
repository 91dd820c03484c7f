"""What a user gives to be read: files, folders, standard input, a DataFrame or dicts."""

import hashlib
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

from xxhash import xxh3_128

from corpus.errors import CorpusError, check_choice
from corpus.options import ReadOptions
from corpus.readers.files.companions import CompanionFiles, archive_part, includes_file, reading_order
from corpus.readers.files.containers import Member, chunks_of, unpack
from corpus.readers.files.json_files import PUBLIC_PARTS
from corpus.readers.headers import FIELDS
from corpus.readers.maps import Companions
from corpus.readers.streams import Chunks, peek
from corpus.runtime.frames import plain_rows

STDIN = "-"
_CLUTTER = re.compile(r"(?:^|/)(?:\.[^/.]|__MACOSX|~\$)")
_RECORDS_PER_CHUNK = 2000


@dataclass(frozen=True)
class Input:
    """One thing that the user gave: a file, a folder with its files, or records."""

    name: str
    files: list[str] = field(default_factory=list)
    records: Iterable[Any] | None = None

    @property
    def stem(self) -> str:
        return "stdin" if self.name == STDIN else Path(self.name).resolve().name.lstrip(".").partition(".")[0]

    @property
    def size(self) -> int:
        return 0 if self.name == STDIN or self.records else sum(Path(file).stat().st_size for file in self.files)


@dataclass(frozen=True)
class Opened:
    """A file with its wrapping taken off. `is_named` says that the user gave this very one, not what holds it."""

    member: Member
    name: str
    checksum: str | None  # of the whole file; a pipe's is not known beforehand
    is_named: bool
    companions: Companions
    file: str = ""  # the name of what holds it, without a folder


def inputs_of(given: Any, options: ReadOptions) -> list[Input]:
    """Checks the options, and lists what was given: paths, a DataFrame or dicts."""
    _check_options(options)
    if hasattr(given, "itertuples"):
        frame = given
        given = (dict(zip(map(str, frame.columns), row, strict=True)) for row in plain_rows(frame))
    items = iter([given] if isinstance(given, str | PathLike | Mapping) else given)
    first = next(items, None)
    if first is None:
        raise CorpusError("give at least one file or record.")
    if isinstance(first, Mapping):
        return [Input("records", ["records"], chain([first], items))]
    return [Input(str(path), _files_in(path)) for path in (first, *items)]


def _check_options(options: ReadOptions) -> None:
    for name in options.columns:
        check_choice("field", name, FIELDS)
    try:
        # Python also has codecs that are not for text, such as zip, or not for files, such as idna.
        b"a".decode(options.encoding or "utf-8", "replace")
    except (LookupError, ValueError):
        raise CorpusError(f"there is no encoding {options.encoding!r} for text. Try utf-8, cp1251 or koi8-r.") from None


def _files_in(path: Any) -> list[str]:
    if not isinstance(path, str | PathLike):
        raise CorpusError(f"give files, a DataFrame or dicts, not {type(path).__name__}.")
    folder = Path(path)
    try:
        exists = str(path) == STDIN or folder.exists()
    except OSError:  # a text, too long for a name
        exists = False
    if not exists:
        raise CorpusError(f"{str(path)[:200]}: there is no such file or folder.")
    if str(path) == STDIN or not folder.is_dir():
        beside = includes_file(str(path))
        if beside != str(path) and Path(beside).is_file():
            return [beside, str(path)]
        return [str(path)]
    inside = (file for file in folder.rglob("*") if not _CLUTTER.search(file.relative_to(folder).as_posix()))
    return sorted((str(file) for file in inside if file.is_file()), key=reading_order)


def checksum_of(file: str) -> str:
    with Path(file).open("rb") as stream:
        return hashlib.file_digest(stream, xxh3_128).hexdigest()


def _as_lines(records: Iterable[Any]) -> Chunks:
    """Writes records as JSON Lines, so that they are read as a file is."""
    remaining = iter(records)
    while batch := list(islice(remaining, _RECORDS_PER_CHUNK)):
        yield "".join([json.dumps(record, default=_serialisable) + "\n" for record in batch]).encode()


def _serialisable(value: Any) -> Any:
    """Converts what json cannot write: NumPy's values, dates and the like."""
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


class Opener:
    """Opens inputs down to the files inside them. `skip` hears of those passed over, and `advance` of bytes read."""

    def __init__(self, skip: Callable[[str], None], advance: Callable[[int], object]) -> None:
        self._skip = skip
        self._advance = advance
        self._companion_files = CompanionFiles(skip)
        self.companions_met = 0

    def open(self, given: Input, file: str) -> Iterator[Opened]:
        if given.records is not None:
            yield Opened(Member("", _as_lines(given.records)), given.name, None, True, Companions())
            return
        with ExitStack() as stack:
            stream = sys.stdin.buffer if file == STDIN else stack.enter_context(Path(file).open("rb"))
            checksum = checksum_of(file) if file != STDIN and Path(file).is_file() and stream.seekable() else None

            def read(size: int) -> bytes:
                piece = stream.read(size)
                self._advance(len(piece))
                return piece

            for member in unpack(chunks_of(read)):
                if not _CLUTTER.search(member.path):
                    yield from self._open_member(member, given, file, checksum)

    def _open_member(self, member: Member, given: Input, file: str, checksum: str | None) -> Iterator[Opened]:
        """Yields a member, unless it is a companion or a private part of an X archive."""
        name = str(PurePath("stdin" if file == STDIN else file, member.path))
        is_named = file == given.name and not member.path
        head, chunks = peek(member.chunks)
        if self._companion_files.absorb(name, head, chunks):
            if is_named:
                self.companions_met += 1
            return
        part = archive_part(head)
        companions = self._companion_files.of(name)
        if is_named or not companions.owner or part in PUBLIC_PARTS:
            yield Opened(replace(member, chunks=chunks), name, checksum, is_named, companions, PurePath(file).name)
        elif "tweet" in part and part != "tweet_headers":  # the rest of an account archive is private
            self._skip(f"{name}: this part of an X archive is not read, since its posts may not be public.")
