"""One text a line."""

import re
from functools import partial

from corpus.readers.files.delimited import is_table
from corpus.readers.records import Contents, Record, Reject, Tweet
from corpus.readers.streams import BAD_BYTES, Chunks, line_jobs
from corpus.readers.values import parse_text

_STRUCTURED = re.compile(r'^\s*(?:\[\s*["\[{]|\{\s*"|__label__)', re.MULTILINE)  # JSON, or fastText with its labels
_RUSSIAN = re.compile("[а-яё]{2}", re.IGNORECASE)
_RUSENTILEX_ENTRY = re.compile(r"[^,]+, \w+, [^,]+, [a-z/]+, (?:opinion|feeling|fact)\b")
_WEIGHTED_WORD = re.compile(r"[\w-]+, (?:[+-]?\d(?:\.\d+)?|positive|negative|neutral)\s*$")


def is_plain(lines: list[str]) -> bool:
    """Whether lines read as Russian, and not as a table. Without that test, any file at all would pass."""
    if _STRUCTURED.search("\n".join(lines[:3])):
        return False
    in_russian = sum(_RUSSIAN.search(line) is not None for line in lines)
    return 2 * in_russian >= len(lines) and not is_table("\n".join(lines))


def is_lexicon(lines: list[str]) -> bool:
    """Whether most lines are a lexicon's entries, which pass for prose since a space follows each comma."""
    entries = [line for line in lines if not line.startswith("!")]  # RuSentiLex begins with comments
    matching = [line for line in entries if _RUSENTILEX_ENTRY.match(line) or _WEIGHTED_WORD.match(line)]
    return len(matching) > 0.8 * len(entries)


def read_plain(chunks: Chunks, platform: str) -> Contents:
    return Contents("text", line_jobs(partial(_parse, platform), chunks))


def _parse(platform: str, first_line: int, block: bytes) -> list[Record]:
    records: list[Record] = []
    for line, raw in enumerate(block.split(b"\n"), first_line):
        try:
            if text := raw.decode().strip():
                records.append(Tweet(line, parse_text(text), platform=platform))
        except UnicodeDecodeError:
            records.append(Reject.of(line, BAD_BYTES, raw))
    return records
