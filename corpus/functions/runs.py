"""A run of a function or an LLM: which tweets are due, and storing each batch under one version."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from corpus.classes import Classes, checked_classes
from corpus.errors import CorpusError
from corpus.functions.calling import tweet_frame
from corpus.options import FunctionOptions
from corpus.runtime.arrays import Ints
from corpus.runtime.digests import digest
from corpus.scheme import CLASSES
from corpus.selection import Selection, digests_of, select_within
from corpus.store import Store
from corpus.store.records import Labeller, in_batches
from corpus.workspace import Workspace

if TYPE_CHECKING:
    from pandas import DataFrame

Labels = dict[int, str | None]  # by tweet; None where it was passed over
# It adds each label as soon as it has it, so that those before a failure are stored too.
LabelBatch = Callable[["DataFrame", Labels], None]


@dataclass(frozen=True)
class Run:
    labeller: Labeller  # as it is to be stored
    starts_afresh: bool  # nothing that is stored under its name is of this version
    tweets: Ints  # in the order in which to label them
    left: int  # unseen tweets of the selection that are beyond the limit


def classes_for(stored: Labeller | None, given: Sequence[str]) -> Classes:
    """The given classes, or else the labeller's. Typing them in another order changes nothing."""
    usual = stored.classes if stored else CLASSES
    classes = checked_classes(given)
    return classes if classes and set(classes) != set(usual) else usual


def plan_run(store: Store, labeller: Labeller, change: str | None, options: FunctionOptions, seed: int | None) -> Run:
    """Chooses the tweets. `change` says how the stored labels were made, if that is not as the new ones will be."""
    name = labeller.name
    if change and not options.replace_labels and (held := store.labels.count_seen(name)):
        raise CorpusError(
            f"{name!r} holds the answers on {held:,} tweets {change}. Choose another --name to keep them, "
            "or add --replace-labels to delete them."
        )
    starts_afresh = change is not None or name not in store.labels.labellers()
    selected = select_within(store, Selection(options.collections, where=options.where), options.snapshot)
    due: Ints = selected if starts_afresh else selected[~np.isin(selected, store.labels.seen_by(name))]
    if seed is not None:
        due = _shuffled(store, due, seed)
    chosen = due[: options.limit]
    return Run(labeller, starts_afresh, chosen, len(due) - len(chosen))


def origin_for(stored: Labeller | None, given: str | None, usual: str, starts_afresh: bool) -> str:
    """The given origin, or else the labeller's. New labels must not change what the earlier ones count as."""
    if stored and not starts_afresh and given not in (None, stored.origin):
        raise CorpusError(
            f"{stored.name!r} holds labels whose origin is {stored.origin}. "
            f"To correct them all: corpus labeller set {shlex.quote(stored.name)} --origin {given}"
        )
    return given or (stored.origin if stored else usual)


def _shuffled(store: Store, tweets: Ints, seed: int) -> Ints:
    """Orders tweets by a hash of each, so that a later run, or another database, goes on with the same sample."""
    ranks = [digest(f"label {seed} {tweet_digest}") for tweet_digest in digests_of(store, tweets).tolist()]
    return tweets[np.argsort(np.array(ranks, np.int64), kind="stable")]


def carry_out(workspace: Workspace, run: Run, label_batch: LabelBatch, batch_size: int) -> dict[str, int]:
    """Labels the run's tweets, commits each batch, and returns its counts. Hold the writer's lock around it."""
    store = workspace.store
    read = 0
    passed_over = 0
    with workspace.track(f"Labelling ({run.labeller.name})", len(run.tweets)) as advance:
        for ids in in_batches(run.tweets, batch_size):
            labels: Labels = {}
            try:
                label_batch(tweet_frame(store, ids), labels)
            except BaseException:
                # A new version that fails before its first label must not cost the old version's labels.
                is_false_start = run.starts_afresh and not read and not any(labels.values())
                if labels and not is_false_start:
                    _store_batch(store, run, dict(labels), is_first=not read)
                raise
            if labels:
                _store_batch(store, run, labels, is_first=not read)
            read += len(labels)
            passed_over += list(labels.values()).count(None)
            advance(len(ids))
    if run.labeller.name not in store.labels.labellers():
        _store_batch(store, run, {}, is_first=True)
    return {"newly_read": read, "passed_over": passed_over, "left": run.left}


def _store_batch(store: Store, run: Run, labels: Labels, is_first: bool) -> None:
    """An earlier version's labels go only as the first new ones come, so a run that cannot start costs nothing."""
    labeller = run.labeller
    with store.transaction():
        if is_first and run.starts_afresh:
            store.labels.start_afresh(labeller.name, labeller.kind, labeller.origin, labeller.settings)
        elif is_first:
            store.labels.set_settings(labeller.name, labeller.settings)
        store.labels.add_seen(labeller.name, labels)
