"""The workbench's pages of a vocabulary and of one term."""

from collections.abc import Iterator

import pandas as pd

from corpus.analysis.concordance import is_in_period
from corpus.analysis.term_index import TermUse
from corpus.classes import in_coding_order, is_sentiment
from corpus.options import TermOptions
from corpus.pages import figures
from corpus.pages.blocks import Facts, Field, Form, Note, Page, PageBlock, Plot, Table, address, to_tweet
from corpus.pages.vocabulary import map_of, term_address, terms_table
from corpus.readers.dates import parse_period
from corpus.runtime.frames import to_frame
from corpus.russian.taggers import PARTS
from corpus.store.records import Row
from corpus.terms.ranking import USUAL_AUTHORS, Ranking
from corpus.text.folding import fold
from corpus.web.snapshots import snapshot_page
from corpus.web.visit import Visit

_FILTERS = [
    Field("name", "", "hidden"),
    Field("holds", "Term holds"),
    Field("pos", "Part of speech", choices=["", "all", *PARTS], hint="the usual"),
    Field("unit", "Unit", choices=["lemma", "form"]),
    Field("n", "Words", choices=["1", "2"]),
    Field("rank", "Ranking", choices=TermOptions.declarations()["rank"].choices),
    Field("least", "Fewest tweets", "number"),
    Field("authors", "Fewest authors", "number", hint=f"{USUAL_AUTHORS} by polarity"),
    Field("slang", "Only slang", "switch"),
]
_LINE_FILTERS = [
    *(Field(name, "", "hidden") for name in ("name", "term", "unit", "written")),
    Field("since", "From", "date"),
    Field("until", "Before", "date"),
]


def _ranking(visit: Visit, n: int, options: TermOptions) -> Ranking:
    return visit.frozen("Ranking terms", visit.corpus.ranking, visit["name"], visit["unit"] or "lemma", n, options)


def _class_field(ranking: Ranking) -> Field:
    return Field("label", "Class", choices=["", *ranking.vocabulary.snapshot.classes], hint="any")


def entries(visit: Visit) -> Page:
    options = TermOptions(
        rank=visit["rank"] or "polarity",
        label=visit["label"] or None,
        pos=visit["pos"].split(),
        min_count=visit.number("least", 0) or None,
        min_authors=visit.number("authors", 0) or None,
        slang=bool(visit["slang"]),
    )
    ranking = _ranking(visit, visit.number("n", 1), options).narrowed(holds=fold(visit["holds"]))
    page = snapshot_page(visit, Form("/vocabulary", "Filter", [_class_field(ranking), *_FILTERS]))
    if ranking.caveat:
        page.blocks.append(Note(ranking.caveat, "warning"))
    if ranking.is_by_polarity:
        page.blocks += map_of(ranking, has_links=True)
    page.blocks.append(terms_table("terms", "Terms", ranking, ranking))
    return page


def term(visit: Visit) -> Page:
    where = visit["name"], visit["unit"] or "lemma", bool(visit["written"])
    index = visit.frozen("Reading the snapshot", visit.corpus.term_index, *where)
    use = visit.frozen("Finding the term", lambda typed, *_: index.use_of(typed), visit["term"], *where)
    page = snapshot_page(visit)
    shown_term = visit["term"] if use.lines.empty else use.term  # the tagger invents a lemma for any letters
    page.title = f"«{shown_term}» in {visit['name']}"
    if use.lines.empty:
        page.blocks.append(
            Note("No member holds it.", action=("To the vocabulary", address("/vocabulary", name=where[0])))
        )
        return page

    ranking = _ranking(visit, 1, TermOptions())
    entry = ranking.entries([use.headword]).get(use.headword)
    page.blocks += [
        Facts("", _facts(use, entry, is_sentiment(ranking.vocabulary.snapshot.classes))),
        *_neighbours(ranking, entry),
        Plot("trend", "The share of each month's tweets that hold it, by class.", figures.trend(use.months)),
        Form("/term", "Filter", [_class_field(ranking), *_LINE_FILTERS], title="Lines"),
        _lines(visit, use),
        Table("forms", "Forms", use.forms, "A tweet with two of the forms counts for both."),
        Table("trend", "By month", use.months),
    ]
    return page


def _facts(use: TermUse, entry: Row | None, has_sides: bool) -> dict[str, str]:
    classes = use.lines["label"].value_counts()
    by_class = ", ".join(
        f"{classes[label]:,} {label}" for label in in_coding_order(list(classes.index)) if label in classes
    )
    facts = {"polarity": _polarity(entry)} if has_sides else {}
    facts["tweets"] = f"{len(use.lines):,}: {by_class}"
    if not entry:
        return facts
    if entry.term != use.term:
        facts["counted under"] = entry.term
    slang = ", and not in the dictionary" if entry.slang else ""
    return facts | {"authors": f"{entry.authors:,}", "part of speech": entry.pos + slang}


def _polarity(entry: Row | None) -> str:
    if not entry:
        return "none, as too few authors use it"
    if entry.polarity is None:
        return "none, as the snapshot has too few positive and negative tweets"
    return f"{entry.polarity:+.2f}, with a 95% interval from {entry.low:+.2f} to {entry.high:+.2f}"


def _neighbours(ranking: Ranking, entry: Row | None) -> Iterator[PageBlock]:
    """Those of its lemma. Bigrams have none, and nor has a corpus with too little text for vectors."""
    lemmas = ranking.narrowed(unit="lemma")
    lemma = entry and lemmas.entries([entry.lemma]).get(entry.lemma)
    if lemma and lemma.neighbours:
        found = lemmas.entries(lemma.neighbours.split())
        near = [found[word] for word in lemma.neighbours.split()]
        rows = [(row.term, row.polarity, row.pos, row.positive, row.negative) for row in near]
        frame = to_frame(["term", "polarity", "pos", "positive", "negative"], rows)
        links = {"term": lambda row: term_address(lemmas, row["term"], None)}
        yield Table("neighbours", "Neighbours", frame, "Words that are used alike.", links=links, is_plain=True)


def _lines(visit: Visit, use: TermUse) -> Table:
    since, until = parse_period(visit["since"] or None, visit["until"] or None)
    lines: pd.DataFrame = use.lines
    if visit["label"]:
        lines = lines[lines["label"] == visit["label"].casefold()]
    if since or until:
        lines = lines.loc[[is_in_period(date, since, until) for date in lines["created_at"].fillna("")]]
    note = f"{len(lines):,} of its {len(use.lines):,} tweets, a line for each, in a random order until you sort them."
    return Table("lines", "", lines, note, "None of its tweets matches the filters.", {"tweet": to_tweet})
