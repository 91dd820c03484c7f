"""What a filter pass decided, and storing that."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpus.classes import Classes
from corpus.filters.aliases import Aliases
from corpus.filters.group_rules import KEPT, Facts
from corpus.filters.rules import STANDING_RULES
from corpus.runtime.arrays import Mask
from corpus.runtime.digests import to_json
from corpus.selection import Codes
from corpus.store import Store
from corpus.store.records import Columns, Labeller
from corpus.tagging.tokenised import Tokenised
from corpus.text.cues import CueTable

_ROWS_PER_INSERT = 50_000


class FunnelRow(NamedTuple):
    step: int
    rule: str
    label: str
    tweets: int


@dataclass(frozen=True)
class Pass:
    """What a filter pass decided.

    `facts` has a row for each labelled tweet. A row's label indexes `labels`; its rule indexes `rules`, or is KEPT.
    """

    recipe: dict[str, Any]
    cues: CueTable
    labellers: list[Labeller]
    classes: Classes  # those of the labels that a snapshot takes
    labels: list[str]
    rules: tuple[str, ...]
    facts: Facts
    winners: Codes  # for each row, the labeller that gave its label
    split_keys: NDArray[np.int64]  # for each row, its family's key
    aliases: Aliases
    unlabelled: int
    in_sources: Mask  # by tweet: whether the selected sources hold it, whatever the condition says
    is_withdrawn: Mask  # by tweet
    tokenised: list[Tokenised]  # the possible members that the tagger has yet to tag, if one was named

    def dropped_by(self, rule: str) -> Facts:
        return np.compress(self.facts["rule"] == self.rules.index(rule), self.facts)

    def funnel(self) -> list[FunnelRow]:
        """Counts by label: all tweets that were labelled, those that each rule dropped, and those kept."""
        verdicts = self.facts["rule"]
        codes = self.facts["label"]
        steps = [("labelled", codes)]
        steps += [(rule, codes[verdicts == index]) for index, rule in enumerate(self.rules)]
        steps.append(("kept", codes[verdicts == KEPT]))

        rows = [FunnelRow(0, "unlabelled", "none", self.unlabelled)]
        for step, (rule, step_codes) in enumerate(steps, 1):
            counts = np.bincount(step_codes, minlength=len(self.labels)).tolist()
            for label, count in zip(self.labels, counts, strict=True):
                # A zero is worth showing only for a class, and for a rule that the user chose.
                if count or (label in self.classes and rule not in STANDING_RULES):
                    rows.append(FunnelRow(step, rule, label, count))
        return rows


def store_pass(store: Store, outcome: Pass) -> int:
    """Stores a pass and returns its id. One with the same recipe and the same verdicts is stored once."""
    funnel = outcome.funnel()
    fingerprint = hashlib.sha256(to_json([to_json(outcome.recipe), funnel]).encode())
    for column in ("tweet", "rule"):
        fingerprint.update(outcome.facts[column].tobytes())
    return store.passes.add(fingerprint.hexdigest(), outcome.recipe, funnel, _dropped_tweets(outcome))


def _dropped_tweets(outcome: Pass) -> Iterator[Columns]:
    """Batches of dropped tweets, each with the name of its rule."""
    dropped = np.flatnonzero(outcome.facts["rule"] != KEPT)
    names = np.array(outcome.rules, object)
    for start in range(0, len(dropped), _ROWS_PER_INSERT):
        rows = dropped[start : start + _ROWS_PER_INSERT]
        yield {"tweet": outcome.facts["tweet"][rows], "rule": names[outcome.facts["rule"][rows]].tolist()}
