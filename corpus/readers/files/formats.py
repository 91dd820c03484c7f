"""Recognising a file's format by its content."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath

from corpus.errors import CorpusError
from corpus.options import ReadOptions
from corpus.readers.files.containers import spooled
from corpus.readers.files.delimited import is_table, read_delimited, separator_of, split_rows
from corpus.readers.files.fasttext import is_fasttext, read_fasttext
from corpus.readers.files.inputs import Opened
from corpus.readers.files.json_files import read_json
from corpus.readers.files.mysql_dump import is_mysql_dump, read_mysql_dump
from corpus.readers.files.plain import read_plain
from corpus.readers.files.sentirueval import read_sentirueval
from corpus.readers.files.spreadsheets import read_parquet, read_workbook
from corpus.readers.files.sqlite_files import SIGNATURE, open_sqlite
from corpus.readers.maps import Companions
from corpus.readers.platforms.telegram_html import is_telegram_html, read_telegram_html
from corpus.readers.records import Contents, UnrecognisedError
from corpus.readers.streams import Chunks, as_utf8, peek, unix_newlines
from corpus.readers.tables.finding_columns import no_text_column
from corpus.scheme import UNKNOWN

_CONTROL = re.compile(rb"[\0-\x08\x0e-\x19]")
_MARKUP = re.compile(rb"\s*<[?!A-Za-z]")
_TABLE_SUFFIXES = {".csv", ".tsv"}
# Where a file was not named itself, only its name can tell a list of tweets from a README.
_NOTES = re.compile(r"(?i)readme|licen[sc]e|changelog|прочти|описание")
_KNOWN = "See docs/sources.md for the formats that can be read."


@contextmanager
def open_contents(opened: Opened, options: ReadOptions) -> Iterator[Contents]:
    member = opened.member
    head, chunks = peek(member.chunks)
    if member.is_workbook or head.startswith(b"PAR1"):
        with spooled(chunks) as file:
            yield read_workbook(file, options) if member.is_workbook else read_parquet(file, options)
    elif head.startswith(SIGNATURE):
        with open_sqlite(chunks, opened.name, options) as contents:
            yield contents
    else:
        yield _read_text(
            as_utf8(chunks, options.encoding), PurePath(opened.name), options, opened.companions, opened.is_named
        )


def _read_text(chunks: Chunks, name: PurePath, options: ReadOptions, companions: Companions, named: bool) -> Contents:
    head, chunks = peek(unix_newlines(chunks))
    if not head.strip():
        raise UnrecognisedError("the file is empty.")
    if len(_CONTROL.findall(head[:4096])) > max(len(head[:4096]) // 20, 3):
        raise UnrecognisedError(f"this is not text (if it is, give its --encoding), nor an archive we know. {_KNOWN}")
    if _MARKUP.match(head):
        if is_telegram_html(head):
            return read_telegram_html(head, chunks, options)
        if b"<pma_xml_export" not in head and b"<column " not in head:
            raise UnrecognisedError(f"this markup is neither Telegram's messages nor SentiRuEval's XML. {_KNOWN}")
        return read_sentirueval(chunks)
    if is_mysql_dump(head):
        return read_mysql_dump(chunks, options)
    text = head[:200_000].decode(errors="replace")
    if not options.encoding and _is_koi8(text[:20_000]):
        raise CorpusError("its letters read as KOI8-R would if taken for Windows-1251. Add: --encoding koi8-r")
    suffixes = {suffix.lower() for suffix in name.suffixes}
    is_named_as_table = bool(suffixes & _TABLE_SUFFIXES)
    if reading := read_json(head, chunks, options, companions):
        return reading
    lines = [line for line in text.split("\n") if line.strip()] or [""]
    if is_fasttext(lines):
        return read_fasttext(lines, chunks, options)
    if reading := read_delimited(head, chunks, options, is_named_as_table):
        return reading
    if is_named_as_table or options.columns or is_table(text):
        raise no_text_column(split_rows(lines[0][:1000], separator_of(text)[0])[0], options)
    may_be_plain = named or (".txt" in suffixes and not _NOTES.search(name.name))
    if reading := read_plain(lines, chunks, options.platform or UNKNOWN) if may_be_plain else None:
        return reading
    raise UnrecognisedError(f"no tweets were recognised in it. {_KNOWN}")


def _is_koi8(text: str) -> bool:
    """Its cases come out swapped: Привет is рТЙЧЕФ."""
    words = re.findall("[А-Яа-я]{3,}", text)
    is_swapped = sum(word[1:].isupper() for word in words) > 0.8 * len(words) > 0
    return is_swapped and any(word[0].islower() or word in ("ЮФП", "ЬФП", "ЛБЛ", "ЧУЕ") for word in words)
