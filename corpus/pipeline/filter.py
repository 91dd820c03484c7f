"""The one runner of filter rules: it applies them in order, and stores each pass with its verdicts."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.classes import CLASSES
from corpus.digests import to_json
from corpus.options import FilterOptions, LabelOptions
from corpus.pipeline.aliases import Aliases
from corpus.pipeline.group_rules import GROUP_RULES, KEPT, Facts
from corpus.pipeline.judging import Judge, Judging
from corpus.pipeline.kinship import families, family_keys, load_ties, peoples_ties
from corpus.pipeline.label import catch_up, is_computed, set_up
from corpus.pipeline.labellers import COMPUTED, GIVEN, cues_of, current_cues
from corpus.pipeline.new_tweets import Sequel, read_new_tweets
from corpus.pipeline.rules import TWEET_RULES, rules_for
from corpus.pipeline.selection import Mask, Selection, label_codes, matching, select, sources_of
from corpus.pipeline.tokenised import Carried
from corpus.pipeline.withdrawal import settle
from corpus.pipeline.workspace import Workspace
from corpus.store import Store
from corpus.store.records import Labeller
from corpus.text.cues import CueTable

_SHOWN_IF_THEY_DROP = ("deleted", "held_out", "not_a_class")
_ROWS_PER_INSERT = 50_000


@dataclass(frozen=True)
class PassRequest:
    selection: Selection = field(default_factory=Selection)
    labellers: Sequence[str] = ("distant",)
    options: FilterOptions = field(default_factory=FilterOptions)

    def check(self, store: Store) -> None:
        if self.selection.where:
            matching(store, self.selection.where, 0)


@dataclass(frozen=True)
class Pass:
    """`facts` has a row for each labelled tweet. Its label indexes `labels`; its rule `rules`, or is KEPT."""

    recipe: dict[str, Any]
    cues: CueTable
    labels: list[str]
    rules: tuple[str, ...]
    facts: Facts
    family_keys: NDArray[np.int64]
    aliases: Aliases
    unlabelled: int

    def funnel(self) -> list[tuple[int, str, str, int]]:
        """Step, rule, label and tweets: all that were labelled, those that each rule dropped, those kept."""
        rules, labels = self.facts["rule"], self.facts["label"]
        steps = [("labelled", labels), *((rule, labels[rules == place]) for place, rule in enumerate(self.rules))]
        return [(0, "unlabelled", "none", self.unlabelled)] + [
            (step, rule, self.labels[code], int(count))
            for step, (rule, codes) in enumerate([*steps, ("kept", labels[rules == KEPT])], 1)
            for code, count in enumerate(np.bincount(codes, minlength=len(self.labels)))
            if count or (self.labels[code] in CLASSES and rule not in _SHOWN_IF_THEY_DROP)
        ]


def run_pass(workspace: Workspace, request: PassRequest, for_tagger: tuple[str, Carried] | None = None) -> Pass:
    """Decides, and stores nothing but the labels that it needs. Hold the writer's lock around it.

    `for_tagger` names a tagger, and where to leave the spans of the possible members that it has yet to tag.
    """
    store, options = workspace.store, request.options
    request.check(store)
    settle(store)
    labellers = [
        set_up(store, name, LabelOptions()) if is_computed(store, name) else store.labels.labeller(name)
        for name in request.labellers
    ]
    # Labels from outside get no filters, so that test sets stay whole.
    preset = options.filters or ("none" if all(one.kind in GIVEN for one in labellers) else "default")
    chosen, limits, cues = rules_for(preset, options), options.with_limits(), _cues(store, labellers)
    rules = (
        "deleted",
        *["held_out"] * options.held_out,
        *(rule for rule in chosen if rule in TWEET_RULES),
        "not_a_class",
        *(rule for rule in chosen if rule in GROUP_RULES),
    )
    selected = select(store, replace(request.selection, where=None), withdrawn_too=True)
    judge = Judge(limits, cues, rules, all(one.kind in COMPUTED for one in labellers))
    judging = Judging(workspace, judge, selected, for_tagger)
    # The first labeller's labels stand whatever the others say, so its tweets are judged as they are labelled.
    for place, labeller in enumerate(labellers):
        catch_up(workspace, labeller, None if place else Sequel(judging.work_for, judging.take))
    read_new_tweets(workspace)
    if request.selection.where:  # after labelling, which a condition may look at
        selected = selected & matching(store, request.selection.where, len(selected))
    labels, codes, is_given = label_codes(store, request.labellers, len(selected))
    candidates = np.flatnonzero(selected & (codes >= 0))
    facts = judging.finish(candidates, labels, codes)

    is_shown = ~np.isin(facts["tweet"], list(store.notices.withdrawn()))
    facts["rule"][~is_shown] = rules.index("deleted")
    keys = facts["key"].copy()
    may_be_held = options.held_out & ~is_given[facts["tweet"][is_shown]]
    keys[is_shown], is_held = _families(workspace, facts[is_shown], selected & (codes < 0), cues, may_be_held)
    if is_held.any():
        facts["rule"][np.flatnonzero(is_shown)[is_held]] = rules.index("held_out")
    aliases = Aliases.learn(store, sources_of(store, request.selection), facts)
    if aliases.ids:
        facts["author"] = aliases.authors(facts)
    for place, rule in enumerate(rules):
        if rule in GROUP_RULES and len(left := np.flatnonzero(facts["rule"] == KEPT)):
            facts["rule"][left[GROUP_RULES[rule](facts[left], limits)]] = place
    filters = {"preset": preset, "rules": chosen} | {
        name: value for name, value in vars(limits).items() if name not in ("where", "filters")
    }
    recipe = _recipe(store, request.selection, labellers) | {"filters": filters}
    return Pass(recipe, cues, labels, rules, facts, keys, aliases, int(selected.sum()) - len(candidates))


def _cues(store: Store, labellers: list[Labeller]) -> CueTable:
    """A cue that the user has added leaves every clean text, whoever gave the labels."""
    tables = [cues_of(one) if one.kind in COMPUTED else current_cues(store) for one in labellers]
    return CueTable(tables[0].polarities, tuple(sorted({cue for table in tables for cue in table.extra_cues})))


def _families(
    workspace: Workspace, facts: Facts, unlabelled: Mask, cues: CueTable, may_be_held: Mask
) -> tuple[NDArray[np.int64], Mask]:
    """Each tweet's family key, and whether it is held out."""
    relatives = np.array(workspace.store.tweets.with_relatives() if unlabelled.any() else [], int)
    # A version without a label can still be what ties a retweet to a copy.
    bridges = load_ties(workspace, np.sort(relatives[unlabelled[relatives]]), cues.extra_cues)
    keys = family_keys(families(facts, bridges)[: len(facts)], facts["key"])
    if not may_be_held.any() or not len(held := peoples_ties(workspace, cues.extra_cues)):
        return keys, np.zeros(len(facts), bool)
    numbers = families(facts, bridges, held)
    return keys, may_be_held & np.isin(numbers[: len(facts)], numbers[-len(held) :])


def _recipe(store: Store, selection: Selection, labellers: list[Labeller]) -> dict[str, Any]:
    return {
        "collections": sorted(selection.collections),
        "sources": sorted(source.name for source in store.sources.all() if source.id in selection.sources),
        "where": selection.where,
        "labellers": [{"name": one.name, "kind": one.kind, "settings": one.settings} for one in labellers],
    }


def store_pass(store: Store, outcome: Pass) -> int:
    """Its id. A pass with the same recipe and the same verdicts is stored once."""
    funnel = outcome.funnel()
    identity = hashlib.sha256(to_json([to_json(outcome.recipe), funnel]).encode())
    for column in ("tweet", "rule"):
        identity.update(outcome.facts[column].tobytes())
    dropped = outcome.facts[["tweet", "rule"]][outcome.facts["rule"] != KEPT]
    verdicts = (
        [(tweet, outcome.rules[rule]) for tweet, rule in dropped[start : start + _ROWS_PER_INSERT].tolist()]
        for start in range(0, len(dropped), _ROWS_PER_INSERT)
    )
    return store.passes.add(identity.hexdigest(), outcome.recipe, funnel, verdicts)
