"""Handing batches to the workers, and gathering the facts that they return."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from corpus.filters.group_rules import FACTS, Facts
from corpus.filters.rule_runner import FILTER_COLUMNS, Due, FilteredBatch, RuleRunner
from corpus.identity.family_keys import FAMILY_KEYS, FamilyKeys, as_family_keys
from corpus.labels.new_tweets import AfterLabelling, Work
from corpus.runtime.arrays import Ints, Mask, Numbers
from corpus.russian.tagging import Tagging
from corpus.store.batches import TweetBatch
from corpus.store.records import PackedTweets
from corpus.tagging.tagged_tweets import untagged
from corpus.tagging.tokenised import Tokenised
from corpus.workspace import Workspace


class FactCollector:
    """New tweets are filtered as they are labelled, through `after_labelling`. `finish` filters the rest.

    If a tagger is named, `tokenised` gathers the spans of the possible members that it has yet to tag.
    """

    def __init__(self, workspace: Workspace, runner: RuleRunner, selected: Mask, tagger: str | None) -> None:
        self._workspace = workspace
        self._runner = runner
        self._selected = selected
        self._parts: list[FilteredBatch] = []
        self._untagged = np.zeros_like(selected)
        if tagger:
            self._untagged = untagged(workspace.store, Tagging.current(tagger, runner.cues.extra_cues))
        self.tokenised: list[Tokenised] = []
        self.after_labelling = AfterLabelling(FILTER_COLUMNS, self._work_for, self._parts.append)

    def _work_for(self, ids: Sequence[int]) -> Work:
        tweets = np.array(ids, np.int32)
        return partial(self._runner.run, Due(tweets[self._selected[tweets]], tweets[self._untagged[tweets]]))

    def finish(self, candidates: Ints, labels: list[str], codes: Ints) -> tuple[Facts, FamilyKeys]:
        """Filters the candidates that were labelled earlier. Returns the facts and keys of all, in their order."""
        self._filter_remaining(candidates, labels, codes)
        facts, family_keys = self._merge_parts(candidates)
        facts["label"] = codes[candidates]
        return facts, family_keys

    def _filter_remaining(self, candidates: Ints, labels: list[str], codes: Ints) -> None:
        is_due = np.zeros_like(self._selected)
        is_due[candidates] = True
        for part in self._parts:
            is_due[part.facts["tweet"]] = False

        def tasks() -> Iterator[tuple[Work, PackedTweets, Numbers]]:
            for ids, packed in self._workspace.store.tweets.packed_batches(np.flatnonzero(is_due), FILTER_COLUMNS):
                yield self._work_for(ids), packed, np.array(labels, object)[codes[ids]]

        with self._workspace.track("Filtering", int(is_due.sum())) as advance:
            for filtered in self._workspace.workers.map(_filter_packed, tasks()):
                self._parts.append(filtered)
                advance(len(filtered.facts))

    def _merge_parts(self, candidates: Ints) -> tuple[Facts, FamilyKeys]:
        """One row for each candidate. A part may hold other tweets too, which the condition has ruled out since."""
        facts = np.empty(len(candidates), FACTS)
        family_keys = np.empty(len(candidates), FAMILY_KEYS)
        row_of_tweet = np.full(len(self._selected), -1, np.int32)
        row_of_tweet[candidates] = np.arange(len(candidates))
        self._parts.reverse()
        while self._parts:
            part = self._parts.pop()  # so that its memory is freed
            rows = row_of_tweet[part.facts["tweet"]]
            is_candidate = rows >= 0
            facts[rows[is_candidate]] = part.facts[is_candidate]
            family_keys[rows[is_candidate]] = as_family_keys(part.family_columns.filter(is_candidate))
            self.tokenised.append(part.tokenised)
        return facts, family_keys


def _filter_packed(task: tuple[Work, PackedTweets, Numbers]) -> FilteredBatch:
    work, packed, labels = task
    filtered: FilteredBatch = work(TweetBatch.unpacked(packed), labels)
    return filtered
