"""The register of labellers: who or what wrote a set of labels, and with which settings."""

import json
from dataclasses import dataclass
from typing import Any

from corpus.errors import CorpusError, check_choice
from corpus.store.database import Store
from corpus.text.cues import CueTable, default_cues

# Kinds whose labels follow from the text, each the default name of its labeller.
COMPUTED = ("distant", "quiet")


@dataclass(frozen=True)
class Labeller:
    name: str
    kind: str  # distant, quiet, imported or human
    settings: dict[str, Any]
    labelled_through: int

    @property
    def cues(self) -> CueTable:
        if "cues" not in self.settings:
            return default_cues()
        return CueTable(self.settings["cues"], tuple(self.settings["extra_cues"]))


def stored_labellers(store: Store) -> dict[str, Labeller]:
    rows = store.rows("SELECT name, kind, settings, labelled_through FROM labellers")
    return {name: Labeller(name, kind, json.loads(settings), through) for name, kind, settings, through in sorted(rows)}


def find_labeller(store: Store, name: str) -> Labeller:
    labellers = stored_labellers(store)
    check_choice("labeller", name, labellers)
    return labellers[name]


def current_cues(store: Store, name: str = "distant") -> CueTable:
    labeller = stored_labellers(store).get(name)
    return labeller.cues if labeller else default_cues()


def current_news_accounts(store: Store, name: str = "distant") -> list[str]:
    labeller = stored_labellers(store).get(name)
    return list(labeller.settings.get("news_accounts", [])) if labeller else []


def check_free(store: Store, name: str, kind: str) -> None:
    """Labels of different kinds under one name would overwrite each other."""
    if not name.strip():
        raise CorpusError("a labeller needs a name.")
    taken = store.value("SELECT kind FROM labellers WHERE name = :name", name=name) or (
        name if name in COMPUTED else kind
    )
    if taken != kind:
        raise CorpusError(f"the name {name!r} is taken by {taken} labels. Choose another.")


def claim_labeller(store: Store, name: str, kind: str) -> None:
    check_free(store, name, kind)
    store.run("INSERT INTO labellers VALUES (:name, :kind, '{}', 0) ON CONFLICT DO NOTHING", name=name, kind=kind)


def drop_labeller(store: Store, name: str) -> None:
    with store.transaction():
        find_labeller(store, name)
        store.run("DELETE FROM labels WHERE labeller = :name", name=name)
        store.run("DELETE FROM labellers WHERE name = :name", name=name)
