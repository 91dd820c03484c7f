"""One self-contained page about a snapshot."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, StrictUndefined

from corpus.analysis import profile
from corpus.analysis.audit import audit
from corpus.analysis.checks import Check
from corpus.errors import CorpusError
from corpus.filters.funnel import funnel
from corpus.learning.experiments.results import drift_matrix, majority_by_period, measured_against, scores_of
from corpus.pages import figures
from corpus.runtime.frames import plain_rows, shown, to_frame
from corpus.snapshots import summary
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.terms.ranking import top_terms
from corpus.terms.token_table import TokenTable, load_tokens
from corpus.text.retweets import mask_handles
from corpus.workspace import Workspace

_TERMS_SHOWN = 10
_TAGS_SHOWN = 8
_SIGNATURE = b'<meta name="generator" content="senticorpus">'


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    svg: str

    @property
    def address(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg.encode()).decode()}"


@dataclass(frozen=True)
class Table:
    caption: str
    frame: pd.DataFrame


def write_report(workspace: Workspace, snapshot: Snapshot, path: Path, svg_folder: Path | None) -> None:
    store = workspace.store
    if path.is_file() and path.stat().st_size and _SIGNATURE not in path.read_bytes()[:1000]:
        raise CorpusError(f"{path} exists and is not a report. Name another file with --output.")
    with store.reading():
        tokens = load_tokens(store, snapshot)
        if not len(tokens.tweets):
            raise CorpusError(f"every member of {snapshot.name} is withdrawn, so there is nothing to report.")
        checks = audit(workspace, snapshot)
        sections: dict[str, list[Any]] = {
            "Classes": list(_classes(store, snapshot, tokens)),
            "Audit": [
                Table("A leak spoils every score; a warning says what a score means.", to_frame(Check._fields, checks))
            ],
            "Language": list(_language(tokens)),
            "Experiments": list(_experiments(store, snapshot)),
            "Vocabulary": list(_vocabulary(store, snapshot)),
        }
        recipe = summary.describe(store, snapshot)
    drawn = [item for items in sections.values() for item in items if isinstance(item, Plot)]
    plots = {svg_folder / f"{plot.name}.svg": plot.svg for plot in drawn} if svg_folder else {}
    if foreign := [file for file in plots if file.exists() and figures.SIGNATURE.encode() not in file.read_bytes()]:
        raise CorpusError(f"{foreign[0]} exists and is not a report's plot. Name another folder with --svg.")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"rows": plain_rows, "shown": shown}
    template = environment.from_string(files("corpus.pages").joinpath("page.html.jinja").read_text(encoding="utf-8"))
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.partial")
    draft.write_text(
        template.render(snapshot=snapshot, recipe=recipe, checks=checks, sections=sections), encoding="utf-8"
    )
    draft.replace(path)
    for file, svg in plots.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(svg, encoding="utf-8")


def plots_of(store: Store, snapshot: Snapshot) -> list[Plot]:
    with store.reading():
        if not len((tokens := load_tokens(store, snapshot)).tweets):
            return []
        items = *_classes(store, snapshot, tokens), *_language(tokens), *_experiments(store, snapshot)
    return [item for item in items if isinstance(item, Plot)]


def _classes(store: Store, snapshot: Snapshot, tokens: TokenTable) -> Iterator[Plot | Table]:
    yield Table("Sizes. Words are what clean text keeps.", profile.sizes(tokens))
    yield Plot(
        "classes-over-time", "Tweets by month.", figures.classes_over_time(summary.classes_by_month(store, snapshot))
    )
    yield Table("The funnel. Each rule's row counts the tweets that it dropped.", funnel(store, snapshot.filter_pass))


def _language(tokens: TokenTable) -> Iterator[Plot | Table]:
    curve = profile.growth(tokens)
    yield Plot("lemma-growth", profile.growth_verdict(curve), figures.growth(curve))
    for contrast in profile.contrasts_in(tokens):
        first, second = profile.CONTRASTS[contrast]
        shares = profile.compare_tags(tokens, "pos", contrast)
        yield Plot(
            f"parts-of-speech-{contrast}",
            f"Parts of speech, {first} against {second}.",
            figures.parts_of_speech(shares),
        )
        for level, name in (("tags", "Full tags"), ("bigrams", "Pairs of parts of speech")):
            caption = f"{name} that differ most. Where z is above 0, the tag leans to {first}."
            yield Table(caption, profile.compare_tags(tokens, level, contrast).head(_TAGS_SHOWN))


def _vocabulary(store: Store, snapshot: Snapshot) -> Iterator[Table]:
    views = (
        ("lemma", 1, "log-odds", "Lemmas by log-odds"),
        ("form", 1, "rf", "Word forms by RF"),
        ("form", 2, "rf", "Bigrams by RF"),
    )
    for unit, n, rank, name in views:
        terms = top_terms(store, snapshot, unit, n, rank, None, _TERMS_SHOWN)
        terms["example"] = terms["example"].map(mask_handles, na_action="ignore")
        yield Table(f"{name}. a and c count the tweets with the term inside and outside its class.", terms)


def _experiments(store: Store, snapshot: Snapshot) -> Iterator[Plot | Table]:
    for experiment, protocol, configuration, _ in store.results.experiments():
        if snapshot.content_hash not in configuration["snapshots"].values():
            continue
        scores = scores_of(store, experiment)
        if protocol != "drift":
            yield Table(f"Experiment {experiment}: {protocol}.", scores.drop(columns=["experiment", "protocol"]))
            continue
        majority = majority_by_period(scores).reset_index()
        yield Table(f"Experiment {experiment}: what always answering a period's commonest class scores.", majority)
        limits = scores["macro_f1"].min() - 0.01, scores["macro_f1"].max() + 0.01
        for method in scores["method"].unique():
            name = "drift-{}-{}".format(experiment, re.sub(r"\W+", "-", method))
            caption = f"Experiment {experiment}, {method}:"
            static, updated = (drift_matrix(scores, method, kind) for kind in ("static", "updated"))
            yield Plot(
                name,
                f"{caption} macro-F1 by period, against {measured_against(scores)}. The diagonal is cross-validated.",
                figures.heat_map(static, limits),
            )
            yield Plot(
                f"{name}-updated",
                f"{caption} a fixed model against one kept up to date.",
                figures.decay(static, updated),
            )
