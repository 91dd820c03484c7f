"""Serves the pages of pages/snapshot.py, and adds those that need a server: filters, a term and an experiment."""

from typing import Any

from corpus import Corpus, CorpusError
from corpus.pages import figures
from corpus.pages.blocks import Field, Form, Note, Page, PageBlock, Plot, Table, address, to_tweet
from corpus.pages.snapshot import SECTIONS, terms_table
from corpus.scheme import CLASSES
from corpus.web.reading import MOST_HITS
from corpus.web.visit import Visit


def _page(visit: Visit, *blocks: PageBlock) -> Page:
    tabs = {section.title: address(path, name=visit["name"]) for path, section in SECTIONS.items()}
    return Page(visit["name"], "/", list(blocks), tabs)


def _blocks(visit: Visit) -> list[PageBlock]:
    return visit.slow(SECTIONS[visit.path].while_waiting, visit.corpus.page, visit["name"], visit.path)


def section(visit: Visit) -> Page:
    return _page(visit, *_blocks(visit))


def experiment(visit: Visit) -> Page:
    number = visit.number("id", 0)
    details = visit.slow("Reading the experiment", visit.corpus.experiments.show, number)
    constant = [name for name in ("method", "train", "test") if details.scores[name].nunique() == 1]
    parts = {"classes": "By class", "confusion": "Confusion", "features": "Top features", "errors": "The surest errors"}
    tables = [
        Table(name, title, getattr(details, name).drop(columns=constant), links={"tweet": to_tweet})
        for name, title in parts.items()
        if len(getattr(details, name))
    ]
    scores = Table("scores", "Scores", details.scores.drop(columns="experiment"), empty="None. Run: corpus model test")
    return Page(f"Experiment {number}", "/", [scores, *tables])


def vocabulary(visit: Visit) -> Page:
    name = visit["name"]
    unit = visit["unit"] or "lemma"
    n = visit.number("n", 1)
    fields = [
        Field("name", "", "hidden"),
        Field("holds", "Term holds"),
        Field("label", "Class", choices=["", *CLASSES], hint="any"),
        Field("unit", "Unit", choices=["lemma", "form"]),
        Field("n", "Words", choices=["1", "2"]),
        Field("least", "Fewest tweets", "number", usual="2"),
    ]
    terms = visit.slow("Ranking terms", _ranked, visit.corpus, name, unit, n)
    is_shown = terms["a"] + terms["c"] >= visit.number("least", 2)
    if visit["label"]:
        is_shown &= terms["label"] == visit["label"]
    if visit["holds"] and len(terms):
        is_shown &= terms["term"].str.contains(visit["holds"].lower().replace("ё", "е"), regex=False)
    table = terms_table("terms", "Terms", terms[is_shown], name, unit)
    return _page(visit, Form("/vocabulary", "Filter", fields), table, *_blocks(visit))


def _ranked(corpus: Corpus, name: str, unit: str, n: int) -> Any:
    terms = corpus.vocab(name, unit=unit, n=n, top=None).sort_values("log_odds", ascending=False, kind="stable")
    return terms[["term", "label", "a", "c", "rf", "log_odds", "authors", "example"]]


def _trend(corpus: Corpus, name: str, term: str, unit: str) -> list[Any]:
    try:
        shares = corpus.analysis.trends(name, [term], unit=unit)
    except CorpusError as error:
        return [Note(f"No trend: {error}")]
    plot = Plot("trend", "The share of tweets that hold it, by month.", figures.trend(shares))
    return [plot, Table("trend", "By month", shares.drop(columns="term"))]


def term(visit: Visit) -> Page:
    corpus = visit.corpus
    name = visit["name"]
    unit = visit["unit"] or "lemma"
    query = " ".join(f"{unit}={word}" for word in visit["term"].split())
    lines = visit.slow("Finding the term", corpus.analysis.concordance, name, query, limit=MOST_HITS)
    first, *rest = visit.slow("Following the term", _trend, corpus, name, visit["term"], unit)
    note = f"The first {MOST_HITS:,}. corpus concordance gives all." if len(lines) == MOST_HITS else ""
    page = _page(
        visit, first, Table("lines", "Concordance", lines, note, "No member holds it.", {"tweet": to_tweet}), *rest
    )
    page.title = f"«{visit['term']}» in {name}"
    return page
