"""A stored filter pass as a table."""

from __future__ import annotations

from typing import TYPE_CHECKING

from corpus.runtime.frames import cross_table
from corpus.store import Store
from corpus.store.records import classes_of_recipe

if TYPE_CHECKING:
    import pandas as pd


def funnel(store: Store, filter_pass: int) -> pd.DataFrame:
    """Tweets by class: those labelled, those that each rule dropped in turn, and those kept."""
    rows = store.passes.funnel(filter_pass)
    classes = classes_of_recipe(store.passes.recipe(filter_pass))
    other = "no class" if "other" in classes else "other"
    counts: dict[tuple[str, str], int] = {}
    for rule, label, tweets in rows:
        cell = rule, label if label in classes else other
        counts[cell] = counts.get(cell, 0) + tweets
    steps = list(dict.fromkeys(rule for rule, _ in counts))
    present = {label for _, label in counts}
    labels = [label for label in (*classes, other) if label in present]
    return cross_table("step", counts, steps, labels)
