"""CSV and TSV, RuTweetCorp's among them."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from corpus.options import ReadOptions
from corpus.readers.files.regular_csv import RegularRows, find_regular_rows, read_regular_columns
from corpus.readers.records import LARGEST_RECORD, TOO_LARGE, Contents, ParseJob, Record, Reject, Remark
from corpus.readers.streams import BAD_BYTES, FIRST_CHUNK, Chunks, line_blocks
from corpus.readers.tables import keyed
from corpus.readers.tables.by_column import RowsByColumn
from corpus.readers.tables.column_meanings import complete_layout
from corpus.readers.tables.finding_columns import HEADER_WITHIN, find_layout, guess_layout
from corpus.readers.tables.layout import SAMPLE_ROWS, Layout, table_contents
from corpus.readers.tables.rows import read_block

SEPARATORS = ",;\t|"
_ONE_COLUMN = "\x1f"  # a separator that no file has
_LONGEST_QUOTED = 2**20  # past this, a quote that has not closed is taken as never closing
_MISQUOTED = 'a quote is not closed, or is not doubled inside a quoted cell (write it as "")'
_SWALLOWED = Remark("hold lines that look like rows of the table. Check the file for a stray quote")
_UNDECODED = re.compile("[\udc80-\udcff]")
_AFTER_PUNCTUATION = re.compile(r"[ )(]|-\D")


@dataclass(frozen=True)
class _Dialect:
    separator: str
    padded: bool = False  # a space follows each separator

    def reader(self, lines: Iterable[str], quoting: bool = True, strict: bool = False) -> "csv.Reader":  # type: ignore[name-defined]
        csv.field_size_limit(LARGEST_RECORD)
        return csv.reader(
            lines,
            delimiter=self.separator,
            skipinitialspace=self.padded,
            quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
            strict=strict,
        )

    def rows(self, text: str, limit: int | None = None) -> list[list[str]]:
        return list(islice(self.reader(_lines_of(text)), limit))


def _lines_of(text: str) -> io.StringIO:
    return io.StringIO(text, newline="\n")


def split_rows(text: str, separator: str) -> list[list[str]]:
    return _Dialect(separator, padded=True).rows(text)


def separator_of(text: str, separators: str = SEPARATORS) -> str:
    """Picks the separator that gives the most rows of one width."""
    return max(separators, key=partial(_regularity, text))


def is_table(text: str) -> bool:
    return "\n" in text.strip() and any(_regularity(text, separator) >= 0.8 for separator in SEPARATORS)


def _regularity(text: str, separator: str) -> float:
    """The share of the first rows that a separator cuts into the same number of cells.

    In prose a comma is followed by a space or a bracket, so such a row counts for half.
    """
    rows = [row for row in _Dialect(separator).rows(text[:100_000], SAMPLE_ROWS) if any(row)]
    votes: dict[int, float] = defaultdict(float)
    for row in rows:
        if len(row) > 1:
            is_prose = separator != "\t" and all(map(_AFTER_PUNCTUATION.match, row[1:]))
            votes[len(row)] += 0.5 if is_prose else 1
    return max(votes.values(), default=0) / max(len(rows), 1)


def read_delimited(head: bytes, chunks: Chunks, options: ReadOptions, is_named_as_table: bool) -> Contents | None:
    """Reads a file as a table. Returns None if no column of texts is found."""
    if len(head) > FIRST_CHUNK // 2:  # more may follow, so the last line may be cut
        head = head[: head.rfind(b"\n") + 1]
    sample = head.decode(errors="replace")
    recognised = _recognise(sample, options, is_named_as_table)
    if recognised is None:
        return None
    layout, dialect = recognised
    reader = dialect.reader(_lines_of(sample))
    above_data = list(islice(reader, layout.first_row))
    first_line = reader.line_num + 1
    layout = complete_layout(layout, above_data + list(reader), options)
    format = "CSV" if layout.format in ("table", keyed.FORMAT) else layout.format
    return table_contents(format, _jobs(chunks, layout, dialect, first_line), layout)


def _recognise(sample: str, options: ReadOptions, is_named_as_table: bool) -> tuple[Layout, _Dialect] | None:
    """Picks the separator under which the header names the most fields, or else guesses the columns."""
    likeliest = separator_of(sample) if is_table(sample) else _ONE_COLUMN

    def merit(candidate: tuple[Layout, _Dialect]) -> tuple[int, bool, int]:
        layout, dialect = candidate
        return len(layout.fields), dialect.separator == likeliest, layout.width

    if candidates := list(_layouts_by_header(sample, options)):
        return max(candidates, key=merit)
    if likeliest == _ONE_COLUMN and not is_named_as_table:
        return None
    dialect = _Dialect(likeliest)
    layout = guess_layout(dialect.rows(sample, SAMPLE_ROWS), options)
    return (layout, dialect) if layout else None


def _layouts_by_header(sample: str, options: ReadOptions) -> Iterator[tuple[Layout, _Dialect]]:
    for separator in SEPARATORS:
        top = _Dialect(separator).rows(sample, HEADER_WITHIN)
        if layout := find_layout(top, options):
            first = top[layout.first_row - 1] if layout.header else top[layout.first_row]
            padded = len(first) > 1 and all(cell.startswith(" ") for cell in first[1:])
            yield layout, _Dialect(separator if layout.width > 1 else _ONE_COLUMN, padded)


def _jobs(chunks: Chunks, layout: Layout, dialect: _Dialect, first_line: int) -> Iterator[ParseJob]:
    cutter = _RowCutter(layout, dialect, first_line)
    for line, block in line_blocks(chunks):
        if block is None:
            yield from cutter.cut(b"", more_follows=False)
            yield partial(list, [Reject(line, TOO_LARGE)])
            cutter = _RowCutter(layout, dialect, line + 1)
            continue
        if line < first_line:
            block = block.split(b"\n", first_line - line)[-1]  # without the title and the header
        yield from cutter.cut(block, more_follows=True)
    yield from cutter.cut(b"", more_follows=False)


class _RowCutter:
    """Cuts lines into jobs of whole rows. A row that breaks the rules of quoting costs one line, not those after it."""

    def __init__(self, layout: Layout, dialect: _Dialect, first_line: int) -> None:
        self._layout = layout
        self._dialect = dialect
        self._line = first_line
        self._pending = b""  # a row whose quoted cell may go on in the next block
        self._spaces_after_cell = re.compile(f'" +(?=[{re.escape(dialect.separator)}\n])')

    def cut(self, block: bytes, more_follows: bool) -> Iterator[ParseJob]:
        block = self._pending + block
        rows = None if self._dialect.padded else find_regular_rows(block, self._dialect.separator)
        if rows is None or not more_follows or len(block) - rows.size >= _LONGEST_QUOTED:
            yield from self._cut_irregular(block, more_follows)
            return
        yield partial(_parse_regular, self._layout, self._dialect, self._line, block[: rows.size], rows)
        self._line += rows.line_count
        self._pending = block[rows.size :]

    def _cut_irregular(self, block: bytes, more_follows: bool) -> Iterator[ParseJob]:
        lines = block.splitlines(keepends=True)
        # Only quotes and separators matter here, so any byte may stand for itself. Spaces after a cell do no harm.
        checked = _lines_of(self._spaces_after_cell.sub('"', block.decode("latin-1"))).readlines()
        start = 0
        while start < len(lines):
            whole, seen = self._count_lines(checked, start)
            if whole:
                yield self._job(lines[start : start + whole], well_formed=True)
                start += whole
            elif more_follows and start + seen == len(lines) and sum(map(len, lines[start:])) < _LONGEST_QUOTED:
                break
            else:
                yield self._job([lines[start]], well_formed=False)
                start += 1
        self._pending = b"".join(lines[start:])

    def _count_lines(self, lines: list[str], start: int) -> tuple[int, int]:
        """Counts the lines from `start` that make well-formed rows, and those that were read before csv gave up."""
        reader = self._dialect.reader(map(lines.__getitem__, range(start, len(lines))), strict=True)
        whole = 0
        with suppress(csv.Error):
            for _ in reader:
                whole = reader.line_num
        return whole, reader.line_num

    def _job(self, lines: list[bytes], well_formed: bool) -> ParseJob:
        parse = _parse if well_formed else _parse_misquoted
        job = partial(parse, self._layout, self._dialect, self._line, b"".join(lines))
        self._line += len(lines)
        return job


def _parse_regular(
    layout: Layout, dialect: _Dialect, first_line: int, block: bytes, found: RegularRows
) -> list[Record]:
    columns = read_regular_columns(block, dialect.separator, layout.width)
    if columns is None:
        return _parse(layout, dialect, first_line, block)
    is_tall = found.last_lines - found.first_lines >= 2
    tall_rows = RowsByColumn([column.filter(is_tall) for column in columns])
    problems: list[Record] = [_SWALLOWED for row in tall_rows if _holds_rows(row, dialect.separator)]
    lines = (first_line + found.first_lines).tolist()
    return read_block(layout, lines, RowsByColumn(columns)) + problems


def _parse(layout: Layout, dialect: _Dialect, first_line: int, block: bytes, quoting: bool = True) -> list[Record]:
    try:
        text = block.decode()
        has_bad_bytes = False
    except UnicodeDecodeError:
        text = block.decode(errors="surrogateescape")
        has_bad_bytes = True
    reader = dialect.reader(_lines_of(text), quoting)
    problems: list[Record] = []
    lines = []
    rows = []
    line = first_line
    for row in reader:
        next_line = first_line + reader.line_num
        if has_bad_bytes and _UNDECODED.search("".join(row)):
            problems.append(Reject.of(line, BAD_BYTES, dialect.separator.join(row)))
        elif row:
            if next_line - line > 2 and _holds_rows(row, dialect.separator):
                problems.append(_SWALLOWED)
            lines.append(line)
            rows.append([cell.strip() for cell in row] if dialect.padded else row)
        line = next_line
    return read_block(layout, lines, rows) + problems


def _holds_rows(row: Sequence[Any], separator: str) -> bool:
    """Whether a cell seems to enclose other rows, as when a stray quote is closed by a later one."""
    inner_lines = max(row, key=len).split("\n")[1:-1]
    fewest = 1 if separator == "\t" else 3  # people do write commas without a space
    if len(row) < 2 or len(inner_lines) < fewest:
        return False
    return all(line.count(separator) == len(row) - 1 and f"{separator} " not in line for line in inner_lines)


def _parse_misquoted(layout: Layout, dialect: _Dialect, line: int, raw: bytes) -> list[Record]:
    """Rejects a line with a stray quote, unless its writer does not quote cells at all: "Привет" — сказал он."""
    cells = raw.strip().split(dialect.separator.encode())
    has_quoted_cell = any(len(cell) > 1 and cell.startswith(b'"') and cell.endswith(b'"') for cell in cells)
    quotes_are_paired = raw.count(b'"') % 2 == 0
    if dialect.separator in ("\t", _ONE_COLUMN) or (quotes_are_paired and not has_quoted_cell):
        return _parse(layout, dialect, line, raw, quoting=False)
    return [Reject.of(line, _MISQUOTED, raw)]
