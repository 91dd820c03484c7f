"""The vocabulary's entries: headwords and their bigrams, each with its polarity and what a dictionary says of it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow.compute as pc

from corpus.classes import is_sentiment
from corpus.runtime.arrays import Numbers
from corpus.runtime.columns import as_mask, cells, text_column
from corpus.scheme import CLASSES
from corpus.store.records import Columns
from corpus.terms.borrowing import borrow
from corpus.terms.evidence import SIDES, Evidence, Witnesses, gather_evidence
from corpus.terms.headwords import Headwords
from corpus.terms.polarity import SPREAD_ALONE, SPREAD_AMONG_RELATED, Polarities, estimate_polarities
from corpus.terms.stream import NOT, TermStream, paired
from corpus.terms.vectors.stored import Vectors
from corpus.terms.weights import log_odds, rf

FEWEST_STORED_AUTHORS = 3

_FEWEST_TO_LEND = 5
_AUTHORS_FOR_HALF_A_LOAN = 7  # a rare term takes less of what others suggest, or such terms would head the list
_NEGATED = -0.5  # "не плохо" is weaker than "хорошо"
_DECIMALS = 3


class UnitEntries:
    """The entries of one unit. Lemmas borrow from neighbours, forms from lemmas and bigrams from their words."""

    def __init__(
        self,
        witnesses: Witnesses,
        headwords: Headwords,
        min_authors: int,
        vectors: Vectors | None = None,
        lemmas: "UnitEntries | None" = None,
    ) -> None:
        self._witnesses = witnesses
        self._headwords = headwords
        self._min_authors = min_authors
        self._stream = TermStream.of_headwords(witnesses.table, headwords)
        self._evidence = gather_evidence(witnesses, self._stream, 1, min_authors)
        self._indices = self._evidence.codes // max(len(headwords.words), 1)
        self._neighbours: list[str | None] = [None] * len(self._indices)
        self._polarities = estimate_polarities(self._evidence)
        if lemmas:
            self._borrow_from_lemmas(lemmas)
        elif vectors:
            self._borrow_from_neighbours(vectors)

        # By headword. Rare ones lend nothing, so that no stored weight depends on whether they were counted.
        self._lent = np.zeros(len(headwords.words))
        self._lent[self._indices] = self._polarities.weights * (self._evidence.authors >= FEWEST_STORED_AUTHORS)

    def _borrow_from_neighbours(self, vectors: Vectors) -> None:
        takes_part = self._headwords.is_content[self._indices] & (self._evidence.compared_authors >= _FEWEST_TO_LEND)
        loan = borrow(cells(self._stream.spell(self._evidence.codes, 1)), takes_part, self._polarities, vectors)
        self._neighbours = loan.neighbours
        self._polarities = _with_suggestions(self._evidence, loan.suggested)

    def _borrow_from_lemmas(self, lemmas: "UnitEntries") -> None:
        indices = [lemmas._stream.index_of[self._headwords.lemmas[index]] for index in self._indices.tolist()]
        self._polarities = _with_suggestions(self._evidence, lemmas._lent[indices])

    def batches(self) -> Iterator[tuple[int, Columns]]:
        """Yields n and columns as arrays. A negated word is listed both among the words and among the bigrams."""
        yield 1, self.word_columns()
        bigrams = self._bigram_columns()
        yield 2, bigrams
        negated = np.flatnonzero(as_mask(pc.starts_with(bigrams["term"], f"{NOT} ")))
        yield 1, {name: column.take(negated) for name, column in bigrams.items()}

    def word_columns(self) -> Columns:
        headwords = self._headwords
        indices = self._indices
        return self._measures(self._evidence, self._polarities) | {
            "term": text_column(headwords.words).take(indices),
            "lemma": text_column(headwords.lemmas).take(indices),
            "pos": text_column(headwords.parts).take(indices),
            "content": headwords.is_content[indices].astype(np.int8),
            "slang": headwords.is_slang[indices].astype(np.int8),
            "neighbours": text_column(self._neighbours),
        }

    def _bigram_columns(self) -> Columns:
        headwords = self._headwords
        evidence = gather_evidence(self._witnesses, self._stream, 2, self._min_authors)
        firsts, seconds = np.divmod(evidence.codes, max(len(headwords.words), 1))
        is_negated = firsts == self._stream.index_of.get(NOT, -1)
        suggested = np.where(is_negated, _NEGATED * self._lent[seconds], self._lent[firsts] + self._lent[seconds])
        # A phrase may mean something quite other than its words, and above all a negated one.
        polarities = _with_suggestions(evidence, suggested, np.where(is_negated, SPREAD_ALONE, SPREAD_AMONG_RELATED))
        is_content = (is_negated | headwords.is_content[firsts]) & headwords.is_content[seconds]
        return self._measures(evidence, polarities) | {
            "term": paired(headwords.words, firsts, seconds),
            "lemma": paired(headwords.lemmas, firsts, seconds),
            "pos": paired(headwords.parts, firsts, seconds),
            "content": is_content.astype(np.int8),
            "slang": (headwords.is_slang[firsts] | headwords.is_slang[seconds]).astype(np.int8),
        }

    def _measures(self, evidence: Evidence, polarities: Polarities) -> dict[str, Any]:
        """Each term's side with its counts, weights and example."""
        labels = self._witnesses.table.labels
        classes = self._witnesses.table.classes
        sides = np.where(polarities.lean == 0, evidence.tweets.argmax(1), np.where(polarities.lean > 0, *SIDES))
        on_its_side = np.arange(len(sides)), sides
        a = evidence.tweets[on_its_side]
        c = evidence.tweets.sum(1) - a
        sizes = np.bincount(labels, minlength=len(classes))[sides]
        by_sentiment = evidence.tweets.T if is_sentiment(classes) else np.zeros((len(CLASSES), len(a)), int)
        columns = dict(zip(CLASSES, by_sentiment, strict=True)) | {
            "label": text_column(classes).take(sides),
            "a": a,
            "c": c,
            "rf": rf(a, c),
            "log_odds": log_odds(a, c, sizes, len(labels) - sizes),
            "authors": evidence.authors,
            "example": evidence.examples[on_its_side],
        }
        if self._witnesses.support_polarity:
            weights = zip(("polarity", "low", "high"), (polarities.weights, *polarities.interval), strict=True)
            columns |= {name: values.round(_DECIMALS) + 0.0 for name, values in weights}
        return columns


def _with_suggestions(
    evidence: Evidence, suggested: Numbers, spread: Numbers | float = SPREAD_AMONG_RELATED
) -> Polarities:
    trust = evidence.compared_authors / (evidence.compared_authors + _AUTHORS_FOR_HALF_A_LOAN)
    return estimate_polarities(evidence, trust * suggested, spread)
