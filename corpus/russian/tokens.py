"""From a text to its tagged tokens."""

from collections.abc import Sequence

from corpus.russian.taggers import Tagger
from corpus.text.folding import STRESS, unstressed
from corpus.text.scanner import Scanner
from corpus.text.spans import Span

Token = tuple[str, str, str, str, str]  # form, kind of span, lemma, part of speech, features

# No Russian word is near this long, and PostgreSQL cannot index values of any length.
LONGEST_WORD = 100

_READ_KINDS = frozenset({"word", "number", "punctuation"})  # the spans that the tagger sees
_FIXED_PARTS = {
    "cue": "SYM",
    "symbol": "SYM",
    "bracket": "PUNCT",
    "mention": "PROPN",
}


def tag_text(text: str, scanner: Scanner, tagger: Tagger) -> list[Token]:
    """Scans a text and tags its spans."""
    return tag_spans(scanner.spans(text), tagger)


def tag_spans(spans: Sequence[Span], tagger: Tagger) -> list[Token]:
    """Makes a token of each span. The tagger never sees a cue, so no lemma or tag depends on the label."""
    words = [span.text for span in spans if span.kind in _READ_KINDS and len(span.text) <= LONGEST_WORD]
    if STRESS.search("".join(words)):
        words = list(map(unstressed, words))
    next_reading = iter(tagger.read(words)).__next__
    return [
        (span.text, span.kind, *next_reading())
        if span.kind in _READ_KINDS and len(span.text) <= LONGEST_WORD
        else (span.text, span.kind, (span.cue or span.text)[:LONGEST_WORD], _FIXED_PARTS.get(span.kind, "X"), "_")
        for span in spans
    ]
