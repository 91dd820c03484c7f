"""Scoring a kept model, or an outside one, on a snapshot. The result is an experiment like any other."""

from dataclasses import replace

import numpy as np

from corpus.classes import is_sentiment, shared_classes
from corpus.errors import CorpusError
from corpus.identity.export_keys import read_keyed
from corpus.identity.families import load_family_keys, near_copies_in, related
from corpus.identity.family_keys import FamilyKeys
from corpus.identity.training_records import TrainingRecord
from corpus.learning.cue_evidence import may_be_made_by_cues
from corpus.learning.examples import Examples, family_keys_in, members_of
from corpus.learning.linear import NEUTRAL_CODE
from corpus.learning.models.kept import find_model, load_predictor
from corpus.learning.models.model import Model
from corpus.learning.models.predictor import Predictor
from corpus.learning.outcomes import Outcome, family_keys_among, store_outcome
from corpus.options import FilePath
from corpus.runtime.arrays import PACKED, Ints, Numbers
from corpus.scheme import PEOPLE, listed_origins, whose_labels
from corpus.store import Store
from corpus.store.records import KeptModel, Snapshot, in_batches
from corpus.workspace import Workspace

_TEXTS_AT_ONCE = 500


def score_kept_model(workspace: Workspace, name: str, snapshot_name: str) -> int:
    """Scores it on the members that are no copy of what it trained on. Returns the experiment's id."""
    store = workspace.store
    snapshot = store.snapshots.find(snapshot_name)
    kept = find_model(store, name)
    predictor = load_predictor(store, name)
    shared_classes({f"the model {name}": predictor.model.classes, snapshot.name: snapshot.classes})
    members = members_of(store, snapshot)
    seen, train_size = seen_in_training(workspace, kept, predictor, family_keys_in(members))
    unseen = np.sort(members[~related(members, seen, near_copies_in([snapshot]))], order="tweet")
    if not len(unseen):
        raise CorpusError(f"{name} was trained on every tweet of {snapshot.name}. Test it on others.")
    if len(unseen) < len(members):
        store.say(f"Left out {len(members) - len(unseen):,} tweets that {name} was trained on, or copies of them.")

    model = predictor.model
    if (
        isinstance(model, Model)
        and model.sees_cues
        and may_be_made_by_cues(store, unseen, model.tagging.make_scanner())
    ):
        store.say("Cues may have made these labels, so the model is not shown them.")
        predictor = replace(predictor, model=model.blind_to_cues())
    _say_whose_labels(store, predictor, snapshot, unseen)
    predicted, margins = predict_tweets(workspace, predictor, unseen["tweet"])
    train = " + ".join(snapshots_behind(store, kept)) or "elsewhere"
    keys = family_keys_among(unseen, near_copies_in([snapshot]))
    outcome = Outcome(name, train, snapshot.name, "test", train_size, unseen, keys, predicted, margins)
    return _store_as_experiment(store, snapshot, outcome)


def snapshots_behind(store: Store, kept: KeptModel) -> list[str]:
    """The names of the snapshots that it was made from, if that was in this database."""
    return list(store.results.configuration(kept.experiment)["snapshots"]) if kept.experiment else []


def predict_tweets(workspace: Workspace, predictor: Predictor, tweets: Ints) -> tuple[Ints, Numbers]:
    """Each tweet's class, as an index into the model's, and its margin."""
    predictions = []
    with workspace.track("Testing", len(tweets)) as advance:
        for ids in in_batches(tweets, _TEXTS_AT_ONCE):
            texts = dict(map(tuple, workspace.store.tweets.fetch(ids, "id", "text")))
            predictions += predictor([texts.get(tweet) for tweet in ids])
            advance(len(ids))
    # A text without words shows the model no feeling, and must count all the same.
    classes = predictor.model.classes
    nothing = predictor.model.tagging.make_scanner().scan([""])
    wordless = NEUTRAL_CODE if is_sentiment(classes) else predictor.model.predict(nothing, [""])[0][0]
    labels = np.array([classes.index(label) if label else wordless for label, _ in predictions])
    return labels, np.array([margin or 0.0 for _, margin in predictions])


