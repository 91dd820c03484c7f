"""The first half of a filter pass: applying the per-tweet rules, and collecting the facts that group rules need."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from corpus.classes import Classes
from corpus.filters.group_rules import FACTS, KEPT, Facts
from corpus.filters.rules import NOT_A_CLASS, TWEET_RULES
from corpus.filters.tweet_rules import Candidate, mixed
from corpus.identity.authors import author_key
from corpus.identity.families import family_keys_of
from corpus.identity.posts import is_ambiguous
from corpus.identity.retweets import is_retweet
from corpus.labels.new_tweets import Work
from corpus.options import FilterOptions
from corpus.runtime.arrays import Ints, Mask
from corpus.runtime.digests import digest
from corpus.russian.tagging import Tagging
from corpus.store.records import StoredTweet, in_batches, unpacked
from corpus.tagging.tagged_tweets import untagged
from corpus.tagging.tokenised import SpanSpool, tokenise
from corpus.text.cues import CueTable
from corpus.workspace import Workspace

_UNKNOWN_TIME = 2**62  # sorts after every date


class TaggerInput(NamedTuple):
    """Asks a pass to leave in `spool` the spans of the possible members that `tagger` has yet to tag."""

    tagger: str
    spool: SpanSpool


class LabelledBatch(NamedTuple):
    tweets: bytes  # packed
    labels: Mapping[int, str]
    to_tag: Container[int]


class FilteredBatch(NamedTuple):
    facts: Facts
    spans: bytes | None  # of the tweets that passed and are not tagged yet


@dataclass(frozen=True)
class RuleRunner:
    """Applies per-tweet rules to a batch. It is sent to the workers."""

    limits: FilterOptions
    cues: CueTable
    rules: tuple[str, ...]
    classes: Classes
    trusts_labels: bool  # a distant labeller has looked for mixed cues already

    def run_packed(self, batch: LabelledBatch) -> FilteredBatch:
        return self.run(batch.labels.keys(), batch.to_tag, unpacked(batch.tweets), batch.labels)

    def run(
        self,
        selected: Container[int],
        to_tag: Container[int],
        tweets: Sequence[StoredTweet],
        labels: Mapping[int, str],
    ) -> FilteredBatch:
        """Filters the tweets that are selected and have a label."""
        limits = self.limits
        cues = self.cues
        scanner = cues.scanner
        checks = [(index, TWEET_RULES[rule]) for index, rule in enumerate(self.rules) if rule in TWEET_RULES]
        checks_of_a_class = [(index, check) for index, check in checks if not (check is mixed and self.trusts_labels)]
        not_a_class = self.rules.index(NOT_A_CLASS)
        facts = []
        passed = []
        for tweet in tweets:
            if tweet.id not in labels or tweet.id not in selected:
                continue
            clean_text = scanner.clean(tweet.text)
            label = labels[tweet.id]
            candidate = Candidate(tweet.text, clean_text, label, tweet.lang, tweet.truncated)
            is_class = label in self.classes
            rule = KEPT if is_class else not_a_class
            for index, check in checks_of_a_class if is_class else checks:
                if check(candidate, limits, cues):
                    rule = index
                    break
            if rule == KEPT and tweet.id in to_tag:
                passed.append(tweet)
            post = tweet.post_id, tweet.repost_of, tweet.first_version, tweet.author, tweet.account
            family_keys = family_keys_of(scanner, clean_text, tweet.text, *post)
            facts.append(family_keys + _facts_of(tweet, rule))
        spans = tokenise(scanner, passed) if passed else None
        return FilteredBatch(np.array(facts, FACTS), spans)


def _facts_of(tweet: StoredTweet, rule: int) -> tuple[int, ...]:
    """The fields of FACTS that follow the family keys, as the plain tuple that NumPy takes for a row."""
    author = author_key(tweet.platform, tweet.author, tweet.author_id, tweet.account)
    handle = 0
    if tweet.author and tweet.platform == "x":
        # Without an id, the author's key is the handle's digest already.
        handle = digest(tweet.author.lower()) if tweet.author_id else author
    moment = tweet.created_at
    time = int(moment.replace("-", "").replace(" ", "").replace(":", "")) if moment else _UNKNOWN_TIME
    return (
        tweet.digest,
        tweet.tweet_id or 0,
        author,
        handle,
        time,
        tweet.id,
        0,  # label, filled in later
        len(tweet.text),
        is_retweet(tweet.text, tweet.platform, tweet.repost_of, tweet.retweeted_author, tweet.retweeted_author_id),
        tweet.post_id is not None and is_ambiguous(tweet.post_id),
        False,  # is_superseded, filled in later
        False,  # is_peoples, filled in later
        rule,
    )


class FactCollector:
    """Hands a RuleRunner's work to the workers, and gathers what they return.

    New tweets are filtered as they are labelled, through `work_for` and `take`. `finish` filters the rest.
    """

    def __init__(self, workspace: Workspace, runner: RuleRunner, selected: Mask, for_tagger: TaggerInput | None):
        self._workspace = workspace
        self._runner = runner
        self._selected = selected
        self._parts: list[Facts] = []
        self._untagged = np.zeros_like(selected)
        self._spool = None
        if for_tagger:
            self._spool = for_tagger.spool
            self._untagged = untagged(workspace.store, Tagging.current(for_tagger.tagger, runner.cues.extra_cues))

    def work_for(self, ids: range) -> Work:
        return partial(self._runner.run, _among(ids, self._selected), _among(ids, self._untagged))

    def take(self, batch: FilteredBatch) -> None:
        self._parts.append(batch.facts)
        if batch.spans and self._spool:
            self._spool.add(batch.spans)

    def finish(self, candidates: Ints, labels: list[str], codes: Ints) -> Facts:
        """Filters the candidates that were labelled earlier. Returns the facts of all, in their order."""
        self._filter_remaining(candidates, labels, codes)
        facts = self._merge_parts(candidates)
        facts["label"] = codes[candidates]
        return facts

    def _filter_remaining(self, candidates: Ints, labels: list[str], codes: Ints) -> None:
        is_due = np.zeros_like(self._selected)
        is_due[candidates] = True
        for part in self._parts:
            is_due[part["tweet"]] = False
        batches = (
            LabelledBatch(
                tweets=self._workspace.store.tweets.packed(ids, StoredTweet.__struct_fields__),
                labels=dict(zip(ids, map(labels.__getitem__, codes[ids].tolist()), strict=True)),
                to_tag=_among(ids, self._untagged),
            )
            for ids in in_batches(np.flatnonzero(is_due))
        )
        with self._workspace.track("Filtering", int(is_due.sum())) as advance:
            for filtered in self._workspace.workers.map(self._runner.run_packed, batches):
                self.take(filtered)
                advance(len(filtered.facts))

    def _merge_parts(self, candidates: Ints) -> Facts:
        """One row for each candidate. A part may hold other tweets too, which the condition has ruled out since."""
        facts = np.empty(len(candidates), FACTS)
        row_of_tweet = np.full(len(self._selected), -1, np.int32)
        row_of_tweet[candidates] = np.arange(len(candidates))
        while self._parts:
            part = self._parts.pop()  # so that its memory is freed
            rows = row_of_tweet[part["tweet"]]
            facts[rows[rows >= 0]] = part[rows >= 0]
        return facts


def _among(ids: Sequence[int], mask: Mask) -> set[int]:
    return set(compress(ids, mask[ids].tolist()))
