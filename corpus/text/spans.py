"""The pieces that a text is scanned into."""

from typing import NamedTuple

WORD_KINDS = frozenset({"word", "number", "hashtag"})


class Span(NamedTuple):
    """`kind` is word, number, hashtag, punctuation, cue, url, mention, retweet, bracket or symbol.

    Clean text holds only the first four. `cue` is a cue's name in the cue table: `:)` for `:-)))`.
    """

    kind: str
    text: str
    cue: str = ""
