"""Scoring a kept model, or an outside one, on a snapshot. The result is an experiment like any other."""

import numpy as np

from corpus.errors import CorpusError
from corpus.identity.export_keys import read_keyed
from corpus.identity.families import FamilyKeys, families, load_family_keys, near_copies_in, related
from corpus.identity.training_records import TrainingRecord
from corpus.learning.models.kept import Predictor, load
from corpus.learning.models.training_data import Rows, family_keys_in, members_of
from corpus.learning.scores import score
from corpus.options import FilePath
from corpus.runtime.arrays import PACKED, Ints, Numbers
from corpus.scheme import CLASSES, PEOPLE, listed_origins, whose_labels
from corpus.store import Store
from corpus.store.records import Snapshot, in_batches
from corpus.workspace import Workspace


def store_score(
    store: Store,
    experiment: int,
    names: tuple[str, ...],
    trained_on: int,
    rows: Rows,
    labels: Ints,
    margins: Numbers,
    near_copies: float,
) -> None:
    """`names` are the method, train, test and protocol."""
    keys = families(family_keys_in(rows), near_copies=near_copies).keys(rows["key"])
    scores = score(rows["label"], labels, keys, 0)
    predictions = {
        "tweet": rows["tweet"].tolist(),
        "label": [CLASSES[label] for label in rows["label"]],
        "predicted": [CLASSES[label] for label in labels],
        "margin": margins.tolist(),
        "duplicate_key": keys.tolist(),
    }
    overall = dict(zip(("method", "train", "test", "protocol"), names, strict=True)) | scores.overall
    overall["against"] = listed_origins(rows["origin"].tolist())
    sizes = {"experiment": experiment, "train_size": trained_on, "test_size": len(rows)}
    store.results.add_score(overall | sizes, scores.by_class, [], predictions)


def _record(
    store: Store, method: str, train: str, test: Snapshot, size: int, rows: Rows, labels: Ints, margins: Numbers
) -> int:
    configuration = {"methods": [method], "plan": {}, "snapshots": {test.name: test.content_hash}}
    with store.transaction():
        experiment = store.results.add_experiment("test", configuration, b"")
        names = method, train, test.name, "test"
        store_score(store, experiment, names, size, rows, labels, margins, near_copies_in([test]))
    return experiment


def test_model(workspace: Workspace, name: str, snapshot: str) -> int:
    """On the members that are no copy of what it trained on."""
    store = workspace.store
    frozen = store.snapshots.find(snapshot)
    model = load(store, name)
    members = members_of(store, [frozen])
    trained, train_size = _training_family_keys(workspace, model, family_keys_in(members))
    rows = members[~related(family_keys_in(members), trained, near_copies_in([frozen]))]
    if not len(rows):
        raise CorpusError(f"{name} was trained on every tweet of {snapshot}. Test it on others.")
    if len(rows) < len(members):
        store.say(f"Left out {len(members) - len(rows):,} tweets that {name} was trained on, or copies of them.")
    _say_whose_labels(store, model, frozen, rows)
    rows = np.sort(rows, order="tweet")
    answers = []
    with workspace.track("Testing", len(rows)) as advance:
        for ids in in_batches(rows["tweet"], 500):
            texts = dict(map(tuple, store.tweets.fetch(ids, "id", "text")))
            answers += model([texts.get(tweet) for tweet in ids])
            advance(len(ids))
    # A text without words shows the model no feeling, and must count all the same.
    labels = np.array([CLASSES.index(label or "neutral") for label, _ in answers])
    margins = np.array([margin or 0.0 for _, margin in answers])
    train = " + ".join(store.results.configuration(model.experiment)["snapshots"]) or "elsewhere"
    return _record(store, name, train, frozen, train_size, rows, labels, margins)


def _training_family_keys(workspace: Workspace, model: Predictor, tested: FamilyKeys) -> tuple[FamilyKeys, int]:
    """Those of the stored and tested tweets that the model is known to have seen, and how many it trained on."""
    store = workspace.store
    extra_cues = model.tagging.extra_cues
    if not (packed := store.results.model_training(model.name)):
        [(_, trained)] = store.results.training_sets(model.experiment)
        tweets = np.frombuffer(trained, PACKED)
        family_keys = load_family_keys(workspace, tweets, extra_cues)
        return np.concatenate([family_keys, tested[np.isin(tested["key"], model.keys)]]), len(tweets)

    record = TrainingRecord.unpacked(packed)
    stored = list(store.tweets.by_digest(record.digests.tolist()).values())
    if not len(
        record.digests
    ):  # only its texts' keys are known, and a relative with such a key family_keys a member to it
        stored = [*store.tweets.with_relatives(), *(row for (row,) in store.tweets.of_edited_posts("id"))]
    family_keys = np.concatenate([load_family_keys(workspace, sorted(stored), extra_cues), tested])
    return family_keys[record.has_seen(family_keys)], len(record.digests) or len(record.keys)


def _say_whose_labels(store: Store, model: Predictor, snapshot: Snapshot, rows: Rows) -> None:
    origins = listed_origins(rows["origin"].tolist())
    if any(one["settings"].get("content_hash") == model.content_hash for one in snapshot.recipe["labellers"]):
        store.say(f"The labels of {snapshot.name} include {model.name}'s own predictions, so the score proves nothing.")
    elif origins != PEOPLE:
        store.say(f"This score is against {whose_labels(origins)}. Only people's labels show how good a model is.")


def add_outside(store: Store, path: FilePath, snapshot: str, method: str) -> int:
    """Every member of a split must have a prediction, or a model could be scored on its easy tweets."""
    frozen = store.snapshots.find(snapshot)
    given = read_keyed(path)
    if not method.strip() or not method.isprintable():
        raise CorpusError("give the method a name.")
    members = store.members.columns(frozen, "digest", "split", withdrawn_too=True)
    splits = dict(zip(members["digest"], members["split"], strict=True))
    if foreign := given.keys() - splits.keys():
        raise CorpusError(f"{path}: {len(foreign):,} of its {len(given):,} keys are of no member of {snapshot}.")
    if other := sorted(set(given.values()) - set(CLASSES)):
        raise CorpusError(f"{path}: {other[0]!r} is not a class. Use {', '.join(CLASSES)}.")
    covered = {splits[digest] for digest in given}
    rows = members_of(store, [frozen])
    rows = rows[np.array([splits[digest] in covered for digest in rows["digest"].tolist()], bool)]
    if (missing := len(set(rows["digest"].tolist()) - given.keys())) or not len(rows):
        where = " and ".join(sorted(covered))
        raise CorpusError(f"{path} has no prediction for {missing:,} of the {len(rows):,} members of {where}.")
    if "train" in covered:
        store.say("The train split is scored too, which is fair only if the model never saw it.")
    labels = np.array([CLASSES.index(given[digest]) for digest in rows["digest"].tolist()])
    return _record(store, method, "outside", frozen, 0, rows, labels, np.zeros(len(rows)))
