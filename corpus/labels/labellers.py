"""The kinds of labellers, who made their labels, and the settings that they store."""

import shlex
from typing import Any

from corpus.errors import CorpusError, check_choice
from corpus.scheme import MODEL, ORIGINS, PEOPLE, RULE, UNKNOWN
from corpus.store import Store

# Kinds whose labels follow from the text, each the default name of its labeller.
COMPUTED = ("distant", "quiet")
# The kind whose labels a model gave.
PREDICTED = "model"
_ORIGIN_OF_KIND = {"distant": RULE, "quiet": RULE, "imported": PEOPLE, "human": PEOPLE, PREDICTED: MODEL}


def usual_origin(name: str, kind: str) -> str:
    """Where the user does not say. A file's labels under the default name may as well come from emoticons."""
    return UNKNOWN if name == "imported" else _ORIGIN_OF_KIND[kind]


def frozen_origin(labeller: dict[str, Any]) -> str:
    """That of a labeller in a snapshot's recipe. Those of senticorpus_2 have none stored."""
    return str(labeller.get("origin") or usual_origin(labeller["name"], labeller["kind"]))


def check_origin(store: Store, name: str, origin: str | None) -> None:
    """A labeller has one origin, so new labels must not change what its earlier ones count as."""
    stored = store.labels.labellers().get(name)
    if stored and origin not in (None, stored.origin):
        raise CorpusError(
            f"{name!r} holds labels whose origin is {stored.origin}. Give these another name with --labels, "
            f"or correct them all: corpus labeller set {shlex.quote(name)} --origin {origin}"
        )


def set_origin(store: Store, name: str, origin: str) -> None:
    check_choice("origin", origin, ORIGINS)
    with store.transaction():
        labeller = store.labels.labeller(name)
        if labeller.kind in COMPUTED and origin != RULE:
            raise CorpusError(f"the labels of {name!r} are computed here from the text, so their origin is a rule.")
        store.labels.set_origin(name, origin)
    users = [one.name for one in store.snapshots.all() if name in (used["name"] for used in one.recipe["labellers"])]
    if users and origin != labeller.origin:
        store.say(
            f"Snapshots keep the origin that they were frozen with: {', '.join(users)}. "
            "For a corrected one: corpus snapshot create NEW --like OLD"
        )


def check_free(store: Store, name: str, kind: str) -> None:
    """Labels of different kinds under one name would overwrite each other."""
    if not name.strip():
        raise CorpusError("a labeller needs a name.")
    stored = store.labels.labellers().get(name)
    taken = stored.kind if stored else name if name in (*COMPUTED, "imported") else kind
    if taken != kind:
        raise CorpusError(f"the name {name!r} is taken by {taken} labels. Choose another.")


def claim_labeller(store: Store, name: str, kind: str, origin: str | None = None) -> None:
    check_free(store, name, kind)
    store.labels.register(name, kind, origin or usual_origin(name, kind))
