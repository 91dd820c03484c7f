"""Recognising a file's format by its content."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath

from corpus.readers.api_v2 import Json
from corpus.readers.containers import Member, spooled
from corpus.readers.delimited import SEPARATORS, read_delimited
from corpus.readers.json_files import read_json
from corpus.readers.layout import no_text_column
from corpus.readers.mysql_dump import is_mysql_dump, read_mysql_dump
from corpus.readers.plain import read_plain, table_separator
from corpus.readers.records import Reading, ReadOptions, UnrecognisedError
from corpus.readers.sentirueval import read_sentirueval
from corpus.readers.spreadsheets import read_parquet, read_workbook
from corpus.readers.streams import Chunks, as_utf8, peek, unix_newlines

_CONTROL = re.compile(rb"[\0-\x08\x0e-\x19]")
_MARKUP = re.compile(rb"\s*<[?!A-Za-z]")
_TABLE_SUFFIXES = {".csv", ".tsv"}
# Where a file was not named itself, only its name can tell a list of tweets from a README.
_NOTES = re.compile(r"(?i)readme|licen[sc]e|changelog|прочти|описание")
_KNOWN = "See docs/sources.md for the formats that can be read."


@contextmanager
def open_reading(member: Member, name: str, options: ReadOptions, owner: Json | None, named: bool) -> Iterator[Reading]:
    """`named` says that the user gave this very file, not a folder or archive that holds it."""
    head, chunks = peek(member.chunks)
    if member.is_workbook or head.startswith(b"PAR1"):
        with spooled(chunks) as file:
            yield read_workbook(file, options) if member.is_workbook else read_parquet(file, options)
    else:
        yield _read_text(as_utf8(chunks, options.encoding), PurePath(name), options, owner, named)


def _read_text(chunks: Chunks, name: PurePath, options: ReadOptions, owner: Json | None, named: bool) -> Reading:
    head, chunks = peek(unix_newlines(chunks))
    if not head.strip():
        raise UnrecognisedError("the file is empty.")
    if len(_CONTROL.findall(head[:4096])) > max(len(head[:4096]) // 20, 3):
        raise UnrecognisedError(f"this is not text (if it is, give its --encoding), nor an archive we know. {_KNOWN}")
    if _MARKUP.match(head):
        if b"<pma_xml_export" not in head and b"<column " not in head:
            raise UnrecognisedError(f"this markup is not SentiRuEval's XML. {_KNOWN}")
        return read_sentirueval(chunks)
    if is_mysql_dump(head):
        return read_mysql_dump(chunks, options)
    if reading := read_json(head, chunks, options, owner) or read_delimited(head, chunks, options):
        return reading
    lines = [line for line in head[:200_000].decode(errors="replace").split("\n") if line.strip()] or [""]
    suffixes = {suffix.lower() for suffix in name.suffixes}
    if suffixes & _TABLE_SUFFIXES or options.columns or table_separator(lines):
        separator = table_separator(lines) or max(SEPARATORS, key=lines[0].count)
        raise no_text_column(next(csv.reader([lines[0][:1000]], delimiter=separator)), options)
    may_be_plain = named or (".txt" in suffixes and not _NOTES.search(name.name))
    if reading := read_plain(lines, chunks) if may_be_plain else None:
        return reading
    raise UnrecognisedError(f"no tweets were recognised in it. {_KNOWN}")
