"""The table of shares."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from corpus.classes import Classes, shared_classes
from corpus.errors import CorpusError
from corpus.labels.computed import is_computed, label
from corpus.labels.new_tweets import read_new_tweets
from corpus.options import LabelOptions, ShareOptions
from corpus.runtime.arrays import Ints, Numbers, numbered
from corpus.runtime.frames import to_frame
from corpus.scheme import PEOPLE
from corpus.selection import Selection, label_codes, select_within
from corpus.shares.advice import advice_on
from corpus.shares.copies import copy_keys
from corpus.shares.estimates import estimate_share, interval
from corpus.shares.groups import ChosenTweets, Key, kinds_of_groups
from corpus.shares.people import Sample, sample_of
from corpus.store import Store
from corpus.workspace import Workspace

UNLABELLED = "unlabelled"

_MEASURES = ["tweets", "counted", "checked", "share", "low", "high"]
_LEAST_COVERED = 0.5


@dataclass(frozen=True)
class Shares:
    """The groups with their labels, from which the table and a group's posts and terms are read."""

    options: ShareOptions
    kinds: list[str]
    classes: Classes
    groups: dict[Key, Ints]
    labels: Ints  # by `tweets.id`, as are the keys
    copy_keys: Ints
    sample: Sample | None
    advice: str | None  # without people's labels: whose opinion this is, and how to get them

    def table(self) -> pd.DataFrame:
        rows = [(*key, *row) for key, tweets in self.groups.items() for row in self._rows_of(tweets)]
        frame = to_frame([*["group", "subgroup"][: max(len(self.kinds), 1)], "label", *_MEASURES], rows)
        return frame.astype(dict.fromkeys(("counted", "share", "low", "high"), float))

    def _rows_of(self, tweets: Ints) -> Iterator[tuple[Any, ...]]:
        weights = np.ones(len(tweets))
        if not self.options.copies:
            texts = pd.factorize(self.copy_keys[tweets])[0]
            weights /= np.bincount(texts)[texts]
        codes = self.labels[tweets]
        counts = np.bincount(codes[codes >= 0], weights[codes >= 0], len(self.classes))
        checked = int((self.sample.labels[tweets] >= 0).sum()) if self.sample else 0
        corrected = _corrected(self.sample, tweets, weights, codes, len(self.classes)) if self.sample else []
        for code, name in enumerate(self.classes):
            counted = counts[code] / counts.sum() if counts.any() else None
            yield name, round(counts[code]), counted, checked, *(corrected[code] if corrected else [None] * 3)
        if (codes < 0).any():
            yield UNLABELLED, max(round(weights[codes < 0].sum()), 1), None, checked, None, None, None


def _corrected(sample: Sample, tweets: Ints, weights: Numbers, codes: Ints, classes: int) -> list[tuple[float, ...]]:
    """Each class's share and interval, or nothing if the checked posts stand for too little of the group."""
    is_checked = sample.labels[tweets] >= 0
    strata = numbered(sample.strata[tweets])
    checked_in = np.bincount(strata, is_checked)
    covered = weights[checked_in[strata] > 0].sum() / weights.sum()
    if covered < _LEAST_COVERED:
        return []
    stands_for = (weights * (np.bincount(strata) / np.maximum(checked_in, 1))[strata])[is_checked]
    is_trusted = sample.is_trusted[tweets] & (checked_in[strata] > 0)
    estimates = []
    for code in range(classes):
        says = codes == code
        usual = np.average(says[is_trusted], weights=weights[is_trusted]) if is_trusted.any() else 0
        surplus = ((says - usual) * is_trusted)[is_checked]
        estimates.append(estimate_share(sample.labels[tweets][is_checked] == code, surplus, stands_for))
    total = sum(estimate.share for estimate in estimates)
    bounds = [interval(estimate.share / total, estimate.effective_size) for estimate in estimates]
    # Posts that nobody could have drawn may be of any class.
    return [
        (estimate.share / total, low * covered, high * covered + 1 - covered)
        for estimate, (low, high) in zip(estimates, bounds, strict=True)
    ]


def compute_shares(workspace: Workspace, options: ShareOptions) -> Shares:
    store = workspace.store
    kinds = kinds_of_groups(options.by, options.topics)
    _catch_up(workspace, options, needs_hashtags="hashtag" in kinds)
    classes = shared_classes({name: store.labels.labeller(name).classes for name in (*options.labels, *options.people)})
    keys = copy_keys(workspace)
    is_chosen = np.zeros(len(keys), bool)
    chosen = select_within(store, Selection(options.collections, where=options.where), options.snapshot)
    is_chosen[chosen[chosen < len(keys)]] = True
    tweets = ChosenTweets(workspace, is_chosen, options.topics)
    groups = tweets.grouped_by(kinds) if is_chosen.any() else {}
    if not groups:
        raise CorpusError("no post was selected.")
    labels = label_codes(store, options.labels, len(keys)).among(classes)
    sample = sample_of(store, options.people, options.labels, classes, keys) if options.people else None
    has_people = bool(options.people) or all(store.labels.labeller(name).origin == PEOPLE for name in options.labels)
    advice = None if has_people else advice_on(options, kinds, classes, list(groups.values()), tweets)
    return Shares(options, kinds, classes, groups, labels, keys, sample, advice)


def _catch_up(workspace: Workspace, options: ShareOptions, needs_hashtags: bool) -> None:
    """Labels new tweets and finds their hashtags, if we may write just now."""
    store = workspace.store
    with store.writing_if_free() as may_write:
        if not may_write:
            _say_what_is_behind(store, options, needs_hashtags)
            return
        for name in options.labels:
            if is_computed(store, name):
                label(workspace, name, LabelOptions())
        if needs_hashtags:
            read_new_tweets(workspace)


def _say_what_is_behind(store: Store, options: ShareOptions, needs_hashtags: bool) -> None:
    read_through = {
        f"labels from {name}": store.labels.labeller(name).labelled_through
        for name in options.labels
        if is_computed(store, name)
    }
    if needs_hashtags:
        read_through["hashtags"] = store.tweets.progress("entities")[0]
    for what, last_read in read_through.items():
        if behind := store.tweets.last_id() - last_read:
            store.say(
                f"The last {behind:,} posts may lack their {what}, since the database cannot be written just now."
            )
