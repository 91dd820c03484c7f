"""JSON as files hold it: one record a line, an array, an object, or the JavaScript of an X account archive."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from corpus.options import ReadOptions
from corpus.readers.files.companions import archive_part
from corpus.readers.files.json_records import Sample, examine, parse_values
from corpus.readers.files.json_values import RawValues, split_objects, split_strings
from corpus.readers.maps import Companions, Conventions
from corpus.readers.records import Contents, ParseJob, Record, UnrecognisedError
from corpus.readers.streams import Chunks, line_jobs
from corpus.readers.tables.layout import Layout, table_contents

PUBLIC_PARTS = ("tweet", "tweets", "deleted_tweet", "deleted_tweets")

_ASSIGNMENT = re.compile(rb"\s*(?:var )?[A-Za-z_][\w.]{0,80}\s*=\s*[\[{]")
_START = re.compile(rb'\s*(?:\{\s*["}]|\[[\s\[]*(?:\{|\]\s*$|$))')
_STRINGS = re.compile(rb'\s*\[\s*(?:null\s*,\s*)*"(?:[^"\\\n]|\\.)*+"\s*[,\]]')
# A quoted cell of a CSV file doubles its quotes, and Python prints single ones.
_OBJECT = re.compile(rb'\{\s*(?:"[^"]|""\s*:)')
_OBJECT_IN_STRING = re.compile(rb'"\{(?:\s|\\n)*\\"')
_SAMPLE = 2000


def read_json(head: bytes, chunks: Chunks, options: ReadOptions, companions: Companions) -> Contents | None:
    """Reads a file as JSON. Returns None if it does not begin as JSON does."""
    if archive_part(head) not in ("", *PUBLIC_PARTS):
        raise UnrecognisedError("this part of an X archive holds no public tweets. Give tweets.js or the whole zip.")
    lines = [line for line in head.split(b"\n", _SAMPLE)[:_SAMPLE] if line.strip()]
    if not _ASSIGNMENT.match(head) and _is_one_a_line(lines[:20]):
        sample = examine(lines, options, companions)
        return _contents(sample, line_jobs(partial(_parse_lines, sample.conventions, sample.layout), chunks))
    if _STRINGS.match(head):
        return _read_batches(_strings_as_records(chunks), options, companions)
    if _ASSIGNMENT.match(head) or _START.match(head):
        return _read_batches(split_objects(chunks), options, companions)
    return None


def _read_batches(batches: Iterator[RawValues], options: ReadOptions, companions: Companions) -> Contents:
    batches = filter(None, batches)
    first = next(batches, [])
    sample = examine((raw for _, raw in first[:_SAMPLE]), options, companions)
    jobs = (partial(parse_values, sample.conventions, sample.layout, batch) for batch in chain([first], batches))
    return _contents(sample, jobs)


def _contents(sample: Sample, jobs: Iterator[ParseJob]) -> Contents:
    contents = table_contents(sample.format, jobs, sample.layout) if sample.layout else Contents(sample.format, jobs)
    return replace(contents, remarks=sample.unread)


def _strings_as_records(chunks: Chunks) -> Iterator[RawValues]:
    """Makes a record of each string of an array. A string is a text, unless it is a record encoded twice."""
    for items in split_strings(chunks):
        yield [(line, raw if _OBJECT_IN_STRING.match(raw) else b'{"text": %s}' % raw) for line, raw in items]


def _is_one_a_line(lines: list[bytes]) -> bool:
    """Whether these first lines are JSON Lines. Any of them may be broken, the first too."""
    trimmed = [line.strip() for line in lines]
    if trimmed and _OBJECT_IN_STRING.match(trimmed[0]):
        return True
    if len(trimmed) < 2 or trimmed[0] == b"{" or trimmed[0].startswith(b"[") or trimmed[0].endswith(b"["):
        return False
    whole = [line for line in trimmed if line.startswith(b"{") and line.endswith((b"}", b"},"))]
    if trimmed[0].startswith(b"{"):
        return bool(whole)
    return 2 * sum(_OBJECT.match(line) is not None for line in whole) >= len(trimmed)


def _parse_lines(conventions: Conventions, layout: Layout | None, first_line: int, block: bytes) -> list[Record]:
    return parse_values(conventions, layout, enumerate(block.split(b"\n"), first_line))
