"""The one scanner behind labelling, tokens and clean text.

A text is cut at its spaces into runs, and each distinct run is scanned into spans once. Only brackets depend on other
runs, so they are resolved afterwards, for each text. Every tweet passes through here: a Python call counts.
"""

import html
import re
from collections.abc import Callable, Sequence
from functools import lru_cache

import msgspec

from corpus.text.anonymous import anonymous_text
from corpus.text.brackets import may_number_a_list, resolve_brackets
from corpus.text.folding import composed
from corpus.text.markup import without_false_faces, without_markup
from corpus.text.personal import has_many_digits, hide_personal_numbers, personal_numbers, without_personal_numbers
from corpus.text.shapes import GROUP_FACES, span_pattern
from corpus.text.spans import WORD_KINDS, Span

# Stored labels and tags are keyed by this. Raise it whenever any text would be scanned differently.
SCANNER_VERSION = 3

_ENTITY = re.compile(r"&(?:amp;)*([a-z]{2,6}|#\d{2,6}|#x[\da-fA-F]{2,5});")
_INVISIBLE = re.compile("[\u00ad\u200b\u200c\u200e\u200f\u2060\ufeff]")
# Beginnings that no face can reach into, whatever follows.
_HEAD = re.compile(
    r"(?:(?P<word>(?![хХ]д|[xX]d|htt?p)(?:[А-ЯЁа-яё][а-яё]++|[А-ЯЁ]{3,}+(?<![ХД])|[A-Za-z][a-z]{2,}+(?=,?$)))"
    r"|(?P<mention>@[A-Za-z0-9_]++(?:(?<=[A-Za-z])|(?=:?$)))|(?P<url>https?://t\.co/[A-Za-z0-9]++(?:(?<=[A-Za-z])|$)))"
    r"(?=[.,!?:;)(»…\"\u2600-\u27bf\U0001f300-\U0001faff]|$)"
)
# One head of each kind, behind which a tail is scanned for all heads of that kind.
_STAND_INS = {"word": "жж", "mention": "@zz", "url": "http://t.co/zz"}
_KEPT = WORD_KINDS | {"punctuation"}  # in clean text
_NAMED = frozenset({"hashtag", "mention", "url"})
# What does not change an emoji's meaning, by the scanner's version: its style, skin tone and gender.
_EMOJI_VARIANTS = {
    1: re.compile("[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]|\u200d.*"),
    2: re.compile("[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]|\u200d[♀♂]"),
}
_EMOJI_VARIANTS[3] = _EMOJI_VARIANTS[2]
_PERSONAL = Span("personal", "[number]")
_SPACE_BEFORE_STOP = re.compile(r" (?=[,.!?…]++(?: |$))")
_CAPITAL_AFTER_MARK = re.compile(r"[^.!?…\s]\s+[А-ЯЁA-Z]")
_CACHED_RUNS = 200_000
_CACHED_TEXTS = 6000  # more than a batch, which is labelled, filtered and tokenised in turn
_PROSE_MARKS = frozenset('.,!?…"«»„“”')


class _Run(msgspec.Struct, gc=False):
    """Text between spaces. Runs repeat a great deal, so each is scanned once."""

    spans: tuple[Span, ...]
    clean: str
    cues: tuple[Span, ...]
    has_brackets: bool
    named: tuple[Span, ...]  # hashtags, mentions and links
    is_plain: bool  # it has no cues, no brackets and nothing named
    serialised: bytes = b""  # its spans as lines, once they are asked for
    alone: "_Run | None" = None  # itself with its brackets resolved, for a text that has no others


class _Scan(msgspec.Struct, gc=False):
    """What is known of a whole text."""

    runs: list[_Run]  # with their brackets resolved
    cues: list[Span]
    named: list[Span]
    first_marked: int  # the index of the first run with a cue or a bracket
    has_many_digits: bool
    clean: str | None = None


class _RunCache(dict[str, _Run]):
    """Scanned runs by their text, twice as quick as lru_cache.

    It is emptied when it is full, and the common runs come back at once.
    """

    def __init__(self, scan_run: Callable[[str], _Run]) -> None:
        self._scan_run = scan_run

    def __missing__(self, text: str) -> _Run:
        if len(self) > _CACHED_RUNS:
            self.clear()
        run = self[text] = self._scan_run(text)
        return run


