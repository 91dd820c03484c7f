"""Whether a kept model does worse on new tweets than it did on held-out ones, measured in the same way."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from corpus.classes import is_sentiment
from corpus.identity.families import near_copies_in, related
from corpus.learning.cue_evidence import may_be_made_by_cues, texts_of
from corpus.learning.examples import Examples, family_keys_in, members_of
from corpus.learning.linear import NEUTRAL_CODE, verdicts
from corpus.learning.models.kept import load_predictor
from corpus.learning.models.model import Model
from corpus.learning.models.predictor import Predictor
from corpus.learning.models.scoring import predict_tweets, seen_in_training
from corpus.learning.outcomes import family_keys_among
from corpus.learning.scores import macro_f1, resampled_f1
from corpus.runtime.arrays import Ints, Numbers
from corpus.scheme import NEGATIVE, POSITIVE, RULE, listed_origins, whose_labels
from corpus.store import Store
from corpus.store.records import KeptModel, Row, Snapshot
from corpus.workspace import Workspace

DECAYED = "decayed"
NO_DECAY = "no decay shown"
NOT_TESTED = "not tested"

_POLARITY = "held-out polarity"
_FEWEST = 30
_ENOUGH = 500  # a smaller update is tested together with the tweets that came just before it
_MOST = 12_000
_TEXTS_AT_ONCE = 1000


class Decay(NamedTuple):
    """Scores are macro-F1 with 95% intervals, and `change` is the new less the held-out one."""

    model: str
    verdict: str
    note: str | None = None
    protocol: str | None = None
    against: str | None = None
    tweets: int | None = None
    held_out_f1: float | None = None
    held_out_low: float | None = None
    held_out_high: float | None = None
    new_f1: float | None = None
    new_low: float | None = None
    new_high: float | None = None
    change: float | None = None
    change_low: float | None = None
    change_high: float | None = None


@dataclass(frozen=True)
class NewTweets:
    """A line's latest version, its members, and the ids of those that an update added."""

    snapshot: Snapshot
    members: Examples
    added: Ints


class _Answers(NamedTuple):
    truth: Ints
    predicted: Ints
    families: Ints


class _Protocol(NamedTuple):
    """Which tweets a score was on, and what the model was asked."""

    name: str
    against: str  # the labels' origins
    classes: list[str]


def measure_decay(workspace: Workspace, kept: KeptModel, trained_on: Snapshot | None, new: NewTweets) -> Decay:
    """Tests a model on new tweets. `trained_on` is its version of the line, unless that was dropped."""
    store = workspace.store
    predictor = load_predictor(store, kept.name)
    seen, _ = seen_in_training(workspace, kept, predictor, family_keys_in(new.members))
    near_copies = near_copies_in([new.snapshot])
    earlier = store.members.columns(trained_on)["tweet"] if trained_on else []
    is_later = ~np.isin(new.members["tweet"], earlier) if trained_on else np.isin(new.members["tweet"], new.added)
    later = new.members[is_later & ~new.members["is_picked"]]
    if len(later):
        later = later[~related(later, seen, near_copies)]
    if not len(later):
        return Decay(kept.name, NOT_TESTED, "No tweet has come that it did not train on.")

    if score := _comparable_score(store, kept, later):
        protocol = _Protocol(score.protocol, score.against, [row.label for row in store.results.class_scores(score.id)])
        held_out = _stored_answers(store, score, new.snapshot)
    elif trained_on and _can_tell_polarity(predictor, later):
        # Its own score is against other labels, such as people's. But it has not learnt from the test split.
        protocol = _Protocol(_POLARITY, RULE, [POSITIVE, NEGATIVE])
        members = members_of(store, trained_on)
        unseen = members[(members["split"] == "test") & ~related(members, seen, near_copies)]
        held_out = _answers(workspace, predictor, protocol, trained_on, _fit_for(protocol, trained_on, unseen))
    else:
        whose = whose_labels(listed_origins(later["origin"].tolist()))
        return Decay(kept.name, NOT_TESTED, f"The new tweets have {whose}, and it has no held-out score against such.")
    if held_out is None:
        return Decay(kept.name, NOT_TESTED, "Too few held-out tweets are there to compare with.")

    recent = _recent(_fit_for(protocol, new.snapshot, later), new.added)
    answers = _answers(workspace, predictor, protocol, new.snapshot, recent)
    if answers is None:
        note = f"It takes {_FEWEST} new tweets, and some of each class: {', '.join(protocol.classes)}."
        return Decay(kept.name, NOT_TESTED, note)
    return _compared(kept.name, protocol, held_out, answers)


