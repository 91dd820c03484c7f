"""Cuts out of a text what tells who wrote it or whom it names, and leaves the rest as it is written."""

import re
from collections.abc import Sequence

from corpus.text.spans import Span

_IDENTIFYING_KINDS = frozenset({"url", "mention", "personal"})

# While the text is tidied, a tab marks each cut and a new line each mention. No span holds either.
_CUT = "\t"
_MENTION = "\n"
_RETWEET_PREFIX = re.compile(r"(?<!\w)(?:RT|РТ):? ?\n(?::(?!\S))?")  # RT @kot:
_SEVERAL_CUTS = re.compile(r"\t(?:[, ]*\t)+")  # @kot, @pes
_BRACKETED_CUT = re.compile(r"\( ?\t ?\)")  # (@kot)
_OPENING_CUT = re.compile(r"^\.?\t(?: ?[,:](?!\S))?")  # @kot, привет
_CUT_BEFORE_STOP = re.compile(r" ?\t ?(?=[,.!?…]+(?: |$))")  # спасибо @kot!


def anonymous_text(runs: Sequence[Sequence[Span]]) -> str:
    """Joins the spans into a text without RT prefixes, mentions, links, and phone and card numbers."""
    text = " ".join(["".join(map(_text_or_mark, run)) for run in runs])
    text = _RETWEET_PREFIX.sub(_CUT, text).replace(_MENTION, _CUT)
    text = _SEVERAL_CUTS.sub(_CUT, text)
    text = _BRACKETED_CUT.sub(_CUT, text)
    text = _OPENING_CUT.sub("", text)
    text = _CUT_BEFORE_STOP.sub("", text)
    # Any other cut leaves a space, or its neighbours could join into a face: тел: 89005550123)
    return " ".join(text.split())


def _text_or_mark(span: Span) -> str:
    if span.kind == "mention":
        return _MENTION
    return _CUT if span.kind in _IDENTIFYING_KINDS else span.text
