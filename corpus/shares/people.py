"""People's labels as a sample: which posts they checked, and which posts those can stand for."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from corpus.annotation.draws import draws_of
from corpus.annotation.sampling import strata_of
from corpus.classes import Classes
from corpus.errors import CorpusError
from corpus.identity.training_records import TrainingRecord
from corpus.labels.task_facts import RANDOM, way_of_drawing
from corpus.options import TaskOptions
from corpus.runtime.arrays import PACKED, Ints, Mask, numbered
from corpus.scheme import PEOPLE, whose_labels
from corpus.selection import NO_CLASS, label_codes
from corpus.store import Store


@dataclass(frozen=True)
class Sample:
    """The arrays go by `tweets.id`. The posts of one stratum had the same chance to be drawn."""

    labels: Ints
    strata: Ints
    is_trusted: Mask  # whether the labeller's verdict is one on a post that it never saw


def sample_of(store: Store, people: Sequence[str], labellers: Sequence[str], classes: Classes, keys: Ints) -> Sample:
    for name in people:
        _check_random(store, name)
    strata: Ints = np.zeros(len(keys), np.int64)
    for name in people:
        for own in _strata_of_draws(store, name, len(keys)):
            strata = numbered(strata * (own.max() + 1) + own)
    labels = label_codes(store, people, len(keys)).among(classes)
    if unusable := (labels == NO_CLASS).sum():
        store.say(f"Left out {unusable:,} of people's labels that are no class: skipped, mixed or in dispute.")
    seen = np.concatenate([_trained_on(store, name, labels) for name in labellers])
    return Sample(labels, strata, ~np.isin(keys, keys[seen[seen < len(keys)]]))


def _check_random(store: Store, name: str) -> None:
    labeller = store.labels.labeller(name)
    if labeller.origin != PEOPLE:
        raise CorpusError(
            f"--people takes people's labels, and {name!r} holds {whose_labels(labeller.origin)}. "
            f"If people made them: corpus labeller set {shlex.quote(name)} --origin people"
        )
    task = store.tasks.all().get(name)
    if "drawn" in labeller.settings or (task and way_of_drawing(task.settings) != RANDOM):
        raise CorpusError(f"the tweets of {name} were picked for being hard, so they cannot stand for the rest.")
    if not task or not draws_of(task.settings):
        store.say(f"No task drew the tweets of {name}, so they are taken on trust as a random sample of each group.")


def _strata_of_draws(store: Store, name: str, size: int) -> Iterator[Ints]:
    """Yields the strata of each of its draws. The posts that a draw could not have taken are in stratum 0."""
    task = store.tasks.all().get(name)
    if not task:
        return
    options = TaskOptions.among(task.settings)
    for draw in draws_of(task.settings):
        if draw.snapshot and draw.snapshot not in store.snapshots.names():
            raise CorpusError(
                f"{name} was drawn from the snapshot {draw.snapshot}, which says what its tweets stand for, "
                "and has been dropped. Make it again, or draw another sample."
            )
        tweets = draw.candidates(store)
        tweets = tweets[tweets < size]
        strata = np.zeros(size, np.int64)
        strata[tweets] = 1 + numbered(np.array(strata_of(store, tweets, options))) if options.stratify else 1
        yield strata


def _trained_on(store: Store, labeller: str, peoples_labels: Ints) -> Ints:
    """The tweets that the labeller's model has learnt from. If it is gone, that may be any that people labelled."""
    content_hash = store.labels.labeller(labeller).settings.get("content_hash")
    if not content_hash:
        return np.zeros(0, int)
    kept = next((model for model in store.models.all().values() if model.content_hash == content_hash), None)
    if kept and kept.experiment:
        return np.frombuffer(store.results.training_set(kept.experiment), PACKED)
    digests = TrainingRecord.unpacked(store.models.training(kept.name)).digests.tolist() if kept else []
    if digests:
        return np.array(list(store.tweets.by_digest(digests).values()), int)
    store.say(f"What the model behind {labeller} trained on is not known here, so people's labels stand alone.")
    return np.flatnonzero(peoples_labels >= 0)
