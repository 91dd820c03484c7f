"""What a model trained on, in a form that holds in any database: hashes of its tweets and of their posts' ids."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corpus.identity.family_keys import FamilyKeys
from corpus.runtime.arrays import PACKED, Ints, is_in, sorted_set
from corpus.runtime.digests import digest
from corpus.russian.tagging import Tagging
from corpus.store import Store
from corpus.store.records import Row
from corpus.text.folding import duplicate_key

_ID_FIELDS = ("post", "repost_of", "first_version")  # of FamilyKeys


def _hashed_ids(family_keys: FamilyKeys, field: str) -> Ints:
    """Hashes one field of ids. Family keys hold X's ids as they are, and a file that is passed on must not."""
    numbers = family_keys[field].tolist()
    return np.array([digest(f"post {number}") if number else 0 for number in numbers], np.int64)


@dataclass(frozen=True)
class TrainingRecord:
    """The hashes of a model's training tweets. A file of senticorpus_2 has only `keys`."""

    keys: Ints  # the duplicate keys of their texts
    digests: Ints
    posts: Ints  # the hashed ids of their posts, and of those that they retweet or are edits of

    @classmethod
    def of(cls, family_keys: FamilyKeys, digests: Ints) -> "TrainingRecord":
        hashed_ids = np.concatenate([_hashed_ids(family_keys, field) for field in _ID_FIELDS])
        return cls(sorted_set(family_keys["key"]), sorted_set(digests), sorted_set(hashed_ids[hashed_ids != 0]))

    @classmethod
    def unpacked(cls, packed: bytes) -> "TrainingRecord":
        arrays = np.load(io.BytesIO(packed), allow_pickle=False)

        def read(name: str) -> Ints:
            return np.asarray(arrays.get(name, ()), np.int64).ravel()

        return cls(read("keys"), read("digests"), read("posts"))

    def packed(self) -> bytes:
        file = io.BytesIO()
        np.savez(file, **vars(self))
        return file.getvalue()

    def has_seen(self, family_keys: FamilyKeys) -> np.typing.NDArray[np.bool_]:
        """Marks the tweets that say what a training tweet said, or are a version or a retweet of one."""
        is_seen = is_in(family_keys["key"], self.keys)
        for field in _ID_FIELDS:
            is_seen |= is_in(_hashed_ids(family_keys, field), self.posts)
        return is_seen


def trained_on_any(store: Store, tweets: Sequence[int]) -> tuple[list[int], list[str]]:
    """Lists the experiments, and the kept models, that trained on any of these tweets."""
    if not tweets:
        return [], []
    experiments = [
        experiment
        for experiment, trained_on in store.results.training_sets()
        if np.isin(np.frombuffer(trained_on, PACKED), tweets).any()
    ]
    rows = store.tweets.fetch(tweets, "digest", "text")
    models = [
        name
        for name, kept in store.models.all().items()
        if kept.experiment in experiments or _record_holds_any(store, name, rows)
    ]
    return experiments, models


def _record_holds_any(store: Store, model: str, rows: Sequence[Row]) -> bool:
    """Whether a model came with a training record that has any of these tweets."""
    packed = store.models.training(model)
    if not packed:
        return False
    record = TrainingRecord.unpacked(packed)
    if len(record.digests):
        return bool(np.isin([row.digest for row in rows], record.digests).any())
    # A record without digests knows its tweets by their texts, as the model's own scanner cleaned them.
    description = json.loads(store.models.description(model))
    scanner = Tagging.of(description["tagging"]).make_scanner()
    keys = list(map(duplicate_key, scanner.clean_texts([row.text for row in rows])))
    return bool(np.isin(keys, record.keys).any())
