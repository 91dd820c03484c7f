"""The main job: from files to a frozen corpus with its vocabulary and a baseline score."""

from __future__ import annotations

from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpus.api.arguments import Inputs, Names, pass_request
from corpus.errors import CorpusError, FatalError, check_keywords
from corpus.filters.funnel import funnel
from corpus.filters.passes import PassRequest
from corpus.ingest.files import ingest
from corpus.ingest.tallies import Tally, tally_frame
from corpus.labels.computed import catch_up, configured, set_up
from corpus.labels.labellers import COMPUTED
from corpus.options import FilePath, FilterOptions, LabelOptions, ReadOptions, TrainOptions, listed, names_in
from corpus.readers.files.lists import read_accounts
from corpus.runtime.results import Result
from corpus.russian.taggers import tagger_version
from corpus.snapshots.create import check_snapshot_name, create_snapshot
from corpus.snapshots.recipes import read_recipe
from corpus.snapshots.replay import other_causes, replay
from corpus.store.records import Snapshot
from corpus.terms.vocabulary import ensure_vocabulary
from corpus.workspace import Workspace

if TYPE_CHECKING:
    from pandas import DataFrame

_LARGEST_CROSS_VALIDATED = 20_000  # above it, the test split alone gives a score within about ±0.02
_TERMS_SHOWN = 8


@dataclass(frozen=True, repr=False)
class Build(Result):
    name: str
    content_hash: str
    changed: bool
    sources: DataFrame
    funnel: DataFrame
    classes: DataFrame
    terms: DataFrame
    scores: DataFrame | None
    warnings: list[str]
    matches_recipe: bool | None = None


def build(
    workspace: Workspace,
    files: Inputs,
    name: str,
    labels: Names | None,
    tagger: str,
    experiment: bool,
    given: dict[str, Any],
    made_up: bool = False,
) -> Build:
    store = workspace.store
    # Bad options are refused before the long part.
    check_snapshot_name(name)
    tagger_version(tagger)
    check_keywords(given, names_in(ReadOptions, LabelOptions, FilterOptions))
    reading = ReadOptions.take(given)
    labelling = LabelOptions.take(given)
    filtering = FilterOptions(**given)
    pass_request(labels, None, filtering).check(store)
    with store.writing():
        kinds = {name: name for name in COMPUTED} | {one.name: one.kind for one in store.labels.labellers().values()}
        # The files' own labels go under the first name that is free for them.
        imported = next((name for name in listed(labels) if kinds.get(name, "imported") == "imported"), "imported")
        distant = next((name for name in listed(labels) if kinds.get(name) == "distant"), "distant")
        configured(store, distant, labelling)
        tallies = ingest(workspace, files, reading, imported)
        sources = [tally.source_id for tally in tallies]
        if made_up:
            store.sources.mark_made_up(sources)
        request = pass_request(labels, None, filtering, sources)
        if labelling != LabelOptions():
            labeller = set_up(store, distant, labelling)
            if distant not in request.labellers:  # or the pass does it
                catch_up(workspace, labeller)
        return _freeze(workspace, name, request, tagger, experiment, tallies)


def rebuild(
    workspace: Workspace, files: Inputs, name: str, path: FilePath, experiment: bool, given: dict[str, Any]
) -> Build:
    check_snapshot_name(name)
    holds_out = given.pop("held_out", None) is not False
    is_usual = all(kind.take(given) == kind() for kind in (ReadOptions, LabelOptions, FilterOptions))
    if not is_usual or any(given.values()):
        raise CorpusError("a recipe says how to read, label, filter and tag, so it takes no such option.")
    recipe = read_recipe(path)
    with workspace.store.writing():
        request, tallies, differences = replay(workspace, recipe, listed(files), Path(path).parent, name)
        if not holds_out:
            request = replace(request, options=replace(request.options, held_out=False))
        built = _freeze(workspace, name, request, recipe.tagger, experiment, tallies)
    if matches := built.content_hash == recipe.content_hash:
        differences = ["The content hash matches the recipe's."]
    else:
        causes = other_causes(workspace.store, recipe, workspace.store.snapshots.find(name))
        differences = ["The content hash differs from the recipe's.", *differences, *causes]
    return replace(built, warnings=[*built.warnings, *differences], matches_recipe=matches)


def _freeze(
    workspace: Workspace, name: str, request: PassRequest, tagger: str, experiment: bool, tallies: list[Tally]
) -> Build:
    store = workspace.store
    snapshot, is_new = create_snapshot(workspace, name, request, tagger)
    workspace.workers.close()  # their caches are of no more use, and counting needs the memory
    counted = ensure_vocabulary(store, snapshot, track=workspace.track)
    # pandas takes 100 MB, so it comes after the peak.
    from corpus.analysis.confounds import provenance, provenance_warnings
    from corpus.snapshots import summary
    from corpus.terms.ranking import top_terms

    scores, was_run = _baseline(workspace, snapshot) if experiment else (None, False)
    return Build(
        name,
        snapshot.content_hash,
        is_new or counted or was_run or any(tally.stored for tally in tallies),
        tally_frame(tallies),
        funnel(store, snapshot.filter_pass),
        summary.class_sizes(store, snapshot),
        top_terms(store, snapshot, "form", 1, "rf", None, _TERMS_SHOWN),
        scores,
        provenance_warnings(provenance(store, snapshot)),
    )


def build_sample(workspace: Workspace, name: str) -> Build:
    store = workspace.store
    folder = Path(str(resources.files("corpus"))) / "sample"
    with store.writing():
        accounts = read_accounts(folder / "news_accounts.txt") + store.labels.news_accounts()
        options = {"collection": "demo", "news_accounts": accounts}
        return build(workspace, folder / "posts.tsv", name, None, "context", True, options, made_up=True)


def _baseline(workspace: Workspace, snapshot: Snapshot) -> tuple[DataFrame | None, bool]:
    from corpus.learning.experiments.plans import TrainAndTest
    from corpus.learning.experiments.results import scores_of
    from corpus.learning.experiments.runner import run_experiment

    plan = TrainAndTest([snapshot.name], [snapshot.name] if snapshot.tweets > _LARGEST_CROSS_VALIDATED else [])
    try:
        experiment, was_run = run_experiment(workspace, plan, TrainOptions(), reuse=True)
    except FatalError:
        raise
    except CorpusError as error:  # the corpus is of use all the same
        workspace.store.say(f"No baseline score: {error}")
        return None, False
    return scores_of(workspace.store, experiment), was_run
