"""What a snapshot is made of, for people to read."""

from pathlib import PurePath

import pandas as pd

from corpus.labels.labellers import frozen_origin
from corpus.options import FilterOptions
from corpus.runtime.digests import fingerprint
from corpus.runtime.frames import cross_table
from corpus.scheme import CLASSES, SPLITS
from corpus.store import Store
from corpus.store.records import Snapshot


def class_sizes(store: Store, snapshot: Snapshot) -> pd.DataFrame:
    counts = {(label, split): count for label, split, count in store.members.counts(snapshot, "label", "split")}
    return cross_table("label", counts, [label for label in CLASSES if label in dict(counts.keys())], list(SPLITS))


def classes_by_month(store: Store, snapshot: Snapshot) -> pd.DataFrame:
    rows = store.members.counts(snapshot, "month", "label")
    counts = {(month or "no date", label): count for month, label, count in rows}
    present = {label for _, label in counts}
    return cross_table(
        "month", counts, sorted({month for month, _ in counts}), [one for one in CLASSES if one in present]
    )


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
    recipe = snapshot.recipe
    filters = snapshot.recipe["filters"]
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
