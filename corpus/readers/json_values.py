"""Cutting JSON that is not one record a line into its records, without loading the whole."""

import re
from collections.abc import Iterable, Iterator

from corpus.errors import CorpusError
from corpus.readers.records import DEEPEST_RECORD, LARGEST_RECORD, TOO_DEEP, TOO_LARGE

_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_TO_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|' + _STRING + rb")*+([\[\]{}])", re.DOTALL)
_WRAPPER = re.compile(rb'[{,]\s*"(?:statuses|tweets|results|items|rows|records)"\s*:\s*\[\Z')


def is_too_deep(raw: bytes) -> bool:
    if len(raw) <= 2 * DEEPEST_RECORD or raw.count(b"[") + raw.count(b"{") <= DEEPEST_RECORD:
        return False
    depth = position = 0
    while depth <= DEEPEST_RECORD and (found := _TO_BRACKET.match(raw, position)):
        depth, position = depth + (1 if found[1] in b"[{" else -1), found.end()
    return depth > DEEPEST_RECORD


def split_objects(chunks: Iterable[bytes]) -> Iterator[list[tuple[int, bytes]]]:
    """For each chunk, the objects that ended in it, each with the line that it began on.

    Arrays and wrappers such as {"statuses": [...]} are entered; any other object is a record.
    """
    buffer, position, line, counted = b"", 0, 1, 0
    stack: list[bytes] = []
    start, record_depth = None, 0
    for chunk in chunks:
        buffer += chunk
        objects = []
        while found := _TO_BRACKET.match(buffer, position):
            bracket, position = found[1], found.end()
            if bracket in b"]}":
                del stack[-1:]
                if start is not None and len(stack) == record_depth:
                    line, counted = line + buffer.count(b"\n", counted, start), start
                    objects.append((line, buffer[start:position]))
                    start = None
                continue
            if start is not None and len(stack) == 1 and _WRAPPER.search(buffer, max(position - 40, 0), position):
                start = None
            elif start is None and bracket == b"{" and stack[-1:] != [b"{"]:
                start, record_depth = position - 1, len(stack)
            stack.append(bracket)
            if len(stack) > DEEPEST_RECORD:
                break
        yield objects
        used = position if start is None else start
        line, counted = line + buffer.count(b"\n", counted, used), 0
        buffer, position, start = buffer[used:], position - used, None if start is None else 0
        if len(stack) > DEEPEST_RECORD or len(buffer) > LARGEST_RECORD:
            problem = TOO_DEEP if len(stack) > DEEPEST_RECORD else TOO_LARGE
            raise CorpusError(f"line {line}: {problem}. What came before is stored.")
    if stack:
        raise CorpusError(f"the JSON is cut off or damaged after line {line}. What came before is stored.")
