"""JSON as files hold it: one record a line, an array, an object, or the JavaScript of an X account archive."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain

from corpus.options import ReadOptions
from corpus.readers.companions import archive_part
from corpus.readers.json_records import conventions_of, parse_values
from corpus.readers.json_values import split_objects
from corpus.readers.layout import Layout, described
from corpus.readers.maps import Companions, Conventions
from corpus.readers.records import TOO_LARGE, Contents, Parcel, Record, Reject, UnrecognisedError
from corpus.readers.streams import Chunks, line_blocks

PUBLIC_PARTS = ("tweet", "tweets", "deleted_tweet", "deleted_tweets")

_ASSIGNMENT = re.compile(rb"\s*(?:var )?[A-Za-z_][\w.]{0,80}\s*=\s*[\[{]")
_START = re.compile(rb'\s*(?:\{\s*["}]|\[[\s\[]*(?:\{|\]\s*$|$))')
_SAMPLE = 2000


def read_json(head: bytes, chunks: Chunks, options: ReadOptions, companions: Companions) -> Contents | None:
    if archive_part(head) not in ("", *PUBLIC_PARTS):
        raise UnrecognisedError("this part of an X archive holds no public tweets. Give tweets.js or the whole zip.")
    lines = [line for line in head.split(b"\n", _SAMPLE)[:_SAMPLE] if line.strip()]
    parcels: Iterator[Parcel]
    if not _ASSIGNMENT.match(head) and _is_one_a_line(lines[:20]):
        name, conventions, layout = conventions_of(lines, options, companions)
        parcels = (partial(_parse_lines, conventions, layout, *block) for block in line_blocks(chunks))
    elif _ASSIGNMENT.match(head) or _START.match(head):
        batches = filter(None, split_objects(chunks))
        first = next(batches, [])
        name, conventions, layout = conventions_of((raw for _, raw in first[:_SAMPLE]), options, companions)
        parcels = (partial(parse_values, conventions, layout, batch) for batch in chain([first], batches))
    else:
        return None
    return described(name, parcels, layout) if layout else Contents(name, parcels)


def _is_one_a_line(lines: list[bytes]) -> bool:
    """Any line may be broken, the first too."""
    trimmed = [line.strip() for line in lines]
    if len(trimmed) < 2 or trimmed[0] == b"{" or trimmed[0].startswith(b"[") or trimmed[0].endswith(b"["):
        return False
    whole = sum(line.startswith(b"{") and line.endswith((b"}", b"},")) for line in trimmed)
    return whole > 0 and (trimmed[0].startswith(b"{") or 2 * whole >= len(trimmed))


def _parse_lines(conventions: Conventions, layout: Layout | None, first_line: int, block: bytes | None) -> list[Record]:
    if block is None:
        return [Reject(first_line, TOO_LARGE)]
    return parse_values(conventions, layout, enumerate(block.split(b"\n"), first_line))
