"""A vocabulary's tables and its plot, for the report and the workbench."""

from collections.abc import Iterator

import pandas as pd

from corpus.classes import is_sentiment
from corpus.options import TermOptions
from corpus.pages.blocks import Note, PageBlock, Plot, Query, Table, address
from corpus.pages.polarity_map import MOST_POINTS, polarity_map
from corpus.store.records import Snapshot, Window
from corpus.terms.ranking import Ranking, ranking_of
from corpus.terms.vocabulary import open_vocabulary
from corpus.workspace import Workspace

_TERMS_SHOWN = 15
_BY_POLARITY = (
    "Polarity is how far a term moves the log-odds that a tweet is positive, within one source; low and high are its "
    "95% interval. Positive and negative count tweets, and RF is the 2014 paper's weight for the term's own side."
)
_BY_COUNTS = (
    "These are terms as they are written. a and c count a term's tweets inside and outside the class. "
    "RF is log2(2 + a / max(1, c)), and log odds is a z-score that does not favour rare words."
)


def report_blocks(workspace: Workspace, snapshot: Snapshot) -> Iterator[PageBlock]:
    vocabulary = open_vocabulary(workspace, snapshot)
    words, bigrams = (ranking_of(workspace.store, vocabulary, "lemma", n, TermOptions()) for n in (1, 2))
    if words.caveat:
        yield Note(words.caveat, "warning")
    views = {
        "top-forms-by-rf": ("Word forms by RF", ranking_of(workspace.store, vocabulary, "form", 1, TermOptions("rf")))
    }
    if words.is_by_polarity:
        yield from map_of(words, has_links=False)
        views = {"top-lemmas": ("Lemmas by polarity", words), "top-bigrams": ("Bigrams by polarity", bigrams)} | views
    elif not is_sentiment(snapshot.classes):
        views = {"top-lemmas": ("Lemmas by log-odds", words), "top-bigrams": ("Bigrams by log-odds", bigrams)} | views
    for name, (title, ranking) in views.items():
        yield terms_table(name, title, ranking, ranking.readable(ranking.top_of_each_class(_TERMS_SHOWN)))


def term_address(ranking: Ranking, term: str, label: str | None) -> str:
    name = ranking.vocabulary.snapshot.name
    as_written = "" if ranking.is_by_polarity else "yes"
    return address("/term", name=name, term=term, unit=ranking.choice.unit, label=label, written=as_written)


def terms_table(name: str, title: str, ranking: Ranking, content: pd.DataFrame | Query) -> Table:
    return Table(
        name,
        title,
        content,
        note=_BY_POLARITY if ranking.is_by_polarity else _BY_COUNTS,
        empty="No term matches. Loosen the filters.",
        links={"term": lambda row: term_address(ranking, row["term"], row["label"])},
        hidden=_hidden_columns(ranking),
        unsortable=["example"],  # the database holds a tweet's number there, and not its text
    )


def _hidden_columns(ranking: Ranking) -> tuple[str, ...]:
    if ranking.is_by_polarity:
        return "neutral", "a", "c", "log_odds"
    return () if is_sentiment(ranking.vocabulary.snapshot.classes) else ("polarity",)


def map_of(ranking: Ranking, has_links: bool) -> Iterator[Plot]:
    """The strongest terms, and the commonest, which a reader will look for."""
    strongest = ranking.measures(Window(limit=MOST_POINTS * 2 // 3))
    commonest = ranking.measures(Window("-authors", limit=MOST_POINTS // 3))
    if len(strongest):
        terms = pd.concat([strongest, commonest]).drop_duplicates("term")
        svg = polarity_map(terms, lambda term, label: term_address(ranking, term, label) if has_links else None)
        caption = f"Polarity against frequency, for {len(terms):,} of the strongest and the commonest terms."
        yield Plot("polarity-map", caption, svg, has_links)
