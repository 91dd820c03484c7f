"""What a snapshot is made of, for people to read."""

from pathlib import PurePath

import pandas as pd

from corpus.classes import CLASSES, SPLITS
from corpus.digests import fingerprint
from corpus.frames import to_frame
from corpus.store.database import Store
from corpus.store.snapshots import Snapshot


def _wide(first: str, counts: dict[tuple[str, str], int], rows: list[str], columns: list[str]) -> pd.DataFrame:
    cells = [[counts.get((row, column), 0) for column in columns] for row in rows]
    return to_frame([first, *columns, "all"], [(row, *line, sum(line)) for row, line in zip(rows, cells, strict=True)])


def funnel(store: Store, filter_pass: int) -> pd.DataFrame:
    """Tweets by class: those labelled, those that each rule dropped in turn, and those kept."""
    rows = store.rows("SELECT rule, label, tweets FROM funnels WHERE pass = :id ORDER BY step", id=filter_pass)
    counts: dict[tuple[str, str], int] = {}
    for rule, label, tweets in rows:
        cell = rule, label if label in CLASSES else "other"
        counts[cell] = counts.get(cell, 0) + tweets
    labels = [label for label in (*CLASSES, "other") if any(column == label for _, column in counts)]
    return _wide("step", counts, list(dict.fromkeys(rule for rule, _ in counts)), labels)


def class_sizes(store: Store, snapshot: Snapshot) -> pd.DataFrame:
    rows = store.rows(
        "SELECT label, split, count(*) FROM members WHERE snapshot = :id GROUP BY label, split", id=snapshot.id
    )
    counts = {(label, split): count for label, split, count in rows}
    return _wide("label", counts, [label for label in CLASSES if any(row[0] == label for row in rows)], list(SPLITS))


def classes_by_month(store: Store, snapshot: Snapshot) -> pd.DataFrame:
    rows = store.rows(
        """SELECT coalesce(substr(cast(t.created_at AS text), 1, 7), 'no date'), m.label, count(*)
        FROM members m JOIN tweets t ON t.id = m.tweet WHERE m.snapshot = :id GROUP BY 1, 2""",
        id=snapshot.id,
    )
    counts = {(month, label): count for month, label, count in rows}
    return _wide(
        "month",
        counts,
        sorted({month for month, _ in counts}),
        [c for c in CLASSES if any(row[1] == c for row in rows)],
    )


def sources_of(store: Store, snapshot: Snapshot) -> list[str]:
    """File names without their folders, which say too much about a machine. Later sources do not count."""
    sql = """SELECT name FROM sources WHERE id <= :last AND id IN (
        SELECT t.source FROM members m JOIN tweets t ON t.id = m.tweet WHERE m.snapshot = :id
        UNION SELECT r.source FROM members m JOIN repeats r ON r.tweet = m.tweet WHERE m.snapshot = :id)"""
    names = store.column(sql, id=snapshot.id, last=snapshot.recipe["last_source"])
    return sorted({name if name.startswith("X: ") else PurePath(name).name for name in names})


def describe(store: Store, snapshot: Snapshot) -> dict[str, str]:
    """The recipe in a few lines. `snapshots.recipe` has all of it."""
    recipe, filters = snapshot.recipe, snapshot.recipe["filters"]
    limits = {"too_short": "min_length", "non_cyrillic": "min_cyrillic", "author_cap": "max_per_author"}
    rules = [f"{rule} ({filters[limits[rule]]})" if rule in limits else rule for rule in filters["rules"]]
    labellers = [
        f"{one['name']} (cue table {fingerprint(one['settings']['cues'])[:8]}, "
        f"{len(one['settings']['news_accounts'])} news accounts)"
        if one["settings"]
        else f"{one['name']} ({one['kind']} labels)"
        for one in recipe["labellers"]
    ]
    lines = {
        "content hash": snapshot.content_hash,
        "tweets": f"{snapshot.tweets:,}",
        "sources": ", ".join(sources_of(store, snapshot)),
        "collections": ", ".join(recipe["collections"]),
        "where": recipe["where"],
        "labels": ", then ".join(labellers),
        "filters": ", ".join(rules) or "none",
        "tagger": f"{recipe['tagging']['tagger']} ({recipe['tagging']['version']})",
        "made by": f"senticorpus {recipe['senticorpus']}",
    }
    return {name: line for name, line in lines.items() if line}
