"""Opening compressed files and archives, by their content, down to the files inside."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO, Any

from corpus.errors import CorpusError
from corpus.readers.files.companions import reading_order
from corpus.readers.streams import FIRST_CHUNK, Chunks, peek

DEEPEST_ARCHIVE = 6

_LATER_CHUNKS = 2**21  # bytes. Each becomes a transaction, and larger ones gain nothing more.
_COMPRESSED: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_DAMAGE = (
    EOFError,
    OSError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
    NotImplementedError,
)
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED = 1  # a flag of a zip's entry
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


@dataclass(frozen=True)
class Member:
    """A file with its wrapping taken off. `path` is its path within archives, empty for the file itself."""

    path: str
    chunks: Chunks
    is_workbook: bool = False


class _Reader(io.RawIOBase):
    """Presents chunks as a file, for the libraries that unpack. `taken` counts the bytes read."""

    def __init__(self, chunks: Chunks) -> None:
        self._chunks = chunks
        self._rest = memoryview(b"")
        self.taken = 0

    def readable(self) -> bool:
        return True

    def readinto(self, target: Any) -> int:
        self._rest = self._rest or memoryview(next(filter(None, self._chunks), b""))
        size = min(len(target), len(self._rest))
        target[:size] = self._rest[:size]
        self._rest = self._rest[size:]
        self.taken += size
        return size


def _damaged(cause: object) -> CorpusError:
    return CorpusError(f"it is cut off or damaged ({cause}). What came before that point is stored.")


def chunks_of(read: Callable[[int], bytes]) -> Chunks:
    """Yields full chunks but for the last. What was read before a failure is yielded before it is raised."""
    pieces = []
    missing = FIRST_CHUNK
    failure = None
    try:
        while piece := read(missing):
            pieces.append(piece)
            missing -= len(piece)
            if missing <= 0:
                yield b"".join(pieces)
                pieces = []
                missing = _LATER_CHUNKS
    except (CorpusError, *_DAMAGE) as error:
        failure = error if isinstance(error, CorpusError) else _damaged(error)
    if pieces:
        yield b"".join(pieces)
    if failure:
        raise failure


@contextmanager
def spooled(chunks: Chunks) -> Iterator[IO[bytes]]:
    """Writes chunks to a temporary file, for the formats whose index is at their end."""
    with tempfile.TemporaryFile() as file:
        file.writelines(chunks)
        file.seek(0)
        yield file


def unpack(chunks: Chunks, path: str = "", depth: int = 0) -> Iterator[Member]:
    """Yields the files inside any nesting of compressions and archives, or the file itself if it is neither."""
    if depth > DEEPEST_ARCHIVE:
        raise CorpusError(f"archives are nested over the limit of {DEEPEST_ARCHIVE} levels.")
    head, chunks = peek(chunks)
    opener = next((opener for magic, opener in _COMPRESSED.items() if re.match(magic, head)), None)
    if opener:
        yield from unpack(chunks_of(opener(_Reader(chunks)).read1), path, depth + 1)
    elif head.startswith(b"PK\x03\x04"):
        with spooled(chunks) as file:
            yield from _unzip(file, path, depth + 1)
    elif head[257:262] == b"ustar":
        yield from _untar(chunks, path, depth + 1)
    else:
        yield Member(path, chunks, is_workbook=head.startswith(_XLS_SIGNATURE))


def _inside(path: str, name: str) -> str:
    return str(PurePosixPath(path, name.lstrip("/")))


def _untar(chunks: Chunks, path: str, depth: int) -> Iterator[Member]:
    reader = _Reader(chunks)
    try:
        with tarfile.open(fileobj=reader, mode="r|") as archive:
            for entry in archive:
                file = archive.extractfile(entry) if entry.isfile() else None
                if file:
                    # Small reads, since tarfile drops the whole of one that meets a cut.
                    pieces = chunks_of(lambda size, file=file: file.read1(min(size, 8192)))  # type: ignore[misc]
                    yield from unpack(pieces, _inside(path, entry.name), depth)
            if reader.taken < archive.offset + tarfile.BLOCKSIZE:  # tarfile takes a cut header for the end
                raise tarfile.ReadError("its end marker is missing")
    except tarfile.TarError as error:
        raise _damaged(error) from None
    for _ in chunks:  # lets the compression around it check its end
        pass


def _unzip(file: IO[bytes], path: str, depth: int) -> Iterator[Member]:
    try:
        archive = zipfile.ZipFile(file)
    except (*_DAMAGE, ValueError):
        raise CorpusError(
            "the zip is cut off or damaged, so nothing in it can be read. Download or copy it again."
        ) from None
    if _WORKBOOK_PARTS.intersection(archive.namelist()):
        file.seek(0)
        yield Member(path, chunks_of(file.read), is_workbook=True)
        return
    for entry in sorted(archive.infolist(), key=lambda entry: reading_order(entry.filename)):
        if entry.flag_bits & _ENCRYPTED:
            raise CorpusError("the zip has a password. Unpack it first.")
        try:
            with archive.open(entry) as inner:
                if entry.file_size:
                    yield from unpack(chunks_of(inner.read1), _inside(path, entry.filename), depth)  # type: ignore[attr-defined]
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise _damaged(error) from None
