"""A snapshot's pages."""

from threading import Lock
from typing import Any

from corpus import Corpus, CorpusError
from corpus.scheme import CLASSES
from corpus.web.reading import MOST_HITS
from corpus.web.visit import Facts, Field, Form, Note, Page, Table, Visit, address, to_tweet

_TABS = {
    "Overview": "/snapshot",
    "Audit": "/audit",
    "Plots": "/plots",
    "Vocabulary": "/vocabulary",
    "Experiments": "/experiments",
}
_drawing = Lock()  # matplotlib's settings are global


def _page(visit: Visit, *blocks: Any) -> Page:
    return Page(
        visit["name"], "/", list(blocks), {tab: address(path, name=visit["name"]) for tab, path in _TABS.items()}
    )


def overview(visit: Visit) -> Page:
    found = visit.slow("Reading the snapshot", visit.corpus.snapshots.show, visit["name"])
    funnel = Table("funnel", "Funnel", found.funnel, "Each rule's row counts the tweets that it dropped.")
    return _page(visit, Table("classes", "Classes", found.classes), funnel, Facts("Recipe", found.description))


def audit(visit: Visit) -> Page:
    found = visit.slow("Auditing", visit.corpus.analysis.audit, visit["name"])
    verdict = Note("The audit found a leak.", "leak") if found.leaks else Note("The audit found no leak.", "ok")
    checks = Table("checks", "Checks", found.checks, "A leak spoils every score; a warning says what a score means.")
    authors = Table("authors", "The most prolific authors", found.authors, empty="No member's author is known.")
    return _page(visit, verdict, checks, authors, *([] if found.cues is None else [Table("cues", "Cues", found.cues)]))


def plots(visit: Visit) -> Page:
    def draw(name: str) -> list[Any]:
        with _drawing:
            return visit.corpus.analysis.plots(name)

    return _page(visit, *visit.slow("Drawing", draw, visit["name"]) or [Note("Every member is withdrawn.")])


def experiments(visit: Visit) -> Page:
    visit.slow("Reading the snapshot", visit.corpus.snapshots.show, visit["name"])
    every = visit.corpus.experiments.list()
    own = every.loc[[f", {visit['name']}, " in f", {names}, " for names in every["snapshots"]]]
    empty = f"None yet. Run one: corpus experiment run --train {visit['name']}"
    links = {"experiment": lambda row: address("/experiment", id=row["experiment"])}
    return _page(visit, Table("experiments", "Experiments", own, empty=empty, links=links))


def experiment(visit: Visit) -> Page:
    found = visit.slow("Reading the experiment", visit.corpus.experiments.show, number := visit.number("id", 0))
    constant = [name for name in ("method", "train", "test") if found.scores[name].nunique() == 1]
    parts = {"classes": "By class", "confusion": "Confusion", "features": "Top features", "errors": "The surest errors"}
    tables = [
        Table(name, title, getattr(found, name).drop(columns=constant), links={"tweet": to_tweet})
        for name, title in parts.items()
        if len(getattr(found, name))
    ]
    scores = Table("scores", "Scores", found.scores.drop(columns="experiment"), empty="None. Run: corpus model test")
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
    note = "a and c count the tweets with the term inside and outside its class."
    links = {"term": lambda row: address("/term", name=name, term=row["term"], unit=unit)}
    table = Table("terms", "Terms", terms[is_shown], note, "No term matches. Loosen the filters.", links)
    return _page(visit, Form("/vocabulary", "Filter", fields), table)


def _ranked(corpus: Corpus, name: str, unit: str, n: int) -> Any:
    terms = corpus.vocab(name, unit=unit, n=n, top=None).sort_values("log_odds", ascending=False, kind="stable")
    return terms[["term", "label", "a", "c", "rf", "log_odds", "authors", "example"]]


def _trend(corpus: Corpus, name: str, term: str, unit: str) -> list[Any]:
    from corpus.pages.figures import trend
    from corpus.pages.report import Plot

    try:
        shares = corpus.analysis.trends(name, [term], unit=unit)
    except CorpusError as error:
        return [Note(f"No trend: {error}")]
    with _drawing:
        plot = Plot("trend", "The share of tweets that hold it, by month.", trend(shares))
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
