"""A snapshot's pages. Each is a tab in the workbench and a section of the report."""

import re
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import NamedTuple

import pandas as pd

from corpus.analysis import profile
from corpus.analysis.api import Analysis
from corpus.analysis.checks import LEAK, WARNING
from corpus.learning.experiments.results import drift_matrix, majority_by_period, measured_against
from corpus.learning.outcomes import scores_of
from corpus.pages import figures
from corpus.pages.blocks import Facts, Note, PageBlock, Plot, Table, address
from corpus.pages.vocabulary import report_blocks
from corpus.snapshots.api import Snapshots
from corpus.snapshots.summary import classes_by_month
from corpus.store.records import Snapshot
from corpus.terms.token_table import load_tokens
from corpus.workspace import Workspace

_TAGS_SHOWN = 8


def _overview(workspace: Workspace, snapshot: Snapshot) -> Iterator[PageBlock]:
    details = Snapshots(workspace).show(snapshot.name)
    yield Table("classes", "Classes", details.classes)
    yield Table("funnel", "The funnel", details.funnel, "Each rule's row counts the tweets that it dropped.")
    yield Facts("Recipe", details.description)


def _audit(workspace: Workspace, snapshot: Snapshot) -> Iterator[PageBlock]:
    audit = Analysis(workspace).audit(snapshot.name)
    yield _verdict(audit.checks)
    yield Table("checks", "Checks", audit.checks, "A leak spoils every score; a warning says what a score means.")
    yield Table(
        "authors", "The most prolific authors", audit.authors, empty="No member's author is known.", names_people=True
    )
    if audit.cues is not None:
        yield Table("cues", "Cues", audit.cues)


def _verdict(checks: pd.DataFrame) -> Note:
    leaks = ", ".join(checks.loc[checks["status"] == LEAK, "check"])
    warnings = ", ".join(checks.loc[checks["status"] == WARNING, "check"])
    note = Note(f"The audit found a leak: {leaks}.", "leak") if leaks else Note("The audit found no leak.", "ok")
    if not warnings:
        return note
    return Note(f"{note.text} It warns of: {warnings}.", "leak" if leaks else "warning")


def _language(workspace: Workspace, snapshot: Snapshot) -> Iterator[PageBlock]:
    tokens = load_tokens(workspace.store, snapshot)
    if not len(tokens.tweets):
        yield Note("Every member is withdrawn.")
        return
    yield Table("sizes", "Sizes", profile.sizes(tokens), "Words are what clean text keeps.")
    months = classes_by_month(workspace.store, snapshot)
    yield Plot("classes-over-time", "Tweets by month.", figures.classes_over_time(months))
    curve = profile.growth(tokens)
    yield Plot("lemma-growth", profile.growth_verdict(curve), figures.growth(curve))
    for contrast in profile.contrasts_in(tokens):
        first, second = profile.CONTRASTS[contrast]
        plot = figures.parts_of_speech(profile.compare_tags(tokens, "pos", contrast))
        yield Plot(f"parts-of-speech-{contrast}", f"Parts of speech, {first} against {second}.", plot)
        for level, title in (("tags", "Full tags"), ("bigrams", "Pairs of parts of speech")):
            tags = profile.compare_tags(tokens, level, contrast).head(_TAGS_SHOWN)
            note = f"Where z is above 0, the tag leans to {first}."
            yield Table(f"{contrast}-{level}", f"{title} that differ most", tags, note)


def _experiments(workspace: Workspace, snapshot: Snapshot) -> Iterator[PageBlock]:
    store = workspace.store
    own = [
        experiment
        for experiment in store.results.experiments()
        if snapshot.content_hash in experiment.configuration["snapshots"].values()
    ]
    if not own:
        yield Note(f"None yet. Run one: corpus experiment run --train {snapshot.name}")
    links = {"experiment": lambda row: address("/experiment", id=row["experiment"])}
    for experiment in own:
        scores = scores_of(store, experiment.id)
        name = f"experiment-{experiment.id}"
        title = f"Experiment {experiment.id}: {experiment.protocol}"
        if experiment.protocol == "drift":
            majority = majority_by_period(scores).reset_index().assign(experiment=experiment.id)
            yield Table(name, title, majority, "What always answering a period's commonest class scores.", links=links)
            yield from _drift_plots(experiment.id, scores)
        elif len(scores):
            yield Table(name, title, scores.drop(columns="protocol"), links=links)


def _drift_plots(experiment: int, scores: pd.DataFrame) -> Iterator[Plot]:
    limits = scores["macro_f1"].min() - 0.01, scores["macro_f1"].max() + 0.01
    for method in scores["method"].unique():
        name = "-".join(["drift", str(experiment), *re.split(r"\W+", method)])
        subject = f"Experiment {experiment}, {method}"
        static = drift_matrix(scores, method, "static")
        updated = drift_matrix(scores, method, "updated")
        caption = f"{subject}: macro-F1 by period, against {measured_against(scores)}. The diagonal is cross-validated."
        yield Plot(name, caption, figures.heat_map(static, limits))
        caption = f"{subject}: a fixed model against one kept up to date."
        yield Plot(f"{name}-updated", caption, figures.decay(static, updated))


class Section(NamedTuple):
    title: str
    while_waiting: str
    blocks: Callable[[Workspace, Snapshot], Iterator[PageBlock]]
    may_store: bool = False  # and so cannot run in a transaction that only reads


# By their paths in the workbench.
SECTIONS = {
    "/snapshot": Section("Overview", "Reading the snapshot", _overview),
    "/audit": Section("Audit", "Auditing", _audit),
    "/plots": Section("Plots", "Drawing", _language),
    "/vocabulary": Section("Vocabulary", "Ranking terms", report_blocks, may_store=True),
    "/experiments": Section("Experiments", "Reading the experiments", _experiments),
}


def blocks_of(workspace: Workspace, snapshot: Snapshot, path: str) -> list[PageBlock]:
    section = SECTIONS[path]
    with nullcontext() if section.may_store else workspace.store.reading():
        return list(section.blocks(workspace, snapshot))
