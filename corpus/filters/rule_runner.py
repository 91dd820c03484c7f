"""Applying the per-tweet rules to a batch, and noting the facts that group rules need. Workers do this."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus.classes import Classes
from corpus.filters.group_rules import FACTS, KEPT, Facts
from corpus.filters.rules import NOT_A_CLASS, TWEET_RULES
from corpus.filters.tweet_rules import RULE_COLUMNS, Candidates, mixed
from corpus.identity.authors import AUTHOR, author_key
from corpus.identity.family_keys import FAMILY_COLUMNS, family_columns_of
from corpus.identity.posts import is_ambiguous
from corpus.identity.retweets import is_retweet
from corpus.options import FilterOptions
from corpus.runtime.arrays import Ints, Mask, Numbers
from corpus.runtime.columns import Table, as_mask, mapped, mapped_where
from corpus.runtime.digests import digest
from corpus.store.batches import TweetBatch
from corpus.tagging.tokenised import Tokenised, tokenise
from corpus.text.cue_labels import NO_LABEL
from corpus.text.cues import CueTable

_RETWEET_COLUMNS = ("text", "platform", "repost_of", "retweeted_author", "retweeted_author_id")
FILTER_COLUMNS = (*RULE_COLUMNS, *FAMILY_COLUMNS, *AUTHOR, *_RETWEET_COLUMNS, "digest", "tweet_id", "created_at")

_UNKNOWN_TIME = 2**62  # sorts after every date


class Due(NamedTuple):
    """The ids of the tweets that are to be filtered, and of those whose spans are wanted if they pass."""

    to_filter: Ints
    to_tag: Ints


class FilteredBatch(NamedTuple):
    facts: Facts
    family_columns: Table
    tokenised: Tokenised


@dataclass(frozen=True)
class RuleRunner:
    limits: FilterOptions
    cues: CueTable
    rules: tuple[str, ...]
    classes: Classes
    trusts_labels: bool  # a distant labeller has looked for mixed cues already

    def run(self, due: Due, tweets: TweetBatch, labels: Numbers) -> FilteredBatch:
        """Filters the tweets that are due and have a label."""
        rows = np.flatnonzero(np.isin(tweets.ids, due.to_filter) & (labels != NO_LABEL))
        tweets = tweets.take(rows)
        scanned = tweets.scanned(self.cues.scanner)
        family_columns = family_columns_of(tweets, self.cues.scanner, scanned.clean_texts)
        facts = _facts_of(tweets, family_columns)
        facts["rule"] = self._verdicts(Candidates(tweets, labels[rows], self.cues))
        to_tag = np.flatnonzero((facts["rule"] == KEPT) & np.isin(tweets.ids, due.to_tag))
        return FilteredBatch(facts, family_columns, tokenise(tweets.ids, scanned, to_tag))

    def _verdicts(self, candidates: Candidates) -> Ints:
        """For each tweet, the index of the first rule that drops it, or KEPT."""
        is_class = np.isin(candidates.labels, np.array(self.classes, object))
        verdicts = np.full(len(is_class), KEPT)
        for index, name in enumerate(self.rules):
            is_open = verdicts == KEPT
            rule = TWEET_RULES.get(name)
            if rule is mixed and self.trusts_labels:
                is_open &= ~is_class
            if rule and is_open.any():
                verdicts[is_open & rule(candidates, self.limits)] = index
        verdicts[(verdicts == KEPT) & ~is_class] = self.rules.index(NOT_A_CLASS)
        return verdicts


def _facts_of(tweets: TweetBatch, family_columns: Table) -> Facts:
    """The facts that follow from each tweet alone. The pass fills in the others."""
    facts = np.zeros(len(tweets), FACTS)
    for name in set(family_columns.column_names).intersection(FACTS.names or ()):
        facts[name] = family_columns[name].to_numpy()
    facts["tweet"] = tweets.ids
    facts["digest"] = tweets["digest"].to_numpy()
    facts["tweet_id"] = tweets["tweet_id"].fill_null(0).to_numpy()
    facts["author"] = mapped(author_key, np.int64, *(tweets[name] for name in AUTHOR))
    facts["handle"] = _handles(tweets, facts["author"])
    facts["time"] = tweets["created_at"].cast(pa.timestamp("us")).cast(pa.int64()).fill_null(_UNKNOWN_TIME).to_numpy()
    facts["length"] = pc.utf8_length(tweets["text"]).to_numpy()
    facts["is_retweet"] = mapped(is_retweet, bool, *(tweets[name] for name in _RETWEET_COLUMNS))
    facts["has_ambiguous_id"] = mapped_where(
        as_mask(tweets["post_id"].is_valid()), is_ambiguous, bool, tweets["post_id"]
    )
    return facts


def _handles(tweets: TweetBatch, author_keys: Ints) -> Ints:
    """The digests of handles on X. Without an id, the author's key is that already."""
    has_handle: Mask = as_mask(pc.not_equal(tweets["author"], "")) & as_mask(pc.equal(tweets["platform"], "x"))
    has_id = as_mask(pc.not_equal(tweets["author_id"], 0))
    digests = mapped_where(has_handle & has_id, lambda handle: digest(handle.lower()), np.int64, tweets["author"])
    return np.where(has_handle & ~has_id, author_keys, digests)