def seen_in_training(
    workspace: Workspace, kept: KeptModel, predictor: Predictor, tested: FamilyKeys
) -> tuple[FamilyKeys, int]:
    """The family keys of the tweets that the model is known to have seen, and how many it trained on."""
    store = workspace.store
    extra_cues = predictor.model.tagging.extra_cues
    packed_record = store.models.training(kept.name)
    if not packed_record:
        tweets = np.frombuffer(store.results.training_set(kept.experiment), PACKED)
        texts_seen = predictor.model.keys if isinstance(predictor.model, Model) else np.empty(0, int)
        seen = [load_family_keys(workspace, tweets, extra_cues), tested[np.isin(tested["key"], texts_seen)]]
        return np.concatenate(seen), len(tweets)

    record = TrainingRecord.unpacked(packed_record)
    stored = list(store.tweets.by_digest(record.digests.tolist()).values())
    if not len(record.digests):  # only its texts' keys are known, and a relative with such a key ties a member to it
        stored = [*store.tweets.with_relatives(), *(row for (row,) in store.tweets.of_edited_posts("id"))]
    candidates = np.concatenate([load_family_keys(workspace, sorted(stored), extra_cues), tested])
    return candidates[record.has_seen(candidates)], len(record.digests) or len(record.keys)


def _say_whose_labels(store: Store, model: Predictor, snapshot: Snapshot, tested: Examples) -> None:
    origins = listed_origins(tested["origin"].tolist())
    labelling_models = [labeller["settings"].get("content_hash") for labeller in snapshot.recipe["labellers"]]
    if model.content_hash in labelling_models:
        store.say(f"The labels of {snapshot.name} include {model.name}'s own predictions, so the score proves nothing.")
    elif origins != PEOPLE:
        store.say(f"This score is against {whose_labels(origins)}. Only people's labels show how good a model is.")


def score_outside_model(store: Store, path: FilePath, snapshot_name: str, method: str) -> int:
    """Scores a file of predictions by the export's key. Returns the experiment's id."""
    snapshot = store.snapshots.find(snapshot_name)
    given = read_keyed(path, snapshot.classes)
    if not method.strip() or not method.isprintable():
        raise CorpusError("give the method a name.")
    tested = _members_answered(store, snapshot, given, path)
    predicted = np.array([snapshot.classes.index(given[digest]) for digest in tested["digest"].tolist()])
    keys = family_keys_among(tested, near_copies_in([snapshot]))
    outcome = Outcome(method, "outside", snapshot.name, "test", 0, tested, keys, predicted, np.zeros(len(tested)))
    return _store_as_experiment(store, snapshot, outcome)


def _members_answered(store: Store, snapshot: Snapshot, given: dict[int, str], path: FilePath) -> Examples:
    """The members of the splits that the file answers. Each needs a prediction, or hard ones could be skipped."""
    every = store.members.columns(snapshot, "digest", "split", withdrawn_too=True)
    split_of_digest = dict(zip(every["digest"], every["split"], strict=True))
    if foreign := given.keys() - split_of_digest.keys():
        raise CorpusError(f"{path}: {len(foreign):,} of its {len(given):,} keys are of no member of {snapshot.name}.")
    if others := sorted(set(given.values()) - set(snapshot.classes)):
        raise CorpusError(f"{path}: {others[0]!r} is not a class. Use {', '.join(snapshot.classes)}.")

    splits = sorted({split_of_digest[digest] for digest in given})
    members = members_of(store, snapshot)
    members = members[np.isin(members["split"], splits)]
    missing = len(set(members["digest"].tolist()) - given.keys())
    if missing or not len(members):
        raise CorpusError(
            f"{path} has no prediction for {missing:,} of the {len(members):,} members of {' and '.join(splits)}."
        )
    if "train" in splits:
        store.say("The train split is scored too, which is fair only if the model never saw it.")
    return np.asarray(members)


def _store_as_experiment(store: Store, snapshot: Snapshot, outcome: Outcome) -> int:
    configuration = {"methods": [outcome.method], "plan": {}, "snapshots": {snapshot.name: snapshot.content_hash}}
    with store.transaction():
        experiment = store.results.add_experiment("test", configuration, b"")
        store_outcome(store, experiment, outcome, snapshot.classes)
    return experiment
