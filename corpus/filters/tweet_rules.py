"""Filter rules that look at a tweet on its own, and say whether to drop it. `rules.py` lists them."""

import re
from typing import NamedTuple

from corpus.options import FilterOptions
from corpus.russian.languages import is_other_language
from corpus.scheme import MIXED
from corpus.text.cues import CueTable
from corpus.text.retweets import looks_cut

_NOT_LETTERS = re.compile(r"[\W\d_]+")
_CYRILLIC = re.compile("[\u0400-\u052f]+")
_OTHER_LETTER = re.compile(r"[^\u0400-\u052f\W\d_]")
_FEWEST_WORDS = 3
_CHARACTERS_A_WORD = 13
# Item N matches a text of N words or more.
_AT_LEAST_WORDS = [re.compile(r"(?>.*?[^\W\d_]{2,})" * count, re.DOTALL) for count in range(_FEWEST_WORDS + 1)]


class Candidate(NamedTuple):
    """What a per-tweet rule sees of a tweet."""

    text: str
    clean_text: str
    label: str
    lang: str | None = None
    truncated: int | None = None


def mixed(tweet: Candidate, limits: FilterOptions, cues: CueTable) -> bool:
    """Cues of both signs leave no one label for the whole text."""
    return tweet.label == MIXED or cues.label_of(tweet.text)[0] == MIXED


def too_short(tweet: Candidate, limits: FilterOptions, cues: CueTable) -> bool:
    """Short tweets are mostly clipped replies that mean nothing alone."""
    return len(tweet.text) < (limits.min_length or 0)


def undecodable(tweet: Candidate, limits: FilterOptions, cues: CueTable) -> bool:
    """A lost character may have been an emoji of the other sign."""
    return "\ufffd" in tweet.text


def non_cyrillic(tweet: Candidate, limits: FilterOptions, cues: CueTable) -> bool:
    """Too few letters are Cyrillic. They are counted in clean text, since handles and links are always Latin."""
    if not _OTHER_LETTER.search(tweet.clean_text) and _CYRILLIC.search(tweet.clean_text):
        return False  # most tweets, and far quicker than counting
    letters = _NOT_LETTERS.sub("", tweet.clean_text)
    cyrillic = len(letters) - len(_CYRILLIC.sub("", letters))
    return cyrillic < (limits.min_cyrillic or 0) * max(len(letters), 1)


def other_language(tweet: Candidate, limits: FilterOptions, cues: CueTable) -> bool:
    """Cyrillic is not always Russian: Ukrainian, Bulgarian and others pass the rule above."""
    return is_other_language(tweet.clean_text, tweet.lang)


def truncated(tweet: Candidate, limits: FilterOptions, cues: CueTable) -> bool:
    """The part that was cut may have turned the feeling round."""
    return bool(tweet.truncated) or looks_cut(tweet.text)


def few_words(tweet: Candidate, limits: FilterOptions, cues: CueTable) -> bool:
    """Handles and links can make up the length: @a_very_long_handle @another_one_here А я уже :)"""
    wanted = min((limits.min_length or 0) // _CHARACTERS_A_WORD, _FEWEST_WORDS)
    return not _AT_LEAST_WORDS[wanted].match(tweet.clean_text)
