"""Freezing a selection, and checking or comparing what was frozen."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from corpus.errors import CorpusError, check_name
from corpus.filters.group_rules import KEPT
from corpus.filters.passes import Pass, PassRequest, run_pass, splits_of, store_pass
from corpus.identity.posts import IDENTITY, tweet_digest
from corpus.ingest.inherited import earlier_digest
from corpus.runtime.arrays import Ints, Mask
from corpus.russian.tagging import Tagging
from corpus.scheme import CLASSES, PEOPLE, SPLITS
from corpus.selection import sources_of
from corpus.snapshots.freezing import freeze_recipe
from corpus.store import Store
from corpus.store.records import ERASED, Columns, Snapshot
from corpus.tagging.tagged_tweets import tag
from corpus.tagging.tokenised import SpanSpool
from corpus.workspace import Workspace

_MEMBER = np.dtype([("digest", ">i8"), ("label", "u1"), ("split", "u1")])
_ROWS_PER_INSERT = 50_000


@dataclass(frozen=True)
class Verification:
    snapshot: str
    intact: bool
    members: int
    erased: int
    deleted: int  # withdrawn by a notice, and not erased
    altered: int


def content_hash(digests: Ints, labels: Ints, splits: Ints) -> str:
    """SHA-256 of every member's digest, class and split, sorted. It holds no row id and no text."""
    members = np.empty(len(digests), _MEMBER)
    members["digest"], members["label"], members["split"] = digests, labels, splits
    return hashlib.sha256(members[np.lexsort((splits, labels, digests))].tobytes()).hexdigest()


def check_snapshot_name(name: str) -> None:
    check_name("a snapshot's", name, forbidden="+/\\")


def create_snapshot(workspace: Workspace, name: str, request: PassRequest, tagger: str) -> tuple[Snapshot, bool]:
    """The snapshot, and whether it is new. A name never changes its content."""
    store = workspace.store
    check_snapshot_name(name)
    Tagging.current(tagger, ())
    with store.writing(), closing(SpanSpool()) as spool:
        outcome = run_pass(workspace, request, (tagger, spool))
        is_kept = outcome.facts["rule"] == KEPT
        kept = outcome.facts[is_kept]
        keys = outcome.split_keys[is_kept]
        if not len(kept):
            raise CorpusError(f"the snapshot would be empty: {_why_empty(store, outcome)}")
        labels = np.array([CLASSES.index(label) if label in CLASSES else -1 for label in outcome.labels])[kept["label"]]
        splits = splits_of(keys)
        origins = [outcome.labellers[place].origin for place in outcome.winners[is_kept].tolist()]
        frozen = content_hash(kept["digest"], labels, splits)
        tagging = Tagging.current(tagger, outcome.cues.extra_cues)
        if name in store.snapshots.names():
            return _same_as_stored(store, name, frozen, tagging, origins), False
        workspace.workers.close()  # new ones will tag, without the memory that scanning took
        tagger_id, _ = tag(workspace, tagging, kept["tweet"], spool)

        def members() -> Iterator[Columns]:
            for start in range(0, len(kept), _ROWS_PER_INSERT):
                part = slice(start, start + _ROWS_PER_INSERT)
                yield {
                    "tweet": kept["tweet"][part].tolist(),
                    "label": [CLASSES[label] for label in labels[part].tolist()],
                    "split": [SPLITS[split] for split in splits[part].tolist()],
                    "origin": origins[part],
                    "duplicate_key": keys[part].tolist(),
                    **outcome.aliases.missing_from(kept[part]),
                }

        made = {"tagging": vars(tagging), "senticorpus": version("senticorpus"), "last_source": store.sources.last_id()}
        made["source_ids"] = sources_of(store, request.selection)
        made["emoji"] = version("emoji")
        made["keeps_cues"] = _were_cues_judged(outcome, is_kept)
        facts = {"content_hash": frozen, "recipe": outcome.recipe | made, "tweets": len(kept), "tagger": tagger_id}
        with store.transaction():
            store.snapshots.add(name, members(), store_pass(store, outcome), **facts)
            freeze_recipe(store, store.snapshots.find(name), outcome)
        store.tweets.analyse()
        return store.snapshots.find(name), True


