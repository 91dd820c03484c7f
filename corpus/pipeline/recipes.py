"""recipe.toml: all that makes a snapshot. It is data, and names no folder of anyone's machine."""

import tomllib
from importlib.metadata import version
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

import msgspec
import tomli_w

from corpus.errors import CorpusError
from corpus.morphology.taggers import tagger_version
from corpus.options import FilePath, FilterOptions, Options, ReadOptions
from corpus.pipeline.keys import KEY, key_of
from corpus.pipeline.labellers import COMPUTED, PREDICTED, people
from corpus.pipeline.rules import rules_for
from corpus.store import Store
from corpus.store.records import Row, Snapshot, in_batches

_LARGEST = 64 * 2**20


class Input(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    name: str
    checksum: str = ""  # XXH3-128 of the whole file; none for what was collected, or stored by version 0.1
    labels: str = "imported"
    reading: dict[str, Any] = {}


class Labelling(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    name: str
    kind: Literal["distant", "quiet", "imported", "human", "model"]
    news_accounts: list[str] = []
    lexicons: dict[str, str] = {}  # content hashes
    cues: dict[str, str] = {}
    labels: dict[str, str] = {}  # by key, where no input holds them


class Recipe(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    format: Literal[1]
    name: str
    content_hash: str
    tagger: str
    versions: dict[str, str]
    filters: dict[str, Any]
    inputs: list[Input]
    labellers: list[Labelling]
    held_out_for: list[str] = []
    own_cues: list[str] = []  # which leave the clean text, though no labeller here has them


def versions(tagger: str) -> dict[str, str]:
    return {"senticorpus": version("senticorpus"), "tagger": tagger_version(tagger), "emoji": version("emoji")}


def filters_of(snapshot: Snapshot) -> dict[str, Any]:
    """The options that give its rules and limits."""
    stored = snapshot.recipe["filters"]
    given = {"filters": stored["preset"], "where": snapshot.recipe["where"], "held_out": stored.get("held_out", False)}
    usual = rules_for(stored["preset"], FilterOptions())
    for name, declared in FilterOptions.declarations().items():
        if declared.rule in stored["rules"] and (declared.rule not in usual or stored[name] != declared.limit):
            given[name] = stored[name]
    return {name: value for name, value in given.items() if value is not None}


def sources_in(store: Store, snapshot: Snapshot) -> list[Row]:
    recipe, collections = snapshot.recipe, store.sources.collections()
    earlier = [source for source in store.sources.all() if source.id <= recipe["last_source"]]
    chosen = recipe.get("source_ids") or {
        *(source.id for source in earlier if source.name in recipe["sources"]),
        *(source for name in recipe["collections"] for source in collections.get(name, ())),
    }
    return [source for source in earlier if source.id in chosen or not chosen]


def _input(source: Row) -> Input:
    reading = dict(source.reading or {})
    name = reading.pop("file", None) or PureWindowsPath(source.name).name  # which knows both kinds of slashes
    return Input(name, source.checksum or "", reading.pop("labels", "imported"), reading)


def _given_labels(store: Store, snapshot: Snapshot, labeller: str, taken: set[int]) -> dict[str, str]:
    """Members have the label that was frozen, whatever the labeller says now."""
    labels: dict[str, str] = {}
    for ids in in_batches(store.labels.labelled_by([labeller])):
        given = store.labels.of(labeller, ids)
        given |= {row.tweet: row.label for row in store.members.fetch(snapshot, set(ids) - taken, "tweet", "label")}
        labels |= {key_of(digest): given[tweet] for tweet, digest in store.tweets.fetch(ids, "id", "digest")}
        taken.update(ids)
    return dict(sorted(labels.items()))


def recipe_of(store: Store, snapshot: Snapshot) -> Recipe:
    stored, labellers, taken = snapshot.recipe, [], set[int]()
    for one in stored["labellers"]:
        settings = {name: one["settings"].get(name) for name in ("news_accounts", "lexicons", "cues")}
        if one["kind"] in ("human", PREDICTED):
            settings["labels"] = _given_labels(store, snapshot, one["name"], taken)
        labellers.append(Labelling(one["name"], one["kind"], **{name: part for name, part in settings.items() if part}))
    tagging = stored["tagging"]
    made_with = versions(tagging["tagger"]) | {"senticorpus": stored["senticorpus"], "tagger": tagging["version"]}
    inputs = {(one.name, one.checksum, str(one.reading)): one for one in map(_input, sources_in(store, snapshot))}
    was_held = any(row.rule == "held_out" for row in store.passes.funnel(snapshot.filter_pass))
    return Recipe(
        *(1, snapshot.name, snapshot.content_hash, tagging["tagger"], made_with, filters_of(snapshot)),
        [inputs[key] for key in sorted(inputs)],
        labellers,
        people(store) if was_held else [],
        [] if any(one.kind in COMPUTED for one in labellers) else list(tagging["extra_cues"]),
    )


def spelt(recipe: Recipe) -> str:
    return "# To build it again: corpus build FILE... --recipe recipe.toml --name NAME\n" + tomli_w.dumps(
        msgspec.to_builtins(recipe)
    )


def read_recipe(path: FilePath) -> Recipe:
    try:
        if Path(path).stat().st_size > _LARGEST:
            raise CorpusError(f"it is over the limit of {_LARGEST // 2**20} MB")
        recipe = msgspec.convert(tomllib.loads(Path(path).read_text("utf-8-sig")), Recipe)
        tagger_version(recipe.tagger)
        _check(FilterOptions, recipe.filters)
        for one in recipe.inputs:
            _check(ReadOptions, one.reading)
        if not recipe.labellers or not all(KEY.fullmatch(key) for one in recipe.labellers for key in one.labels):
            raise CorpusError("its labellers are missing or were changed")
    except (OSError, ValueError, RecursionError, CorpusError) as error:
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise CorpusError(f"{path} cannot be read as a recipe: {cause}.") from None
    return recipe


def _check(options: type[Options], given: dict[str, Any]) -> None:
    if unknown := given.keys() - options.declarations().keys():
        raise CorpusError(f"there is no option {min(unknown)!r}")
    msgspec.convert(given, options)
