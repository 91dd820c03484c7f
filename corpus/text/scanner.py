"""The one scanner behind labelling, tokens and clean text."""

import html
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate

import msgspec

from corpus.text.brackets import Place, settle_brackets
from corpus.text.folding import composed
from corpus.text.markup import prepared
from corpus.text.shapes import GROUP_FACES, span_pattern
from corpus.text.spans import WORD_KINDS, Span

# Stored labels and tags are keyed by this. Raise it whenever any text would be scanned differently.
SCANNER_VERSION = 2

_ENTITY = re.compile(r"&(?:amp;)*([a-z]{2,6}|#\d{2,6}|#x[\da-fA-F]{2,5});")
_INVISIBLE = re.compile("[\u00ad\u200b\u200c\u200e\u200f\u2060\ufeff]")
# Beginnings that no face can reach into, whatever follows.
_HEAD = re.compile(
    r"(?:(?P<word>(?![хХ]д|[xX]d|htt?p)(?:[А-ЯЁа-яё][а-яё]++|[А-ЯЁ]{3,}+(?<![ХД])|[A-Za-z][a-z]{2,}+(?=,?$)))"
    r"|(?P<mention>@[A-Za-z0-9_]++(?:(?<=[A-Za-z])|(?=:?$)))|(?P<url>https?://t\.co/[A-Za-z0-9]++(?:(?<=[A-Za-z])|$)))"
    r"(?=[.,!?:;)(»…\"\u2600-\u27bf\U0001f300-\U0001faff]|$)"
)
_STAND_INS = {"word": "жж", "mention": "@zz", "url": "http://t.co/zz"}
_KEPT = WORD_KINDS | {"punctuation"}
# What does not change an emoji's meaning, by the scanner's version: its style, skin tone and gender.
_EMOJI_VARIANTS = {
    1: re.compile("[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]|\u200d.*"),
    2: re.compile("[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]|\u200d[♀♂]"),
}
_SPACE_BEFORE_STOP = re.compile(r" (?=[,.!?…]++(?: |$))")
_CAPITAL_AFTER_MARK = re.compile(r"[^.!?…\s]\s+[А-ЯЁA-Z]")
_CACHED_RUNS = 120_000
_PROSE_MARKS = frozenset('.,!?…"«»„“”')


class _Run(msgspec.Struct, gc=False):
    """Text between spaces. Runs repeat a great deal, so each is scanned once."""

    spans: tuple[Span, ...]
    clean: str
    cues: tuple[Span, ...]
    has_brackets: bool


class _Cache(dict[str, _Run]):
    """Twice as quick as lru_cache. Common runs come back at once when it starts afresh."""

    def __init__(self, scan: Callable[[str], _Run]) -> None:
        self._scan = scan

    def __missing__(self, text: str) -> _Run:
        if len(self) > _CACHED_RUNS:
            self.clear()
        run = self[text] = self._scan(text)
        return run


