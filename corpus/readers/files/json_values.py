"""Cutting JSON that is not one record a line into its records, without loading the whole."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from corpus.errors import CorpusError
from corpus.readers.records import DEEPEST_RECORD, LARGEST_RECORD, TOO_DEEP, TOO_LARGE

_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_TO_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|' + _STRING + rb")*+([\[\]{}])", re.DOTALL)
_TO_ITEM = re.compile(rb"\s*+[\[,]\s*+(" + _STRING + rb"|[\w.+-]++)(?=\s*+[,\]])", re.DOTALL)
WRAPPER = "$wrapper"  # a key that marks what we have wrapped a record in again
_TOO_LARGE_FOR_ONE = LARGEST_RECORD // 2
_WORTH_SALVAGING = 100_000


def is_too_deep(raw: bytes) -> bool:
    if len(raw) <= 2 * DEEPEST_RECORD or raw.count(b"[") + raw.count(b"{") <= DEEPEST_RECORD:
        return False
    depth = position = 0
    while depth <= DEEPEST_RECORD and (found := _TO_BRACKET.match(raw, position)):
        depth = depth + (1 if found[1] in b"[{" else -1)
        position = found.end()
    return depth > DEEPEST_RECORD


def split_objects(chunks: Iterable[bytes]) -> Iterator[list[tuple[int, bytes]]]:
    """For each chunk, the objects that ended in it, each with the line that it began on.

    An object that is too large for a record, such as a chat, is entered. Each object in its lists is then wrapped
    in what stood before that list, so that it reads as a small one of its kind.
    """
    buffer = b""
    position = 0
    line = 1
    counted = 0
    stack: list[bytes] = []  # the open brackets; for a list in an entered object, what to wrap its items in
    start = None
    record_depth = 0
    for chunk in chain(chunks, [b""]):
        buffer += chunk
        if start is not None and len(buffer) - start > (_TOO_LARGE_FOR_ONE if chunk else _WORTH_SALVAGING):
            position = start + 1
            start = None
            del stack[record_depth + 1 :]
        objects = []
        while len(stack) <= DEEPEST_RECORD and (found := _TO_BRACKET.match(buffer, position)):
            bracket = found[1]
            position = found.end()
            if bracket in b"]}":
                del stack[-1:]
                if start is not None and len(stack) == record_depth:
                    line = line + buffer.count(b"\n", counted, start)
                    counted = start
                    wrapping = stack[-1] if stack and stack[-1] != b"[" else b""
                    objects.append((line, wrapping + buffer[start:position] + b"]}" * bool(wrapping)))
                    start = None
                continue
            if start is None and bracket == b"{" and stack[-1:] != [b"{"]:
                start = position - 1
                record_depth = len(stack)
            elif start is None and bracket == b"[" and stack[-1:] == [b"{"]:
                bracket = b'{"%s": 1, ' % WRAPPER.encode() + _without_long_values(found[0]).lstrip(b", \t\n")
            stack.append(bracket)
        yield objects
        used = position if start is None else start
        line = line + buffer.count(b"\n", counted, used)
        counted = 0
        buffer = buffer[used:]
        position = position - used
        start = None if start is None else 0
        if len(stack) > DEEPEST_RECORD or len(buffer) > LARGEST_RECORD:
            problem = TOO_DEEP if len(stack) > DEEPEST_RECORD else TOO_LARGE
            raise CorpusError(f"line {line}: {problem}. What came before is stored.")
    if stack:
        raise CorpusError(f"the JSON is cut off or damaged after line {line}. What came before is stored.")


def split_strings(chunks: Iterable[bytes]) -> Iterator[list[tuple[int, bytes]]]:
    """For each chunk of an array of strings, the items that ended in it, each with its line."""
    buffer = b""
    line = 1
    for chunk in chunks:
        buffer += chunk
        items = []
        position = 0
        while found := _TO_ITEM.match(buffer, position):
            line += buffer.count(b"\n", position, found.end())
            items.append((line, found[1]))
            position = found.end()
        yield items
        buffer = buffer[position:]
        if len(buffer) > LARGEST_RECORD:
            raise CorpusError(f"line {line}: {TOO_LARGE}, or is no string. What came before is stored.")
    if buffer.translate(None, b", \t\n") != b"]":
        raise CorpusError(f"the array of strings is cut off or damaged after line {line}. What came before is stored.")


def _without_long_values(members: bytes) -> bytes:
    """They would be repeated for every record."""
    return re.sub(_STRING, lambda string: string[0] if len(string[0]) < 200 else b'""', members)
