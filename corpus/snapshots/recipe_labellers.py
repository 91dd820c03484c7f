"""Finding or creating the labellers that a recipe describes. A stored one that is set otherwise is never changed."""

from typing import Any

from corpus.classes import as_settings
from corpus.errors import CorpusError
from corpus.identity.export_keys import digest_of
from corpus.labels.computed import configured
from corpus.labels.labellers import COMPUTED_KINDS, claim_labeller, usual_origin
from corpus.options import LabelOptions
from corpus.scheme import CLASSES, RULE
from corpus.snapshots.recipes import DESCRIBING, RecipeLabeller
from corpus.store import Store
from corpus.terms.lexicons import load_lexicons
from corpus.text.cues import CueTable

_NO_LABELLER = "\0"  # a name that no stored labeller has


def labeller_for(store: Store, wanted: RecipeLabeller, suffix: str) -> str:
    """The name of a labeller like the wanted one. A new one gets the suffix if its name is taken."""
    if wanted.kind in COMPUTED_KINDS:
        return _with_settings(store, wanted, suffix)
    if wanted.labels or wanted.kind != "imported":
        return _with_labels(store, wanted, suffix)
    claim_labeller(store, wanted.name, wanted.kind, wanted.origin, wanted.classes)  # even if its file is missing
    return wanted.name


def _with_settings(store: Store, wanted: RecipeLabeller, suffix: str) -> str:
    """A computed labeller with the recipe's settings: by preference, the one of the same name."""
    settings = _settings(store, wanted)
    stored = store.labels.labellers().values()
    for labeller in sorted(stored, key=lambda labeller: labeller.name != wanted.name):
        # Whatever uses a labeller brings it to today's scanner.
        up_to_date = labeller.settings | {"scanner": settings["scanner"]}
        if labeller.kind == wanted.kind and up_to_date == settings:
            return labeller.name
    name = _free_name(store, wanted.name, suffix)
    store.labels.start_afresh(name, wanted.kind, RULE, settings)
    return name


def _settings(store: Store, wanted: RecipeLabeller) -> dict[str, Any]:
    for name, content_hash in wanted.lexicons.items():
        if name not in store.lexicons.hashes() or load_lexicons(store, [name])[0].content_hash != content_hash:
            raise CorpusError(f"the recipe needs its lexicon {name}. Add it: corpus lexicon add FILE --name {name}")
    cues = CueTable.of(wanted.cues.items(), wanted.classes or CLASSES)
    options = LabelOptions(news_accounts=wanted.news_accounts)
    settings = configured(store, _NO_LABELLER, options, wanted.kind, list(wanted.lexicons)).settings
    settings.pop("classes", None)
    return settings | as_settings(wanted.classes) | {"cues": dict(cues.polarities), "extra_cues": list(cues.extra_cues)}


def _with_labels(store: Store, wanted: RecipeLabeller, suffix: str) -> str:
    """A labeller with just the labels that the recipe carries."""
    by_digest = {digest_of(key): label for key, label in wanted.labels.items()}
    labels = {tweet: by_digest[digest] for digest, tweet in store.tweets.by_digest(by_digest).items()}
    origin = wanted.origin or usual_origin(wanted.name, wanted.kind)
    made_by = {name: getattr(wanted, name) for name in DESCRIBING.get(wanted.kind, ())}
    tasks = store.tasks.all()
    for labeller in store.labels.labellers().values():
        hides_cues = tasks.get(labeller.name, labeller).settings.get("hide_cues", False)
        is_alike = labeller.kind == wanted.kind and labeller.origin == origin and hides_cues == wanted.hide_cues
        has_its_classes = set(labeller.classes) == set(wanted.classes or CLASSES)
        if (
            is_alike
            and has_its_classes
            and made_by.items() <= labeller.settings.items()
            and store.labels.of(labeller.name, store.labels.labelled_by([labeller.name])) == labels
        ):
            return labeller.name
    name = _free_name(store, wanted.name, suffix)
    settings = as_settings(wanted.classes) | {
        name: value for name in ("hide_cues", "drawn") if (value := getattr(wanted, name))
    }
    with store.transaction():
        store.labels.register(name, wanted.kind, origin, settings | made_by)
        store.labels.add(name, labels)
    return name


def _free_name(store: Store, name: str, suffix: str) -> str:
    while name in store.labels.labellers():
        name = f"{name}-{suffix}"
    return name
