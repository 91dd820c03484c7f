"""The MySQL dump of RuTweetCorp's raw collection."""

import re
from functools import partial

from corpus.options import ReadOptions
from corpus.readers.records import TOO_LARGE, Contents, Record, Reject
from corpus.readers.streams import Chunks, line_blocks
from corpus.readers.tables.layout import Layout, rutweetcorp_layout
from corpus.readers.tables.rows import read_rows

_STRING = r"(?:'([^'\\]*+(?:(?:\\.|'')[^'\\]*+)*+)'|NULL)"
_NUMBER = r"(-?\d+|NULL)"
_CELLS = ", ?".join([_NUMBER, _STRING, _STRING, _STRING] + [_NUMBER] * 8)
# A whole row, or else whatever stands before the next one.
_ROW = re.compile(rf"\({_CELLS}\)[,;]?\s*|(.+?)(?:(?<=\),)(?=\(\d+, ?(?:'|NULL))|$)")
_INSERT = re.compile(r"(?:INSERT|REPLACE)\b[^']*?\bVALUES\s*|(?=\(\d)", re.IGNORECASE)
_ESCAPE = re.compile(r"\\(.)|''")
_ESCAPED = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a", None: "'"}
_SIGNATURE = re.compile(rb"(?m)^(?:-- (?:MySQL|MariaDB|phpMyAdmin SQL) [dD]ump|INSERT INTO \S+.{0,300}VALUES\s*\()")


def is_mysql_dump(head: bytes) -> bool:
    start = head.lstrip()[:20]
    return start.startswith((b"--", b"/*", b"INSERT", b"DROP", b"CREATE", b"LOCK", b"SET")) and bool(
        _SIGNATURE.search(head)
    )


def read_mysql_dump(chunks: Chunks, options: ReadOptions) -> Contents:
    layout = rutweetcorp_layout(options)
    return Contents("MySQL dump", (partial(_parse, layout, line, block) for line, block in line_blocks(chunks)))


def _parse(layout: Layout, first_line: int, block: bytes | None) -> list[Record]:
    if block is None:
        return [Reject(first_line, TOO_LARGE)]
    rejects: list[Record] = []
    lines = []
    rows = []
    # MySQL's three-byte utf8 mangled emoji; the paper's filter drops such texts by their U+FFFD.
    for line, statement in enumerate(block.decode(errors="replace").split("\n"), first_line):
        if start := _INSERT.match(statement):
            for *row, rest in _ROW.findall(statement, start.end()):
                if rest:
                    rejects.append(Reject.of(line, "not a row of RuTweetCorp's 12 columns", rest))
                    continue
                if "\\" in row[3] or "''" in row[3]:
                    row[3] = _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), row[3])
                lines.append(line)
                rows.append(row)
    return read_rows(layout, lines, rows) + rejects
