"""Freezing a selection, and checking or comparing what was frozen."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np

from corpus.classes import CLASSES, SPLITS
from corpus.digests import to_json
from corpus.errors import CorpusError
from corpus.pipeline.context import Context
from corpus.pipeline.filter import Pass, PassOptions, run_pass, store_pass
from corpus.pipeline.identity import tweet_digest
from corpus.pipeline.labellers import stored_labellers
from corpus.pipeline.tag import Tagging, tag
from corpus.pipeline.withdrawal import withdrawn
from corpus.store.database import Store, now
from corpus.store.snapshots import Snapshot, find_snapshot, member_batches, member_columns
from corpus.terms.token_table import Ints
from corpus.text.folding import split_of

_MEMBER = np.dtype([("digest", ">i8"), ("label", "u1"), ("split", "u1")])
_ROWS_PER_INSERT = 50_000


@dataclass(frozen=True)
class Verification:
    snapshot: str
    intact: bool
    members: int
    erased: int
    deleted: int  # have a delete notice and are not erased yet
    altered: int


def content_hash(digests: Ints, labels: Ints, splits: Ints) -> str:
    """SHA-256 of every member's digest, class and split, sorted. It holds no row id and no text."""
    members = np.empty(len(digests), _MEMBER)
    members["digest"], members["label"], members["split"] = digests, labels, splits
    return hashlib.sha256(members[np.lexsort((splits, labels, digests))].tobytes()).hexdigest()


def check_name(name: str) -> None:
    if not name.strip() or len(name) > 100 or not name.isprintable() or set(name) & set("/\\+"):
        raise CorpusError("a snapshot's name must have 1 to 100 printable characters, and no slash or plus.")


def create_snapshot(context: Context, name: str, options: PassOptions, tagger: str) -> tuple[Snapshot, bool]:
    """The snapshot, and whether it is new. A name never changes its content."""
    store = context.store
    check_name(name)
    Tagging.current(tagger, ())
    with store.writing():
        outcome = run_pass(context, options)
        kept = outcome.kept
        if not len(kept):
            raise CorpusError(f"the snapshot would be empty: {_why_empty(store, outcome)}")
        labels = np.array([CLASSES.index(label) if label in CLASSES else -1 for label in outcome.labels])[kept["label"]]
        splits = np.array([SPLITS.index(split_of(digit)) for digit in range(10)])[kept["key"] % 10]
        frozen = content_hash(kept["digest"], labels, splits)
        if store.value("SELECT id FROM snapshots WHERE name = :name", name=name):
            return _same_as_stored(store, name, frozen, tagger), False
        tagging = Tagging.current(tagger, outcome.cues.extra_cues)
        tagger_id, _ = tag(context, tagging, kept["tweet"])
        made = {
            "tagging": vars(tagging),
            "senticorpus": version("senticorpus"),
            "last_source": store.last_id("sources"),
        }
        recipe = to_json(outcome.recipe | made)
        with store.transaction():
            # Members go in first: the snapshot's row seals them.
            snapshot_id = store.last_id("snapshots") + 1
            for start in range(0, len(kept), _ROWS_PER_INSERT):
                part = slice(start, start + _ROWS_PER_INSERT)
                members = {
                    "tweet": kept["tweet"][part].tolist(),
                    "label": [CLASSES[label] for label in labels[part].tolist()],
                    "split": [SPLITS[split] for split in splits[part].tolist()],
                    "duplicate_key": kept["key"][part].tolist(),
                }
                store.insert("members", members, snapshot=snapshot_id)
            facts = {"content_hash": frozen, "recipe": recipe, "pass": store_pass(store, outcome)}
            store.add("snapshots", name=name, created_at=now(), tweets=len(kept), tagger=tagger_id, **facts)
        store.analyse()
        return find_snapshot(store, name), True


def _same_as_stored(store: Store, name: str, frozen: str, tagger: str) -> Snapshot:
    snapshot = find_snapshot(store, name)
    if snapshot.content_hash != frozen or Tagging.of(snapshot.recipe["tagging"]).tagger != tagger:
        other = "other content" if snapshot.content_hash != frozen else "another tagger"
        raise CorpusError(
            f"the snapshot {name!r} exists with {other}, and snapshots never change.\n"
            f"Choose another name, or first run: corpus snapshot drop {name}"
        )
    return snapshot


def _why_empty(store: Store, outcome: Pass) -> str:
    if len(outcome.facts):
        dropped = Counter(outcome.rules[rule] for rule in outcome.facts["rule"].tolist())
        counts = ", ".join(f"{rule}: {count:,}" for rule, count in dropped.most_common())
        return f"the filters dropped every tweet ({counts})."
    if not outcome.unlabelled:
        return "no tweet was selected."
    used = [labeller["name"] for labeller in outcome.recipe["labellers"]]
    others = [name for name in stored_labellers(store) if name not in used]
    advice = f" Try: --labels {others[0]}" if others else ""
    return f"none of the {outcome.unlabelled:,} selected tweets has a label from {', '.join(used)}.{advice}"


def drop_snapshot(store: Store, name: str) -> None:
    with store.transaction():
        store.run("DELETE FROM snapshots WHERE id = :id", id=find_snapshot(store, name).id)


def verify_snapshot(store: Store, name: str) -> Verification:
    """Recompute the hash from the members, and each member's digest from its text."""
    members, erased, altered, deleted = [np.empty((0, 3), np.int64)], 0, 0, 0
    with store.reading():
        snapshot, noticed = find_snapshot(store, name), withdrawn(store)
        columns = "t.digest, m.label, m.split, t.text, t.tweet_id, t.created_at, t.author, t.author_id"
        for rows in member_batches(store, snapshot, columns, erased_too=True):
            whole = [row for row in rows if row[1] is not None and row[2] in CLASSES and row[3] in SPLITS]
            facts = [(row[1], CLASSES.index(row[2]), SPLITS.index(row[3])) for row in whole]
            members.append(np.array(facts, np.int64).reshape(-1, 3))
            erased += sum(row[4] is None for row in whole)
            deleted += sum(row[0] in noticed for row in whole)
            altered += (
                len(rows) - len(whole) + sum(row[4] is not None and tweet_digest(*row[4:]) != row[1] for row in whole)
            )
    found = np.concatenate(members)
    intact = not altered and content_hash(*found.T) == snapshot.content_hash
    return Verification(name, intact, len(found), erased, deleted, altered)


def diff_snapshots(store: Store, old: str, new: str) -> list[tuple[str, str | None, str | None, int]]:
    """How many tweets were added, removed, relabelled or left unchanged, by their two labels."""
    with store.reading():
        before, after = (
            dict(zip(*member_columns(store, find_snapshot(store, name), "m.label", erased_too=True), strict=True))
            for name in (old, new)
        )
    moves = Counter((before.get(tweet), after.get(tweet)) for tweet in before.keys() | after.keys())
    return sorted(
        (
            "added" if not was else "removed" if not is_now else "unchanged" if was == is_now else "relabelled",
            was,
            is_now,
            count,
        )
        for (was, is_now), count in moves.items()
    )
