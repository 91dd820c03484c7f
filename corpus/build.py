"""The main job: from files to a frozen corpus with its vocabulary and a baseline score."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

from corpus.analysis.confounds import provenance, provenance_warnings
from corpus.classes import is_sentiment
from corpus.errors import CorpusError, FatalError
from corpus.filters.api import pass_request
from corpus.filters.function_rules import FunctionRule, GivenRules, function_rules
from corpus.filters.funnel import funnel
from corpus.filters.requests import PassRequest
from corpus.ingest.api import Inputs
from corpus.ingest.files import ingest
from corpus.ingest.tallies import Tally, tally_frame
from corpus.labels.computed import catch_up, configured, set_up
from corpus.labels.labellers import COMPUTED_KINDS
from corpus.options import FilePath, FilterOptions, LabelOptions, Names, ReadOptions, TermOptions, TrainOptions, listed
from corpus.readers.files.lists import read_accounts
from corpus.runtime.process import release_freed_memory
from corpus.runtime.results import Result
from corpus.russian.taggers import tagger_version
from corpus.snapshots.create import check_snapshot_name, create_snapshot
from corpus.snapshots.recipes import read_recipe
from corpus.snapshots.replay import other_causes, replay
from corpus.snapshots.summary import class_sizes
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.terms.vocabulary import ensure_vocabulary, open_vocabulary
from corpus.workspace import Feature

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


@dataclass(frozen=True)
class _Steps:
    """How to read, label, filter and tag."""

    reading: ReadOptions = field(default_factory=ReadOptions)
    labelling: LabelOptions = field(default_factory=LabelOptions)
    filtering: FilterOptions = field(default_factory=FilterOptions)
    labellers: list[str] = field(default_factory=list)
    tagger: str = "context"
    rules: list[FunctionRule] = field(default_factory=list)


class Building(Feature):
    def build(
        self,
        files: Inputs,
        name: str,
        *,
        labels: Names | None = None,
        tagger: str = "context",
        experiment: bool = True,
        recipe: FilePath | None = None,
        collection: str | None = None,
        label_map: Mapping[str, str] | None = None,
        classes: Names | None = None,
        replace_labels: bool = False,
        origin: str | None = None,
        platform: str | None = None,
        columns: Mapping[str, str] | None = None,
        keep: Names | None = None,
        private_chats: bool = False,
        dates: str | None = None,
        encoding: str | None = None,
        language: str | None = None,
        news_accounts: FilePath | Sequence[str] | None = None,
        cues: FilePath | None = None,
        ignore_cues: Names | None = None,
        where: str | None = None,
        filters: str | None = None,
        min_length: int | None = None,
        min_cyrillic: float | None = None,
        max_per_author: int | None = None,
        balance: bool = False,
        near_copies: float = 0.7,
        held_out: bool = True,
        rules: GivenRules | None = None,
    ) -> Build:
        """Ingest and label the files, freeze their tweets as a snapshot, count its terms and score a baseline.

        With an export's `recipe`, which says all the rest, the files may be left out if they lie beside it.
        """
        check_snapshot_name(name)
        steps = _Steps(
            ReadOptions.among(locals()),
            LabelOptions.among(locals()),
            FilterOptions.among(locals()),
            listed(labels),
            tagger,
            function_rules(rules),
        )
        if classes and not recipe:
            steps = _with_classes_placed(steps)
        if not recipe:
            return self._build(files, name, steps, experiment)
        if replace(steps, filtering=replace(steps.filtering, held_out=True)) != _Steps():
            raise CorpusError("a recipe says how to read, label, filter and tag, so it takes no such option.")
        return self._rebuild(files, name, Path(recipe), steps.filtering.held_out, experiment)

    def demo(self, name: str = "demo") -> Build:
        """Build the bundled sample of made-up posts."""
        check_snapshot_name(name)
        folder = Path(str(resources.files("corpus"))) / "sample"
        with self._store.writing():
            accounts = read_accounts(folder / "news_accounts.txt") + self._store.labels.news_accounts()
            steps = _Steps(ReadOptions(collection="demo"), LabelOptions(news_accounts=accounts))
            return self._build(folder / "posts.tsv", name, steps, experiment=True, is_made_up=True)

    def _build(self, files: Inputs, name: str, steps: _Steps, experiment: bool, is_made_up: bool = False) -> Build:
        store = self._store
        # Bad options are refused before the long part.
        tagger_version(steps.tagger)
        pass_request(steps.labellers, None, steps.filtering).check(store)
        with store.writing():
            distant = _first_of_kind(store, steps.labellers, "distant")
            configured(store, distant, steps.labelling)

            tallies = ingest(self._workspace, files, steps.reading, _first_of_kind(store, steps.labellers, "imported"))
            sources = [tally.source_id for tally in tallies]
            if is_made_up:
                store.sources.mark_made_up(sources)
            request = pass_request(steps.labellers, None, steps.filtering, sources, steps.rules)
            if steps.labelling != LabelOptions():
                labeller = set_up(store, distant, steps.labelling)
                if distant not in request.labellers:  # or the pass does it
                    catch_up(self._workspace, labeller)
            return self._freeze(name, request, steps.tagger, experiment, tallies)

    def _rebuild(self, files: Inputs, name: str, path: Path, holds_out: bool, experiment: bool) -> Build:
        recipe = read_recipe(path)
        with self._store.writing():
            request, tallies, differences = replay(self._workspace, recipe, listed(files), path.parent, name)
            if not holds_out:
                request = replace(request, options=replace(request.options, held_out=False))
            built = self._freeze(name, request, recipe.tagger, experiment, tallies)
        matches = built.content_hash == recipe.content_hash
        if matches:
            verdict = ["The content hash matches the recipe's."]
        else:
            causes = other_causes(self._store, recipe, self._store.snapshots.find(name))
            verdict = ["The content hash differs from the recipe's.", *differences, *causes]
        return replace(built, warnings=[*built.warnings, *verdict], matches_recipe=matches)

    def _freeze(self, name: str, request: PassRequest, tagger: str, experiment: bool, tallies: list[Tally]) -> Build:
        store = self._store
        snapshot, is_new = create_snapshot(self._workspace, name, request, tagger)
        self._workspace.workers.close()  # their caches are of no more use, and counting needs the memory
        release_freed_memory()
        was_counted = ensure_vocabulary(store, snapshot, self._workspace.track)
        from corpus.terms.ranking import ranking_of  # pandas takes 100 MB, so it comes after the peak

        vocabulary = open_vocabulary(self._workspace, snapshot, borrowing=False)
        ranking = ranking_of(store, vocabulary, "lemma", 1, TermOptions())
        scores, was_run = self._baseline(snapshot) if experiment else (None, False)
        if ranking.caveat and not ranking.is_by_polarity and is_sentiment(snapshot.classes):
            store.say(ranking.caveat)
        return Build(
            name=name,
            content_hash=snapshot.content_hash,
            changed=is_new or was_counted or was_run or any(tally.stored for tally in tallies),
            sources=tally_frame(tallies),
            funnel=funnel(store, snapshot.filter_pass),
            classes=class_sizes(store, snapshot),
            terms=ranking.readable(ranking.top_of_each_class(_TERMS_SHOWN)),
            scores=scores,
            warnings=provenance_warnings(provenance(store, snapshot)),
        )

    def _baseline(self, snapshot: Snapshot) -> tuple[DataFrame | None, bool]:
        """Scores a bag of words. Returns the scores, and whether they are new."""
        from corpus.learning.experiments.plans import TrainAndTest
        from corpus.learning.experiments.runner import run_experiment
        from corpus.learning.outcomes import scores_of

        test = [snapshot.name] if snapshot.tweets > _LARGEST_CROSS_VALIDATED else []
        try:
            experiment, was_run = run_experiment(
                self._workspace, TrainAndTest([snapshot.name], test), TrainOptions(), reuse=True
            )
        except FatalError:
            raise
        except CorpusError as error:  # the corpus is of use all the same
            self._store.say(f"No baseline score: {error}")
            return None, False
        return scores_of(self._store, experiment), was_run


def _with_classes_placed(steps: _Steps) -> _Steps:
    """Classes are those of the cue table if one is given, and otherwise those of the files' labels."""
    if steps.labelling.cues:
        return replace(steps, reading=replace(steps.reading, classes=()))
    return replace(steps, labelling=replace(steps.labelling, classes=()), labellers=steps.labellers or ["imported"])


def _first_of_kind(store: Store, names: Sequence[str], kind: str) -> str:
    """The first name that is a labeller of this kind, or else the kind's own. A new name is for imported labels."""
    kinds = {name: name for name in COMPUTED_KINDS} | {
        name: stored.kind for name, stored in store.labels.labellers().items()
    }
    return next((name for name in names if kinds.get(name, "imported") == kind), kind)
