"""fastText's supervised format: one text a line, with its labels as words that begin with __label__."""

import re
from functools import partial

from corpus.options import ReadOptions
from corpus.readers.headers import find_fields
from corpus.readers.records import Contents, Record, Reject
from corpus.readers.streams import BAD_BYTES, Chunks, line_jobs
from corpus.readers.tables.column_meanings import complete_layout
from corpus.readers.tables.layout import Layout
from corpus.readers.tables.rows import read_rows

# fastText's own sample data has a comma after the label.
_LABEL = re.compile(r"(?<!\S)__label__([^\s,]+)(?: ?,)?\s*")
_LINES_TRIED = 200


def is_fasttext(lines: list[str]) -> bool:
    """Whether a fifth of the lines have a label. A table may spell its labels so too, but has a header."""
    first = re.split("[,;\t|]", lines[0][:1000])
    has_header = len(first) > 1 and "text" in find_fields(first, {}) and not _LABEL.search(lines[0])
    tried = lines[:_LINES_TRIED]
    labelled = sum(_LABEL.search(line) is not None for line in tried)
    return not has_header and 5 * labelled >= len(tried)


def read_fasttext(lines: list[str], chunks: Chunks, options: ReadOptions) -> Contents:
    fields = {"text": 0} if options.columns.get("label") == "" else {"text": 0, "label": 1}
    layout = Layout("fastText", fields, 2, ("text", "__label__"), options=options)
    layout = complete_layout(layout, [_row(line) for line in lines], options)
    return Contents(layout.format, line_jobs(partial(_parse, layout), chunks))


def _row(line: str) -> tuple[str, list[str]]:
    """Splits a line into its text and its labels."""
    return _LABEL.sub("", line).strip(), _LABEL.findall(line)


def _parse(layout: Layout, first_line: int, block: bytes) -> list[Record]:
    rejects: list[Record] = []
    lines = []
    rows = []
    for line, raw in enumerate(block.split(b"\n"), first_line):
        try:
            text = raw.decode()
        except UnicodeDecodeError:
            rejects.append(Reject.of(line, BAD_BYTES, raw))
            continue
        if text.strip():
            lines.append(line)
            rows.append(_row(text))
    return read_rows(layout, lines, rows) + rejects
