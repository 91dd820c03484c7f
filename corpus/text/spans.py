"""The pieces that a text is scanned into."""

from msgspec import Struct

WORD_KINDS = frozenset({"word", "number", "hashtag"})


class Span(Struct, frozen=True, gc=False):
    """`kind` is word, number, hashtag, punctuation, cue, url, mention, retweet, personal, bracket or symbol.

    Clean text holds only the first four. `cue` is a cue's name in the cue table: `:)` for `:-)))`.
    A personal span stands for a phone or card number, and does not hold its digits.
    """

    kind: str
    text: str
    cue: str = ""

    def spelt(self) -> str:
        """One line. No span holds a space of any kind."""
        return f"{self.kind}\t{self.text}\t{self.cue}\n"

    @classmethod
    def read(cls, line: bytes) -> "Span":
        """From what `spelt` gives, less the line's end."""
        return cls(*line.decode().split("\t"))
