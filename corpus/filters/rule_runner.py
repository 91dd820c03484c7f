"""The first half of a filter pass: what can be told of each tweet on its own."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from corpus.filters.group_rules import FACTS, KEPT, Facts
from corpus.filters.tweet_rules import TWEET_RULES, Candidate, mixed
from corpus.identity.families import family_keys_of
from corpus.identity.posts import author_key, is_ambiguous, is_retweet
from corpus.labels.new_tweets import Work
from corpus.options import FilterOptions
from corpus.runtime.arrays import Ints, Mask
from corpus.runtime.digests import digest
from corpus.russian.tagging import Tagging
from corpus.scheme import CLASSES
from corpus.store.records import StoredTweet, in_batches, unpacked
from corpus.tagging.tagged_tweets import untagged
from corpus.tagging.tokenised import SpanSpool, tokenise
from corpus.text.cues import CueTable
from corpus.workspace import Workspace

Judged = tuple[Facts, bytes | None]  # and the spans of those that may have to be tagged

_UNKNOWN_TIME = 2**62  # sorts after every date


@dataclass(frozen=True)
class RuleRunner:
    """It runs in the workers."""

    limits: FilterOptions
    cues: CueTable
    rules: tuple[str, ...]
    trusts_labels: bool  # a distant labeller has looked for mixed cues already

    def of_packed(self, batch: tuple[Container[int], bytes, Mapping[int, str]]) -> Judged:
        wanted, tweets, labels = batch
        return self.judge(labels, wanted, unpacked(tweets), labels)

    def judge(
        self,
        selected: Container[int],
        to_tag: Container[int],
        tweets: Sequence[StoredTweet],
        labels: Mapping[int, str],
    ) -> Judged:
        """Those that are selected and have a label. The facts' `label` is left to the caller."""
        limits = self.limits
        cues = self.cues
        scanner = self.cues.scanner
        checks = [(place, TWEET_RULES[rule]) for place, rule in enumerate(self.rules) if rule in TWEET_RULES]
        checks_of_a_class = [(place, check) for place, check in checks if not (check is mixed and self.trusts_labels)]
        not_a_class = self.rules.index("not_a_class")
        facts = []
        passed = []
        for tweet in tweets:
            if tweet.id not in labels or tweet.id not in selected:
                continue
            clean_text = scanner.clean(tweet.text)
            label = labels[tweet.id]
            candidate = Candidate(tweet.text, clean_text, label, tweet.lang, tweet.truncated)
            rule = KEPT if (is_class := label in CLASSES) else not_a_class
            for place, check in checks_of_a_class if is_class else checks:
                if check(candidate, limits, cues):
                    rule = place
                    break
            if rule == KEPT and tweet.id in to_tag:
                passed.append(tweet)
            post = tweet.post_id, tweet.repost_of, tweet.first_version, tweet.author, tweet.account
            family_keys = family_keys_of(scanner, clean_text, tweet.text, *post)
            facts.append(family_keys + _facts_of(tweet, rule))
        return np.array(facts, FACTS), tokenise(scanner, passed) if passed else None


def _facts_of(tweet: StoredTweet, rule: int) -> tuple[int, ...]:
    """In the order of FACTS, after the ties. What depends on labellers or on other tweets is filled in later."""
    author = author_key(tweet.platform, tweet.author, tweet.author_id, tweet.account)
    handle = 0
    if tweet.author and tweet.platform == "x":
        handle = digest(tweet.author.lower()) if tweet.author_id else author  # without an id, that is its digest
    moment = tweet.created_at
    time = int(moment.replace("-", "").replace(" ", "").replace(":", "")) if moment else _UNKNOWN_TIME
    repeats = is_retweet(tweet.text, tweet.platform, tweet.repost_of, tweet.retweeted_author, tweet.retweeted_author_id)
    has_ambiguous_id = tweet.post_id is not None and is_ambiguous(tweet.post_id)
    numbers = tweet.digest, tweet.tweet_id or 0, author, handle, time, tweet.id, 0, len(tweet.text)
    return *numbers, repeats, has_ambiguous_id, False, False, rule


class TweetJudging:
    """Gathers the workers' verdicts on single tweets."""

    def __init__(
        self, workspace: Workspace, judge: RuleRunner, selected: Mask, for_tagger: tuple[str, SpanSpool] | None
    ):
        self._workspace = workspace
        self._judge = judge
        self._selected = selected
        self._parts: list[Facts] = []
        self._untagged = np.zeros_like(selected)
        self._spool = None
        if for_tagger:
            tagger, self._spool = for_tagger
            self._untagged = untagged(workspace.store, Tagging.current(tagger, judge.cues.extra_cues))

    def work_for(self, ids: range) -> Work:
        return partial(self._judge.judge, _among(ids, self._selected), _among(ids, self._untagged))

    def take(self, judged: Judged) -> None:
        facts, spans = judged
        self._parts.append(facts)
        if spans and self._spool:
            self._spool.add(spans)

    def finish(self, candidates: Ints, labels: list[str], codes: Ints) -> Facts:
        """Judges those that were labelled earlier. Returns the facts of all candidates, in their order."""
        is_due = np.zeros_like(self._selected)
        is_due[candidates] = True
        for part in self._parts:
            is_due[part["tweet"]] = False
        batches = (
            (
                _among(ids, self._untagged),
                self._workspace.store.tweets.packed(ids, StoredTweet.__struct_fields__),
                dict(zip(ids, map(labels.__getitem__, codes[ids].tolist()), strict=True)),
            )
            for ids in in_batches(np.flatnonzero(is_due))
        )
        with self._workspace.track("Filtering", int(is_due.sum())) as advance:
            for judged in self._workspace.workers.map(self._judge.of_packed, batches):
                self.take(judged)
                advance(len(judged[0]))
        facts = np.empty(len(candidates), FACTS)
        places = np.full(len(is_due), -1, np.int32)
        places[candidates] = np.arange(len(candidates))
        while self._parts:
            own = places[(part := self._parts.pop())["tweet"]]
            facts[own[own >= 0]] = part[own >= 0]
        facts["label"] = codes[candidates]
        return facts


def _among(ids: Sequence[int], mask: Mask) -> set[int]:
    return set(compress(ids, mask[ids].tolist()))
