"""The corpus's own emotional words, for a model that has no other lexicon."""

from dataclasses import replace

import numpy as np

from corpus.learning.linear import NEUTRAL_CODE
from corpus.runtime.arrays import Ints
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.terms.entries import UnitEntries
from corpus.terms.evidence import Witnesses
from corpus.terms.headwords import HeadwordFinder
from corpus.terms.lexicons import OWN_VOCABULARY, Lexicon
from corpus.terms.strata import sources_by_content
from corpus.terms.token_table import load_tokens
from corpus.terms.vectors.stored import Vectors

_FEWEST_AUTHORS = 5
_WEAKEST = 0.35  # most words lean a little with their topic, and would make a calm text seem to feel


def own_lexicon(store: Store, snapshot: Snapshot, training: Ints, vectors: Vectors) -> Lexicon | None:
    """Polarity as `vocab` has it, but from the labels of the `training` tweets alone, so that a score stays fair."""
    with store.reading():
        table = load_tokens(store, snapshot)
        sources = sources_by_content(store, snapshot, table)
    table = replace(table, labels=np.where(np.isin(table.tweets, training), table.labels, NEUTRAL_CODE))
    witnesses = Witnesses(table, sources)
    if not witnesses.support_polarity:
        return None
    headwords = HeadwordFinder(table).headwords("lemma")
    words = UnitEntries(witnesses, headwords, _FEWEST_AUTHORS, vectors).word_columns()
    weights = {
        term: float(np.sign(polarity)) * (abs(polarity) - _WEAKEST)
        for term, polarity, is_content in zip(
            *(words[name].tolist() for name in ("term", "polarity", "content")), strict=True
        )
        if is_content and abs(polarity) > _WEAKEST
    }
    return Lexicon(OWN_VOCABULARY, weights) if weights else None
