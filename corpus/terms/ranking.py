"""A vocabulary's terms, chosen and ranked for reading."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import pandas as pd

from corpus.classes import is_sentiment
from corpus.errors import CorpusError, check_choice
from corpus.options import TermOptions
from corpus.runtime.frames import to_frame
from corpus.russian.taggers import PARTS
from corpus.scheme import NEGATIVE, NEUTRAL, POSITIVE
from corpus.store import Store
from corpus.store.records import MIN_COUNT, Row, Snapshot, Stage, Window, in_batches
from corpus.store.terms import TermChoice
from corpus.terms.documents import UNITS
from corpus.terms.entries import FEWEST_STORED_AUTHORS
from corpus.terms.evidence import FEWEST_OF_A_SIDE
from corpus.terms.headwords import CONTENT_PARTS, is_slang
from corpus.terms.lexicons import load_lexicons
from corpus.terms.vectors.svd import FEWEST_WORDS
from corpus.terms.vocabulary import Vocabulary, open_vocabulary, with_rare_terms
from corpus.text.scanner import texts_with_cues
from corpus.workspace import Workspace

USUAL_AUTHORS = 5


@dataclass(frozen=True)
class Ranking:
    """Some of a vocabulary's terms, of which any window can be read."""

    store: Store
    vocabulary: Vocabulary
    choice: TermChoice

    @property
    def is_by_polarity(self) -> bool:
        return self.choice.rank == "polarity"

    def narrowed(self, **changes: object) -> "Ranking":
        return replace(self, choice=replace(self.choice, **changes))  # type: ignore[arg-type]

    def count(self) -> int:
        return self.vocabulary.terms.count(self.vocabulary.snapshot, self.choice)

    def entries(self, terms: Collection[str]) -> dict[str, Row]:
        """The whole entries of those of these terms that have one, whatever the choice leaves out."""
        return self.vocabulary.terms.entries(self.vocabulary.snapshot, self.choice.unit, terms)

    def measures(self, window: Window) -> pd.DataFrame:
        """The rows as they are stored: with `lemma`, and with a tweet's number as the example."""
        return to_frame(*self.vocabulary.terms.listed(self.vocabulary.snapshot, self.choice, window))

    def rows(self, window: Window) -> pd.DataFrame:
        return self.readable(self.measures(window))

    def top_of_each_class(self, top: int | None) -> pd.DataFrame:
        """As `measures`, class after class."""
        labels = [self.choice.label] if self.choice.label else self.vocabulary.snapshot.classes
        parts = [
            self.vocabulary.terms.listed(self.vocabulary.snapshot, replace(self.choice, label=label), Window(limit=top))
            for label in labels
        ]
        return to_frame(parts[0][0], [row for _, rows in parts for row in rows])

    def readable(self, measures: pd.DataFrame) -> pd.DataFrame:
        """Gives each row its example's text, without handles, links, and phone and card numbers."""
        batches = (self.store.tweets.shown(ids, "id", "text") for ids in in_batches(measures["example"].unique()))
        texts = {tweet: text for rows in batches for tweet, text in rows}
        examples = dict(zip(texts, texts_with_cues(list(texts.values())), strict=True))
        marks = zip(measures["term"], measures["slang"], strict=True)
        return measures.drop(columns="lemma").assign(
            slang=[any(map(is_slang, term.split())) if pd.isna(mark) else bool(mark) for term, mark in marks],
            example=measures["example"].map(examples),
        )

    @property
    def caveat(self) -> str | None:
        """What a reader should know of how far the corpus supports polarity."""
        name = self.vocabulary.snapshot.name
        if not is_sentiment(self.vocabulary.snapshot.classes):
            return f"Polarity is only for positive against negative, and {name} has classes of its own."
        if self.vocabulary.stage == Stage.UNSUPPORTED:
            return (
                f"{name} is too small or too one-sided for polarity, which takes {FEWEST_OF_A_SIDE} {POSITIVE} and "
                f"{FEWEST_OF_A_SIDE} {NEGATIVE} tweets from sources that hold both, copies aside."
            )
        if self.vocabulary.stage == Stage.ALONE and self.is_by_polarity:
            return f"The sources of {name} have under {FEWEST_WORDS:,} words, so each word stands on its own counts."
        return None


def check_terms(unit: str, n: int) -> None:
    check_choice("unit", unit, UNITS)
    if n not in (1, 2):
        raise CorpusError("n must be 1 (words) or 2 (bigrams).")


def rank_terms(
    workspace: Workspace, snapshot: Snapshot, unit: str, n: int, options: TermOptions, weighed: bool = False
) -> Ranking:
    """Makes the vocabulary ready for these options. With `weighed`, its polarities are final in any ranking."""
    choice = choose_terms(workspace.store, snapshot, unit, n, options)
    borrowing = weighed or choice.rank == "polarity"
    if asks_for_rare_terms(choice):
        vocabulary = with_rare_terms(workspace, snapshot, unit, n, borrowing)
    else:
        vocabulary = open_vocabulary(workspace, snapshot, borrowing=borrowing)
    return ranking_of(workspace.store, vocabulary, unit, n, options)


def ranking_of(store: Store, vocabulary: Vocabulary, unit: str, n: int, options: TermOptions) -> Ranking:
    """A vocabulary without polarities is ranked by RF instead."""
    lacks_polarity = vocabulary.stage == Stage.UNSUPPORTED and is_sentiment(vocabulary.snapshot.classes)
    if lacks_polarity and options.rank == "polarity":
        options = replace(options, rank="rf")
    return Ranking(store, vocabulary, choose_terms(store, vocabulary.snapshot, unit, n, options))


def asks_for_rare_terms(choice: TermChoice) -> bool:
    return choice.min_count < MIN_COUNT or (choice.min_authors or USUAL_AUTHORS) < FEWEST_STORED_AUTHORS


def choose_terms(store: Store, snapshot: Snapshot, unit: str, n: int, options: TermOptions) -> TermChoice:
    check_terms(unit, n)
    label = options.label and options.label.casefold()
    check_choice("class", label or snapshot.classes[0], snapshot.classes)
    parts = [part.strip().upper() for listed in options.pos for part in listed.split(",")]
    for part in parts:
        check_choice("part of speech", part, [*PARTS, "ALL"])
    has_sides = is_sentiment(snapshot.classes) and label != NEUTRAL
    is_by_polarity = options.rank == "polarity"  # and so with its filters, even where log-odds stand in
    rank = "log-odds" if is_by_polarity and not has_sides else options.rank
    usual_authors = min(USUAL_AUTHORS, options.min_count or USUAL_AUTHORS)  # or a low count would change nothing
    named_parts = [] if "ALL" in parts else parts
    return TermChoice(
        unit=unit,
        n=n,
        rank=rank.replace("-", "_"),
        label=label,
        min_count=options.min_count or MIN_COUNT,
        min_authors=options.min_authors or (usual_authors if is_by_polarity else None),
        only_content=is_by_polarity and not parts,
        content_parts=[part for part in named_parts if part in CONTENT_PARTS],
        other_parts=[part for part in named_parts if part not in CONTENT_PARTS],
        only_slang=options.slang,
        without=_listed_terms(store) if options.unlisted else (),
    )


def _listed_terms(store: Store) -> list[str]:
    lexicons = load_lexicons(store)
    if not lexicons:
        raise CorpusError(
            "no lexicon is stored, so every term is unlisted. Add one: corpus lexicon add FILE --name NAME"
        )
    return sorted({term for lexicon in lexicons for term in lexicon.weights})
