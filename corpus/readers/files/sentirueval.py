"""SentiRuEval's phpMyAdmin XML, with a label for each company that a tweet names."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple
from xml.parsers import expat

from corpus.errors import CorpusError
from corpus.readers.fields import extra_of
from corpus.readers.labels import SIGNS
from corpus.readers.records import (
    DEEPEST_RECORD,
    LARGEST_RECORD,
    TOO_DEEP,
    TOO_LARGE,
    Contents,
    ParseJob,
    Record,
    Tweet,
)
from corpus.readers.streams import Chunks
from corpus.readers.tables.layout import Layout
from corpus.readers.tables.rows import read_rows
from corpus.scheme import MIXED

_COLUMNS = {"twitid": "tweet_id", "date": "created_at", "name": "author", "text": "text"}
_FIELDS = {field: index for index, field in enumerate([*_COLUMNS.values(), "label"])}
_LAYOUT = Layout("SentiRuEval", _FIELDS, 5, platform="x")


class _Row(NamedTuple):
    line: int
    cells: list[str | None]
    labels_by_company: dict[str, str]


def is_sentirueval(head: bytes) -> bool:
    return b"<pma_xml_export" in head or b"<column " in head


def read_sentirueval(chunks: Chunks) -> Contents:
    return Contents(_LAYOUT.format, _jobs(chunks))


def _jobs(chunks: Chunks) -> Iterator[ParseJob]:
    tables = _Tables()
    for chunk in chain(chunks, [None]):
        failure = tables.feed(chunk)
        yield partial(_parse, tables.rows)
        tables.rows = []
        if failure:
            raise CorpusError(f"the XML is damaged or cut off: {failure}. What came before is stored.")


def _parse(rows: list[_Row]) -> list[Record]:
    records = []
    for row in rows:
        for record in read_rows(_LAYOUT, [row.line], [row.cells]):
            if isinstance(record, Tweet):
                record.extra = extra_of(row.labels_by_company)
            records.append(record)
    return records


def _row_of(line: int, columns: dict[str, str]) -> _Row:
    """Makes a row of a tweet's columns. All but ours and `id`, a row number, are companies."""
    labels_by_company = {
        name: SIGNS.get(cell.strip(), MIXED)
        for name, cell in columns.items()
        if name not in _COLUMNS and name != "id" and cell.strip() not in ("NULL", "")
    }
    labels = set(labels_by_company.values())
    label = MIXED if len(labels) > 1 else next(iter(labels), None)
    return _Row(line, [*map(columns.get, _COLUMNS), label], labels_by_company)


class _Tables:
    """Gathers a row from each <table> element, which is one tweet."""

    def __init__(self) -> None:
        self.rows: list[_Row] = []
        self._cells: dict[str, str] = {}
        self._text: list[str] = []
        self._open: list[tuple[str, int]] = []
        self._since_row = 0
        self._parser = expat.ParserCreate("utf-8")
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = self._text.append
        self._parser.EntityDeclHandler = self._refuse_entity

    def feed(self, chunk: bytes | None) -> str | None:
        """Parses the next chunk, or with None the end. Returns what is wrong, if anything."""
        self._since_row += len(chunk or b"")
        try:
            self._parser.Parse(chunk or b"", chunk is None)
        except expat.ExpatError as error:
            return str(error)
        return TOO_LARGE if self._since_row > LARGEST_RECORD else None

    def _refuse_entity(self, *declaration: object) -> None:
        raise expat.ExpatError("it declares entities, which can expand without bound")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._open.append((attributes.get("name", "").lower(), self._parser.CurrentLineNumber))
        self._text.clear()
        if len(self._open) > DEEPEST_RECORD:
            raise expat.ExpatError(TOO_DEEP)

    def _end(self, tag: str) -> None:
        name, line = self._open.pop()
        if tag == "column":
            self._cells[name] = "".join(self._text)
        elif tag == "table":
            self.rows.append(_row_of(line, self._cells))
            self._cells = {}
            self._since_row = 0
