"""The pieces that a text is scanned into."""

from msgspec import Struct

WORD_KINDS = frozenset({"word", "number", "hashtag"})


class Span(Struct, frozen=True, gc=False):
    """A piece of a text.

    `kind` is word, number, hashtag, punctuation, cue, url, mention, retweet, personal, bracket or symbol.
    Clean text holds only the first four. `cue` is a cue's name in the cue table: `:)` for `:-)))`.
    A personal span stands for a phone or card number, and does not hold its digits.
    """

    kind: str
    text: str
    cue: str = ""
