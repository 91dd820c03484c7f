"""What a model trained on, in a form that holds in any database: hashes of its tweets and of their posts' ids."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corpus.identity.families import FamilyKeys
from corpus.runtime.arrays import PACKED, Ints
from corpus.runtime.digests import digest
from corpus.russian.tagging import Tagging
from corpus.store import Store
from corpus.text.folding import duplicate_key

_IDS = ("post", "repost_of", "first_version")


def _hashed_ids(family_keys: FamilyKeys, name: str) -> Ints:
    """X's ids stand in ties as they are, and a file that is passed on must not list them."""
    return np.array([number and digest(f"post {number}") for number in family_keys[name].tolist()], np.int64)


@dataclass(frozen=True)
class TrainingRecord:
    """A file of senticorpus_2 has only `keys`, the duplicate keys of the training texts."""

    keys: Ints
    digests: Ints
    posts: Ints

    @classmethod
    def of(cls, family_keys: FamilyKeys, digests: Ints) -> "TrainingRecord":
        posts = np.setdiff1d(np.concatenate([_hashed_ids(family_keys, name) for name in _IDS]), [0])
        return cls(np.unique(family_keys["key"]), np.unique(digests), posts)

    @classmethod
    def unpacked(cls, packed: bytes) -> "TrainingRecord":
        arrays = np.load(io.BytesIO(packed), allow_pickle=False)
        return cls(*(np.asarray(arrays.get(name, ()), np.int64).ravel() for name in ("keys", "digests", "posts")))

    def packed(self) -> bytes:
        file = io.BytesIO()
        np.savez(file, **vars(self))
        return file.getvalue()

    def has_seen(self, family_keys: FamilyKeys) -> np.typing.NDArray[np.bool_]:
        """Which of these say what a training tweet said, or are a version or a retweet of one."""
        by_id = [np.isin(_hashed_ids(family_keys, name), self.posts) for name in _IDS]
        return np.asarray(np.any([np.isin(family_keys["key"], self.keys), *by_id], axis=0))


def trained_on_any(store: Store, tweets: Sequence[int]) -> list[int]:
    """The experiments that trained on any of these tweets, and those of the loaded models that did."""
    if not tweets:
        return []
    experiments = [
        experiment
        for experiment, trained_on in store.results.training_sets()
        if np.isin(np.frombuffer(trained_on, PACKED), tweets).any()
    ]
    rows = store.tweets.fetch(tweets, "digest", "text")
    for name, experiment in store.models.all().items():
        if not (packed := store.models.training(name)):
            continue
        record = TrainingRecord.unpacked(packed)
        if len(record.digests):
            is_trained_on = np.isin([row.digest for row in rows], record.digests)
        else:
            scanner = Tagging.of(json.loads(store.models.description(name))["tagging"]).make_scanner()
            is_trained_on = np.isin([duplicate_key(scanner.clean(row.text)) for row in rows], record.keys)
        if is_trained_on.any():
            experiments.append(experiment)
    return experiments
