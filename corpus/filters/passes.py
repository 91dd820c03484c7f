"""A filter pass: applying the rules in order, and storing their verdicts."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpus.classes import Classes, shared_classes
from corpus.deletion.withdrawal import apply_notices
from corpus.filters.aliases import Aliases
from corpus.filters.fact_collector import FactCollector
from corpus.filters.function_rules import FunctionRule, apply_function_rule
from corpus.filters.group_rules import KEPT, Facts
from corpus.filters.rule_runner import RuleRunner
from corpus.filters.rules import CHAIN, DELETED, GROUP_RULES, HELD_OUT, STANDING_RULES, rules_for, with_standing_rules
from corpus.identity.families import Families, families, load_family_keys, peoples_family_keys, related
from corpus.identity.family_keys import FamilyKeys
from corpus.identity.versions import superseded
from corpus.labels.computed import catch_up, is_computed, set_up
from corpus.labels.labellers import COMPUTED_KINDS
from corpus.labels.new_tweets import read_new_tweets
from corpus.labels.task_facts import RANDOM, way_of_drawing
from corpus.options import FilterOptions, LabelOptions
from corpus.runtime.arrays import Mask
from corpus.runtime.digests import to_json
from corpus.runtime.memory import release_freed_memory
from corpus.scheme import COMPUTED_ORIGINS, PEOPLE, SPLITS
from corpus.selection import Codes, Selection, label_codes, matching, select, sources_of
from corpus.store import Store
from corpus.store.records import Labeller
from corpus.tagging.tokenised import Tokenised
from corpus.text.cues import CueTable
from corpus.text.folding import split_of
from corpus.workspace import Workspace

_ROWS_PER_INSERT = 50_000


@dataclass(frozen=True)
class PassRequest:
    """Which tweets to filter, under whose labels, and by which rules.

    `deleted` and `held_out` are digests of tweets that a recipe leaves out, whatever this database knows of them.
    """

    selection: Selection = field(default_factory=Selection)
    labellers: Sequence[str] = ("distant",)
    options: FilterOptions = field(default_factory=FilterOptions)
    deleted: Collection[int] = ()
    held_out: Collection[int] = ()
    function_rules: Sequence[FunctionRule] = ()

    def check(self, store: Store) -> None:
        """Refuses a condition that the database cannot run."""
        if self.selection.where:
            matching(store, self.selection.where, 0)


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


@dataclass(frozen=True)
class _Plan:
    """A request with its defaults filled in."""

    request: PassRequest
    labellers: list[Labeller]
    classes: Classes
    cues: CueTable
    preset: str
    chosen: tuple[str, ...]  # the rules that the recipe lists
    rules: tuple[str, ...]  # those, and the ones that always apply
    limits: FilterOptions


@dataclass(frozen=True)
class _Candidates:
    """The selected tweets that have a label. The masks are by tweet, and other arrays have a row for each."""

    facts: Facts
    family_keys: FamilyKeys
    tokenised: list[Tokenised]
    labels: list[str]
    winners: Codes
    in_sources: Mask
    is_unlabelled: Mask  # selected, but no candidate
    is_withdrawn: Mask


def splits_of(split_keys: NDArray[np.int64]) -> NDArray[np.intp]:
    """Each key's split, as an index into SPLITS."""
    return np.array([SPLITS.index(split_of(digit)) for digit in range(10)])[split_keys % 10]


def run_pass(workspace: Workspace, request: PassRequest, tagger: str | None = None) -> Pass:
    """Labels the selected tweets and decides which to keep. `store_pass` stores the verdicts.

    Hold the writer's lock around it.
    """
    store = workspace.store
    request.check(store)
    apply_notices(store)
    plan = _plan(store, request)
    candidates = _label_and_filter_each(workspace, plan, tagger)
    release_freed_memory()
    aliases = _unify_authors(store, request.selection, candidates.facts)
    split_keys = _filter_groups(workspace, plan, candidates)
    return Pass(
        recipe=_recipe(store, plan),
        cues=plan.cues,
        labellers=plan.labellers,
        classes=plan.classes,
        labels=candidates.labels,
        rules=plan.rules,
        facts=candidates.facts,
        winners=candidates.winners,
        split_keys=split_keys,
        aliases=aliases,
        unlabelled=int(candidates.is_unlabelled.sum()),
        in_sources=candidates.in_sources,
        is_withdrawn=candidates.is_withdrawn,
        tokenised=candidates.tokenised,
    )


def _plan(store: Store, request: PassRequest) -> _Plan:
    """Sets up the labellers, and chooses the rules."""
    labellers = [
        set_up(store, name, LabelOptions()) if is_computed(store, name) else store.labels.labeller(name)
        for name in request.labellers
    ]
    classes = shared_classes({labeller.name: labeller.classes for labeller in labellers})
    preset = request.options.filters or _default_preset(labellers)
    chosen = rules_for(preset, request.options)
    return _Plan(
        request=request,
        labellers=labellers,
        classes=tuple(name for name in classes if any(name in labeller.classes for labeller in labellers)),
        cues=_cues(store, labellers),
        preset=preset,
        chosen=chosen,
        rules=with_standing_rules(chosen, [rule.name for rule in request.function_rules]),
        limits=request.options.with_limits(),
    )


