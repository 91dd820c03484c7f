"""recipe.toml: all that makes a snapshot. It is data, and names no folder of anyone's machine."""

import tomllib
from importlib.metadata import version
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

import msgspec
import tomli_w

from corpus.classes import checked_classes
from corpus.errors import CorpusError
from corpus.filters.function_rules import check_rule_names
from corpus.filters.rules import DELETED, HELD_OUT, rules_for
from corpus.identity.export_keys import key_of
from corpus.labels.labellers import COMPUTED_KINDS, FUNCTION, LLM, frozen_origin
from corpus.options import FilePath, FilterOptions, Options, ReadOptions
from corpus.readers.tables.keyed import KEY
from corpus.russian.taggers import tagger_version
from corpus.snapshots.summary import public_names
from corpus.store import Store
from corpus.store.records import Row, Snapshot, functions_of_recipe

# By kind: the settings that say what gave the labels.
DESCRIBING = {FUNCTION: ("function", "version"), LLM: ("model", "prompt", "version")}
_MOST_BYTES = 256 * 2**20
_HEADER = "# To build it again: corpus build FILE... --recipe recipe.toml --name NAME\n"


class Input(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A file, and how it was read."""

    name: str
    checksum: str = ""  # XXH3-128 of the whole file; none for what was collected, or stored by version 0.1
    labels: str = "imported"
    reading: dict[str, Any] = {}
    inherited: bool = False  # its tweets have the digests of senticorpus_2, as all have in format 1
    returned: bool = False  # it has an export's rows, so it is read after the files that hold their tweets


class RecipeLabeller(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A labeller, with all that it takes to give its labels again."""

    name: str
    kind: Literal["distant", "quiet", "imported", "human", "model", "function", "llm"]
    origin: Literal["people", "rule", "model", "unknown"] | None = None  # format 1 has none
    classes: list[str] = []
    hide_cues: bool = False
    drawn: Literal["review", "unsure"] | None = None  # where its tweets are no random sample
    function: str = ""  # its name, which is never looked up
    version: str = ""
    model: str = ""  # an LLM's
    prompt: str = ""
    news_accounts: list[str] = []
    lexicons: dict[str, str] = {}  # content hashes
    cues: dict[str, str] = {}
    labels: dict[str, str] = {}  # by key, where no input holds them


class RecipeRule(msgspec.Struct, forbid_unknown_fields=True):
    """A filter rule of the user's own, known by its verdicts."""

    name: str
    version: str
    dropped: list[str]  # keys


class Recipe(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    format: Literal[1, 2]
    name: str
    content_hash: str
    tagger: str
    versions: dict[str, str]
    filters: dict[str, Any]
    inputs: list[Input]
    labellers: list[RecipeLabeller]
    rules: list[RecipeRule] = []
    held_out: list[str] = []  # the keys of tweets that people had labelled, and of their relatives
    deleted: list[str] = []  # the keys of tweets that were withdrawn when it was frozen
    held_out_for: list[str] = []  # format 1 names only the labellers
    own_cues: list[str] = []  # which leave the clean text, though no labeller here has them


def versions(tagger: str) -> dict[str, str]:
    """The installed versions of what a snapshot's content depends on."""
    return {"senticorpus": version("senticorpus"), "tagger": tagger_version(tagger), "emoji": version("emoji")}


def filters_of(snapshot: Snapshot) -> dict[str, Any]:
    """The filter options that give a snapshot's rules and thresholds."""
    stored = snapshot.recipe["filters"]
    options = {
        "filters": stored["preset"],
        "where": snapshot.recipe["where"],
        # A snapshot that is older than these two options did without them.
        "held_out": stored.get("held_out", False),
        "near_copies": stored.get("near_copies", 0),
    }
    in_preset = rules_for(stored["preset"], FilterOptions())
    for name, declared in FilterOptions.declarations().items():
        if declared.rule in stored["rules"] and (declared.rule not in in_preset or stored[name] != declared.limit):
            options[name] = stored[name]
    return {name: value for name, value in options.items() if value is not None}


def recipe_input(frozen: Row) -> Input:
    """An input as the store has frozen it."""
    reading = dict(frozen.reading)
    name = reading.pop("file", None) or PureWindowsPath(frozen.name).name  # which knows both kinds of slashes
    returned = reading.pop("returned", False)
    return Input(
        name=name,
        checksum=frozen.checksum or "",
        labels=frozen.labeller,
        reading=reading,
        inherited=bool(frozen.inherited),
        returned=returned,
    )


def recipe_labeller(frozen: dict[str, Any]) -> RecipeLabeller:
    """A labeller as a snapshot's row describes it, without its labels."""
    names: tuple[str, ...] = "classes", "hide_cues", "drawn", "news_accounts", "lexicons", "cues"
    names += DESCRIBING.get(frozen["kind"], ())
    settings = {name: frozen["settings"][name] for name in names if frozen["settings"].get(name)}
    return RecipeLabeller(frozen["name"], frozen["kind"], frozen_origin(frozen), **settings)  # type: ignore[arg-type]


def recipe_of(store: Store, snapshot: Snapshot) -> Recipe:
    """A snapshot's recipe, made only of what was frozen. It changes only when tweets are withdrawn."""
    stored = snapshot.recipe
    tagging = stored["tagging"]
    labellers = list(map(recipe_labeller, stored["labellers"]))
    for labeller in labellers:
        given = store.recipes.labels(snapshot, labeller.name)
        labeller.labels = dict(sorted((key_of(digest), label) for digest, label in given))
        labeller.name = public_names(snapshot)[labeller.name]
    made_with = {"senticorpus": stored["senticorpus"], "tagger": tagging["version"], "emoji": stored.get("emoji")}
    inputs = {repr(input_): input_ for input_ in map(recipe_input, store.recipes.inputs(snapshot))}  # without repeats
    has_cue_table = any(labeller.kind in COMPUTED_KINDS for labeller in labellers)
    return Recipe(
        format=2,
        name=snapshot.name,
        content_hash=snapshot.content_hash,
        tagger=tagging["tagger"],
        versions={name: number for name, number in made_with.items() if number},
        filters=filters_of(snapshot),
        inputs=[inputs[key] for key in sorted(inputs)],
        labellers=labellers,
        rules=[
            RecipeRule(name, its_version, sorted(map(key_of, store.recipes.exclusions(snapshot, name))))
            for name, its_version in functions_of_recipe(stored).items()
        ],
        held_out=sorted(map(key_of, store.recipes.exclusions(snapshot, HELD_OUT))),
        deleted=sorted(map(key_of, store.recipes.exclusions(snapshot, DELETED))),
        own_cues=[] if has_cue_table else list(tagging["extra_cues"]),
    )


def serialised(recipe: Recipe) -> str:
    """The text of recipe.toml."""
    return _HEADER + tomli_w.dumps(msgspec.to_builtins(recipe))


def read_recipe(path: FilePath) -> Recipe:
    """Reads and checks a recipe.toml of any format."""
    try:
        if Path(path).stat().st_size > _MOST_BYTES:
            raise CorpusError(f"it is over the limit of {_MOST_BYTES // 2**20} MB")
        recipe = msgspec.convert(tomllib.loads(Path(path).read_text("utf-8-sig")), Recipe)
        _check_recipe(recipe)
    except (OSError, ValueError, RecursionError, CorpusError) as error:
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise CorpusError(f"{path} cannot be read as a recipe: {cause}.") from None
    return _from_format_1(recipe) if recipe.format == 1 else recipe


def _check_recipe(recipe: Recipe) -> None:
    """Checks what the types of its fields leave open."""
    tagger_version(recipe.tagger)  # refuses an unknown tagger
    _check_options(FilterOptions, recipe.filters)
    for input_ in recipe.inputs:
        _check_options(ReadOptions, input_.reading)
    check_rule_names([rule.name for rule in recipe.rules])
    keys = recipe.held_out + recipe.deleted + [key for rule in recipe.rules for key in rule.dropped]
    for labeller in recipe.labellers:
        keys.extend(labeller.labels)
        labeller.classes = list(checked_classes(labeller.classes))
    if not recipe.labellers or not all(map(KEY.fullmatch, keys)):
        raise CorpusError("its labellers or keys are missing or were changed")


def _check_options(options: type[Options], given: dict[str, Any]) -> None:
    if unknown := given.keys() - options.declarations().keys():
        raise CorpusError(f"there is no option {min(unknown)!r}")
    msgspec.convert(given, options)


def _from_format_1(recipe: Recipe) -> Recipe:
    """Spells out what was so for every recipe of that format."""
    recipe.filters.setdefault("near_copies", 0)
    for input_ in recipe.inputs:
        input_.inherited = True
    return recipe