class Scanner:
    """Finds a text's spans, cues and clean text, by the rules of one version.

    >>> scanner = Scanner()
    >>> [cue.text for cue in scanner.cues("купил хлеб (чёрный) и торт))")]
    ['))']
    >>> scanner.clean("RT @kot: купил хлеб (чёрный) :-D http://t.co/x1")
    'купил хлеб чёрный'
    """

    def __init__(self, extra_cues: tuple[str, ...] = (), version: int = SCANNER_VERSION) -> None:
        self._version = version
        self._has_extra_cues = bool(extra_cues)
        self.is_usual = not extra_cues and version == SCANNER_VERSION
        self._pattern = span_pattern(extra_cues, version)
        self._cached_run = _RunCache(self._scan_run).__getitem__
        self._cached_scan = lru_cache(_CACHED_TEXTS)(self._scan_text)

    def spans(self, text: str) -> list[Span]:
        """The pieces of the text, in order."""
        return [span for run in self._cached_scan(text).runs for span in run.spans]

    def serialised(self, text: str) -> bytes:
        """The spans as lines of UTF-8, which are quick to carry to another process."""
        return b"".join([run.serialised or _serialise(run) for run in self._cached_scan(text).runs])

    def named(self, text: str) -> Sequence[Span]:
        """The text's hashtags, mentions and links."""
        return self._cached_scan(text).named

    def cues(self, text: str) -> Sequence[Span]:
        """The text's faces and emoji, and after them the brackets that are cues."""
        return self._cached_scan(text).cues

    def clean(self, text: str) -> str:
        """The text without anything that gives its label or its source away, and no trace of the cuts."""
        scan = self._cached_scan(text)
        if scan.clean is None:
            later = scan.runs[scan.first_marked + 1 :] if self._version > 1 else ()
            if later and any(run.clean[:1].isupper() for run in later) and _CAPITAL_AFTER_MARK.search(text):
                parts = _with_full_stops(scan.runs)
            else:
                parts = [run.clean for run in scan.runs if run.clean]
            joined = " ".join(parts)
            if scan.has_many_digits:
                joined = without_personal_numbers(joined)
            scan.clean = _SPACE_BEFORE_STOP.sub("", joined).lstrip(" ,.!?…").rstrip(" ,:;-–—/")
        return scan.clean

    def with_cues(self, text: str) -> str:
        """The text as an annotator judged it, on one line: cues, brackets and punctuation stay as they are written.

        RT prefixes, handles, links, and phone and card numbers go, by today's rules whatever this scanner's version.

        >>> Scanner().with_cues("RT @kot: Работаю с 3(( звони 8 900 555-01-23 http://t.co/x1")
        'Работаю с 3(( звони'
        """
        plain = hide_personal_numbers(without_markup(_unescaped(text), SCANNER_VERSION))
        scan_run = scanner_for()._cached_run
        return without_personal_numbers(anonymous_text([scan_run(run).spans for run in plain.split()]))

    def personal_numbers(self, text: str) -> list[str]:
        """The text's phone and card numbers as they are written, by today's rules whatever this scanner's version."""
        plain = without_markup(_unescaped(text), SCANNER_VERSION)
        return personal_numbers(plain) if has_many_digits(plain) else []

    def _scan_text(self, text: str) -> _Scan:
        version = self._version
        plain = _unescaped(text)
        if version >= 2:
            plain = without_markup(plain, version)
        may_hold_numbers = version >= 3 and has_many_digits(plain)
        if may_hold_numbers:
            plain = hide_personal_numbers(plain)
        if version >= 2:
            plain = without_false_faces(plain, version)
        runs = list(map(self._cached_run, plain.split()))
        scan = _Scan(runs, [], [], len(runs), may_hold_numbers)
        bracketed = []
        for index, run in enumerate(runs):
            if not run.is_plain:
                scan.cues += run.cues
                scan.named += run.named
                if run.has_brackets:
                    bracketed.append(index)
                if index < scan.first_marked and (run.cues or run.has_brackets):
                    scan.first_marked = index
        if bracketed:
            _resolve_brackets_in(runs, bracketed)
            for index in bracketed:
                scan.cues += runs[index].cues
        return scan

    def _scan_run(self, text: str) -> _Run:
        """Scans a run, by a short cut where it is a word, handle or link with a tail.

        Most runs are, and the tails are few. Each is scanned once, behind a stand-in, for all heads of one kind.
        """
        head = None if self._has_extra_cues else _HEAD.match(text)
        if head is None:
            return self.scan_whole_run(text)
        kind = head.lastgroup or ""
        stand_in = _STAND_INS[kind]
        if head[0] == stand_in:
            return self.scan_whole_run(text)
        first = Span(kind, head[0])
        tail = text[head.end() :]
        named: tuple[Span, ...] = () if kind == "word" else (first,)
        if not tail:
            return _Run((first,), "" if named else text, (), False, named, not named)
        template = self._cached_run(stand_in + tail)
        if template.spans[0].text != stand_in:  # the tail reaches into the head
            return self.scan_whole_run(text)
        clean = first.text + template.clean.removeprefix(stand_in) if kind == "word" else template.clean
        named += template.named[len(named) :]
        return _Run((first, *template.spans[1:]), clean, template.cues, template.has_brackets, named, template.is_plain)

    def scan_whole_run(self, text: str) -> _Run:
        """Scans a run with the full pattern."""
        visible = composed(_INVISIBLE.sub("", text)) or text
        spans = _without_leftovers([_span(match, self._version) for match in self._pattern.finditer(visible)])
        clean = "".join([span.text if span.kind in _KEPT else " " for span in spans])
        if clean != text:  # a cut can lay bare another cue
            clean = " ".join(filter(None, [self._cached_run(part).clean for part in clean.split()]))
        cues = tuple([span for span in spans if span.cue])
        has_brackets = any(span.kind in ("opening", "closing") for span in spans)
        named = tuple([span for span in spans if span.kind in _NAMED])
        return _Run(spans, clean, cues, has_brackets, named, not (cues or has_brackets or named))