def _default_preset(labellers: list[Labeller]) -> str:
    """Only computed labels are filtered unasked, so that test sets stay whole."""
    return "default" if any(labeller.origin in COMPUTED_ORIGINS for labeller in labellers) else "none"


def _cues(store: Store, labellers: list[Labeller]) -> CueTable:
    """The first labeller's cue table, with every labeller's own cues: they leave clean text, whoever gave the label."""
    tables = [labeller.cues if labeller.kind in COMPUTED_KINDS else store.labels.cues() for labeller in labellers]
    extra_cues = {cue for table in tables for cue in table.extra_cues}
    return CueTable(tables[0].polarities, tuple(sorted(extra_cues)))


def _label_and_filter_each(workspace: Workspace, plan: _Plan, tagger: str | None) -> _Candidates:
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
    facts["is_peoples"] = _has_origin(plan.labellers, winners[tweets], [PEOPLE])
    facts["is_superseded"] = is_superseded[tweets]
    facts["rule"][is_withdrawn[tweets]] = plan.rules.index(DELETED)
    return _Candidates(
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


def _has_origin(labellers: list[Labeller], winners: Codes, origins: Collection[str]) -> Mask:
    """For each row, whether the labeller that gave its label has one of these origins."""
    return np.array([labeller.origin in origins for labeller in labellers])[winners]


def _unify_authors(store: Store, selection: Selection, facts: Facts) -> Aliases:
    """Gives each author one key in `facts`, whether their tweets name them by handle or by id."""
    aliases = Aliases.learn(store, sources_of(store, selection), facts)
    if aliases.ids:
        facts["author"] = aliases.authors(facts)
    return aliases


def _filter_groups(workspace: Workspace, plan: _Plan, candidates: _Candidates) -> NDArray[np.int64]:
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

    has_computed_label = _has_origin(plan.labellers, candidates.winners[is_shown], COMPUTED_ORIGINS)
    is_held_out = np.isin(shown["digest"], list(plan.request.held_out))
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


def _related_to_peoples(workspace: Workspace, plan: _Plan, family_keys: FamilyKeys, bridges: FamilyKeys) -> Mask:
    """The rows whose family people have labelled."""
    peoples_keys = peoples_family_keys(workspace, plan.cues.extra_cues)
    return related(family_keys, peoples_keys, plan.request.options.near_copies, bridges)


def _apply_function_rules(workspace: Workspace, plan: _Plan, facts: Facts, labels: list[str]) -> None:
    """Shows each of the user's rules the rows that the earlier ones have left."""
    for rule in plan.request.function_rules:
        left = np.flatnonzero(facts["rule"] == KEPT)
        is_dropped = apply_function_rule(workspace, rule, facts[left], labels)
        facts["rule"][left[is_dropped]] = plan.rules.index(rule.name)


def _apply_group_rules(plan: _Plan, facts: Facts, their_families: Families, splits: NDArray[np.intp]) -> None:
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


def _recipe(store: Store, plan: _Plan) -> dict[str, Any]:
    selection = plan.request.selection
    thresholds = {name: value for name, value in vars(plan.limits).items() if name not in ("where", "filters")}
    filters = {"preset": plan.preset, "rules": plan.chosen, **thresholds}
    if plan.request.function_rules:
        filters["functions"] = [{"name": rule.name, "version": rule.version} for rule in plan.request.function_rules]
    return {
        "collections": sorted(selection.collections),
        "sources": sorted(source.name for source in store.sources.all() if source.id in selection.sources),
        "where": selection.where,
        "labellers": [_frozen_labeller(store, labeller) for labeller in plan.labellers],
        "filters": filters,
    }


def _frozen_labeller(store: Store, labeller: Labeller) -> dict[str, Any]:
    """A labeller as a recipe describes it."""
    settings = labeller.settings
    task = store.tasks.all().get(labeller.name)
    if task and task.settings["hide_cues"]:
        settings = settings | {"hide_cues": True}
    if task and way_of_drawing(task.settings) != RANDOM:
        settings = settings | {"drawn": way_of_drawing(task.settings)}
    return {"name": labeller.name, "kind": labeller.kind, "origin": labeller.origin, "settings": settings}


def store_pass(store: Store, outcome: Pass) -> int:
    """Stores a pass and returns its id. One with the same recipe and the same verdicts is stored once."""
    funnel = outcome.funnel()
    fingerprint = hashlib.sha256(to_json([to_json(outcome.recipe), funnel]).encode())
    for column in ("tweet", "rule"):
        fingerprint.update(outcome.facts[column].tobytes())
    return store.passes.add(fingerprint.hexdigest(), outcome.recipe, funnel, _dropped_tweets(outcome))


def _dropped_tweets(outcome: Pass) -> Iterator[list[tuple[int, str]]]:
    """Batches of dropped tweets, each with the name of its rule."""
    dropped = np.flatnonzero(outcome.facts["rule"] != KEPT)
    for start in range(0, len(dropped), _ROWS_PER_INSERT):
        rows = dropped[start : start + _ROWS_PER_INSERT]
        tweets = outcome.facts["tweet"][rows].tolist()
        rules = map(outcome.rules.__getitem__, outcome.facts["rule"][rows].tolist())
        yield list(zip(tweets, rules, strict=True))
