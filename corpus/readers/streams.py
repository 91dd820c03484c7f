"""Bytes in chunks: peeking, decoding and cutting at line ends, in bounded memory."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain

from charset_normalizer import from_bytes

from corpus.errors import CorpusError
from corpus.readers.records import LARGEST_RECORD, TOO_LARGE, ParseJob, Record, Reject

Chunks = Iterator[bytes]

FIRST_CHUNK = 2**20  # the bytes that a file's format, encoding and columns are judged from
_ENCODINGS = ["utf_8", "cp1251", "utf_16"]  # with KOI8-R among them, one short Windows-1251 file in fifty is misread
_NOT_ASCII = bytes(range(128, 256))
BAD_BYTES = "the record has bytes that are not in the file's encoding (name it with --encoding)"


def peek(chunks: Chunks) -> tuple[bytes, Chunks]:
    """Returns the first chunk, and all the chunks again."""
    head = next(chunks, b"")
    return head, chain([head], chunks)


def as_utf8(chunks: Chunks, encoding: str | None) -> Chunks:
    """Recodes a file to UTF-8 without a BOM. Bytes that are no valid UTF-8 stay, for their records to be rejected."""
    head, chunks = peek(chunks)
    if encoding is None:
        match = from_bytes(_sample_of(head), cp_isolation=_ENCODINGS).best()
        encoding = match.encoding if match else "utf-8"
    if codecs.lookup(encoding).name != "utf-8":
        chunks = _recoded(chunks, encoding)
    return chain([next(chunks, b"").removeprefix(codecs.BOM_UTF8)], chunks)


def _sample_of(head: bytes) -> bytes:
    """Takes a part that does not end in the middle of a letter, as a full chunk may. No encoding would accept that."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return head[:2]
    return head if len(head) < FIRST_CHUNK else head.rstrip(_NOT_ASCII)


def _recoded(chunks: Chunks, encoding: str) -> Chunks:
    try:
        yield from codecs.iterencode(codecs.iterdecode(chunks, encoding, "replace"), "utf-8")
    except UnicodeError as error:
        raise CorpusError(f"it cannot be read as {encoding}: {getattr(error, 'reason', error)}.") from None


def unix_newlines(chunks: Iterable[bytes]) -> Chunks:
    """Turns CRLF and CR into LF, also where a chunk ends between CR and LF."""
    after_return = False
    for chunk in chunks:
        rest = chunk.removeprefix(b"\n") if after_return else chunk
        after_return = chunk.endswith(b"\r")
        yield rest.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in rest else rest


def line_blocks(chunks: Iterable[bytes]) -> Iterator[tuple[int, bytes | None]]:
    """Yields runs of whole lines, each with the number of its first. None stands for a line over the size limit."""
    line = 1
    pending = b""
    skipping = False
    for chunk in chunks:
        first_end = chunk.find(b"\n") + 1
        if not skipping and len(pending) + (first_end or len(chunk)) > LARGEST_RECORD:
            yield line, None
            pending = b""
            skipping = True
        if skipping:
            if not first_end:
                continue
            line += 1
            chunk = chunk[first_end:]
            skipping = False
        end = chunk.rfind(b"\n") + 1
        if end:
            yield line, pending + memoryview(chunk)[:end]
            line += chunk.count(b"\n")
            pending = b""
        pending += chunk[end:]
    if pending:
        yield line, pending + b"\n"


def line_jobs(parse: Callable[[int, bytes], list[Record]], chunks: Chunks) -> Iterator[ParseJob]:
    """Yields a job for each run of whole lines. `parse` takes the number of its first line, and its bytes."""
    for first_line, block in line_blocks(chunks):
        if block is None:
            yield partial(list, [Reject(first_line, TOO_LARGE)])
        else:
            yield partial(parse, first_line, block)
