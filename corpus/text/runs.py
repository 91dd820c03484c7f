"""Scanning one run, which is the text between two spaces, into spans."""

import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from corpus.text.folding import composed
from corpus.text.shapes import GROUP_FACES, span_pattern
from corpus.text.spans import WORD_KINDS, Span

# Stored labels and tags are keyed by this. Raise it whenever any text would be scanned differently.
SCANNER_VERSION = 3

_INVISIBLE = re.compile("[\u00ad\u200b\u200c\u200e\u200f\u2060\ufeff]")
_KEPT = WORD_KINDS | {"punctuation"}  # in clean text
# What does not change an emoji's meaning, by the scanner's version: its style, skin tone and gender.
_EMOJI_VARIANTS = {
    1: re.compile("[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]|\u200d.*"),
    2: re.compile("[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]|\u200d[♀♂]"),
}
_EMOJI_VARIANTS[3] = _EMOJI_VARIANTS[2]
_PERSONAL = Span("personal", "[number]")
_PROSE_MARKS = frozenset('.,!?…"«»„“”')
_REMEMBERED_RUNS = 60_000


class Run(Struct, frozen=True, gc=False):
    """A scanned run. Its brackets are `opening` and `closing` until the rest of a text tells what they are."""

    spans: tuple[Span, ...]
    clean: str


class RunScanner:
    """Scans runs by the rules of one version.

    >>> run = RunScanner().scan("ура!:-)))")
    >>> [span.text for span in run.spans], run.clean
    (['ура', '!', ':-)))'], 'ура!')
    """

    def __init__(self, extra_cues: tuple[str, ...] = (), version: int = SCANNER_VERSION) -> None:
        self._version = version
        self._pattern = span_pattern(extra_cues, version)
        self.scan = lru_cache(_REMEMBERED_RUNS)(self._scan)

    def _scan(self, text: str) -> Run:
        visible = composed(_INVISIBLE.sub("", text)) or text
        spans = _without_leftovers([_span(match, self._version) for match in self._pattern.finditer(visible)])
        clean = "".join([span.text if span.kind in _KEPT else " " for span in spans])
        if clean != text:  # a cut can lay bare another cue
            clean = " ".join(filter(None, [self.scan(part).clean for part in clean.split()]))
        return Run(spans, clean)


def _span(match: re.Match[str], version: int) -> Span:
    """Makes a span of a match of the pattern."""
    kind = match.lastgroup or ""
    text = match[0]
    if kind in GROUP_FACES:
        return Span("cue", text, GROUP_FACES[kind])
    if kind == "emoji":
        return Span("cue", text, _EMOJI_VARIANTS[version].sub("", text) or text)
    if kind == "email":
        return Span("url", text)
    if kind == "personal":
        return _PERSONAL
    if kind == "extra":
        return Span("cue", text, text.casefold())
    return Span(kind, text)


def _without_leftovers(spans: Sequence[Span]) -> tuple[Span, ...]:
    """Turns punctuation that may be part of an unknown face into symbols, which clean text leaves out."""
    return tuple(
        Span("symbol", span.text) if span.kind == "punctuation" and _is_leftover(spans, index) else span
        for index, span in enumerate(spans)
    )


def _is_leftover(spans: Sequence[Span], index: int) -> bool:
    """Whether punctuation may be part of a face that we do not know."""
    mark = spans[index].text[0]
    if mark in _PROSE_MARKS:
        return False
    if mark in ":;":
        return index == 0 or index < len(spans) - 1 or spans[index - 1].kind not in _KEPT
    if mark in "%$€₽" and index and spans[index - 1].kind == "number":
        return False
    return any(span.kind not in _KEPT for span in spans[max(index - 1, 0) : index + 2])
