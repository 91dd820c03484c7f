"""What a snapshot is made of, for people to read."""

from pathlib import PurePath

import pandas as pd

from corpus.classes import CLASSES, SPLITS
from corpus.digests import fingerprint
from corpus.frames import to_frame
from corpus.options import FilterOptions
from corpus.pipeline.labellers import frozen_origin
from corpus.store import Store
from corpus.store.records import Snapshot


def _wide(first: str, counts: dict[tuple[str, str], int], rows: list[str], columns: list[str]) -> pd.DataFrame:
    cells = [[counts.get((row, column), 0) for column in columns] for row in rows]
    return to_frame([first, *columns, "all"], [(row, *line, sum(line)) for row, line in zip(rows, cells, strict=True)])


def funnel(store: Store, filter_pass: int) -> pd.DataFrame:
    """Tweets by class: those labelled, those that each rule dropped in turn, and those kept."""
    rows = store.passes.funnel(filter_pass)
    counts: dict[tuple[str, str], int] = {}
    for rule, label, tweets in rows:
        cell = rule, label if label in CLASSES else "other"
        counts[cell] = counts.get(cell, 0) + tweets
    labels = [label for label in (*CLASSES, "other") if any(column == label for _, column in counts)]
    return _wide("step", counts, list(dict.fromkeys(rule for rule, _ in counts)), labels)


def class_sizes(store: Store, snapshot: Snapshot) -> pd.DataFrame:
    counts = {(label, split): count for label, split, count in store.members.counts(snapshot, "label", "split")}
    return _wide("label", counts, [label for label in CLASSES if label in dict(counts.keys())], list(SPLITS))


def classes_by_month(store: Store, snapshot: Snapshot) -> pd.DataFrame:
    rows = store.members.counts(snapshot, "month", "label")
    counts = {(month or "no date", label): count for month, label, count in rows}
    present = {label for _, label in counts}
    return _wide("month", counts, sorted({month for month, _ in counts}), [one for one in CLASSES if one in present])


def source_ids(store: Store, snapshot: Snapshot) -> set[int]:
    """Later sources do not count."""
    return {row.source for row in (*store.members.counts(snapshot, "source"), *store.members.repeats(snapshot))}


def sources_of(store: Store, snapshot: Snapshot) -> list[str]:
    """File names without their folders, which say too much about a machine."""
    ids = source_ids(store, snapshot)
    names = [source.name for source in store.sources.all() if source.id in ids]
    return sorted({name if name.startswith("X: ") else PurePath(name).name for name in names})


def describe(store: Store, snapshot: Snapshot) -> dict[str, str]:
    """The recipe in a few lines. `snapshots.recipe` has all of it."""
    recipe, filters = snapshot.recipe, snapshot.recipe["filters"]
    limits = {one.rule: name for name, one in FilterOptions.declarations().items() if one.kind is not bool}
    rules = [f"{rule} ({filters[limits[rule]]})" if rule in limits else rule for rule in filters["rules"]]
    shown = store.members.count(snapshot)
    labellers = [
        f"{one['name']} (cue table {fingerprint(one['settings']['cues'])[:8]}, "
        f"{len(one['settings']['news_accounts'])} news accounts)"
        if "cues" in one["settings"]
        else f"{one['name']} ({one['kind']} labels; origin: {frozen_origin(one)})"
        for one in recipe["labellers"]
    ]
    lines = {
        "content hash": snapshot.content_hash,
        "tweets": f"{shown:,}" + f", and {snapshot.tweets - shown:,} withdrawn" * (shown < snapshot.tweets),
        "sources": ", ".join(sources_of(store, snapshot)),
        "collections": ", ".join(recipe["collections"]),
        "where": recipe["where"],
        "labels": ", then ".join(labellers),
        "filters": ", ".join(rules) or "none",
        "near copies": filters.get("near_copies") and f"{filters['near_copies']:.0%} of word pairs make one family",
        "tagger": f"{recipe['tagging']['tagger']} ({recipe['tagging']['version']})",
        "made by": f"senticorpus {recipe['senticorpus']}",
    }
    return {name: line for name, line in lines.items() if line}
