"""CSV and TSV, RuTweetCorp's among them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from corpus.options import ReadOptions
from corpus.readers.records import LARGEST_RECORD, TOO_LARGE, Contents, ParseJob, Record, Reject, Remark
from corpus.readers.streams import BAD_BYTES, Chunks, line_blocks
from corpus.readers.tables import keyed
from corpus.readers.tables.column_meanings import settle
from corpus.readers.tables.finding_columns import HEADER_WITHIN, find_layout, guess_layout
from corpus.readers.tables.layout import Layout, described
from corpus.readers.tables.rows import read_block, read_rows

SEPARATORS = ",;\t|"
_ONE_COLUMN = "\x1f"
_LONGEST_QUOTED = 2**20  # past this, a quote that has not closed is taken as never closing
_LONGEST_MISQUOTED = 10_000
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
        mark = re.escape(self.separator)
        space = " *+" if self.padded else ""
        opened = r'"[^"]*+(?:""[^"]*+)*+'
        cell = rf'{space}(?:{opened}" *+|(?!")[^{mark}\n]*+)'
        return (
            re.compile(rf"(?:{cell}(?:{mark}{cell})*+\n)*+".encode()),
            re.compile(rf"(?:{cell}{mark})*+{space}{opened}\Z".encode()),
        )


def split_rows(text: str, separator: str) -> list[list[str]]:
    return list(_Syntax(separator, padded=True).reader(text))


def separator_of(text: str, separators: str = SEPARATORS) -> tuple[str, float]:
    """The one that gives the most rows of one width, and the share of rows that it does so for.

    In prose a comma is followed by a space, or a bracket: such a row counts for a little less.
    """

    def regularity(separator: str) -> float:
        rows = [row for row in islice(_Syntax(separator).reader(text[:100_000]), 200) if any(row)]
        widths: Counter[int] = Counter()
        for row in rows:
            is_prose = separator != "\t" and all(re.match(r"[ )(]|-\D", cell) for cell in row[1:])
            widths[len(row)] += (len(row) > 1) * (0.5 if is_prose else 1)  # type: ignore[assignment]
        return max(widths.values(), default=0) / max(len(rows), 1)

    return max(((separator, regularity(separator)) for separator in separators), key=lambda pair: pair[1])


def is_table(text: str) -> bool:
    return text.strip().count("\n") > 0 and separator_of(text)[1] >= 0.8


def read_delimited(head: bytes, chunks: Chunks, options: ReadOptions, is_named_as_table: bool) -> Contents | None:
    sample = head[: head.rfind(b"\n") + 1 if len(head) > 2**19 else None].decode(errors="replace")
    found = []
    for separator in SEPARATORS:
        top = list(islice(_Syntax(separator).reader(sample), HEADER_WITHIN))
        if layout := find_layout(top, options):
            header = top[layout.first_row - 1] if layout.header else top[layout.first_row]
            padded = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
            found.append((layout, _Syntax(separator if layout.width > 1 else _ONE_COLUMN, padded)))
    likeliest = separator_of(sample)[0] if is_table(sample) else _ONE_COLUMN
    if not found and (likeliest != _ONE_COLUMN or is_named_as_table):
        layout = guess_layout(list(islice(_Syntax(likeliest).reader(sample), 200)), options)
        found = [(layout, _Syntax(likeliest))] if layout else []
    if not found:
        return None
    layout, syntax = max(found, key=lambda pair: (len(pair[0].fields), pair[1].separator == likeliest, pair[0].width))
    reader = syntax.reader(sample)
    above = list(islice(reader, layout.first_row))
    first_line = reader.line_num + 1
    layout = settle(layout, above + list(reader), options)
    format = "CSV" if layout.format in ("table", keyed.FORMAT) else layout.format
    return described(format, _blocks(chunks, layout, syntax, first_line), layout)


def _blocks(chunks: Chunks, layout: Layout, syntax: _Syntax, first_line: int) -> Iterator[ParseJob]:
    """Cuts between rows. A row that breaks the quoting rules costs one line, not the rows after it."""
    good_rows, open_row = syntax.patterns()
    line = first_line
    pending = b""

    def drain(more_follows: bool) -> Iterator[ParseJob]:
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
            line = line + pending.count(b"\n", start, end)
            start = end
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
        text = block.decode()
        damaged = False
    except UnicodeDecodeError:
        text = block.decode(errors="surrogateescape")
        damaged = True
    reader = syntax.reader(text, quoting)
    others: list[Record] = []
    lines = []
    rows = []
    line = first_line
    for row in reader:
        if damaged and _UNDECODED.search("".join(row)):
            others.append(Reject.of(line, BAD_BYTES, syntax.separator.join(row)))
        elif row:
            if first_line + reader.line_num - line > 2 and _holds_rows(row, syntax):
                others.append(_SWALLOWED)
            lines.append(line)
            rows.append([cell.strip() for cell in row] if syntax.padded else row)
        line = first_line + reader.line_num
    return read_block(layout, lines, rows) + others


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
    # "Смотрели "Зимний сад" вчера": a cell ends at the first quote that a separator follows.
    mark = re.escape(syntax.separator)
    text = block.decode(errors="replace")
    cells = (
        list(re.finditer(rf'(?:"(.*?)"|((?!")[^{mark}\n]*))[{mark}\n]', text)) if len(text) < _LONGEST_MISQUOTED else []
    )
    if len(cells) == layout.width and sum(len(cell[0]) for cell in cells) == len(text) and "\ufffd" not in text:
        return read_rows(layout, [line], [[cell[1] or cell[2] or "" for cell in cells]])
    return [Reject.of(line, "a quote is not closed, or is not doubled inside a quoted cell", block)]


def _quotes_cells(block: bytes, syntax: _Syntax) -> bool:
    return any(
        len(cell) > 1 and cell[0] == cell[-1] == ord('"') for cell in block.strip().split(syntax.separator.encode())
    )
