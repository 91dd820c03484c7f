"""Filter rules that look at each tweet on its own, and say which to drop. `rules.py` lists them."""

import re
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from corpus.options import FilterOptions
from corpus.runtime.arrays import Mask, Numbers
from corpus.runtime.columns import is_among, mapped_where, matches
from corpus.russian.languages import CYRILLIC_LANGUAGES, MAY_BE_FOREIGN, is_other_language
from corpus.scheme import MIXED
from corpus.store.batches import TweetBatch
from corpus.text.cue_labels import cue_labels
from corpus.text.cues import CueTable
from corpus.text.folded_columns import USUAL_CHARACTERS
from corpus.text.scanner import ScannedTexts
from corpus.text.truncation import are_cut

RULE_COLUMNS = ("text", "lang", "truncated")  # all that these rules read

_NOT_LETTERS = re.compile(r"[\W\d_]+")
_CYRILLIC = re.compile("[\u0400-\u052f]+")
_WORD = re.compile(r"[^\W\d_]{2,}")
_FEWEST_WORDS = 3
_CHARACTERS_A_WORD = 13


class Candidates(NamedTuple):
    """What a per-tweet rule sees of a batch."""

    tweets: TweetBatch
    labels: Numbers
    cues: CueTable

    @property
    def scanned(self) -> ScannedTexts:
        return self.tweets.scanned(self.cues.scanner)


def mixed(candidates: Candidates, limits: FilterOptions) -> Mask:
    """Cues of both signs leave no one label for the whole text."""
    by_cues = cue_labels(candidates.cues, candidates.scanned).labels
    return np.asarray((candidates.labels == MIXED) | (by_cues == MIXED))


def too_short(candidates: Candidates, limits: FilterOptions) -> Mask:
    """Short tweets are mostly clipped replies that mean nothing alone."""
    return np.asarray(pc.utf8_length(candidates.tweets["text"]).to_numpy() < (limits.min_length or 0))


def undecodable(candidates: Candidates, limits: FilterOptions) -> Mask:
    """A lost character may have been an emoji of the other sign."""
    return matches(candidates.tweets["text"], "\ufffd")


def non_cyrillic(candidates: Candidates, limits: FilterOptions) -> Mask:
    """Too few letters are Cyrillic. They are counted in clean text, since handles and links are always Latin."""
    texts = candidates.scanned.clean_texts
    may_be = matches(texts, f"[A-Za-z]|[^{USUAL_CHARACTERS}]|^[^а-яА-Я]*$")
    return mapped_where(may_be, partial(_has_too_little_cyrillic, limits.min_cyrillic or 0), bool, texts)


def _has_too_little_cyrillic(least: float, text: str) -> bool:
    letters = _NOT_LETTERS.sub("", text)
    cyrillic = len(letters) - len(_CYRILLIC.sub("", letters))
    return cyrillic < least * max(len(letters), 1)


def other_language(candidates: Candidates, limits: FilterOptions) -> Mask:
    """Cyrillic is not always Russian: Ukrainian, Bulgarian and others pass the rule above."""
    texts = candidates.scanned.clean_texts
    tags = candidates.tweets["lang"]
    may_be = matches(texts, MAY_BE_FOREIGN) | is_among(tags, CYRILLIC_LANGUAGES)
    return mapped_where(may_be, is_other_language, bool, texts, tags)


def truncated(candidates: Candidates, limits: FilterOptions) -> Mask:
    """The part that was cut may have turned the feeling round."""
    return are_cut(candidates.tweets["text"], candidates.tweets["truncated"])


def few_words(candidates: Candidates, limits: FilterOptions) -> Mask:
    """Handles and links can make up the length: @a_very_long_handle @another_one_here А я уже :)"""
    texts = candidates.scanned.clean_texts
    wanted = min((limits.min_length or 0) // _CHARACTERS_A_WORD, _FEWEST_WORDS)
    surely_has_them = matches(texts, ".* .*".join(["[а-я]{2}"] * wanted))
    return mapped_where(~surely_has_them, lambda text: len(_WORD.findall(text)) < wanted, bool, texts)
