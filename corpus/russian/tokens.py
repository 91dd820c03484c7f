"""From the spans of texts to their tagged tokens."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, count, pairwise

import numpy as np

from corpus.runtime.arrays import Ints, Mask, offsets_of
from corpus.runtime.columns import Table, cells
from corpus.russian.parses import Parse
from corpus.russian.taggers import Tagger
from corpus.text.folding import unstressed
from corpus.text.span_table import Spans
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


@dataclass(frozen=True)
class TaggedTexts:
    """Each token is an index into the distinct `analyses`. They stand text after text."""

    lengths: Ints  # of each text, in tokens
    ids: Ints
    analyses: list[Token]

    def by_text(self) -> list[list[Token]]:
        tokens = list(map(self.analyses.__getitem__, self.ids.tolist()))
        return [tokens[start:end] for start, end in pairwise(offsets_of(self.lengths).tolist())]


def tag_spans(spans: Spans, tagger: Tagger) -> TaggedTexts:
    """Makes a token of each span. The tagger never sees a cue, so no lemma or tag depends on the label."""
    spans = spans.compacted()
    if not tagger.reads_context:
        return TaggedTexts(spans.lengths, spans.ids, tag_each_alone(spans.table, tagger))

    distinct = _as_spans(spans.table)
    is_read = _are_read(distinct)
    read = spans.only(is_read)
    words = np.array([unstressed(span.text) for span in distinct], object)[read.ids].tolist()
    sentences = (words[start:end] for start, end in pairwise(offsets_of(read.lengths).tolist()))
    parse_ids: defaultdict[Parse | None, int] = defaultdict(count().__next__)
    parses = np.full(len(spans.ids), parse_ids[None])
    parses[is_read[spans.ids]] = list(map(parse_ids.__getitem__, chain.from_iterable(map(tagger.read, sentences))))

    pairs, ids = np.unique(parses * len(distinct) + spans.ids, return_inverse=True)
    distinct_parses = list(parse_ids)
    analyses = [
        _token(distinct[pair % len(distinct)], distinct_parses[pair // len(distinct)]) for pair in pairs.tolist()
    ]
    return TaggedTexts(spans.lengths, ids, analyses)


def tag_each_alone(table: Table, tagger: Tagger) -> list[Token]:
    """Makes a token of each span of a table, with a tagger that reads a word the same wherever it stands."""
    spans = _as_spans(table)
    are_read = _are_read(spans).tolist()
    parses = iter(
        tagger.read([unstressed(span.text) for span, is_read in zip(spans, are_read, strict=True) if is_read])
    )
    return [_token(span, next(parses) if is_read else None) for span, is_read in zip(spans, are_read, strict=True)]


def _as_spans(table: Table) -> list[Span]:
    return list(map(Span, *map(cells, table.columns)))


def _are_read(spans: list[Span]) -> Mask:
    return np.array([span.kind in _READ_KINDS and len(span.text) <= LONGEST_WORD for span in spans], bool)


def _token(span: Span, parse: Parse | None) -> Token:
    if parse:
        return span.text, span.kind, *parse
    return span.text, span.kind, (span.cue or span.text)[:LONGEST_WORD], _FIXED_PARTS.get(span.kind, "X"), "_"
