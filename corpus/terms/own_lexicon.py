"""A ranking as a lexicon file, and how it compares with the stored lexicons."""

from collections.abc import Iterator

import pandas as pd

from corpus.errors import CorpusError
from corpus.scheme import CLASSES
from corpus.store.records import Stage
from corpus.terms.lexicons import Lexicon, load_lexicons
from corpus.terms.ranking import Ranking

_COLUMNS = ["term", "weight", "pos", *CLASSES, "label", "a", "c", "rf", "log_odds", "low", "high", "authors", "slang"]
_TERMS_NAMED = 10


def as_lexicon(ranking: Ranking, top: int | None) -> pd.DataFrame:
    """The ranked terms with `term` and `weight` first. The weight is the polarity, however they are ranked."""
    if ranking.vocabulary.stage == Stage.UNSUPPORTED:
        raise CorpusError(f"{ranking.caveat} For its terms by RF: corpus vocab SNAPSHOT --top 0 --format csv")
    measures = ranking.top_of_each_class(top)
    if measures.empty:
        raise CorpusError(f"no term of {ranking.vocabulary.snapshot.name} is left. See --pos and --min-authors.")
    if not ranking.is_by_polarity:  # a term is then listed under each class that has it
        measures = (
            measures.sort_values(ranking.choice.rank, ascending=False, kind="stable")
            .drop_duplicates("term")
            .sort_index()
        )
    measures = measures.assign(weight=measures["polarity"].astype(float).fillna(0.0))
    for lexicon in load_lexicons(ranking.store):
        ranking.store.say("\n".join(_comparison(measures, lexicon, ranking.choice.n)))
    rows = ranking.readable(measures).round({"rf": 4, "log_odds": 4})
    return rows[[column for column in (*_COLUMNS, "example") if column in rows]]


def _comparison(measures: pd.DataFrame, lexicon: Lexicon, n: int) -> Iterator[str]:
    """Says how much of the lexicon our terms cover, where the two disagree, and what it lacks."""
    ours = measures[measures["weight"] != 0]
    ours = ours.sort_values("weight", key=abs, ascending=False, kind="stable")
    listed_as = ours["term"].where(ours["term"].isin(lexicon.weights.keys()), ours["lemma"])
    their_weights = listed_as.map(lexicon.weights)
    products = ours["weight"] * their_weights
    polar = {term for term, weight in lexicon.weights.items() if weight and len(term.split()) == n}
    covered = len(polar.intersection(listed_as))
    agreeing = (products > 0).sum()
    neutral = (products == 0).sum()
    disagreeing = ours[products < 0]
    lacking = ours[their_weights.isna()]
    slang = lacking[lacking["slang"] == 1]

    kind = "words" if n == 1 else "bigrams"
    share = covered / (len(polar) or 1)
    yield f"{lexicon.name}: the terms cover {covered:,} of its {len(polar):,} polar {kind} ({share:.0%})."
    yield f"  Of the {len(ours):,} terms, it gives {agreeing:,} the same sign and calls {neutral:,} neutral."
    yield f"  It gives {len(disagreeing):,} the opposite sign{_strongest(disagreeing)}"
    yield f"  It lacks {len(lacking):,}{_strongest(lacking)}"
    yield f"  Of those, {len(slang):,} are slang{_strongest(slang)}"


def _strongest(terms: pd.DataFrame) -> str:
    named = [f"{term} ({weight:+.1f})" for term, weight in terms[["term", "weight"]].to_numpy()[:_TERMS_NAMED]]
    return f", above all: {', '.join(named)}." if named else "."
