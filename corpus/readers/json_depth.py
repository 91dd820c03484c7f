"""Telling how deep JSON is nested without decoding it."""

import re

from corpus.readers.records import DEEPEST_RECORD

STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
TO_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|' + STRING + rb")*+([\[\]{}])", re.DOTALL)


def is_too_deep(raw: bytes) -> bool:
    if len(raw) <= 2 * DEEPEST_RECORD or raw.count(b"[") + raw.count(b"{") <= DEEPEST_RECORD:
        return False
    depth = 0
    position = 0
    while depth <= DEEPEST_RECORD and (match := TO_BRACKET.match(raw, position)):
        depth += 1 if match[1] in b"[{" else -1
        position = match.end()
    return depth > DEEPEST_RECORD
