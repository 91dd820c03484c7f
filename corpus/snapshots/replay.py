"""Following a recipe: an export's, or that of a snapshot in this database."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpus.errors import CorpusError
from corpus.filters.passes import DELETED, HELD_OUT, PassRequest
from corpus.identity.export_keys import digest_of, key_of
from corpus.ingest.files import ingest
from corpus.ingest.tallies import Tally
from corpus.labels.computed import configured
from corpus.labels.labellers import COMPUTED, claim_labeller, usual_origin
from corpus.options import FilterOptions, LabelOptions, ReadOptions
from corpus.readers.files.inputs import STDIN, checksum_of, inputs_of
from corpus.scheme import RULE
from corpus.selection import Selection
from corpus.snapshots.recipes import Input, Labelling, Recipe, filters_of, labelling_of, versions
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.terms.lexicons import load_lexicons
from corpus.text.cues import CueTable
from corpus.workspace import Workspace

_MENDED = (
    "It comes from a version with faults that are mended since, and that changes a corpus which has any of these: "
    "posts of several chats with one number, edits, forwards, phone numbers, private messages, a stray class under "
    "--balance, or files that were misread. CHANGELOG.md has the details."
)
_STORED_TODAY = (
    "The recipe's tweets have the keys of an earlier version, but this database held its files already. "
    "Build it in a new database."
)


def _computed(store: Store, wanted: Labelling, suffix: str) -> str:
    """A labeller with these settings. One that is set otherwise is never changed."""
    for name, content in wanted.lexicons.items():
        if name not in store.lexicons.hashes() or load_lexicons(store, [name])[0].content_hash != content:
            raise CorpusError(f"the recipe needs its lexicon {name}. Add it: corpus lexicon add FILE --name {name}")
    cues = CueTable.of(wanted.cues.items())
    stored = store.labels.labellers()
    options = LabelOptions(news_accounts=wanted.news_accounts)
    settings = configured(store, "\0", options, wanted.kind, list(wanted.lexicons)).settings
    settings |= {"cues": dict(cues.polarities), "extra_cues": list(cues.extra_cues)}
    for one in sorted(stored.values(), key=lambda one: one.name != wanted.name):
        # Whatever uses a labeller brings it to today's scanner.
        if (one.kind, one.settings | {"scanner": settings["scanner"]}) == (wanted.kind, settings):
            return one.name
    name = _free_name(store, wanted.name, suffix)
    store.labels.start_afresh(name, wanted.kind, RULE, settings)
    return name


def _free_name(store: Store, name: str, suffix: str) -> str:
    while name in store.labels.labellers():
        name = f"{name}-{suffix}"
    return name


def _given(store: Store, wanted: Labelling, suffix: str) -> str:
    """A labeller with just the labels that the recipe carries."""
    by_digest = {digest_of(key): label for key, label in wanted.labels.items()}
    labels = {tweet: by_digest[digest] for digest, tweet in store.tweets.by_digest(by_digest).items()}
    origin = wanted.origin or usual_origin(wanted.name, wanted.kind)
    settings = {"hide_cues": True} if wanted.hide_cues else {}
    tasks = store.tasks.all()
    for one in store.labels.labellers().values():
        hides_cues = tasks.get(one.name, one).settings.get("hide_cues", False)
        is_alike = (one.kind, one.origin, hides_cues) == (wanted.kind, origin, wanted.hide_cues)
        if is_alike and store.labels.of(one.name, store.labels.labelled_by([one.name])) == labels:
            return one.name
    name = _free_name(store, wanted.name, suffix)
    with store.transaction():
        store.labels.register(name, wanted.kind, origin, settings)
        store.labels.add(name, labels)
    return name


def _labeller(store: Store, wanted: Labelling, suffix: str) -> str:
    if wanted.kind in COMPUTED:
        return _computed(store, wanted, suffix)
    if wanted.labels or wanted.kind != "imported":
        return _given(store, wanted, suffix)
    claim_labeller(store, wanted.name, wanted.kind, wanted.origin)  # even if its file is missing
    return wanted.name


def _files(recipe: Recipe, given: Sequence[Any], folder: Path) -> list[str]:
    if given:
        files = [file for one in inputs_of(given, ReadOptions()) for file in one.files]
        if STDIN in files or "records" in files:
            raise CorpusError("a recipe's inputs are known by their checksums, so they must be files.")
        return files
    names = dict.fromkeys(Path(one.name).name for one in recipe.inputs)
    found = {name: [path for path in (folder / name, Path(name)) if path.is_file()] for name in names}
    if missing := [name for name, paths in found.items() if not paths]:
        raise CorpusError(f"the recipe's inputs are neither here nor beside it. Name them: {', '.join(missing[:10])}")
    return [str(paths[0]) for paths in found.values()]


def replay(
    workspace: Workspace, recipe: Recipe, given: Sequence[Any], folder: Path, name: str
) -> tuple[PassRequest, list[Tally], list[str]]:
    """Ingests the files and sets up the labellers. Returns what to freeze, and how the inputs differ."""
    store = workspace.store
    options = FilterOptions(**recipe.filters)
    PassRequest(Selection(where=options.where)).check(store)
    differences = []
    met = list[Input]()
    ways = dict[str, tuple[Input, list[str]]]()
    is_inherited = all(one.inherited for one in recipe.inputs)
    for file in _files(recipe, given, folder):
        checksum = checksum_of(file)
        same = [one for one in recipe.inputs if one.checksum == checksum]
        named = [one for one in recipe.inputs if one.name == Path(file).name]
        if not same and any(one.checksum for one in named):
            differences.append(f"{file} differs from the recipe's {named[0].name}.")
        met += same or named
        for one in same or named[:1] or [Input(file, inherited=is_inherited)]:
            ways.setdefault(f"{one.labels} {one.reading} {one.inherited} {one.returned}", (one, []))[1].append(file)
    differences += [f"The recipe's input {one.name} was not given." for one in recipe.inputs if one not in met]
    tallies = []
    # Where files overlap, the digests of an earlier format come first, as they did when the recipe was made.
    for one, files in sorted(ways.values(), key=lambda way: (way[0].returned, not way[0].inherited)):
        # A folder may hold files that are no tweets, which only a file given by itself is blamed for.
        together = list(given) if given and len(ways) == 1 else files
        read_now = ingest(workspace, together, ReadOptions(**one.reading), one.labels, one.inherited)
        if one.inherited and any(tally.known and not tally.is_inherited for tally in read_now):
            differences.append(_STORED_TODAY)
        tallies += read_now
    known = {one.checksum for one in met} | {one.name for one in met}
    read = {tally.source_id for tally in tallies}
    for source in store.sources.all():
        if source.id in read and source.checksum not in known and Path(source.name).name not in known:
            differences.append(f"{source.name} is not among the recipe's inputs.")
    request = PassRequest(
        Selection((), sorted(read), options.where),
        [_labeller(store, wanted, name) for wanted in recipe.labellers],
        options,
        deleted=list(map(digest_of, recipe.deleted)),
        held_out=list(map(digest_of, recipe.held_out)),
    )
    return request, tallies, differences


def other_causes(store: Store, recipe: Recipe, built: Snapshot) -> list[str]:
    """Why the same inputs may have given another hash."""
    causes = [
        f"The recipe was made with {name} {was}, and this is {versions(recipe.tagger)[name]}."
        for name, was in recipe.versions.items()
        if versions(recipe.tagger).get(name, was) != was
    ]
    if any(given.inherited for given in recipe.inputs):
        causes.append(_MENDED)
    if recipe.held_out_for:
        causes.append(f"It held out what people had labelled. Ingest that first: {', '.join(recipe.held_out_for)}.")
    if recipe.own_cues:
        causes.append(f"Its texts were cleaned of these cues too: {' '.join(recipe.own_cues)}")
    if held := set(map(key_of, store.recipes.exclusions(built, HELD_OUT))).difference(recipe.held_out):
        causes.append(
            f"{len(held):,} more tweets were held out, since people have labelled them or their copies here. "
            "To hold out only the recipe's, add --no-held-out."
        )
    if gone := set(map(key_of, store.recipes.exclusions(built, DELETED))).difference(recipe.deleted):
        causes.append(f"{len(gone):,} more of its tweets are deleted or forgotten here.")
    return causes or ["Tweets that were deleted or forgotten in one database only count too."]


def request_like(
    store: Store, old: Snapshot, labellers: Sequence[str], collections: Sequence[str], given: dict[str, Any]
) -> PassRequest:
    """What to freeze by another snapshot's recipe. Whatever is given replaces the recipe's value."""
    inherited = filters_of(old)
    for name in ("held_out", "near_copies"):
        if name not in old.recipe["filters"]:  # it is older than the option, and a new snapshot gets the default
            del inherited[name]
    options = FilterOptions(**inherited | given)
    collections = collections or old.recipe["collections"]
    if not collections and old.recipe["sources"]:  # it was built from files
        theirs = {frozen.source for frozen in store.recipes.inputs(old)}
        collections = [name for name, sources in store.sources.collections().items() if theirs & set(sources)]
        store.say(f"Taking the collections of its files: {', '.join(collections)}. For others, add --collection.")
    if not labellers:
        wanted = map(labelling_of, old.recipe["labellers"])
        labellers = [_computed(store, one, old.name) if one.kind in COMPUTED else one.name for one in wanted]
    return PassRequest(Selection(collections, (), options.where), labellers, options)
