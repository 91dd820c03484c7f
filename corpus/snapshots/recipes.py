"""recipe.toml: all that makes a snapshot. It is data, and names no folder of anyone's machine."""

import tomllib
from importlib.metadata import version
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

import msgspec
import tomli_w

from corpus.errors import CorpusError
from corpus.filters.passes import DELETED, HELD_OUT
from corpus.filters.tweet_rules import rules_for
from corpus.identity.export_keys import key_of
from corpus.labels.labellers import COMPUTED, frozen_origin
from corpus.options import FilePath, FilterOptions, Options, ReadOptions
from corpus.readers.tables.keyed import KEY
from corpus.russian.taggers import tagger_version
from corpus.store import Store
from corpus.store.records import Row, Snapshot

_LARGEST = 256 * 2**20


class Input(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    name: str
    checksum: str = ""  # XXH3-128 of the whole file; none for what was collected, or stored by version 0.1
    labels: str = "imported"
    reading: dict[str, Any] = {}
    inherited: bool = False  # its tweets have the digests of senticorpus_2, as all have in format 1
    returned: bool = False  # it has an export's rows, so it is read after the files that hold their tweets


class Labelling(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    name: str
    kind: Literal["distant", "quiet", "imported", "human", "model"]
    origin: Literal["people", "rule", "model", "unknown"] | None = None  # format 1 has none
    hide_cues: bool = False
    news_accounts: list[str] = []
    lexicons: dict[str, str] = {}  # content hashes
    cues: dict[str, str] = {}
    labels: dict[str, str] = {}  # by key, where no input holds them


class Recipe(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    format: Literal[1, 2]
    name: str
    content_hash: str
    tagger: str
    versions: dict[str, str]
    filters: dict[str, Any]
    inputs: list[Input]
    labellers: list[Labelling]
    held_out: list[str] = []  # the keys of tweets that people had labelled, and of their relatives
    deleted: list[str] = []  # the keys of tweets that were withdrawn when it was frozen
    held_out_for: list[str] = []  # format 1 names only the labellers
    own_cues: list[str] = []  # which leave the clean text, though no labeller here has them


def versions(tagger: str) -> dict[str, str]:
    return {"senticorpus": version("senticorpus"), "tagger": tagger_version(tagger), "emoji": version("emoji")}


def filters_of(snapshot: Snapshot) -> dict[str, Any]:
    """The options that give its rules and limits."""
    stored = snapshot.recipe["filters"]
    given = {"filters": stored["preset"], "where": snapshot.recipe["where"], "held_out": stored.get("held_out", False)}
    given["near_copies"] = stored.get("near_copies", 0)
    usual = rules_for(stored["preset"], FilterOptions())
    for name, declared in FilterOptions.declarations().items():
        if declared.rule in stored["rules"] and (declared.rule not in usual or stored[name] != declared.limit):
            given[name] = stored[name]
    return {name: value for name, value in given.items() if value is not None}


def _input(frozen: Row) -> Input:
    reading = dict(frozen.reading)
    name = reading.pop("file", None) or PureWindowsPath(frozen.name).name  # which knows both kinds of slashes
    has_returned_rows = reading.pop("returned", False)
    return Input(name, frozen.checksum or "", frozen.labeller, reading, bool(frozen.inherited), has_returned_rows)


def labelling_of(frozen: dict[str, Any]) -> Labelling:
    """A labeller as a snapshot's row describes it, without its labels."""
    names = "hide_cues", "news_accounts", "lexicons", "cues"
    settings = {name: frozen["settings"][name] for name in names if frozen["settings"].get(name)}
    return Labelling(frozen["name"], frozen["kind"], frozen_origin(frozen), **settings)  # type: ignore[arg-type]


def recipe_of(store: Store, snapshot: Snapshot) -> Recipe:
    """From what was frozen, and from nothing that can change but which tweets are withdrawn."""
    stored = snapshot.recipe
    tagging = snapshot.recipe["tagging"]
    labellers = list(map(labelling_of, stored["labellers"]))
    for labeller in labellers:
        given = store.recipes.labels(snapshot, labeller.name)
        labeller.labels = dict(sorted((key_of(digest), label) for digest, label in given))
    made_with = {"senticorpus": stored["senticorpus"], "tagger": tagging["version"], "emoji": stored.get("emoji")}
    inputs = {repr(one): one for one in map(_input, store.recipes.inputs(snapshot))}
    return Recipe(
        format=2,
        name=snapshot.name,
        content_hash=snapshot.content_hash,
        tagger=tagging["tagger"],
        versions={name: number for name, number in made_with.items() if number},
        filters=filters_of(snapshot),
        inputs=[inputs[key] for key in sorted(inputs)],
        labellers=labellers,
        held_out=sorted(map(key_of, store.recipes.exclusions(snapshot, HELD_OUT))),
        deleted=sorted(map(key_of, store.recipes.exclusions(snapshot, DELETED))),
        own_cues=[] if any(one.kind in COMPUTED for one in labellers) else list(tagging["extra_cues"]),
    )


def serialised(recipe: Recipe) -> str:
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
        keys = [*recipe.held_out, *recipe.deleted, *(key for one in recipe.labellers for key in one.labels)]
        if not recipe.labellers or not all(map(KEY.fullmatch, keys)):
            raise CorpusError("its labellers or keys are missing or were changed")
    except (OSError, ValueError, RecursionError, CorpusError) as error:
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise CorpusError(f"{path} cannot be read as a recipe: {cause}.") from None
    return _from_format_1(recipe) if recipe.format == 1 else recipe


def _from_format_1(recipe: Recipe) -> Recipe:
    """Spells out what was so for every recipe of that format."""
    recipe.filters.setdefault("near_copies", 0)
    for given in recipe.inputs:
        given.inherited = True
    return recipe


def _check(options: type[Options], given: dict[str, Any]) -> None:
    if unknown := given.keys() - options.declarations().keys():
        raise CorpusError(f"there is no option {min(unknown)!r}")
    msgspec.convert(given, options)
