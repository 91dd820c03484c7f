"""The main job: from files to a frozen corpus with its vocabulary and a baseline score."""

from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import pandas as pd

from corpus.analysis import summary
from corpus.analysis.confounds import provenance, provenance_warnings
from corpus.analysis.ranking import top_terms
from corpus.api import arguments
from corpus.api.arguments import Building, Files, Names, listed
from corpus.errors import CorpusError, FatalError
from corpus.morphology.taggers import tagger_version
from corpus.pipeline.context import Context
from corpus.pipeline.ingest import ingest
from corpus.pipeline.label import label
from corpus.pipeline.labellers import COMPUTED, current_news_accounts, stored_labellers
from corpus.pipeline.loading import tally_frame
from corpus.pipeline.selection import MADE_UP
from corpus.pipeline.snapshot import check_name, create_snapshot
from corpus.readers.small_files import read_accounts
from corpus.store.snapshots import Snapshot
from corpus.terms.vocabulary import ensure_vocabulary

_LARGEST_CROSS_VALIDATED = 100_000
_TERMS_SHOWN = 8


@dataclass(frozen=True)
class Build:
    name: str
    content_hash: str
    changed: bool
    sources: pd.DataFrame
    funnel: pd.DataFrame
    classes: pd.DataFrame
    terms: pd.DataFrame
    scores: pd.DataFrame | None
    warnings: list[str]


def build(
    context: Context, files: Files, name: str, labels: Names | None, tagger: str, experiment: bool, given: Building
) -> Build:
    store = context.store
    # Bad options are refused before the long part.
    check_name(name)
    tagger_version(tagger)
    labelling = arguments.label_options(given)
    arguments.pass_options(labels, None, given).check(store)
    with store.writing():
        kinds = {name: name for name in COMPUTED} | {one.name: one.kind for one in stored_labellers(store).values()}
        # The files' own labels go under the first name that is free for them.
        imported = next((name for name in listed(labels) if kinds.get(name, "imported") == "imported"), "imported")
        tallies = ingest(context, listed(files), arguments.ingest_options(imported, given))
        if labelling.cues or labelling.ignore_cues or labelling.news_accounts is not None:
            label(
                context, next((name for name in listed(labels) if kinds.get(name) == "distant"), "distant"), labelling
            )
        options = arguments.pass_options(labels, None, given, [tally.source_id for tally in tallies])
        snapshot, is_new = create_snapshot(context, name, options, tagger)
        context.workers.close()  # their caches are of no more use, and counting needs the memory
        counted = ensure_vocabulary(store, snapshot, track=context.track)
    scores, was_run = _baseline(context, snapshot) if experiment else (None, False)
    return Build(
        name,
        snapshot.content_hash,
        is_new or counted or was_run or any(tally.stored for tally in tallies),
        tally_frame(tallies),
        summary.funnel(store, snapshot.filter_pass),
        summary.class_sizes(store, snapshot),
        top_terms(store, snapshot, "form", 1, "rf", None, _TERMS_SHOWN),
        scores,
        provenance_warnings(provenance(store, snapshot)),
    )


def build_sample(context: Context, name: str) -> Build:
    store, folder = context.store, Path(str(resources.files("corpus"))) / "sample"
    with store.writing():
        accounts = read_accounts(folder / "news_accounts.txt") + current_news_accounts(store)
        options = Building(collection="demo", news_accounts=accounts)
        built = build(context, folder / "posts.tsv", name, None, "context", True, options)
        with store.transaction():
            store.run(
                "UPDATE sources SET format = :mark WHERE name = :name", mark=MADE_UP, name=built.sources["source"][0]
            )
    return built


def _baseline(context: Context, snapshot: Snapshot) -> tuple[pd.DataFrame | None, bool]:
    from corpus.experiments.plans import Settings, TrainAndTest
    from corpus.experiments.results import scores_of
    from corpus.experiments.runner import run_experiment

    plan = TrainAndTest([snapshot.name], [snapshot.name] if snapshot.tweets > _LARGEST_CROSS_VALIDATED else [])
    try:
        experiment, was_run = run_experiment(context, plan, Settings(), reuse=True)
    except FatalError:
        raise
    except CorpusError as error:  # the corpus is of use all the same
        context.store.say(f"No baseline score: {error}")
        return None, False
    return scores_of(context.store, experiment), was_run
