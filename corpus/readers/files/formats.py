"""Recognising a file's format by its content."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath

from corpus.errors import CorpusError
from corpus.options import ReadOptions
from corpus.readers.files import parquet_files, sqlite_files
from corpus.readers.files.containers import spooled
from corpus.readers.files.delimited import is_table, read_delimited, separator_of, split_rows
from corpus.readers.files.fasttext import is_fasttext, read_fasttext
from corpus.readers.files.inputs import Opened
from corpus.readers.files.json_files import read_json
from corpus.readers.files.mysql_dump import is_mysql_dump, read_mysql_dump
from corpus.readers.files.plain import is_lexicon, is_plain, read_plain
from corpus.readers.files.sentirueval import is_sentirueval, read_sentirueval
from corpus.readers.files.spreadsheets import read_workbook
from corpus.readers.platforms.telegram_html import is_telegram_html, read_telegram_html
from corpus.readers.records import Contents, UnrecognisedError
from corpus.readers.streams import Chunks, as_utf8, peek, unix_newlines
from corpus.readers.tables.finding_columns import no_text_column
from corpus.scheme import UNKNOWN

_CONTROL = re.compile(rb"[\0-\x08\x0e-\x19]")
_MARKUP = re.compile(rb"\s*<[?!A-Za-z]")
_TABLE_SUFFIXES = {".csv", ".tsv"}
_NOTES = re.compile(r"(?i)readme|licen[sc]e|changelog|прочти|описание")
_KNOWN = "See docs/sources.md for the formats that can be read."


@contextmanager
def open_contents(opened: Opened, options: ReadOptions) -> Iterator[Contents]:
    """Recognises a file's format, and cuts the file into jobs that parse it."""
    head, chunks = peek(opened.member.chunks)
    if opened.member.is_workbook:
        with spooled(chunks) as file:
            yield read_workbook(file, options)
    elif head.startswith(parquet_files.SIGNATURE):
        with spooled(chunks) as file:
            yield parquet_files.read_parquet(file, options)
    elif head.startswith(sqlite_files.SIGNATURE):
        with sqlite_files.open_sqlite(chunks, opened.name, options) as contents:
            yield contents
    else:
        yield _read_text(unix_newlines(as_utf8(chunks, options.encoding)), opened, options)


def _read_text(chunks: Chunks, opened: Opened, options: ReadOptions) -> Contents:
    """Tries the formats of text, from the easiest to recognise to the hardest."""
    head, chunks = peek(chunks)
    _check_is_text(head)
    if _MARKUP.match(head):
        return _read_markup(head, chunks, options)
    if is_mysql_dump(head):
        return read_mysql_dump(chunks, options)
    text = head[:200_000].decode(errors="replace")
    if not options.encoding and _is_koi8(text[:20_000]):
        raise CorpusError("its letters read as KOI8-R would if taken for Windows-1251. Add: --encoding koi8-r")
    if contents := read_json(head, chunks, options, opened.companions):
        return contents
    lines = [line for line in text.split("\n") if line.strip()] or [""]
    if is_fasttext(lines):
        return read_fasttext(lines, chunks, options)
    is_named_as_table = not _TABLE_SUFFIXES.isdisjoint(_suffixes(opened))
    if contents := read_delimited(head, chunks, options, is_named_as_table):
        return contents
    if is_named_as_table or options.columns or is_table(text):
        first_row = split_rows(lines[0][:1000], separator_of(text))[0]
        raise no_text_column(first_row, options)
    if is_lexicon(lines):
        raise UnrecognisedError("this is a lexicon, not posts. Store it with: corpus lexicon add FILE --name NAME")
    if _may_be_plain(opened) and is_plain(lines):
        return read_plain(chunks, options.platform or UNKNOWN)
    raise UnrecognisedError(f"no tweets were recognised in it. {_KNOWN}")


def _check_is_text(head: bytes) -> None:
    if not head.strip():
        raise UnrecognisedError("the file is empty.")
    start = head[:4096]
    if len(_CONTROL.findall(start)) > max(len(start) // 20, 3):
        raise UnrecognisedError(f"this is not text (if it is, give its --encoding), nor an archive we know. {_KNOWN}")


def _read_markup(head: bytes, chunks: Chunks, options: ReadOptions) -> Contents:
    if is_telegram_html(head):
        return read_telegram_html(head, chunks, options)
    if is_sentirueval(head):
        return read_sentirueval(chunks)
    raise UnrecognisedError(f"this markup is neither Telegram's messages nor SentiRuEval's XML. {_KNOWN}")


def _suffixes(opened: Opened) -> set[str]:
    return {suffix.lower() for suffix in PurePath(opened.name).suffixes}


def _may_be_plain(opened: Opened) -> bool:
    """Whether a file may be read as one text a line. In a folder, only its name can tell tweets from a README."""
    return opened.is_named or (".txt" in _suffixes(opened) and not _NOTES.search(PurePath(opened.name).name))


def _is_koi8(text: str) -> bool:
    """Whether a text is KOI8-R that was decoded as Windows-1251, which swaps the cases: Привет is рТЙЧЕФ.

    charset_normalizer cannot tell the two apart in a short file, and the wrong letters would be stored in silence.
    """
    words = re.findall("[А-Яа-я]{3,}", text)
    in_capitals = sum(word[1:].isupper() for word in words)
    if in_capitals <= 0.8 * len(words):
        return False
    # People write in capitals too, but not with a small first letter. These four are что, это, как and все.
    return any(word[0].islower() or word in ("ЮФП", "ЬФП", "ЛБЛ", "ЧУЕ") for word in words)
