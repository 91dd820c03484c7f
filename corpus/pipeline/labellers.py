"""The kinds of labellers, and the settings that they store."""

from corpus.errors import CorpusError
from corpus.store import Store
from corpus.store.records import Labeller
from corpus.text.cues import CueTable, default_cues

# Kinds whose labels follow from the text, each the default name of its labeller.
COMPUTED = ("distant", "quiet")
# Kinds whose labels come from outside.
GIVEN = ("imported", "human")
# The kind whose labels a model gave.
PREDICTED = "model"


def cues_of(labeller: Labeller | None) -> CueTable:
    if labeller is None or "cues" not in labeller.settings:
        return default_cues()
    return CueTable(labeller.settings["cues"], tuple(labeller.settings["extra_cues"]))


def current_cues(store: Store, name: str = "distant") -> CueTable:
    return cues_of(store.labels.labellers().get(name))


def news_accounts_of(labeller: Labeller | None) -> list[str]:
    return list(labeller.settings.get("news_accounts", [])) if labeller else []


def is_people(name: str, kind: str) -> bool:
    """A file's labels under the default name may as well come from emoticons, as RuTweetCorp's do."""
    return kind == "human" or (kind == "imported" and name != "imported")


def people(store: Store) -> list[str]:
    return [one.name for one in store.labels.labellers().values() if is_people(one.name, one.kind)]


def with_given_labels(store: Store) -> list[int]:
    """The tweets that a file or a person labelled, on which models may be tested."""
    return store.labels.labelled_by([one.name for one in store.labels.labellers().values() if one.kind in GIVEN])


def check_free(store: Store, name: str, kind: str) -> None:
    """Labels of different kinds under one name would overwrite each other."""
    if not name.strip():
        raise CorpusError("a labeller needs a name.")
    stored = store.labels.labellers().get(name)
    taken = stored.kind if stored else name if name in (*COMPUTED, "imported") else kind
    if taken != kind:
        raise CorpusError(f"the name {name!r} is taken by {taken} labels. Choose another.")


def claim_labeller(store: Store, name: str, kind: str) -> None:
    check_free(store, name, kind)
    store.labels.register(name, kind)
