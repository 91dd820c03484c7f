"""Running an experiment, and storing it whole or not at all."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np

from corpus.classes import CLASSES, NEUTRAL
from corpus.digests import to_json
from corpus.errors import CorpusError
from corpus.experiments.features import Features
from corpus.experiments.kept_models import documents_of, keep_model
from corpus.experiments.methods import Method, parse_method
from corpus.experiments.models import Model
from corpus.experiments.plans import Drift, Settings, TrainAndTest
from corpus.experiments.protocols import Trial
from corpus.experiments.rows import Pool
from corpus.experiments.scores import score
from corpus.experiments.training import Trainer
from corpus.experiments.vectors import Vectors, load_vectors
from corpus.pipeline.context import Context
from corpus.pipeline.tag import Tagging
from corpus.progress import Advance
from corpus.store.database import Store, in_batches, now
from corpus.store.snapshots import find_snapshot
from corpus.terms.documents import Document
from corpus.terms.lexicons import OWN_VOCABULARY, Lexicon, load_lexicons
from corpus.terms.token_table import Ints
from corpus.terms.weights import Numbers
from corpus.text.folding import duplicate_key

_LIBRARIES = ("senticorpus", "scikit-learn", "numpy", "scipy")
_TOP_FEATURES = 20
_UNLABELLED_SAMPLE, _FEWEST_UNLABELLED = 10_000, 50


@dataclass(frozen=True)
class _Outcome:
    method: Method
    trial: Trial
    predicted: Ints
    margins: Numbers
    top_features: list[tuple[str, int, str, str, float]]  # of the first fold's model


def run_experiment(
    context: Context, plan: TrainAndTest | Drift, settings: Settings, keep: str | None = None, reuse: bool = False
) -> tuple[int, bool]:
    """Its id, and whether it was run: with `reuse`, one with the same configuration stands for it."""
    store = context.store
    methods = [parse_method(name) for name in dict.fromkeys(settings.methods)]
    model_names = [keep if len(methods) == 1 else f"{keep}-{method.name}" for method in methods] if keep else []
    _check_model_names(store, model_names)
    erasures = store.value("SELECT count(*) FROM tombstones")
    snapshots = {name: find_snapshot(store, name) for name in plan.snapshots}
    lexicons, default_lexicons = _lexicons(store, methods, settings)
    vectors = _vectors(store, methods, settings)
    configuration = {
        **asdict(settings),
        "plan": asdict(plan),
        "snapshots": {name: snapshot.content_hash for name, snapshot in snapshots.items()},
        "taggers": {name: snapshot.recipe["tagging"] for name, snapshot in snapshots.items()},
        "lexicons": {lexicon.name: lexicon.content_hash for lexicon in lexicons},
        "vectors": {vectors.name: vectors.content_hash} if vectors else {},
        "versions": {library: version(library) for library in _LIBRARIES},
    }
    if reuse and (
        known := store.value("SELECT max(id) FROM experiments WHERE configuration = :c", c=to_json(configuration))
    ):
        return known, False

    pool = Pool(store, settings.classes)
    trials = plan.trials(pool, snapshots, settings)
    _warn(store, pool, trials, settings, vectors)
    tagging = Tagging.of(snapshots[plan.snapshots[0]].recipe["tagging"])
    unlabelled = _unlabelled(context, pool, trials, tagging) if settings.neutral_share is not None else []
    trainer = Trainer(
        Features(pool.documents + unlabelled, vectors),
        pool.rows["label"],
        {lexicon.name: lexicon.with_lemmas() for lexicon in lexicons},
        default_lexicons,
        vectors is not None and settings.vectors is not None,
        settings.seed,
        settings.neutral_share,
        len(pool.documents) + np.arange(len(unlabelled)),
    )
    with context.track("Training", len(methods) * sum(len(trial.folds) for trial in trials)) as advance:
        outcomes = [outcome for method in methods for outcome in _try(trainer, method, trials, advance)]
        # A kept model is the one that was tested or, after cross-validation, one trained on every row.
        final_rows = np.unique(np.concatenate([train for train, _ in trials[0].folds]))
        models = {name: trainer.fit(method, final_rows) for name, method in zip(model_names, methods, strict=False)}
    with store.transaction():
        if erasures != store.value("SELECT count(*) FROM tombstones"):
            raise CorpusError("tweets were forgotten while the experiment ran, so it is not stored. Run it again.")
        _check_model_names(store, model_names)
        protocol = "drift" if isinstance(plan, Drift) else trials[0].protocol
        experiment = store.add("experiments", protocol=protocol, configuration=to_json(configuration), created_at=now())
        for outcome in outcomes:
            _store_outcome(store, experiment, outcome, pool, settings.seed)
        for name, model in models.items():
            keep_model(store, name or "", experiment, model, trainer.features, tagging)
    return experiment, True


def _check_model_names(store: Store, names: list[Any]) -> None:
    if taken := store.rows("SELECT name, experiment FROM models WHERE name IN :names", names=names):
        raise CorpusError(
            f"a model named {taken[0][0]!r} is kept. Choose another name, or run: corpus experiment drop {taken[0][1]}"
        )


def _lexicons(store: Store, methods: list[Method], settings: Settings) -> tuple[list[Lexicon], list[str]]:
    """The stored lexicons that any method uses, and the names that a method gets if it gives none."""
    default = list(settings.lexicons or sorted(store.column("SELECT name FROM lexicons")))
    used = {name for method in methods if method.lexicons is not None for name in method.lexicons or default}
    return load_lexicons(store, sorted(used - {OWN_VOCABULARY})), default


def _vectors(store: Store, methods: list[Method], settings: Settings) -> Vectors | None:
    """`best` takes vectors only when they are named, since they may have seen the test period."""
    if settings.vectors:
        return load_vectors(store, settings.vectors)
    if not any(method.vectors for method in methods):
        return None
    names = sorted(store.column("SELECT name FROM vector_sets"))
    if len(names) != 1:
        raise CorpusError(
            f"name the vectors with --vectors: {', '.join(names)}"
            if names
            else "there are no vectors yet. See: corpus vectors --help"
        )
    return load_vectors(store, names[0])


def _warn(store: Store, pool: Pool, trials: list[Trial], settings: Settings, vectors: Vectors | None) -> None:
    messages = []
    for trial in trials:
        train, test = (pool.rows[np.concatenate(side)] for side in zip(*trial.folds, strict=True))
        known, asked = ({CLASSES[label] for label in np.unique(rows["label"])} for rows in (train, test))
        if settings.neutral_share is not None:
            known = known | {NEUTRAL} if settings.neutral_share else known - {NEUTRAL}
        if known != asked:
            messages.append(
                f"Only one side has {' and '.join(sorted(known ^ asked))} tweets, so scores are low. See --classes."
            )
        trained_until, first_tested = (max(train["date"], default=""), min(filter(None, test["date"]), default=""))
        if vectors and trained_until < first_tested <= vectors.settings.get("last_date", ""):
            messages.append(
                f"The vectors {vectors.name!r} have seen tweets of the test period. See vectors train --where."
            )
    for message in dict.fromkeys(messages):
        store.say(message)


def _unlabelled(context: Context, pool: Pool, trials: list[Trial], tagging: Tagging) -> list[Document]:
    """Ordinary tweets, to standardise scores on: no labeller has a verdict on them, but for being quiet."""
    texts = context.store.column(
        f"""SELECT text FROM tweets t WHERE text IS NOT NULL AND NOT EXISTS (
            SELECT 1 FROM labels l JOIN labellers r ON r.name = l.labeller WHERE l.tweet = t.id AND r.kind <> 'quiet')
        ORDER BY digest LIMIT {_UNLABELLED_SAMPLE}"""
    )
    batches = ([texts[place] for place in places] for places in in_batches(range(len(texts)), 1000))
    # Copies of test rows stay out whatever their label; so do those of polar rows, which the model knows too well.
    is_taken = pool.rows["label"] != CLASSES.index(NEUTRAL)
    is_taken[np.concatenate([test for trial in trials for _, test in trial.folds])] = True
    taken = set(pool.rows["key"][is_taken].tolist())
    documents = [
        document
        for batch in context.workers.map(partial(documents_of, tagging), batches)
        for document in batch
        if document.text and duplicate_key(document.text) not in taken
    ]
    if len(documents) < _FEWEST_UNLABELLED:
        raise CorpusError(
            f"a neutral share is measured on unlabelled tweets, and the database has only {len(documents)}."
        )
    return documents


def _try(trainer: Trainer, method: Method, trials: list[Trial], advance: Advance) -> Iterator[_Outcome]:
    last: tuple[Ints, Model, Any] | None = None  # neighbouring trials often train on the same rows
    for trial in trials:
        results, top_features = [], None
        for train, test in trial.folds:
            if last is None or not np.array_equal(last[0], train):
                model = trainer.fit(method, train)
                last = train, model, top_features or model.top_features(trainer.features, _TOP_FEATURES)
            results.append(last[1].predict(trainer.features, test))
            top_features = top_features or last[2]
            advance(1)
        predicted, margins = map(np.concatenate, zip(*results, strict=True))
        yield _Outcome(method, trial, predicted, margins, top_features or [])


def _store_outcome(store: Store, experiment: int, outcome: _Outcome, pool: Pool, seed: int) -> None:
    trial = outcome.trial
    tested = pool.rows[np.concatenate([test for _, test in trial.folds])]
    scores = score(tested["label"], outcome.predicted, tested["key"], seed)
    sizes = {"train_size": round(np.mean([len(train) for train, _ in trial.folds])), "test_size": len(tested)}
    names = {"method": outcome.method.name, "train": trial.train, "test": trial.test, "protocol": trial.protocol}
    score_id = store.add("scores", experiment=experiment, **names, **scores.overall, **sizes)
    store.insert_rows("class_scores", "label precision recall f1 support", scores.by_class, score=score_id)
    store.insert_rows("top_features", "label rank block feature weight", outcome.top_features, score=score_id)
    order = np.argsort(tested["tweet"])
    predictions = {
        "tweet": tested["tweet"][order].tolist(),
        "label": [CLASSES[label] for label in tested["label"][order]],
        "predicted": [CLASSES[label] for label in outcome.predicted[order]],
        "margin": outcome.margins[order].tolist(),
        "duplicate_key": tested["key"][order].tolist(),
    }
    store.insert("predictions", predictions, score=score_id)
