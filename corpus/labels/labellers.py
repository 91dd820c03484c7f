"""The kinds of labellers, who made their labels, and the settings that they store."""

import shlex
from collections.abc import Sequence
from typing import Any

from corpus.classes import as_settings
from corpus.errors import CorpusError, check_choice
from corpus.scheme import MODEL, ORIGINS, PEOPLE, RULE, UNKNOWN
from corpus.store import Store

# Kinds whose labels follow from the text, each the default name of its labeller.
COMPUTED_KINDS = ("distant", "quiet")
# The kind whose labels a model gave.
PREDICTED = "model"
# The kinds whose labels a user's function gave, and a server's LLM.
FUNCTION = "function"
LLM = "llm"
_ORIGIN_OF_KIND = {
    "distant": RULE,
    "quiet": RULE,
    "imported": PEOPLE,
    "human": PEOPLE,
    PREDICTED: MODEL,
    FUNCTION: RULE,
    LLM: MODEL,
}


def usual_origin(name: str, kind: str) -> str:
    """A labeller's origin where the user gives none. Labels under the name `imported` may well come from emoticons."""
    return UNKNOWN if name == "imported" else _ORIGIN_OF_KIND[kind]


def frozen_origin(labeller: dict[str, Any]) -> str:
    """The origin of a labeller in a snapshot's recipe. Recipes of senticorpus_2 store none."""
    return str(labeller.get("origin") or usual_origin(labeller["name"], labeller["kind"]))


def check_origin(store: Store, name: str, origin: str | None) -> None:
    """Refuses new labels of another origin than the labeller's: they would change what its earlier ones count as."""
    stored = store.labels.labellers().get(name)
    if stored and origin not in (None, stored.origin):
        raise CorpusError(
            f"{name!r} holds labels whose origin is {stored.origin}. Give these another name with --labels, "
            f"or correct them all: corpus labeller set {shlex.quote(name)} --origin {origin}"
        )


def set_origin(store: Store, name: str, origin: str) -> None:
    """Corrects a labeller's origin, and names the snapshots that keep the old one."""
    check_choice("origin", origin, ORIGINS)
    with store.transaction():
        labeller = store.labels.labeller(name)
        if labeller.kind in COMPUTED_KINDS and origin != RULE:
            raise CorpusError(f"the labels of {name!r} are computed here from the text, so their origin is a rule.")
        store.labels.set_origin(name, origin)
    snapshots = [
        snapshot.name
        for snapshot in store.snapshots.all()
        if any(used["name"] == name for used in snapshot.recipe["labellers"])
    ]
    if snapshots and origin != labeller.origin:
        store.say(
            f"Snapshots keep the origin that they were frozen with: {', '.join(snapshots)}. "
            "For a corrected one: corpus snapshot create NEW --like OLD"
        )


def check_free(store: Store, name: str, kind: str) -> None:
    """Refuses a name that belongs to another kind of labeller, whose labels would be overwritten."""
    if not name.strip():
        raise CorpusError("a labeller needs a name.")
    stored = store.labels.labellers().get(name)
    if stored:
        taken_by = stored.kind
    elif name in (*COMPUTED_KINDS, "imported"):  # each is kept for the kind that it names
        taken_by = name
    else:
        return
    if taken_by != kind:
        raise CorpusError(f"the name {name!r} is taken by {taken_by} labels. Choose another.")


def check_classes(store: Store, name: str, classes: Sequence[str]) -> None:
    """Refuses other classes than a labeller's. One without its own may get them, unless that strands labels."""
    stored = store.labels.labellers().get(name)
    if not stored or not classes or set(classes) == set(stored.classes):
        return
    in_use = {label for labeller, label, _ in store.labels.counts() if labeller == name and label in stored.classes}
    if "classes" in stored.settings or in_use.difference(classes):
        raise CorpusError(
            f"{name!r} has the classes {', '.join(stored.classes)}. For other classes, choose another name."
        )


def claim_labeller(store: Store, name: str, kind: str, origin: str | None = None, classes: Sequence[str] = ()) -> None:
    """Registers a labeller, unless its name belongs to another kind or to other classes."""
    check_free(store, name, kind)
    store.labels.register(name, kind, origin or usual_origin(name, kind), as_settings(classes))
    stored = store.labels.labeller(name)
    if classes and set(classes) != set(stored.classes):
        check_classes(store, name, classes)
        store.labels.set_settings(name, stored.settings | as_settings(classes))
