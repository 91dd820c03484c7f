"""N-grams of characters, words and lemmas, as hashes. Arrays do all the work, which is what makes predicting quick.

Kept models depend on every bit of these hashes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from corpus.runtime.arrays import Ints, Mask, Numbers, rows_of
from corpus.russian.negation import NEGATED, NEGATIONS
from corpus.terms.words import Hashes, hashes_of

LONGEST_CHARACTER_NGRAM = 5
ODD = np.uint64(0x9E3779B97F4A7C15)  # multiplying by it spreads a number over all 64 bits

# Added to a hash to tell the kinds of n-grams apart. Characters take 1 to 4, by their size.
_WORD = np.uint64(5)
_PAIR = np.uint64(6)
_LEMMA = np.uint64(7)


class Ngrams(NamedTuple):
    """For each occurrence, the text that it stands in and its hash."""

    rows: Ints
    hashes: Hashes


@dataclass(frozen=True)
class Tokens:
    """A batch of texts, with an entry in each array for each token. A token that is no word ends a sentence."""

    forms: Hashes
    lemmas: Hashes
    is_word: Mask
    rows: Ints

    @cached_property
    def follows_a_word(self) -> Mask:
        follows = np.zeros(len(self.rows), bool)
        follows[1:] = (self.rows[1:] == self.rows[:-1]) & self.is_word[:-1]
        return follows

    @cached_property
    def is_negated(self) -> Mask:
        """Whether either of the two words before it, within its sentence, is a negation."""
        is_negation = np.isin(self.lemmas, hashes_of(NEGATIONS))
        follows_a_negation = self.follows_a_word & np.roll(is_negation, 1)
        return follows_a_negation | (self.follows_a_word & np.roll(follows_a_negation, 1))


def character_ngrams(texts: Sequence[str]) -> Ngrams:
    """Those of 2 to 5 characters, from the shortest to the longest."""
    characters = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), "<u4").astype(np.uint64)
    rows = rows_of(np.fromiter(map(len, texts), int))
    running = characters
    by_size = []
    for further in range(1, LONGEST_CHARACTER_NGRAM):
        running = running[:-1] * ODD + characters[further:]
        in_one_text = rows[:-further] == rows[further:]
        by_size.append(Ngrams(rows[further:][in_one_text], running[in_one_text] + np.uint64(further)))
    return _joined(by_size)


def word_ngrams(tokens: Tokens, is_counted: Mask) -> Ngrams:
    """The counted tokens, and then each of them with the word before it."""
    ends_a_pair = tokens.follows_a_word & is_counted
    pairs = np.roll(tokens.forms, 1) * ODD + tokens.forms
    single = Ngrams(tokens.rows[is_counted], tokens.forms[is_counted] + _WORD)
    return _joined([single, Ngrams(tokens.rows[ends_a_pair], pairs[ends_a_pair] + _PAIR)])


def lemma_ngrams(tokens: Tokens) -> Ngrams:
    """The words' lemmas, of which a negated one is another than the plain one."""
    marked = tokens.lemmas + tokens.is_negated.astype(np.uint64)
    return Ngrams(tokens.rows[tokens.is_word], marked[tokens.is_word] + _LEMMA)


def _joined(parts: Sequence[Ngrams]) -> Ngrams:
    return Ngrams(np.concatenate([part.rows for part in parts]), np.concatenate([part.hashes for part in parts]))


def lexicon_measures(tokens: Tokens, weights: Numbers, texts: int) -> list[Numbers]:
    """From each token's weight in a lexicon, each text's positive and negative sum, and its strongest word of each."""
    signed = weights * np.where(tokens.is_negated, NEGATED, 1)
    sums = []
    strongest = []
    for side in (np.maximum(signed, 0), np.maximum(-signed, 0)):
        sums.append(np.log1p(np.bincount(tokens.rows, side, texts)))
        strongest.append(np.zeros(texts))
        np.maximum.at(strongest[-1], tokens.rows[side > 0], side[side > 0])
    return [*sums, *strongest]