def _unescaped(text: str) -> str:
    """Turns HTML entities into characters. Some archives escaped their texts twice."""
    if "&" not in text:
        return text
    return _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), text)


def _serialise(run: _Run) -> bytes:
    run.serialised = "".join(map(Span.serialised, run.spans)).encode()
    return run.serialised


def _resolve_brackets_in(runs: list[_Run], bracketed: list[int]) -> None:
    """Replaces the bracketed runs by resolved ones, whose `cues` are only the brackets that are cues."""
    first = runs[bracketed[0]]
    is_alone = len(bracketed) == 1
    if is_alone and first.alone:
        runs[bracketed[0]] = first.alone
        return
    resolved = resolve_brackets([run.spans for run in runs], bracketed)
    for index in bracketed:
        run = runs[index]
        spans = tuple([resolved.get((index, span_index), span) for span_index, span in enumerate(run.spans)])
        cues = tuple([new for new, old in zip(spans, run.spans, strict=True) if new.cue and not old.cue])
        runs[index] = _Run(spans, run.clean, cues, True, run.named, False)
    if is_alone and not may_number_a_list(first.spans):
        first.alone = runs[bracketed[0]]


def _with_full_stops(runs: list[_Run]) -> list[str]:
    """The runs' clean texts, with a full stop where any cue ended a sentence: рассказ :) Это было"""
    parts: list[str] = []
    has_ended = False
    for run in runs:
        if run.clean:
            if has_ended and run.clean[0].isupper() and parts and parts[-1][-1].isalnum():
                parts[-1] += "."
            parts.append(run.clean)
            has_ended = False
        has_ended = has_ended or bool(run.spans[-1].cue)
    return parts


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


def scanner_for(extra_cues: tuple[str, ...] = (), version: int = SCANNER_VERSION) -> Scanner:
    """The scanner for these settings that the whole process shares, with its caches."""
    return _shared(extra_cues, version)


_shared = lru_cache(maxsize=4)(Scanner)
