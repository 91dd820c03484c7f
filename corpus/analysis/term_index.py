"""All that a snapshot holds of one term. Its counts, forms, trend and lines come from one list of tweets."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from corpus.analysis.trends import as_lemmas, periods_of, shares_by_period
from corpus.errors import CorpusError, check_choice
from corpus.runtime.arrays import Ints, changes
from corpus.runtime.columns import cells
from corpus.runtime.frames import to_frame
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.terms.documents import UNITS
from corpus.terms.headwords import HeadwordFinder
from corpus.terms.stream import TermStream
from corpus.terms.token_table import load_tokens
from corpus.text.folding import fold

_LONGEST_TERM = 2
_CONTEXT = 8


@dataclass(frozen=True)
class TermUse:
    """`lines` has a row for each tweet, in an order that is as good as random."""

    term: str
    headword: str
    forms: pd.DataFrame
    months: pd.DataFrame
    lines: pd.DataFrame


class TermIndex:
    """Finds terms as the vocabulary's entries count them or, with `as_written`, as the paper's rows do."""

    def __init__(self, store: Store, snapshot: Snapshot, unit: str, as_written: bool) -> None:
        check_choice("unit", unit, UNITS)
        with store.reading():
            self._table = load_tokens(store, snapshot)
            self._dates = np.array(store.members.columns(snapshot, "created_at")["created_at"], object)
        self._snapshot = snapshot
        self._unit = unit
        self._as_written = as_written
        self._months = periods_of(self._dates.tolist(), "month")
        headwords = HeadwordFinder(self._table).headwords(unit)
        self._headword_of = headwords.of_written
        self._stream = (
            TermStream.as_written(self._table, unit) if as_written else TermStream.of_headwords(self._table, headwords)
        )

    def use_of(self, typed: str) -> TermUse:
        words = self._words_meant(typed)
        rows, firsts, lasts = self._stream.find(words)
        has_term = np.bincount(rows, minlength=len(self._dates)) > 0
        term = " ".join(words)
        months = shares_by_period(term, has_term, self._table, self._months).drop(columns="term")
        once = np.flatnonzero(changes(rows))
        once = once[np.argsort(self._table.digests[rows[once]])]
        return TermUse(
            term=term,
            headword=" ".join(self._headword_of.get(word, word) for word in words) if self._as_written else term,
            forms=self._forms(rows, firsts, lasts),
            months=months,
            lines=self._lines(rows[once], firsts[once], lasts[once]),
        )

    def _words_meant(self, typed: str) -> list[str]:
        words = fold(typed).split()
        if not 0 < len(words) <= _LONGEST_TERM:
            raise CorpusError("a term is a word or two. For longer phrases, run corpus concordance.")
        known = self._stream.index_of
        words = [word if word in known else self._headword_of.get(word, word) for word in words]
        return as_lemmas(self._snapshot, words, known) if self._unit == "lemma" else words

    def _forms(self, rows: Ints, firsts: Ints, lasts: Ints) -> pd.DataFrame:
        """Tweets by form and class. A tweet with two forms counts for both."""
        forms = self._table.analyses.term_columns["form"]
        first_forms = cells(forms.take(self._table.tokens[firsts]))
        last_forms = cells(forms.take(self._table.tokens[lasts]))
        spelt = [
            first if is_one_word else f"{first} {last}"
            for first, last, is_one_word in zip(first_forms, last_forms, firsts == lasts, strict=True)
        ]
        by_class = {label: self._table.labels[rows] == code for code, label in enumerate(self._table.classes)}
        uses = pd.DataFrame({"form": spelt, "row": rows, "tweets": 1, **by_class}).drop_duplicates(["form", "row"])
        counts = uses.drop(columns="row").groupby("form").sum().reset_index()
        return counts.sort_values("tweets", ascending=False, kind="stable")

    def _lines(self, rows: Ints, firsts: Ints, lasts: Ints) -> pd.DataFrame:
        table = self._table

        def spelt(start: int, end: int) -> str:
            return " ".join([table.analyses.forms[token] for token in table.tokens[start:end].tolist()])

        lines = [
            (
                int(table.tweets[row]),
                self._dates[row],
                table.classes[table.labels[row]],
                spelt(max(first - _CONTEXT, table.offsets[row]), first),
                spelt(first, last + 1),
                spelt(last + 1, min(last + 1 + _CONTEXT, table.offsets[row + 1])),
            )
            for row, first, last in zip(rows.tolist(), firsts.tolist(), lasts.tolist(), strict=True)
        ]
        return to_frame(["tweet", "created_at", "label", "left", "match", "right"], lines)