class Scanner:
    """
    >>> scanner = Scanner()
    >>> [cue.text for cue in scanner.cues("купил хлеб (чёрный) и торт))")]
    ['))']
    >>> scanner.clean("RT @kot: купил хлеб (чёрный) :-D http://t.co/x1")
    'купил хлеб чёрный'
    """

    def __init__(self, extra_cues: tuple[str, ...] = (), version: int = SCANNER_VERSION) -> None:
        self._version = version
        self._has_extra_cues = bool(extra_cues)
        self._pattern = span_pattern(extra_cues, version)
        self._run = _Cache(self._scan_run).__getitem__
        self._latest: tuple[str, list[_Run]] = "", []  # a stage asks several things of one text

    def spans(self, text: str) -> list[Span]:
        runs = self._runs(text)
        spans = [span for run in runs for span in run.spans]
        if settled := self._brackets(runs):
            starts = list(accumulate([len(run.spans) for run in runs], initial=0))
            for (run_index, index), span in settled.items():
                spans[starts[run_index] + index] = span
        return spans

    def spans_of_run(self, run: str) -> tuple[Span, ...]:
        """Of prepared text without spaces. Brackets are not settled."""
        return self._run(run).spans

    def cues(self, text: str) -> list[Span]:
        runs = self._runs(text)
        cues = [cue for run in runs if run.cues for cue in run.cues]
        return cues + [span for span in self._brackets(runs).values() if span.cue]

    def clean(self, text: str) -> str:
        """The text without anything that gives its label or its source away, and no trace of the cuts."""
        runs = self._runs(text)
        parts = [run.clean for run in runs if run.clean]
        if self._version > 1 and _has_capital_after_cue(runs) and _CAPITAL_AFTER_MARK.search(text):
            parts = self._with_full_stops(runs)
        joined = " ".join(parts)
        return _SPACE_BEFORE_STOP.sub("", joined).lstrip(" ,.!?…").rstrip(" ,:;-–—/")

    def _with_full_stops(self, runs: list[_Run]) -> list[str]:
        """A cue of any sign, or of none, often ends a sentence: рассказ :) Это было"""
        settled = self._brackets(runs)
        parts: list[str] = []
        has_ended = False
        for place, run in enumerate(runs):
            if run.clean:
                if has_ended and run.clean[0].isupper() and parts and parts[-1][-1].isalnum():
                    parts[-1] += "."
                parts.append(run.clean)
                has_ended = False
            has_ended = has_ended or bool(settled.get((place, len(run.spans) - 1), run.spans[-1]).cue)
        return parts

    def _runs(self, text: str) -> list[_Run]:
        if (latest := self._latest)[0] is text:
            return latest[1]
        # Some archives escaped their texts twice.
        plain = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), text) if "&" in text else text
        runs = list(map(self._run, (prepared(plain) if self._version > 1 else plain).split()))
        self._latest = text, runs
        return runs

    def _brackets(self, runs: list[_Run]) -> dict[Place, Span]:
        bracketed = [index for index, run in enumerate(runs) if run.has_brackets]
        return settle_brackets([run.spans for run in runs], bracketed) if bracketed else {}

    def _scan_run(self, text: str) -> _Run:
        """Most runs are a word, handle or link and then one of a few tails, which need scanning only once."""
        head = None if self._has_extra_cues else _HEAD.match(text)
        if head is None or head[0] == _STAND_INS[kind := head.lastgroup or ""]:
            return self.scan_whole_run(text)
        first, tail = Span(kind, head[0]), text[head.end() :]
        if not tail:
            return _Run((first,), text if kind == "word" else "", (), False)
        like = self._run(_STAND_INS[kind] + tail)
        if like.spans[0].text != _STAND_INS[kind]:
            return self.scan_whole_run(text)
        clean = first.text + like.clean.removeprefix(_STAND_INS[kind]) if kind == "word" else like.clean
        return _Run((first, *like.spans[1:]), clean, like.cues, like.has_brackets)

    def scan_whole_run(self, text: str) -> _Run:
        visible = composed(_INVISIBLE.sub("", text)) or text
        spans = _without_leftovers([_span(match, self._version) for match in self._pattern.finditer(visible)])
        clean = "".join([span.text if span.kind in _KEPT else " " for span in spans])
        if clean != text:  # a cut can lay bare another cue
            clean = " ".join(filter(None, [self._run(part).clean for part in clean.split()]))
        cues = tuple([span for span in spans if span.cue])
        return _Run(spans, clean, cues, any(span.kind in ("opening", "closing") for span in spans))


def _has_capital_after_cue(runs: list[_Run]) -> bool:
    remaining = iter(runs)
    for run in remaining:
        if run.cues or run.has_brackets:
            return any(later.clean[:1].isupper() for later in remaining)
    return False


def _span(match: re.Match[str], version: int) -> Span:
    kind, text = match.lastgroup or "", match[0]
    if kind in GROUP_FACES:
        return Span("cue", text, GROUP_FACES[kind])
    if kind == "emoji":
        return Span("cue", text, _EMOJI_VARIANTS[version].sub("", text) or text)
    if kind == "extra":
        return Span("cue", text, text.casefold())
    return Span(kind, text)


def _without_leftovers(spans: Sequence[Span]) -> tuple[Span, ...]:
    return tuple(
        Span("symbol", span.text) if span.kind == "punctuation" and _is_leftover(spans, index) else span
        for index, span in enumerate(spans)
    )


def _is_leftover(spans: Sequence[Span], index: int) -> bool:
    """Punctuation that may be part of a face that we do not know."""
    mark = spans[index].text[0]
    if mark in _PROSE_MARKS:
        return False
    if mark in ":;":
        return index == 0 or index < len(spans) - 1 or spans[index - 1].kind not in _KEPT
    if mark in "%$€₽" and index and spans[index - 1].kind == "number":
        return False
    return any(span.kind not in _KEPT for span in spans[max(index - 1, 0) : index + 2])


def scanner_for(extra_cues: tuple[str, ...] = (), version: int = SCANNER_VERSION) -> Scanner:
    return _shared(extra_cues, version)


_shared = lru_cache(maxsize=4)(Scanner)
