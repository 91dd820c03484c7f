"""What a snapshot is made of, for people to read."""

from __future__ import annotations

from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from corpus.classes import is_sentiment
from corpus.labels.labellers import FUNCTION, LLM, frozen_origin
from corpus.options import FilterOptions
from corpus.runtime.digests import fingerprint
from corpus.runtime.frames import cross_table
from corpus.scheme import NO_DATE, SPLITS
from corpus.store import Store
from corpus.store.records import Snapshot, functions_of_recipe

if TYPE_CHECKING:
    import pandas as pd


def class_sizes(store: Store, snapshot: Snapshot) -> pd.DataFrame:
    """Members by class and split."""
    counts = {(label, split): count for label, split, count in store.members.counts(snapshot, "label", "split")}
    present = {label for label, _ in counts}
    return cross_table("label", counts, [label for label in snapshot.classes if label in present], list(SPLITS))


def classes_by_month(store: Store, snapshot: Snapshot) -> pd.DataFrame:
    """Members by month and class."""
    rows = store.members.counts(snapshot, "month", "label")
    counts = {(month or NO_DATE, label): count for month, label, count in rows}
    months = sorted({month for month, _ in counts})
    present = {label for _, label in counts}
    return cross_table("month", counts, months, [label for label in snapshot.classes if label in present])


def public_names(snapshot: Snapshot) -> dict[str, str]:
    """What an export calls each labeller. That of someone who annotated alone has their own name, which stays here."""
    alone = [name for name, facts in snapshot.recipe.get("tasks", {}).items() if facts["alone"]]
    names = {labeller["name"]: labeller["name"] for labeller in snapshot.recipe["labellers"]}
    return names | {name: f"annotator-{number}" for number, name in enumerate(sorted(alone), 1)}


def describe(store: Store, snapshot: Snapshot, for_others: bool = False) -> dict[str, str]:
    """The recipe in a few lines. `snapshots.recipe` has all of it."""
    recipe = snapshot.recipe
    names = public_names(snapshot) if for_others else {}
    labellers = [used | {"name": names.get(used["name"], used["name"])} for used in recipe["labellers"]]
    near_copies = recipe["filters"].get("near_copies")
    lines = {
        "content hash": snapshot.content_hash,
        "tweets": _describe_size(store, snapshot),
        "sources": ", ".join(_source_names(store, snapshot)),
        "collections": ", ".join(recipe["collections"]),
        "where": recipe["where"],
        "labels": ", then ".join(map(_describe_labeller, labellers)),
        "classes": None if is_sentiment(snapshot.classes) else ", ".join(snapshot.classes),
        "filters": _describe_rules(recipe["filters"]),
        "own rules": ", ".join(f"{name} (version {version})" for name, version in functions_of_recipe(recipe).items()),
        "near copies": f"{near_copies:.0%} of word pairs make one family" if near_copies else None,
        "tagger": f"{recipe['tagging']['tagger']} ({recipe['tagging']['version']})",
        "made by": f"senticorpus {recipe['senticorpus']}",
    }
    return {name: line for name, line in lines.items() if line}


def _describe_size(store: Store, snapshot: Snapshot) -> str:
    shown = store.members.count(snapshot)
    if shown < snapshot.tweets:
        return f"{shown:,}, and {snapshot.tweets - shown:,} withdrawn"
    return f"{shown:,}"


def _source_names(store: Store, snapshot: Snapshot) -> list[str]:
    """The sources that held its members when it was frozen. Folders are left out: they say too much of a machine."""
    rows = store.members.counts(snapshot, "source") + store.members.repeats(snapshot)
    ids = {row.source for row in rows}
    names = [source.name for source in store.sources.all() if source.id in ids]
    return sorted({name if name.startswith("X: ") else PurePath(name).name for name in names})


def _describe_labeller(frozen: dict[str, Any]) -> str:
    settings = frozen["settings"]
    if "cues" in settings:
        cue_table = fingerprint(settings["cues"])[:8]
        return f"{frozen['name']} (cue table {cue_table}, {len(settings['news_accounts'])} news accounts)"
    if frozen["kind"] in (FUNCTION, LLM):
        maker = f"LLM {settings['model']}" if frozen["kind"] == LLM else f"function {settings['function']}"
        return f"{frozen['name']} ({maker}, version {settings['version']}; origin: {frozen_origin(frozen)})"
    return f"{frozen['name']} ({frozen['kind']} labels; origin: {frozen_origin(frozen)})"


def _describe_rules(filters: dict[str, Any]) -> str:
    """The rules, each with its threshold if it has one: "mixed, too_short (40)"."""
    declarations = FilterOptions.declarations()
    option_of = {declared.rule: name for name, declared in declarations.items() if declared.kind is not bool}
    rules = [f"{rule} ({filters[option_of[rule]]})" if rule in option_of else rule for rule in filters["rules"]]
    return ", ".join(rules) or "none"
