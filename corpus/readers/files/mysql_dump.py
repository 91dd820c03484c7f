"""The MySQL dump of RuTweetCorp's raw collection."""

import re
from collections.abc import Sequence
from functools import partial

from corpus.options import ReadOptions
from corpus.readers.records import Contents, Record, Reject
from corpus.readers.streams import Chunks, line_jobs
from corpus.readers.tables.by_column import RowsByColumn
from corpus.readers.tables.layout import Layout, rutweetcorp_layout
from corpus.readers.tables.rows import read_rows

_STRING = r"(?:'([^'\\]*+(?:(?:\\.|'')[^'\\]*+)*+)'|NULL)"
_NUMBER = r"(-?\d+|NULL)"
_CELLS = ", ?".join([_NUMBER, _STRING, _STRING, _STRING] + [_NUMBER] * 8)
# A whole row, or else whatever stands before the next one.
_ROW = re.compile(rf"\({_CELLS}\)[,;]?\s*|(.+?)(?:(?<=\),)(?=\(\d+, ?(?:'|NULL))|$)")
_INSERT = re.compile(r"\s*(?:(?:INSERT|REPLACE)\b[^']*?\bVALUES\s*|(?=\(\d))", re.IGNORECASE)  # HeidiSQL indents rows
_NEXT_ROW = re.compile(r"\),\(\d+, ?(?:'|NULL)")
_ESCAPE = re.compile(r"\\(.)|''")
_ESCAPED = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a", None: "'"}
_NOT_A_ROW = "not a row of RuTweetCorp's 12 columns"
_TEXT = 3  # the column
_OPENINGS = (b"--", b"/*", b"INSERT", b"DROP", b"CREATE", b"LOCK", b"SET")
_SIGNATURE = re.compile(rb"(?m)^(?:-- (?:MySQL|MariaDB|phpMyAdmin SQL) [dD]ump|INSERT INTO \S+.{0,300}VALUES\s*\()")


def is_mysql_dump(head: bytes) -> bool:
    return head.lstrip().startswith(_OPENINGS) and _SIGNATURE.search(head) is not None


def read_mysql_dump(chunks: Chunks, options: ReadOptions) -> Contents:
    layout = rutweetcorp_layout(options)
    return Contents("MySQL dump", line_jobs(partial(_parse, layout), chunks))


def _parse(layout: Layout, first_line: int, block: bytes) -> list[Record]:
    rejects: list[Record] = []
    lines = []
    rows = []
    # MySQL's three-byte utf8 mangled emoji; the paper's filter drops such texts by their U+FFFD.
    for line, statement in enumerate(block.decode(errors="replace").split("\n"), first_line):
        start = _start_of_rows(statement)
        if start is None:
            continue
        found = _ROW.findall(statement, start)
        whole = [row for row in found if not row[-1]]
        if len(whole) < len(found):
            rejects += [Reject.of(line, _NOT_A_ROW, row[-1]) for row in found if row[-1]]
        lines += [line] * len(whole)
        rows += whole
    if not rows:
        return rejects
    columns: list[Sequence[str]] = list(zip(*rows, strict=True))
    del columns[-1]  # what was not parsed
    columns[_TEXT] = [_unescaped(text) if "\\" in text or "''" in text else text for text in columns[_TEXT]]
    return read_rows(layout, lines, RowsByColumn(columns)) + rejects


def _start_of_rows(line: str) -> int | None:
    """Finds where a line's rows begin. None if it has no rows."""
    if insert := _INSERT.match(line):
        return insert.end()
    # After a line break that was not escaped, the statement's other rows are on a line that begins within a text.
    is_comment = line.startswith(("--", "/*"))
    return 0 if not is_comment and _NEXT_ROW.search(line) else None


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), text)
