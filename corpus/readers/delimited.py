"""CSV and TSV, RuTweetCorp's among them."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from corpus.readers.layout import HEADER_WITHIN, Layout, find_layout, settle
from corpus.readers.records import LARGEST_RECORD, TOO_LARGE, Block, Reading, ReadOptions, Record, Reject, Remark
from corpus.readers.rows import read_rows
from corpus.readers.streams import BAD_BYTES, Chunks, line_blocks

SEPARATORS = ",;\t|"
_ONE_COLUMN = "\x1f"
_LONGEST_QUOTED = 2**20  # past this, a quote that has not closed is taken as never closing
_SWALLOWED = Remark("hold lines that look like rows of the table. Check the file for a stray quote")
_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class _Syntax:
    separator: str
    padded: bool = False  # a space follows each separator

    def reader(self, text: str, quoting: bool = True) -> "csv.Reader":  # type: ignore[name-defined]
        csv.field_size_limit(LARGEST_RECORD)
        return csv.reader(
            io.StringIO(text, newline="\n"),
            delimiter=self.separator,
            skipinitialspace=self.padded,
            quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        )

    def patterns(self) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
        """Any number of well-formed rows; and a row that ends inside a quote."""
        mark, space = re.escape(self.separator), " *+" if self.padded else ""
        opened = r'"[^"]*+(?:""[^"]*+)*+'
        cell = rf'{space}(?:{opened}" *+|(?!")[^{mark}\n]*+)'
        return (
            re.compile(rf"(?:{cell}(?:{mark}{cell})*+\n)*+".encode()),
            re.compile(rf"(?:{cell}{mark})*+{space}{opened}\Z".encode()),
        )


def read_delimited(head: bytes, chunks: Chunks, options: ReadOptions) -> Reading | None:
    sample = head[: head.rfind(b"\n") + 1 if len(head) > 2**19 else None].decode(errors="replace")
    found = []
    for separator in SEPARATORS:
        top = list(islice(_Syntax(separator).reader(sample), HEADER_WITHIN))
        if layout := find_layout(top, options):
            header = top[layout.first_row - 1] if layout.header else top[layout.first_row]
            padded = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
            found.append((layout, _Syntax(separator if layout.width > 1 else _ONE_COLUMN, padded)))
    if not found:
        return None
    layout, syntax = max(found, key=lambda pair: (len(pair[0].fields), pair[0].width))
    reader = syntax.reader(sample)
    above = list(islice(reader, layout.first_row))
    first_line = reader.line_num + 1
    layout = settle(layout, above + list(reader), options)
    return Reading("CSV" if layout.format == "table" else layout.format, _blocks(chunks, layout, syntax, first_line))


def _blocks(chunks: Chunks, layout: Layout, syntax: _Syntax, first_line: int) -> Iterator[Block]:
    """Cuts between rows. A row that breaks the quoting rules costs one line, not the rows after it."""
    good_rows, open_row = syntax.patterns()
    line, pending = first_line, b""

    def drain(more_follows: bool) -> Iterator[Block]:
        nonlocal line, pending
        start = 0
        while start < len(pending):
            rows = good_rows.match(pending, start)
            end = rows.end() if rows else start
            if end > start:
                yield partial(_parse, layout, syntax, line, pending[start:end])
            elif more_follows and len(pending) - start < _LONGEST_QUOTED and open_row.match(pending, start):
                break
            else:
                end = pending.index(b"\n", start) + 1
                yield partial(_parse_misquoted, layout, syntax, line, pending[start:end])
            line, start = line + pending.count(b"\n", start, end), end
        pending = pending[start:]

    for number, block in line_blocks(chunks):
        if block is None:
            yield from drain(more_follows=False)
            yield partial(list, [Reject(number, TOO_LARGE)])
            line = number + 1
        else:
            above = max(first_line - number, 0)
            pending += block.split(b"\n", above)[-1] if above else block
            yield from drain(more_follows=True)
    yield from drain(more_follows=False)


def _parse(layout: Layout, syntax: _Syntax, first_line: int, block: bytes, quoting: bool = True) -> list[Record]:
    try:
        text, damaged = block.decode(), False
    except UnicodeDecodeError:
        text, damaged = block.decode(errors="surrogateescape"), True
    reader = syntax.reader(text, quoting)
    others: list[Record] = []
    lines, rows, line = [], [], first_line
    for row in reader:
        if damaged and _UNDECODED.search("".join(row)):
            others.append(Reject.of(line, BAD_BYTES, syntax.separator.join(row)))
        elif row:
            if first_line + reader.line_num - line > 2 and _holds_rows(row, syntax):
                others.append(_SWALLOWED)
            lines.append(line)
            rows.append([cell.strip() for cell in row] if syntax.padded else row)
        line = first_line + reader.line_num
    return read_rows(layout, lines, rows) + others


def _holds_rows(row: list[str], syntax: _Syntax) -> bool:
    """A stray quote that a later one happens to close is well-formed, and shows only by what it encloses."""
    inner = max(row, key=len).split("\n")[1:-1]
    mark = syntax.separator
    fits = all(line.count(mark) == len(row) - 1 > 0 and f"{mark} " not in line for line in inner)
    return fits and len(inner) >= (1 if mark == "\t" else 3)  # people do write commas without a space


def _parse_misquoted(layout: Layout, syntax: _Syntax, line: int, block: bytes) -> list[Record]:
    # "Привет" — сказал он: whoever wrote this did not quote cells at all.
    if syntax.separator in ("\t", _ONE_COLUMN) or (block.count(b'"') % 2 == 0 and not _quotes_cells(block, syntax)):
        return _parse(layout, syntax, line, block, quoting=False)
    return [Reject.of(line, "a quote is not closed, or is not doubled inside a quoted cell", block)]


def _quotes_cells(block: bytes, syntax: _Syntax) -> bool:
    return any(
        len(cell) > 1 and cell[0] == cell[-1] == ord('"') for cell in block.strip().split(syntax.separator.encode())
    )
