"""Tweets as rows to learn from or to test on."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from corpus.classes import Classes, shared_classes
from corpus.identity.families import family_keys_of, members_with_family_keys
from corpus.identity.family_keys import FAMILY_COLUMNS, FAMILY_KEYS, FamilyKeys
from corpus.runtime.arrays import Ints, Numbers
from corpus.runtime.columns import cells
from corpus.russian.tagging import Tagging
from corpus.scheme import CLASSES, NEUTRAL, RULE
from corpus.store import Store
from corpus.store.batches import TweetBatch
from corpus.store.records import PackedTweets, Snapshot
from corpus.workspace import Workspace

EXAMPLE = np.dtype(
    [
        *FAMILY_KEYS.descr,
        ("tweet", np.int64),
        ("digest", np.int64),
        ("source", np.int64),
        ("label", np.int64),  # an index into its snapshot's classes
        ("duplicate_key", np.int64),  # its family's, as the snapshot stored it
        ("split", "U10"),
        ("origin", "U7"),
        ("is_picked", bool),  # by a review or a model, so that it may not stand for the whole
        ("date", "U10"),
        ("text", object),  # clean
    ]
)
Examples = Numbers


def family_keys_in(examples: Examples) -> FamilyKeys:
    return np.asarray(examples[list(FAMILY_KEYS.names or ())].astype(FAMILY_KEYS))


def read_members(store: Store, snapshot: Snapshot) -> Examples:
    """A snapshot's members, in the order of their ids."""
    as_stored = "digest", "source", "duplicate_key", "split", "origin"
    with store.reading():
        members, family_keys = members_with_family_keys(
            store, snapshot, *as_stored, "label", "created_at", "clean_text"
        )
    examples = np.zeros(len(family_keys), EXAMPLE)
    examples[list(FAMILY_KEYS.names or ())] = family_keys
    for name in ("tweet", *as_stored):
        examples[name] = members[name]
    examples["label"] = list(map(snapshot.classes.index, members["label"]))
    examples["is_picked"] = np.isin(examples["tweet"], _picked(store, snapshot))
    examples["date"] = [date or "" for date in members["created_at"]]
    examples["text"] = members["clean_text"]
    return examples


def _picked(store: Store, snapshot: Snapshot) -> list[int]:
    labellers = [labeller["name"] for labeller in snapshot.recipe["labellers"] if "drawn" in labeller["settings"]]
    return store.recipes.labelled_by(snapshot, labellers) if labellers else []


def classes_of(snapshots: Iterable[Snapshot]) -> Classes:
    return shared_classes({snapshot.name: snapshot.classes for snapshot in snapshots})


def members_of(store: Store, snapshot: Snapshot) -> Examples:
    """A snapshot's members in digest order, which no order of ingestion changes."""
    return united([read_members(store, snapshot)])


def united(parts: Sequence[Examples]) -> Examples:
    """Joins the parts in digest order. A tweet that several hold counts once, with its label in the first."""
    every = np.concatenate([np.empty(0, EXAMPLE), *parts])
    return np.asarray(every[np.unique(every["digest"], return_index=True)[1]])


def as_neutral(workspace: Workspace, tweets: Ints, tagging: Tagging) -> Examples:
    """Unlabelled tweets as neutral examples, which is the most that can be said of them. They come in digest order."""
    batches = workspace.store.tweets.packed_batches(
        np.sort(tweets), ("digest", "source", *FAMILY_COLUMNS), only_shown=True
    )
    return united(list(workspace.workers.map(partial(_as_neutral, tagging), (packed for _, packed in batches))))


def _as_neutral(tagging: Tagging, packed: PackedTweets) -> Examples:
    tweets = TweetBatch.unpacked(packed)
    scanner = tagging.make_scanner()
    clean_texts = tweets.scanned(scanner).clean_texts
    examples = np.zeros(len(tweets), EXAMPLE)
    examples[list(FAMILY_KEYS.names or ())] = family_keys_of(tweets, scanner, clean_texts)
    examples["tweet"] = tweets.ids
    for name in ("digest", "source"):
        examples[name] = tweets[name].to_numpy()
    examples["label"] = CLASSES.index(NEUTRAL)
    examples["split"] = ""
    examples["origin"] = RULE
    examples["date"] = ""
    examples["text"] = cells(clean_texts)
    return np.asarray(examples[examples["text"] != ""])
