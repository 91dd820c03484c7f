"""A snapshot's running words. Whatever counts or finds a term does it here, so that all agree on its tweets."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from corpus.runtime.arrays import Ints, Mask, changes
from corpus.runtime.columns import Column, glued, text_column
from corpus.terms.headwords import Headwords
from corpus.terms.token_table import BREAK_ID, PASSED_OVER, TokenTable

NOT = "не"

_TOKENS_PER_SORT = 1_000_000
_SAMPLED_EVERY = 37  # tokens, to tell how many a slice of the words has
_HOLDINGS_PER_BATCH = 150_000  # their arrays stay in the processor's cache


class TermStream:
    """Words as indices into the sorted `words`, tweet after tweet, without the marks that a phrase may span.

    With `negation_apart`, a term that follows "не" is not counted: it belongs to the phrase with "не".
    A term's code is its first word's index times the number of words, plus its second word's index if it has one.
    """

    def __init__(self, table: TokenTable, words: list[str], ids: Ints, negation_apart: bool = False) -> None:
        self.words = words
        self._is_counted = ids != PASSED_OVER
        counted = slice(None) if self._is_counted.all() else self._is_counted  # a slice copies nothing
        self._ids = ids[counted]
        self._rows = table.rows[counted]
        self._negation_apart = negation_apart

    @classmethod
    def as_written(cls, table: TokenTable, unit: str) -> "TermStream":
        return cls(table, *table.term_ids(unit))

    @classmethod
    def of_headwords(cls, table: TokenTable, headwords: Headwords) -> "TermStream":
        """As entries are counted. Here no phrase spans a mark, so "интересно, спасибо" is none."""
        ids = np.maximum(headwords.of_analysis, BREAK_ID)[table.tokens]
        return cls(table, headwords.words, ids, negation_apart=True)

    @cached_property
    def index_of(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}

    @cached_property
    def _may_start(self) -> Mask:
        may_start: Mask = self._ids >= 0
        if self._negation_apart and NOT in self.index_of:
            may_start[1:] &= (self._ids[:-1] != self.index_of[NOT]) | (self._rows[:-1] != self._rows[1:])
        return may_start

    def find(self, words: Sequence[str]) -> tuple[Ints, Ints, Ints]:
        """For each time that these words follow one another: the tweet's row, and the first and the last token."""
        last = len(words) - 1
        starts = np.flatnonzero(self._may_start[: max(len(self._ids) - last, 0)])
        for shift, word in enumerate(words):
            starts = starts[self._ids[starts + shift] == self.index_of.get(word, PASSED_OVER)]
        starts = starts[self._rows[starts + last] == self._rows[starts]]
        tokens = np.flatnonzero(self._is_counted)
        return self._rows[starts], tokens[starts], tokens[starts + last]

    def spell(self, codes: Ints, n: int) -> Column:
        firsts, seconds = np.divmod(codes, max(len(self.words), 1))
        return self._word_column.take(firsts) if n == 1 else paired(self._word_column, firsts, seconds)

    @cached_property
    def _word_column(self) -> Column:
        return text_column(self.words)

    def holdings(self, n: int, order: Ints) -> Iterator[tuple[Ints, Ints]]:
        """Yields batches of the codes of terms and the rows of the tweets that hold them, each pair once.

        They are sorted by code, and then as `order` sorts the tweets. A term's tweets are all in one batch.
        """
        ranks = np.argsort(order).astype(np.int32)
        may_start = self._may_start
        if n == 2:
            may_start = may_start[:-1] & (self._ids[1:] >= 0) & (self._rows[:-1] == self._rows[1:])
        firsts = self._ids[: len(may_start)]
        for low, high in self._word_ranges(len(order)):
            starts = np.flatnonzero(may_start & (firsts >= low) & (firsts < high))
            keys = (self._ids[starts] - low).astype(np.int64) * len(self.words)
            if n == 2:
                keys += self._ids[1:][starts]
            keys *= len(order)
            keys += ranks[self._rows[starts]]
            keys.sort()
            # Each batch ends with a term's last tweet.
            next_terms = (keys[_HOLDINGS_PER_BATCH::_HOLDINGS_PER_BATCH] // len(order) + 1) * len(order)
            for batch in filter(len, np.split(keys, np.searchsorted(keys, next_terms))):
                codes, held_by = np.divmod(batch[changes(batch)], len(order))
                yield codes + low * len(self.words), order[held_by]

    def _word_ranges(self, tweets: int) -> Iterator[tuple[int, int]]:
        """Slices of the words, to bound the memory of a sort and keep its keys within 63 bits."""
        sample = self._ids[::_SAMPLED_EVERY]
        totals = np.cumsum(np.bincount(sample[sample >= 0], minlength=len(self.words))) * _SAMPLED_EVERY
        widest = max(2**62 // max(len(self.words) * tweets, 1), 1)
        low = 0
        while low < len(self.words):
            high = min(int(np.searchsorted(totals, totals[low] + _TOKENS_PER_SORT, "right")), low + widest)
            yield low, high
            low = high


def paired(words: Sequence[str] | Column, firsts: Ints, seconds: Ints) -> Column:
    """Spells bigrams, which are given as indexes into the words."""
    column = text_column(words)
    return glued(column.take(firsts), column.take(seconds), separator=" ")
