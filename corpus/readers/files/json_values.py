"""Cutting JSON that is not one record a line into its records, without loading the whole."""

import re
from collections.abc import Iterable, Iterator

from corpus.errors import CorpusError
from corpus.readers.json_depth import STRING, TO_BRACKET
from corpus.readers.paths import WRAPPER
from corpus.readers.records import DEEPEST_RECORD, LARGEST_RECORD, TOO_DEEP, TOO_LARGE

RawValues = list[tuple[int, bytes]]  # each with the line that it begins on

_TO_ITEM = re.compile(rb"\s*+[\[,]\s*+(" + STRING + rb"|[\w.+-]++)(?=\s*+[,\]])", re.DOTALL)
_TOO_LARGE_FOR_ONE = LARGEST_RECORD // 2


def split_objects(chunks: Iterable[bytes]) -> Iterator[RawValues]:
    """Yields, for each chunk, the objects that ended in it.

    An object that is too large for a record, such as a chat, is entered. Each object in its lists is then wrapped
    in what stood before that list, so that it reads as a small one of its kind.
    """
    buffer = b""
    position = 0  # how far the buffer is scanned
    line = 1
    counted = 0  # how far its lines are counted
    stack: list[bytes] = []  # the open brackets; for a list in an entered object, what to wrap its items in
    start = None  # of the record that is being scanned
    record_depth = 0
    for chunk in chunks:
        buffer += chunk
        if start is not None and len(buffer) - start > _TOO_LARGE_FOR_ONE:
            # Enter the object: scan it again from just inside its brace.
            position = start + 1
            start = None
            del stack[record_depth + 1 :]

        objects = []
        while len(stack) <= DEEPEST_RECORD and (match := TO_BRACKET.match(buffer, position)):
            bracket = match[1]
            position = match.end()
            if bracket in b"]}":
                del stack[-1:]
                if start is not None and len(stack) == record_depth:
                    line += buffer.count(b"\n", counted, start)
                    counted = start
                    record = buffer[start:position]
                    if stack and stack[-1] != b"[":
                        record = stack[-1] + record + b"]}"
                    objects.append((line, record))
                    start = None
                continue
            if start is None:
                is_in_entered_object = stack[-1:] == [b"{"]
                if bracket == b"{" and not is_in_entered_object:
                    start = position - 1
                    record_depth = len(stack)
                elif bracket == b"[" and is_in_entered_object:
                    bracket = _wrapping(match[0])
            stack.append(bracket)
        yield objects

        # Keep only the unfinished record.
        used = position if start is None else start
        line += buffer.count(b"\n", counted, used)
        counted = 0
        buffer = buffer[used:]
        position -= used
        if start is not None:
            start = 0
        if len(stack) > DEEPEST_RECORD:
            raise CorpusError(f"line {line}: {TOO_DEEP}. What came before is stored.")
        if len(buffer) > LARGEST_RECORD:
            raise CorpusError(f"line {line}: {TOO_LARGE}. What came before is stored.")
    if stack:
        raise CorpusError(
            f"the JSON is cut off or damaged after line {line}. What came before is stored. "
            "For the rest, download or export it again."
        )


def split_strings(chunks: Iterable[bytes]) -> Iterator[RawValues]:
    """Yields, for each chunk of an array of strings, the items that ended in it."""
    buffer = b""
    line = 1
    for chunk in chunks:
        buffer += chunk
        items = []
        position = 0
        while match := _TO_ITEM.match(buffer, position):
            line += buffer.count(b"\n", position, match.end())
            items.append((line, match[1]))
            position = match.end()
        yield items
        buffer = buffer[position:]
        if len(buffer) > LARGEST_RECORD:
            raise CorpusError(f"line {line}: {TOO_LARGE}, or is no string. What came before is stored.")
    if buffer.translate(None, b", \t\n") != b"]":
        raise CorpusError(f"the array of strings is cut off or damaged after line {line}. What came before is stored.")


def _wrapping(members: bytes) -> bytes:
    """Opens an object with the members that stood before a list. Long strings go, since every record repeats it."""
    shortened = re.sub(STRING, lambda string: string[0] if len(string[0]) < 200 else b'""', members)
    return b'{"%s": 1, ' % WRAPPER.encode() + shortened.lstrip(b", \t\n")
