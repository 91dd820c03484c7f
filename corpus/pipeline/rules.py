"""Filter rules that judge a tweet on its own. A rule only decides; filter.py counts and records."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from corpus.classes import MIXED
from corpus.errors import CorpusError, check_choice
from corpus.text.cues import CueTable
from corpus.text.retweets import looks_cut

_NOT_LETTERS = re.compile(r"[\W\d_]+")
_CYRILLIC = re.compile("[\u0400-\u052f]+")
_OTHER_LETTER = re.compile(r"[^\u0400-\u052f\W\d_]")
_FOREIGN_CYRILLIC = re.compile("[\u0400\u0402-\u040f\u0450\u0452-\u052f]")
_ONLY_RUSSIAN = re.compile("[ыэёЫЭЁ]")
_CYRILLIC_LANGUAGES = frozenset({"uk", "be", "bg", "sr", "mk", "kk", "ky", "mn", "tg", "tt"})

_PAPER = ("mixed", "too_short", "undecodable", "non_cyrillic")
PRESETS = {
    "default": (*_PAPER, "other_language", "truncated", "retweet", "edited", "conflict", "duplicate"),
    "paper": _PAPER,
    "none": (),
}


class Candidate(NamedTuple):
    text: str
    clean_text: str
    label: str
    lang: str | None = None
    truncated: int | None = None


@dataclass(frozen=True)
class Filters:
    rules: tuple[str, ...]
    min_length: int = 40
    min_cyrillic: float = 0.5
    max_per_author: int | None = None

    @classmethod
    def of(
        cls,
        preset: str,
        min_length: int | None = None,
        min_cyrillic: float | None = None,
        max_per_author: int | None = None,
        balance: bool = False,
    ) -> "Filters":
        """Giving a threshold turns its rule on, whatever the preset."""
        check_choice("set of filters", preset, PRESETS)
        if (
            (min_length or 0) < 0
            or not 0 <= (min_cyrillic or 0) <= 1
            or (max_per_author is not None and max_per_author < 1)
        ):
            raise CorpusError(
                "the length must be 0 or more, the Cyrillic share 0 to 1, and the cap per author 1 or more."
            )
        asked = {
            "too_short": min_length,
            "non_cyrillic": min_cyrillic,
            "author_cap": max_per_author,
            "balance": balance or None,
        }
        order = (*PRESETS["default"], "author_cap", "balance")
        return cls(
            tuple(rule for rule in order if rule in PRESETS[preset] or asked.get(rule) is not None),
            cls.min_length if min_length is None else min_length,
            cls.min_cyrillic if min_cyrillic is None else min_cyrillic,
            max_per_author,
        )


def mixed(tweet: Candidate, filters: Filters, cues: CueTable) -> bool:
    """Cues of both signs leave no one label for the whole text."""
    return tweet.label == MIXED or cues.judge(tweet.text)[0] == MIXED


def too_short(tweet: Candidate, filters: Filters, cues: CueTable) -> bool:
    """Short tweets are mostly clipped replies that mean nothing alone."""
    return len(tweet.text) < filters.min_length


def undecodable(tweet: Candidate, filters: Filters, cues: CueTable) -> bool:
    """A lost character may have been an emoji of the other sign."""
    return "\ufffd" in tweet.text


def non_cyrillic(tweet: Candidate, filters: Filters, cues: CueTable) -> bool:
    """Judged on clean text, since handles and links are always Latin."""
    if not _OTHER_LETTER.search(tweet.clean_text) and _CYRILLIC.search(tweet.clean_text):
        return False  # most tweets, and far quicker than counting
    letters = _NOT_LETTERS.sub("", tweet.clean_text)
    return len(letters) - len(_CYRILLIC.sub("", letters)) < filters.min_cyrillic * max(len(letters), 1)


def other_language(tweet: Candidate, filters: Filters, cues: CueTable) -> bool:
    """X often tags short Russian as Bulgarian, so its tag counts only where no letter speaks against it."""
    if _FOREIGN_CYRILLIC.search(tweet.clean_text):
        return True
    return tweet.lang in _CYRILLIC_LANGUAGES and not _ONLY_RUSSIAN.search(tweet.clean_text)


def truncated(tweet: Candidate, filters: Filters, cues: CueTable) -> bool:
    """The part that was cut may have turned the feeling round."""
    return bool(tweet.truncated) or looks_cut(tweet.text)


TWEET_RULES: dict[str, Callable[[Candidate, Filters, CueTable], bool]] = {
    rule.__name__: rule for rule in (mixed, too_short, undecodable, non_cyrillic, other_language, truncated)
}
