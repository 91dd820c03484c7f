"""Serves the pages of pages/snapshot.py, and an experiment's."""

from corpus.pages.blocks import Note, Page, PageBlock, Table, address, to_tweet
from corpus.pages.snapshot import SECTIONS
from corpus.web.visit import Visit

_WHY_NO_FEATURES = (
    "There are no top features. Either its methods have no words to show, or a tweet that it trained on was forgotten, "
    "and they were erased since they may quote it. Run it again to get them back."
)


def snapshot_page(visit: Visit, *blocks: PageBlock) -> Page:
    tabs = {section.title: address(path, name=visit["name"]) for path, section in SECTIONS.items()}
    return Page(visit["name"], "/", list(blocks), tabs)


def section(visit: Visit) -> Page:
    blocks = visit.slow(SECTIONS[visit.path].while_waiting, visit.corpus.page, visit["name"], visit.path)
    return snapshot_page(visit, *blocks)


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
    page = Page(f"Experiment {number}", "/", [scores, *tables])
    if len(details.scores) and not len(details.features):
        page.blocks.append(Note(_WHY_NO_FEATURES))
    return page
