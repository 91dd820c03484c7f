"""The first half of a filter pass: labelling the selected tweets, and applying the rules that need no other tweet."""

from dataclasses import dataclass, replace

import numpy as np

from corpus.filters.fact_collector import FactCollector
from corpus.filters.group_rules import Facts
from corpus.filters.requests import PassRequest, Plan, has_origin
from corpus.filters.rule_runner import RuleRunner
from corpus.filters.rules import DELETED
from corpus.identity.family_keys import FamilyKeys
from corpus.identity.versions import superseded
from corpus.labels.computed import catch_up
from corpus.labels.labellers import COMPUTED_KINDS
from corpus.labels.new_tweets import read_new_tweets
from corpus.runtime.arrays import Mask
from corpus.scheme import PEOPLE
from corpus.selection import Codes, label_codes, matching, select
from corpus.store import Store
from corpus.store.records import Labeller
from corpus.tagging.tokenised import Tokenised
from corpus.workspace import Workspace


@dataclass(frozen=True)
class LabelledTweets:
    """The selected tweets that have a label. The masks are by tweet, and other arrays have a row for each."""

    facts: Facts
    family_keys: FamilyKeys
    tokenised: list[Tokenised]
    labels: list[str]
    winners: Codes
    in_sources: Mask
    is_unlabelled: Mask  # selected, but no candidate
    is_withdrawn: Mask


def label_and_filter_each(workspace: Workspace, plan: Plan, tagger: str | None) -> LabelledTweets:
    """Brings the labels up to date, and applies the rules that need no other tweet."""
    store = workspace.store
    request = plan.request
    in_sources = select(store, replace(request.selection, where=None), withdrawn_too=True)
    size = len(in_sources)
    trusts_labels = all(labeller.kind in COMPUTED_KINDS for labeller in plan.labellers)
    runner = RuleRunner(plan.limits, plan.cues, plan.rules, plan.classes, trusts_labels)
    collector = FactCollector(workspace, runner, in_sources, tagger)
    _label_new_tweets(workspace, plan.labellers, collector)

    is_withdrawn = _withdrawn(store, request, size)
    is_superseded = superseded(store, in_sources & ~is_withdrawn)
    selected = in_sources
    if request.selection.where:  # after labelling, which a condition may look at
        selected = in_sources & matching(store, request.selection.where, size)

    labels, codes, winners = label_codes(store, request.labellers, size)
    tweets = np.flatnonzero(selected & (codes >= 0))
    facts, family_keys = collector.finish(tweets, labels, codes)
    facts["is_peoples"] = has_origin(plan.labellers, winners[tweets], [PEOPLE])
    facts["is_superseded"] = is_superseded[tweets]
    facts["rule"][is_withdrawn[tweets]] = plan.rules.index(DELETED)
    return LabelledTweets(
        facts=facts,
        family_keys=family_keys,
        tokenised=collector.tokenised,
        labels=labels,
        winners=winners[tweets],
        in_sources=in_sources,
        is_unlabelled=selected & (codes < 0),
        is_withdrawn=is_withdrawn,
    )


def _label_new_tweets(workspace: Workspace, labellers: list[Labeller], collector: FactCollector) -> None:
    first, *others = labellers
    # The first labeller's labels stand whatever the others say, so its tweets are filtered as they are labelled.
    catch_up(workspace, first, collector.after_labelling)
    for labeller in others:
        catch_up(workspace, labeller)
    read_new_tweets(workspace)  # for their entities, if no labeller has read them


def _withdrawn(store: Store, request: PassRequest, size: int) -> Mask:
    """The tweets that are withdrawn here, or that the request's recipe calls deleted."""
    mask = np.zeros(size, bool)
    mask[list(store.notices.withdrawn())] = True
    mask[list(store.tweets.by_digest(request.deleted).values())] = True
    return mask
