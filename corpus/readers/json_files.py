"""JSON as files hold it: one record a line, an array, or the JavaScript of an X account archive."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain

from corpus.readers.api_v2 import Json
from corpus.readers.json_records import Conventions, conventions_of, parse_values
from corpus.readers.json_values import split_objects
from corpus.readers.records import TOO_LARGE, Block, Reading, ReadOptions, Record, Reject, UnrecognisedError
from corpus.readers.streams import Chunks, line_blocks

_ARCHIVE_PART = re.compile(rb"\s*window\.YTD\.(\w+)\.part\d+\s*=")
_START = re.compile(rb'\s*(?:\{\s*["}]|\[[\s\[]*(?:\{|\]\s*$|$))')
_SAMPLE = 2000


def read_json(head: bytes, chunks: Chunks, options: ReadOptions, owner: Json | None) -> Reading | None:
    part = _ARCHIVE_PART.match(head)
    if part and not is_archived_tweets(head):
        raise UnrecognisedError("this part of an X archive holds no public tweets. Give tweets.js or the whole zip.")
    lines = [line for line in head.split(b"\n", _SAMPLE)[:_SAMPLE] if line.strip()]
    if not part and _is_one_a_line(lines[:20]):
        name, conventions = conventions_of(lines, options, owner)
        return Reading(name, (partial(_parse_lines, conventions, *block) for block in line_blocks(chunks)))
    if not (part or _START.match(head)):
        return None
    batches = split_objects(chunks)
    first = next(batches, [])
    name, conventions = conventions_of((raw for _, raw in first[:_SAMPLE]), options, owner)
    blocks: Iterator[Block] = (partial(parse_values, conventions, batch) for batch in chain([first], batches))
    return Reading(name, blocks)


def _is_one_a_line(lines: list[bytes]) -> bool:
    """Any line may be broken, the first too."""
    trimmed = [line.strip() for line in lines]
    if len(trimmed) < 2 or trimmed[0] == b"{" or trimmed[0].startswith(b"[") or trimmed[0].endswith(b"["):
        return False
    whole = sum(line.startswith(b"{") and line.endswith((b"}", b"},")) for line in trimmed)
    return whole > 0 and (trimmed[0].startswith(b"{") or 2 * whole >= len(trimmed))


def _parse_lines(conventions: Conventions, first_line: int, block: bytes | None) -> list[Record]:
    if block is None:
        return [Reject(first_line, TOO_LARGE)]
    return parse_values(conventions, enumerate(block.split(b"\n"), first_line))


def is_archived_tweets(head: bytes) -> bool:
    return (part := _ARCHIVE_PART.match(head)) is not None and part[1] in (b"tweet", b"tweets")


def archive_owner(head: bytes) -> Json | None:
    """The user that an X archive's account.js describes."""
    part = _ARCHIVE_PART.match(head)
    if part and part[1] == b"account":
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            account = json.loads(head[part.end() :])[0]["account"]
            return {"id_str": account["accountId"], "screen_name": account["username"]}
    return None
