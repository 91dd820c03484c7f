"""Cuts out of a text what tells who wrote it or whom it names, and leaves the rest as it is written."""

import re

import pyarrow.compute as pc

from corpus.runtime.arrays import Ints
from corpus.runtime.columns import Column, is_among, joined, matches, rewritten
from corpus.text.span_table import Spans

# While the text is tidied, a tab marks each cut and a new line each mention. No span holds either.
_CUT = "\t"
_MENTION = "\n"
_RETWEET_PREFIX = re.compile(r"(?<!\w)(?:RT|РТ):? ?\n(?::(?!\S))?")  # RT @kot:
_SEVERAL_CUTS = re.compile(r"\t(?:[, ]*\t)+")  # @kot, @pes
_BRACKETED_CUT = re.compile(r"\( ?\t ?\)")  # (@kot)
_OPENING_CUT = re.compile(r"^\.?\t(?: ?[,:](?!\S))?")  # @kot, привет
_CUT_BEFORE_STOP = re.compile(r" ?\t ?(?=[,.!?…]+(?: |$))")  # спасибо @kot!


def anonymous_texts(spans: Spans, spans_in_runs: Ints, runs_in_texts: Ints) -> Column:
    """Joins the spans into texts without RT prefixes, mentions, links, and phone and card numbers."""
    kinds = spans.table["kind"]
    pieces = pc.if_else(is_among(kinds, ["url", "personal"]), _CUT, spans.table["text"])
    pieces = pc.if_else(is_among(kinds, ["mention"]), _MENTION, pieces)
    texts = joined(joined(pieces.take(spans.ids), spans_in_runs, ""), runs_in_texts, " ")
    return rewritten(texts, matches(texts, f"[{_CUT}{_MENTION}]"), _tidied)


def _tidied(text: str) -> str:
    text = _RETWEET_PREFIX.sub(_CUT, text).replace(_MENTION, _CUT)
    text = _SEVERAL_CUTS.sub(_CUT, text)
    text = _BRACKETED_CUT.sub(_CUT, text)
    text = _OPENING_CUT.sub("", text)
    text = _CUT_BEFORE_STOP.sub("", text)
    # Any other cut leaves a space, or its neighbours could join into a face: тел: 89005550123)
    return " ".join(text.split())