def _comparable_score(store: Store, kept: KeptModel, later: Examples) -> Row | None:
    """The model's own held-out score, if some new tweets have labels of each origin that it was against."""
    scores = store.results.scores(kept.experiment) if kept.experiment else []
    if len({score.method for score in scores}) > 1:  # an experiment keeps NAME-METHOD for each
        scores = [score for score in scores if kept.name.endswith(f"-{score.method}")]
    origins = set(later["origin"].tolist())
    return next((score for score in scores if score.protocol != "across" and _origins(score.against) <= origins), None)


def _origins(against: str | None) -> set[str]:
    return {origin.strip() for origin in (against or "").split(",")}


def _can_tell_polarity(predictor: Predictor, later: Examples) -> bool:
    return isinstance(predictor.model, Model) and is_sentiment(predictor.classes) and RULE in later["origin"]


def _stored_answers(store: Store, score: Row, snapshot: Snapshot) -> _Answers | None:
    rows = sorted(store.results.predictions(score.id))
    if not rows:
        return None
    return _Answers(
        truth=np.array([snapshot.classes.index(row.label) for row in rows]),
        predicted=np.array([snapshot.classes.index(row.predicted) for row in rows]),
        families=np.array([row.duplicate_key for row in rows]),
    )


def _fit_for(protocol: _Protocol, snapshot: Snapshot, examples: Examples) -> Examples:
    """Those that have the protocol's kind of labels and one of its classes."""
    codes = [snapshot.classes.index(name) for name in protocol.classes]
    has_its_origin = np.isin(examples["origin"], list(_origins(protocol.against)))
    return np.asarray(examples[has_its_origin & np.isin(examples["label"], codes)])


def _recent(later: Examples, added: Ints) -> Examples:
    """The added tweets and, if they are few, the last that were stored before them. The order stays."""
    is_chosen = np.isin(later["tweet"], added)
    others = np.flatnonzero(~is_chosen)
    missing = max(_ENOUGH - int(is_chosen.sum()), 0)
    is_chosen[others[np.argsort(-later["tweet"][others])[:missing]]] = True
    return np.asarray(later[is_chosen])


def _answers(
    workspace: Workspace, predictor: Predictor, protocol: _Protocol, snapshot: Snapshot, examples: Examples
) -> _Answers | None:
    """Asks the model as the protocol does. Returns None if the examples, which are in digest order, are too few."""
    by_class = [examples[examples["label"] == snapshot.classes.index(name)] for name in protocol.classes]
    rarest = min(map(len, by_class))
    if protocol.name == _POLARITY:
        examples = np.concatenate([part[: min(rarest, _MOST // 2)] for part in by_class])
    examples = examples[:_MOST]
    if not rarest or len(examples) < _FEWEST:
        return None

    model = predictor.model
    if protocol.name == _POLARITY and isinstance(model, Model):
        predicted = _polarities(workspace.store, model.blind_to_cues(), examples)
    else:
        if isinstance(model, Model) and may_be_made_by_cues(workspace.store, examples, model.tagging.make_scanner()):
            predictor = replace(predictor, model=model.blind_to_cues())
        predicted, _ = predict_tweets(workspace, predictor, examples["tweet"])
    in_snapshot = np.array([snapshot.classes.index(name) for name in model.classes])
    return _Answers(examples["label"], in_snapshot[predicted], family_keys_among(examples, near_copies_in([snapshot])))


def _polarities(store: Store, model: Model, examples: Examples) -> Ints:
    """The model's choices between positive and negative."""
    predicted = []
    for start in range(0, len(examples), _TEXTS_AT_ONCE):
        batch = examples[start : start + _TEXTS_AT_ONCE]
        scores = model.scores(model.tagging.make_scanner().scan(texts_of(store, batch)), batch["text"].tolist())
        scores[:, NEUTRAL_CODE] = -np.inf
        predicted.append(verdicts(scores)[0])
    return np.concatenate(predicted)


def _compared(name: str, protocol: _Protocol, held_out: _Answers, new: _Answers) -> Decay:
    """The two sets of tweets are independent, so each is resampled with a seed of its own."""
    resampled_before = resampled_f1(*held_out, seed=0)
    resampled_after = resampled_f1(*new, seed=1)
    before = macro_f1(held_out.truth, held_out.predicted)
    after = macro_f1(new.truth, new.predicted)
    low, high = _interval(resampled_after - resampled_before)
    return Decay(
        name,
        DECAYED if high < 0 else NO_DECAY,
        None,
        protocol.name,
        protocol.against,
        len(new.truth),
        before,
        *_interval(resampled_before),
        after,
        *_interval(resampled_after),
        after - before,
        low,
        high,
    )


def _interval(resampled: Numbers) -> tuple[float, float]:
    low, high = np.quantile(resampled, [0.025, 0.975])
    return float(low), float(high)
