"""Running an experiment, and storing it whole or not at all."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from corpus.errors import CorpusError
from corpus.learning.experiments.features import Features
from corpus.learning.experiments.kept_models import keep_model
from corpus.learning.experiments.methods import Method, parse_method
from corpus.learning.experiments.models import Model
from corpus.learning.experiments.plans import Drift, TrainAndTest
from corpus.learning.experiments.pool import Pool
from corpus.learning.experiments.protocols import Trial
from corpus.learning.experiments.training import Trainer
from corpus.learning.scores import score
from corpus.learning.unlabelled import ordinary_tweets
from corpus.options import TrainOptions
from corpus.runtime.arrays import PACKED, Ints, Numbers
from corpus.runtime.progress import Advance
from corpus.russian.tagging import Tagging
from corpus.scheme import CLASSES, NEUTRAL, listed_origins
from corpus.store import Store
from corpus.terms.documents import Document
from corpus.terms.lexicons import OWN_VOCABULARY, Lexicon, load_lexicons
from corpus.terms.vectors import Vectors, load_vectors
from corpus.workspace import Workspace

_LIBRARIES = ("senticorpus", "scikit-learn", "numpy", "scipy")
_TOP_FEATURES = 20


@dataclass(frozen=True)
class _Outcome:
    method: Method
    trial: Trial
    predicted: Ints
    margins: Numbers
    top_features: list[tuple[str, int, str, str, float]]  # of the first fold's model


def run_experiment(
    workspace: Workspace,
    plan: TrainAndTest | Drift,
    settings: TrainOptions,
    keep: str | None = None,
    reuse: bool = False,
) -> tuple[int, bool]:
    """Its id, and whether it was run: with `reuse`, one with the same configuration stands for it."""
    store = workspace.store
    methods = [parse_method(name) for name in dict.fromkeys(settings.methods)]
    model_names = [keep if len(methods) == 1 else f"{keep}-{method.name}" for method in methods] if keep else []
    _check_model_names(store, model_names)
    erasures = store.erasure.count()
    snapshots = {name: store.snapshots.find(name) for name in plan.snapshots}
    lexicons, default_lexicons = _lexicons(store, methods, settings)
    vectors = _vectors(store, methods, settings)
    pool = Pool(store, snapshots.values(), settings.classes)
    trials = plan.trials(pool, snapshots, settings)
    trained, tested = (
        np.unique(np.concatenate([fold[side] for one in trials for fold in one.folds])) for side in (0, 1)
    )
    first = snapshots[plan.snapshots[0]]
    tagging = Tagging.of(first.recipe["tagging"])
    unlabelled = list[Document]()
    sample = None
    if settings.neutral_share is not None:
        # Copies of test rows stay out whatever their label; so do those of polar rows, which the model knows too well.
        is_taken = pool.rows["label"] != CLASSES.index(NEUTRAL)
        is_taken[tested] = True
        digests, unlabelled = ordinary_tweets(workspace, first, pool.family_keys[is_taken])
        sample = _fingerprint(digests)
    configuration = {
        **asdict(settings),
        "plan": asdict(plan),
        "snapshots": {name: snapshot.content_hash for name, snapshot in snapshots.items()},
        "taggers": {name: snapshot.recipe["tagging"] for name, snapshot in snapshots.items()},
        "lexicons": {lexicon.name: lexicon.content_hash for lexicon in lexicons},
        "vectors": {vectors.name: vectors.content_hash} if vectors else {},
        "rows": {
            "train": _fingerprint(pool.rows["digest"][trained]),
            "test": _fingerprint(pool.rows["digest"][tested]),
        },
        "unlabelled": sample,
        "versions": {library: version(library) for library in _LIBRARIES},
    }
    if reuse and (known := store.results.latest_with(configuration)):
        return known, False

    _warn(store, pool, trials, settings, vectors)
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
    with workspace.track("Training", len(methods) * sum(len(trial.folds) for trial in trials)) as advance:
        outcomes = [outcome for method in methods for outcome in _try(trainer, method, trials, advance)]
        # A kept model is the one that was tested or, after cross-validation, one trained on every row.
        final_rows = np.unique(np.concatenate([train for train, _ in trials[0].folds]))
        models = {name: trainer.fit(method, final_rows) for name, method in zip(model_names, methods, strict=False)}
    with store.transaction():
        store.erasure.check_none_since(erasures, "the experiment ran")
        _check_model_names(store, model_names)
        protocol = "drift" if isinstance(plan, Drift) else trials[0].protocol
        trained_on = np.unique(pool.rows["tweet"][trained]).astype(PACKED).tobytes()
        experiment = store.results.add_experiment(protocol, configuration, trained_on)
        for outcome in outcomes:
            _store_outcome(store, experiment, outcome, pool, settings.seed)
        for name, model in models.items():
            keep_model(store, name or "", experiment, model, trainer.features, tagging)
    return experiment, True


def _fingerprint(digests: Ints) -> str:
    return f"{len(digests)} tweets, {xxh3_64_hexdigest(np.sort(digests).astype('<i8').tobytes())}"


def _check_model_names(store: Store, names: list[Any]) -> None:
    kept = store.results.models()
    if taken := next((name for name in names if name in kept), None):
        raise CorpusError(
            f"a model named {taken!r} is kept. Choose another name, or run: corpus experiment drop {kept[taken]}"
        )


def _lexicons(store: Store, methods: list[Method], settings: TrainOptions) -> tuple[list[Lexicon], list[str]]:
    """The stored lexicons that any method uses, and the names that a method gets if it gives none."""
    default = list(settings.lexicons or store.lexicons.hashes())
    used = {name for method in methods if method.lexicons is not None for name in method.lexicons or default}
    return load_lexicons(store, sorted(used - {OWN_VOCABULARY})), default


def _vectors(store: Store, methods: list[Method], settings: TrainOptions) -> Vectors | None:
    """`best` takes vectors only when they are named, since they may have seen the test period."""
    if settings.vectors:
        return load_vectors(store, settings.vectors)
    if not any(method.vectors for method in methods):
        return None
    names = sorted(store.vectors.sets())
    if len(names) != 1:
        raise CorpusError(
            f"name the vectors with --vectors: {', '.join(names)}"
            if names
            else "there are no vectors yet. See: corpus vectors --help"
        )
    return load_vectors(store, names[0])


def _warn(store: Store, pool: Pool, trials: list[Trial], settings: TrainOptions, vectors: Vectors | None) -> None:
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
        trained_until = max(train["date"], default="")
        first_tested = min(filter(None, test["date"]), default="")
        if vectors and trained_until < first_tested <= vectors.settings.get("last_date", ""):
            messages.append(
                f"The vectors {vectors.name!r} have seen tweets of the test period. See vectors train --where."
            )
    for message in dict.fromkeys(messages):
        store.say(message)


def _try(trainer: Trainer, method: Method, trials: list[Trial], advance: Advance) -> Iterator[_Outcome]:
    last: tuple[Ints, Model, Any] | None = None  # neighbouring trials often train on the same rows
    for trial in trials:
        results = []
        top_features = None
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
    names["against"] = listed_origins(tested["origin"].tolist())
    order = np.argsort(tested["tweet"])
    predictions = {
        "tweet": tested["tweet"][order].tolist(),
        "label": [CLASSES[label] for label in tested["label"][order]],
        "predicted": [CLASSES[label] for label in outcome.predicted[order]],
        "margin": outcome.margins[order].tolist(),
        "duplicate_key": tested["key"][order].tolist(),
    }
    overall = {"experiment": experiment, **names, **scores.overall, **sizes}
    store.results.add_score(overall, scores.by_class, outcome.top_features, predictions)
