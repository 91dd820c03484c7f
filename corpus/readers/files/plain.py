"""One text a line."""

import re
from functools import partial

from corpus.readers.files.delimited import is_table
from corpus.readers.records import TOO_LARGE, Contents, Record, Reject, Tweet
from corpus.readers.streams import BAD_BYTES, Chunks, line_blocks
from corpus.readers.values import parse_text

_STRUCTURED = re.compile(r'^\s*(?:\[\s*["\[{]|\{\s*"|__label__)', re.MULTILINE)  # JSON, or fastText with its labels
_RUSSIAN = re.compile("[а-яё]{2}", re.IGNORECASE)


def read_plain(lines: list[str], chunks: Chunks, platform: str) -> Contents | None:
    """Anything at all is lines of text, so this takes only what reads as Russian and not as a table."""
    if _STRUCTURED.search("\n".join(lines[:3])):
        return None
    if 2 * sum(_RUSSIAN.search(line) is not None for line in lines) < len(lines) or is_table("\n".join(lines)):
        return None
    return Contents("text", (partial(_parse, platform, line, block) for line, block in line_blocks(chunks)))


def _parse(platform: str, first_line: int, block: bytes | None) -> list[Record]:
    if block is None:
        return [Reject(first_line, TOO_LARGE)]
    records: list[Record] = []
    for line, raw in enumerate(block.split(b"\n"), first_line):
        try:
            if text := raw.decode().strip():
                records.append(Tweet(line, parse_text(text), platform=platform))
        except UnicodeDecodeError:
            records.append(Reject.of(line, BAD_BYTES, raw))
    return records