def _were_cues_judged(outcome: Pass, is_kept: Mask) -> bool:
    """Whether every member's label is a person's who saw its cues. They are then evidence, and give nothing away."""
    labellers = [outcome.recipe["labellers"][place] for place in np.unique(outcome.winners[is_kept])]
    return all(one["origin"] == PEOPLE and not one["settings"].get("hide_cues") for one in labellers)


def _same_as_stored(store: Store, name: str, frozen: str, tagging: Tagging, origins: list[str]) -> Snapshot:
    snapshot = store.snapshots.find(name)
    stored = Tagging.of(snapshot.recipe["tagging"])
    if snapshot.content_hash != frozen or (stored != tagging and not _cleans_alike(store, snapshot, tagging)):
        other = "other content"
    elif stored.tagger != tagging.tagger:
        other = "another tagger"
    elif set(origins) != {row.origin for row in store.members.counts(snapshot, "origin")}:
        other = "labels of another origin"
    else:
        return snapshot
    raise CorpusError(
        f"the snapshot {name!r} exists with {other}, and snapshots never change.\n"
        f"Choose another name, or first run: corpus snapshot drop {name}"
    )


def _cleans_alike(store: Store, snapshot: Snapshot, tagging: Tagging) -> bool:
    clean = tagging.make_scanner().clean
    batches = store.members.batches(snapshot, "text", "clean_text")
    return all(clean(member.text) == member.clean_text for rows in batches for member in rows)


def _why_empty(store: Store, outcome: Pass) -> str:
    if len(outcome.facts):
        dropped = Counter(outcome.rules[rule] for rule in outcome.facts["rule"].tolist())
        counts = ", ".join(f"{rule}: {count:,}" for rule, count in dropped.most_common())
        return f"the filters dropped every tweet ({counts})."
    if not outcome.unlabelled:
        return "no tweet was selected."
    used = [labeller["name"] for labeller in outcome.recipe["labellers"]]
    others = [name for name in store.labels.labellers() if name not in used]
    advice = f" Try: --labels {others[0]}" if others else ""
    return f"none of the {outcome.unlabelled:,} selected tweets has a label from {', '.join(used)}.{advice}"


def verify_snapshot(store: Store, name: str) -> Verification:
    """Recompute the hash from the members, and each member's digest from its text."""
    members = [np.empty((0, 3), np.int64)]
    altered = 0
    withdrawn = Counter[bool]()
    with store.reading():
        snapshot = store.snapshots.find(name)
        for rows in store.members.batches(snapshot, "digest", "label", "split", "withdrawn", withdrawn_too=True):
            whole = [one for one in rows if one.digest is not None and one.label in CLASSES and one.split in SPLITS]
            facts = [(one.digest, CLASSES.index(one.label), SPLITS.index(one.split)) for one in whole]
            members.append(np.array(facts, np.int64).reshape(-1, 3))
            withdrawn.update(one.withdrawn == ERASED for one in whole if one.withdrawn)
            present = store.tweets.fetch([one.tweet for one in whole], "digest", *IDENTITY)
            altered += len(rows) - sum(one.withdrawn == ERASED for one in whole)
            altered -= sum(_has_digest(stored, identity) for stored, *identity in present)
    found = np.concatenate(members)
    intact = not altered and content_hash(*found.T) == snapshot.content_hash
    return Verification(name, intact, len(found), withdrawn[True], withdrawn[False], altered)


def _has_digest(stored: int, identity: list[Any]) -> bool:
    return tweet_digest(*identity) == stored or earlier_digest(*identity) == stored


def diff_snapshots(store: Store, old: str, new: str) -> list[tuple[str, str | None, str | None, int]]:
    """How many tweets were added, removed, withdrawn, relabelled or left unchanged, by their two labels."""
    with store.reading():
        before, after = (
            dict(zip(*store.members.columns(one, "label", withdrawn_too=True).values(), strict=True))
            for one in map(store.snapshots.find, (old, new))
        )
        hidden = store.notices.withdrawn()
    moves = Counter((before.get(tweet), after.get(tweet), tweet in hidden) for tweet in before.keys() | after.keys())
    return sorted(((_change(*move), *move[:2], count) for move, count in moves.items()), key=str)


def _change(was: str | None, is_now: str | None, is_withdrawn: bool) -> str:
    if is_withdrawn:
        return "withdrawn"
    return "added" if not was else "removed" if not is_now else "unchanged" if was == is_now else "relabelled"
