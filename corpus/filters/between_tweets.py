"""The second half of a filter pass: finding families, and applying the rules that compare tweets."""

import numpy as np
from numpy.typing import NDArray

from corpus.filters.each_tweet import LabelledTweets
from corpus.filters.function_rules import apply_function_rule
from corpus.filters.group_rules import KEPT, Facts
from corpus.filters.requests import Plan, has_origin
from corpus.filters.rules import CHAIN, GROUP_RULES, HELD_OUT
from corpus.identity.families import Families, families, load_family_keys, peoples_family_keys, related
from corpus.identity.family_keys import FamilyKeys
from corpus.runtime.arrays import Mask
from corpus.scheme import COMPUTED_ORIGINS, SPLITS
from corpus.text.cues import CueTable
from corpus.text.folding import split_of
from corpus.workspace import Workspace


def splits_of(split_keys: NDArray[np.int64]) -> NDArray[np.intp]:
    """Each key's split, as an index into SPLITS."""
    return np.array([SPLITS.index(split_of(digit)) for digit in range(10)])[split_keys % 10]


def filter_groups(workspace: Workspace, plan: Plan, candidates: LabelledTweets) -> NDArray[np.int64]:
    """Applies the rules that compare tweets, and writes their verdicts into the facts. Returns the split keys.

    Withdrawn tweets take no part: they join no family and displace no copy.
    """
    facts = candidates.facts
    is_shown = ~candidates.is_withdrawn[facts["tweet"]]
    shown = np.compress(is_shown, facts)
    family_keys = candidates.family_keys if is_shown.all() else candidates.family_keys[is_shown]
    bridges = _bridges(workspace, candidates.is_unlabelled & ~candidates.is_withdrawn, plan.cues)
    shown_families = families(family_keys, bridges, near_copies=plan.request.options.near_copies)
    split_keys = facts["key"].copy()
    split_keys[is_shown] = shown_families.keys(shown["key"])

    has_computed_label = has_origin(plan.labellers, candidates.winners[is_shown], COMPUTED_ORIGINS)
    is_held_out = np.isin(shown["digest"], list(plan.request.held_out))
    if plan.request.held_out_through is not None and is_held_out.any():
        is_later = shown["tweet"] > plan.request.held_out_through
        is_held_out |= is_later & has_computed_label & shown_families.related_to(np.flatnonzero(is_held_out))
    if plan.request.options.held_out and has_computed_label.any():
        is_held_out |= has_computed_label & _related_to_peoples(workspace, plan, family_keys, bridges)
    shown["rule"][is_held_out] = plan.rules.index(HELD_OUT)

    _apply_function_rules(workspace, plan, shown, candidates.labels)
    _apply_group_rules(plan, shown, shown_families, splits_of(split_keys[is_shown]))
    facts["rule"][is_shown] = shown["rule"]
    return split_keys


def _bridges(workspace: Workspace, is_unlabelled: Mask, cues: CueTable) -> FamilyKeys:
    """The family keys of unlabelled tweets that have relatives. Such a version can be what ties a retweet to a copy."""
    relatives = np.array(workspace.store.tweets.with_relatives() if is_unlabelled.any() else [], int)
    bridges = load_family_keys(workspace, relatives[is_unlabelled[relatives]], cues.extra_cues)
    # Which tweets have relatives depends on the rest of the database, so their likeness to others must not count.
    bridges["word_pairs"] = b""
    return bridges


def _related_to_peoples(workspace: Workspace, plan: Plan, family_keys: FamilyKeys, bridges: FamilyKeys) -> Mask:
    """The rows whose family people have labelled."""
    peoples_keys = peoples_family_keys(workspace, plan.cues.extra_cues)
    return related(family_keys, peoples_keys, plan.request.options.near_copies, bridges)


def _apply_function_rules(workspace: Workspace, plan: Plan, facts: Facts, labels: list[str]) -> None:
    """Shows each of the user's rules the rows that the earlier ones have left."""
    for rule in plan.request.function_rules:
        left = np.flatnonzero(facts["rule"] == KEPT)
        is_dropped = apply_function_rule(workspace, rule, facts[left], labels)
        facts["rule"][left[is_dropped]] = plan.rules.index(rule.name)


def _apply_group_rules(plan: Plan, facts: Facts, their_families: Families, splits: NDArray[np.intp]) -> None:
    """Shows each rule the rows that the earlier ones have left."""
    for index, rule in enumerate(plan.rules):
        left = np.flatnonzero(facts["rule"] == KEPT)
        if rule in GROUP_RULES and len(left):
            is_dropped = GROUP_RULES[rule](facts.take(left), plan.limits)
            facts["rule"][left[is_dropped]] = index
        elif rule == CHAIN:
            is_dropped = _chain(left, their_families, splits)
            facts["rule"][left[is_dropped]] = index


def _chain(rows: NDArray[np.intp], their_families: Families, splits: NDArray[np.intp]) -> Mask:
    """Drops near copies that a cut chain left in two splits, on the side that is nearer to train."""
    is_dropped = np.zeros(len(rows), bool)
    for split in range(1, len(SPLITS)):
        is_near_copy = their_families.across_a_cut(rows[splits[rows] == split])[rows]
        is_dropped |= is_near_copy & (splits[rows] < split)
    return is_dropped
