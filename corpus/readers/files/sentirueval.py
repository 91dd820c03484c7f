"""SentiRuEval's phpMyAdmin XML, with a label for each company that a tweet names."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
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


def is_sentirueval(head: bytes) -> bool:
    return b"<pma_xml_export" in head or b"<column " in head


def read_sentirueval(chunks: Chunks) -> Contents:
    return Contents(_LAYOUT.format, _blocks(chunks))


def _blocks(chunks: Chunks) -> Iterator[ParseJob]:
    tables = _Tables()
    for chunk in chain(chunks, [None]):
        failure = tables.feed(chunk)
        yield partial(_parse, tables.lines, tables.rows, tables.companies)
        tables.lines = []
        tables.rows = []
        tables.companies = []
        if failure:
            raise CorpusError(f"the XML is damaged or cut off: {failure}. What came before is stored.")


def _parse(lines: list[int], rows: list[list[str | None]], companies: list[dict[str, str]]) -> list[Record]:
    records = []
    for line, row, verdicts in zip(lines, rows, companies, strict=True):
        for record in read_rows(_LAYOUT, [line], [row]):
            if isinstance(record, Tweet):
                record.extra = extra_of(verdicts)
            records.append(record)
    return records


class _Tables:
    """Each <table> element is a tweet."""

    def __init__(self) -> None:
        self.lines: list[int] = []
        self.rows: list[list[str | None]] = []
        self.companies: list[dict[str, str]] = []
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
            row = [self._cells.pop(column, None) for column in _COLUMNS]
            self._cells.pop("id", None)  # a row number
            named = {name: cell.strip() for name, cell in self._cells.items() if cell.strip() not in ("NULL", "")}
            self.companies.append({company: SIGNS.get(sign, MIXED) for company, sign in named.items()})
            verdicts = set(self.companies[-1].values())
            self.rows.append([*row, MIXED if len(verdicts) > 1 else next(iter(verdicts), None)])
            self.lines.append(line)
            self._cells = {}
            self._since_row = 0
