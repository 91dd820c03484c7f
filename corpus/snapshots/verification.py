"""A snapshot's content hash, and the check that its members still match it."""

import hashlib
from dataclasses import dataclass

import numpy as np

from corpus.classes import Classes, is_sentiment
from corpus.identity.tweets import IDENTITY, tweet_digest
from corpus.ingest.inherited import earlier_digest
from corpus.runtime.arrays import Ints
from corpus.scheme import CLASSES, SPLITS
from corpus.store import Store
from corpus.store.records import ERASED, Row

_MEMBER = np.dtype([("digest", ">i8"), ("label", "u1"), ("split", "u1")])


@dataclass(frozen=True)
class Verification:
    snapshot: str
    intact: bool
    members: int
    erased: int
    deleted: int  # withdrawn by a notice, and not erased
    altered: int


def content_hash(digests: Ints, labels: Ints, splits: Ints, classes: Classes = CLASSES) -> str:
    """SHA-256 of every member's digest, class and split, sorted. It holds no row id and no text."""
    members = np.empty(len(digests), _MEMBER)
    members["digest"] = digests
    members["label"] = labels
    members["split"] = splits
    names = "" if is_sentiment(classes) else ",".join(classes)
    return hashlib.sha256(members[np.lexsort((splits, labels, digests))].tobytes() + names.encode()).hexdigest()


def verify_snapshot(store: Store, name: str) -> Verification:
    """Recomputes the hash from the members, and each member's digest from its text."""
    parts = [np.empty((0, 3), np.int64)]
    erased = 0
    deleted = 0
    altered = 0
    with store.reading():
        snapshot = store.snapshots.find(name)
        classes = snapshot.classes
        for rows in store.members.batches(snapshot, "digest", "label", "split", "withdrawn", withdrawn_too=True):
            valid = [row for row in rows if row.digest is not None and row.label in classes and row.split in SPLITS]
            hashed = [(row.digest, classes.index(row.label), SPLITS.index(row.split)) for row in valid]
            parts.append(np.array(hashed, np.int64).reshape(-1, 3))
            reasons = [row.withdrawn for row in valid if row.withdrawn]
            without_text = reasons.count(ERASED)
            erased += without_text
            deleted += len(reasons) - without_text
            altered += len(rows) - without_text - _count_unaltered(store, valid)
    members = np.concatenate(parts)
    digests, labels, splits = members.T
    intact = not altered and content_hash(digests, labels, splits, classes) == snapshot.content_hash
    return Verification(snapshot.name, intact, len(members), erased, deleted, altered)


def _count_unaltered(store: Store, members: list[Row]) -> int:
    """How many of the members' tweets still give their stored digest, by today's formula or the earlier one."""
    tweets = store.tweets.fetch([member.tweet for member in members], "digest", *IDENTITY)
    return sum(tweet_digest(*identity) == stored or earlier_digest(*identity) == stored for stored, *identity in tweets)
