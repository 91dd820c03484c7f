"""Running an experiment, and storing it whole or not at all."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from corpus.classes import Classes, check_sentiment
from corpus.errors import CorpusError, check_choice
from corpus.learning.examples import classes_of, family_keys_in
from corpus.learning.experiments.plans import Drift, TrainAndTest
from corpus.learning.experiments.pool import Pool
from corpus.learning.familiarity import UsualWords
from corpus.learning.linear import NEUTRAL_CODE
from corpus.learning.methods.blocks import top_features
from corpus.learning.methods.fitting import Trainer
from corpus.learning.methods.names import Method, parse_method
from corpus.learning.methods.texts import Texts
from corpus.learning.models.kept import check_new_model_name, keep_model
from corpus.learning.models.model import Model
from corpus.learning.models.packing import PackedModel, pack
from corpus.learning.outcomes import Outcome, store_outcome
from corpus.learning.unlabelled import sample_unlabelled
from corpus.options import TrainOptions
from corpus.runtime.arrays import PACKED, Ints, Numbers, sorted_set
from corpus.runtime.progress import Advance
from corpus.russian.tagging import Tagging
from corpus.scheme import NEUTRAL
from corpus.store import Store
from corpus.store.records import Row, Snapshot
from corpus.terms.documents import Document, documents_of
from corpus.terms.lexicons import OWN_VOCABULARY, load_lexicons
from corpus.terms.vectors.stored import load_vectors
from corpus.workspace import Workspace

_LIBRARIES = ("senticorpus", "scikit-learn", "numpy", "scipy")
_TOP_FEATURES = 20
_MOST_UNLABELLED = 10_000
_FEWEST_UNLABELLED = 50


def run_experiment(
    workspace: Workspace,
    plan: TrainAndTest | Drift,
    options: TrainOptions,
    keep: str | None = None,
    reuse: bool = False,
) -> tuple[int, bool]:
    """Returns its id, and whether it was run: with `reuse`, a stored one with the same configuration stands for it."""
    store = workspace.store
    methods = [parse_method(name) for name in dict.fromkeys(options.methods)]
    to_keep = _names_to_keep(methods, keep)
    for name in to_keep:
        check_new_model_name(store, name)
    erasures = store.erasure.count()
    setup = _Setup(workspace, plan, options, methods)
    configuration = setup.configuration()
    if reuse and (known := store.results.latest_with(configuration)):
        return known, False

    for warning in dict.fromkeys(setup.warnings()):
        store.say(warning)
    trainer = setup.trainer()
    with workspace.track("Training", len(methods) * sum(len(trial.folds) for trial in setup.trials)) as advance:
        outcomes = [outcome for method in methods for outcome in _outcomes(setup, trainer, method, advance)]
        models = {name: _model_to_keep(setup, trainer, method, configuration) for name, method in to_keep.items()}

    with store.transaction():
        store.erasure.check_none_since(erasures, "the experiment ran")
        protocol = "drift" if isinstance(plan, Drift) else setup.trials[0].protocol
        trained_on = sorted_set(setup.pool.examples["tweet"][setup.trained]).astype(PACKED).tobytes()
        experiment = store.results.add_experiment(protocol, configuration, trained_on)
        for outcome in outcomes:
            store_outcome(store, experiment, outcome, setup.classes, options.seed)
        for name, packed in models.items():
            check_new_model_name(store, name)
            keep_model(store, name, packed, experiment)
    return experiment, True


def _names_to_keep(methods: list[Method], keep: str | None) -> dict[str, Method]:
    if not keep:
        return {}
    return {keep if len(methods) == 1 else f"{keep}-{method.name}": method for method in methods}


class _Setup:
    """All that an experiment reads from the database before it trains."""

    def __init__(
        self, workspace: Workspace, plan: TrainAndTest | Drift, options: TrainOptions, methods: list[Method]
    ) -> None:
        store = workspace.store
        self._workspace = workspace
        self._plan = plan
        self._snapshots = {name: store.snapshots.find(name) for name in plan.snapshots}
        self.classes = classes_of(self._snapshots.values())
        self._options = options = _fitted_to(self.classes, options)
        self._default_lexicons = list(options.lexicons or store.lexicons.hashes())
        self._lexicons = load_lexicons(store, _lexicons_used(methods, self._default_lexicons))
        self._vectors = _vectors_used(store, methods, options)

        self.pool = Pool(store, self._snapshots.values(), options.classes)
        self.trials = plan.trials(self.pool, self._snapshots, options)
        folds = [fold for trial in self.trials for fold in trial.folds]
        self.trained = sorted_set(np.concatenate([fold.train for fold in folds]))
        self._tested = sorted_set(np.concatenate([fold.test for fold in folds]))
        first = self._snapshots[plan.snapshots[0]]
        self.tagging = Tagging.of(first.recipe["tagging"])
        self._unlabelled = [] if options.neutral_share is None else self._read_unlabelled(first)

    def _read_unlabelled(self, snapshot: Snapshot) -> list[Row]:
        """The digests and texts of the tweets that set the neutral threshold."""
        # Copies of test rows stay out whatever their label; so do those of polar rows, which the model knows too well.
        is_taken = self.pool.examples["label"] != NEUTRAL_CODE
        is_taken[self._tested] = True
        taken = family_keys_in(self.pool.examples[is_taken])
        tweets = sample_unlabelled(self._workspace, snapshot, taken, _MOST_UNLABELLED)
        return self._workspace.store.tweets.fetch(tweets.tolist(), "digest", "text", order="digest")

    def configuration(self) -> dict[str, Any]:
        """Everything that the results depend on."""
        digests = self.pool.examples["digest"]
        unlabelled = np.array([row.digest for row in self._unlabelled], np.int64)
        return {
            **asdict(self._options),
            "plan": asdict(self._plan),
            "snapshots": {name: snapshot.content_hash for name, snapshot in self._snapshots.items()},
            "taggers": {name: snapshot.recipe["tagging"] for name, snapshot in self._snapshots.items()},
            "lexicons": {lexicon.name: lexicon.content_hash for lexicon in self._lexicons},
            "vectors": {self._vectors.name: self._vectors.content_hash} if self._vectors else {},
            "rows": {"train": _fingerprint(digests[self.trained]), "test": _fingerprint(digests[self._tested])},
            "unlabelled": _fingerprint(unlabelled) if self._unlabelled else None,
            "versions": {library: version(library) for library in _LIBRARIES},
        }

    def warnings(self) -> Iterator[str]:
        examples = self.pool.examples[["label", "date"]]
        for trial in self.trials:
            train = np.concatenate([fold.train for fold in trial.folds])
            test = np.concatenate([fold.test for fold in trial.folds])
            if one_sided := self._classes_learnt(train) ^ self._classes_in(test):
                yield f"Only one side has {' and '.join(sorted(one_sided))} tweets, so scores are low. See --classes."
            if self._vectors:
                trained_until = max(examples["date"][train], default="")
                first_tested = min(filter(None, examples["date"][test]), default="")
                if trained_until < first_tested <= self._vectors.settings.get("last_date", ""):
                    yield (
                        f"The vectors {self._vectors.name!r} have seen tweets of the test period. "
                        "See vectors train --where."
                    )

    def _classes_in(self, rows: Ints) -> set[str]:
        return {self.classes[label] for label in np.unique(self.pool.examples["label"][rows])}

    def _classes_learnt(self, rows: Ints) -> set[str]:
        classes = self._classes_in(rows)
        if self._options.neutral_share is None:
            return classes
        return classes | {NEUTRAL} if self._options.neutral_share else classes - {NEUTRAL}

    def trainer(self) -> Trainer:
        return Trainer(
            texts=Texts(self.pool.documents + self._unlabelled_documents()),
            labels=self.pool.examples["label"].copy(),
            classes=self.classes,
            options=self._options,
            lexicons={lexicon.name: lexicon.with_lemmas() for lexicon in self._lexicons},
            default_lexicons=self._default_lexicons,
            vectors=load_vectors(self._workspace.store, self._vectors.name) if self._vectors else None,
        )

    def _unlabelled_documents(self) -> list[Document]:
        if self._options.neutral_share is None:
            return []
        texts = [row.text for row in self._unlabelled]
        batches = (texts[start : start + 1000] for start in range(0, len(texts), 1000))
        tagged = self._workspace.workers.map(partial(documents_of, self.tagging), batches)
        documents = [document for batch in tagged for document in batch if document.text]
        if len(documents) < _FEWEST_UNLABELLED:
            raise CorpusError(
                f"a neutral share is measured on unlabelled tweets, and the database has only {len(documents)}."
            )
        return documents


def _fitted_to(classes: Classes, options: TrainOptions) -> TrainOptions:
    """Fills in the classes to use, and refuses options that these classes do not allow."""
    for name in options.classes:
        check_choice("class", name, classes)
    if options.neutral_share is not None:
        check_sentiment(classes, "--neutral-share")
    return replace(options, classes=options.classes or classes)


def _fingerprint(digests: Ints) -> str:
    return f"{len(digests)} tweets, {xxh3_64_hexdigest(np.sort(digests).astype('<i8').tobytes())}"


def _lexicons_used(methods: list[Method], default: list[str]) -> list[str]:
    """The names of the stored lexicons that any method uses. One that names none takes the default ones."""
    used = {name for method in methods if method.lexicons is not None for name in method.lexicons or default}
    return sorted(used - {OWN_VOCABULARY})


def _vectors_used(store: Store, methods: list[Method], options: TrainOptions) -> Row | None:
    """The set of vectors that is named or, if a method needs one, the only set."""
    if options.vectors:
        return store.vectors.find(options.vectors)
    if not any(method.vectors for method in methods):
        return None
    names = sorted(store.vectors.sets())
    if not names:
        raise CorpusError("there are no vectors yet. See: corpus vectors --help")
    if len(names) > 1:
        raise CorpusError(f"name the vectors with --vectors: {', '.join(names)}")
    return store.vectors.find(names[0])


def _outcomes(setup: _Setup, trainer: Trainer, method: Method, advance: Advance) -> Iterator[Outcome]:
    """One for each trial, with its folds' predictions pooled and the top features of its first fold."""
    trained_on = None
    for trial in setup.trials:
        predictions: list[tuple[Ints, Numbers]] = []
        for fold in trial.folds:
            if trained_on is None or not np.array_equal(trained_on, fold.train):  # neighbouring trials often share them
                trained_on = fold.train
                model = trainer.fit(method, fold.train)
            if not predictions:
                features = top_features(model, trainer.texts, setup.classes, _TOP_FEATURES)
            predictions.append(trainer.predict(model, fold.test))
            advance(1)
        tested = np.concatenate([fold.test for fold in trial.folds])
        yield Outcome(
            method=method.name,
            train=trial.train,
            test=trial.test,
            protocol=trial.protocol,
            train_size=round(np.mean([len(fold.train) for fold in trial.folds])),
            tested=setup.pool.examples[tested],
            families=setup.pool.keys[tested],
            predicted=np.concatenate([labels for labels, _ in predictions]),
            margins=np.concatenate([margins for _, margins in predictions]),
            top_features=features,
        )


def _model_to_keep(setup: _Setup, trainer: Trainer, method: Method, configuration: dict[str, Any]) -> PackedModel:
    """The model that was tested or, after cross-validation, one trained on every row."""
    trial = setup.trials[0]
    rows = sorted_set(np.concatenate([fold.train for fold in trial.folds]))
    examples = setup.pool.examples[rows]
    usual = UsualWords.of([examples["text"].tolist()])
    model = Model(setup.tagging, trainer.fit(method, rows), sorted_set(examples["key"]), setup.classes, usual=usual)
    account = {"used": [f"the method {method.name}, on {len(rows):,} tweets of {trial.train}"]}
    # The plan stays behind, since its conditions may name an author who is forgotten later.
    return pack(model, account, {name: value for name, value in configuration.items() if name != "plan"})
