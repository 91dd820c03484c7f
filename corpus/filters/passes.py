"""The one runner of filter rules: it applies them in order, and stores each pass with its verdicts."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.deletion.withdrawal import apply_notices
from corpus.filters.aliases import Aliases
from corpus.filters.group_rules import GROUP_RULES, KEPT, Facts
from corpus.filters.rule_runner import RuleRunner, TweetJudging
from corpus.filters.tweet_rules import TWEET_RULES, rules_for
from corpus.identity.families import Families, FamilyKeys, families, load_family_keys, peoples_family_keys, related
from corpus.identity.versions import superseded
from corpus.labels.computed import catch_up, is_computed, set_up
from corpus.labels.labellers import COMPUTED
from corpus.labels.new_tweets import AfterLabelling, read_new_tweets
from corpus.options import FilterOptions, LabelOptions
from corpus.runtime.arrays import Mask
from corpus.runtime.digests import to_json
from corpus.scheme import CLASSES, COMPUTED_ORIGINS, PEOPLE, SPLITS
from corpus.selection import Codes, Selection, label_codes, matching, select, sources_of
from corpus.store import Store
from corpus.store.records import Labeller
from corpus.tagging.tokenised import SpanSpool
from corpus.text.cues import CueTable
from corpus.text.folding import split_of
from corpus.workspace import Workspace

DELETED = "deleted"
HELD_OUT = "held_out"
CHAIN = "chain"
_SHOWN_IF_THEY_DROP = (DELETED, HELD_OUT, "not_a_class", CHAIN)
_SIZING_RULES = ("author_cap", "balance")  # they count what all other rules have left
_ROWS_PER_INSERT = 50_000


@dataclass(frozen=True)
class PassRequest:
    """`deleted` and `held_out` are digests of tweets that a recipe leaves out, whatever this database knows of them."""

    selection: Selection = field(default_factory=Selection)
    labellers: Sequence[str] = ("distant",)
    options: FilterOptions = field(default_factory=FilterOptions)
    deleted: Collection[int] = ()
    held_out: Collection[int] = ()

    def check(self, store: Store) -> None:
        if self.selection.where:
            matching(store, self.selection.where, 0)


@dataclass(frozen=True)
class Pass:
    """`facts` has a row for each labelled tweet. Its label indexes `labels`; its rule `rules`, or is KEPT."""

    recipe: dict[str, Any]
    cues: CueTable
    labellers: list[Labeller]
    labels: list[str]
    rules: tuple[str, ...]
    facts: Facts
    winners: Codes  # for each row, the labeller that gave its label
    split_keys: NDArray[np.int64]
    aliases: Aliases
    unlabelled: int
    selected: Mask  # by collection or source, whatever the condition says
    is_withdrawn: Mask

    def dropped_by(self, rule: str) -> Facts:
        return np.compress(self.facts["rule"] == self.rules.index(rule), self.facts)

    def funnel(self) -> list[tuple[int, str, str, int]]:
        """Step, rule, label and tweets: all that were labelled, those that each rule dropped, those kept."""
        rules = self.facts["rule"]
        labels = self.facts["label"]
        steps = [("labelled", labels), *((rule, labels[rules == place]) for place, rule in enumerate(self.rules))]
        return [(0, "unlabelled", "none", self.unlabelled)] + [
            (step, rule, self.labels[code], int(count))
            for step, (rule, codes) in enumerate([*steps, ("kept", labels[rules == KEPT])], 1)
            for code, count in enumerate(np.bincount(codes, minlength=len(self.labels)))
            if count or (self.labels[code] in CLASSES and rule not in _SHOWN_IF_THEY_DROP)
        ]


def splits_of(split_keys: NDArray[np.int64]) -> NDArray[np.intp]:
    """Places in SPLITS."""
    return np.array([SPLITS.index(split_of(digit)) for digit in range(10)])[split_keys % 10]


def run_pass(workspace: Workspace, request: PassRequest, for_tagger: tuple[str, SpanSpool] | None = None) -> Pass:
    """Decides, and stores nothing but the labels that it needs. Hold the writer's lock around it.

    `for_tagger` names a tagger, and where to leave the spans of the possible members that it has yet to tag.
    """
    store = workspace.store
    options = request.options
    request.check(store)
    apply_notices(store)
    labellers = [
        set_up(store, name, LabelOptions()) if is_computed(store, name) else store.labels.labeller(name)
        for name in request.labellers
    ]
    # Other labels get no filters, so that test sets stay whole.
    preset = options.filters or ("default" if any(one.origin in COMPUTED_ORIGINS for one in labellers) else "none")
    chosen = rules_for(preset, options)
    limits = options.with_limits()
    cues = _cues(store, labellers)
    rules = _in_order(chosen)

    selected = in_sources = select(store, replace(request.selection, where=None), withdrawn_too=True)
    judging = TweetJudging(workspace, RuleRunner(limits, cues, rules, _are_computed(labellers)), selected, for_tagger)
    _label(workspace, labellers, judging)
    is_withdrawn = _withdrawn(store, request, len(selected))
    is_superseded = superseded(store, selected & ~is_withdrawn)
    if request.selection.where:  # after labelling, which a condition may look at
        selected = selected & matching(store, request.selection.where, len(selected))

    labels, codes, winners = label_codes(store, request.labellers, len(selected))
    candidates = np.flatnonzero(selected & (codes >= 0))
    facts = judging.finish(candidates, labels, codes)
    origins = np.array([labeller.origin for labeller in labellers])[winners[candidates]]
    facts["is_peoples"] = origins == PEOPLE
    facts["is_superseded"] = is_superseded[candidates]
    facts["rule"][is_withdrawn[candidates]] = rules.index(DELETED)
    aliases = Aliases.learn(store, sources_of(store, request.selection), facts)
    if aliases.ids:
        facts["author"] = aliases.authors(facts)

    is_shown = ~is_withdrawn[candidates]
    shown = facts[is_shown]
    keys = facts["key"].copy()
    bridges = _bridges(workspace, selected & (codes < 0) & ~is_withdrawn, cues)
    found = families(shown, bridges, near_copies=options.near_copies)
    keys[is_shown] = found.keys(shown["key"])
    is_held = _held_out(workspace, request, shown, bridges, np.isin(origins[is_shown], COMPUTED_ORIGINS), cues)
    shown["rule"][is_held] = rules.index(HELD_OUT)
    _apply_group_rules(shown, rules, limits, found, splits_of(keys[is_shown]))
    facts["rule"][is_shown] = shown["rule"]

    return Pass(
        recipe=_recipe(store, request.selection, labellers, preset, chosen, limits),
        cues=cues,
        labellers=labellers,
        labels=labels,
        rules=rules,
        facts=facts,
        winners=winners[candidates],
        split_keys=keys,
        aliases=aliases,
        unlabelled=int(selected.sum()) - len(candidates),
        selected=in_sources,
        is_withdrawn=is_withdrawn,
    )


def _in_order(chosen: Sequence[str]) -> tuple[str, ...]:
    """The chosen rules among those that always apply."""
    return (
        DELETED,
        HELD_OUT,
        *(rule for rule in chosen if rule in TWEET_RULES),
        "not_a_class",
        *(rule for rule in chosen if rule in GROUP_RULES and rule not in _SIZING_RULES),
        CHAIN,
        *(rule for rule in chosen if rule in _SIZING_RULES),
    )


def _are_computed(labellers: list[Labeller]) -> bool:
    return all(labeller.kind in COMPUTED for labeller in labellers)


def _cues(store: Store, labellers: list[Labeller]) -> CueTable:
    """A cue that the user has added leaves every clean text, whoever gave the labels."""
    tables = [one.cues if one.kind in COMPUTED else store.labels.cues() for one in labellers]
    return CueTable(tables[0].polarities, tuple(sorted({cue for table in tables for cue in table.extra_cues})))


def _label(workspace: Workspace, labellers: list[Labeller], judging: TweetJudging) -> None:
    """The first labeller's labels stand whatever the others say, so its tweets are judged as they are labelled."""
    for place, labeller in enumerate(labellers):
        catch_up(workspace, labeller, None if place else AfterLabelling(judging.work_for, judging.take))
    read_new_tweets(workspace)


def _withdrawn(store: Store, request: PassRequest, size: int) -> Mask:
    mask = np.zeros(size, bool)
    mask[list(store.notices.withdrawn())] = True
    mask[list(store.tweets.by_digest(request.deleted).values())] = True
    return mask


def _bridges(workspace: Workspace, unlabelled: Mask, cues: CueTable) -> FamilyKeys:
    """A version without a label can still be what ties a retweet to a copy."""
    relatives = np.array(workspace.store.tweets.with_relatives() if unlabelled.any() else [], int)
    bridges = load_family_keys(workspace, np.sort(relatives[unlabelled[relatives]]), cues.extra_cues)
    # Which tweets have relatives depends on the rest of the database, so their likeness to others must not count.
    bridges["word_pairs"] = b""
    return bridges


def _held_out(
    workspace: Workspace, request: PassRequest, facts: Facts, bridges: FamilyKeys, is_computed: Mask, cues: CueTable
) -> Mask:
    """The tweets under a computed label that are of one family with a tweet that people labelled."""
    is_held = np.isin(facts["digest"], list(request.held_out))
    if request.options.held_out and is_computed.any():
        theirs = peoples_family_keys(workspace, cues.extra_cues)
        is_held |= is_computed & related(facts, theirs, request.options.near_copies, bridges)
    return is_held


def _apply_group_rules(
    facts: Facts, rules: tuple[str, ...], limits: FilterOptions, found: Families, splits: NDArray[np.intp]
) -> None:
    for place, rule in enumerate(rules):
        left = np.flatnonzero(facts["rule"] == KEPT)
        if rule in GROUP_RULES and len(left):
            facts["rule"][left[GROUP_RULES[rule](facts[left], limits)]] = place
        elif rule == CHAIN:
            facts["rule"][_across_splits(left, found, splits)] = place


def _across_splits(rows: NDArray[np.intp], found: Families, splits: NDArray[np.intp]) -> NDArray[np.intp]:
    """Where a chain of near copies was cut between two splits, the tweets on the side that is nearer to train."""
    is_dropped = np.zeros(len(rows), bool)
    for split in range(1, len(SPLITS)):
        is_dropped |= found.across_a_cut(rows[splits[rows] == split])[rows] & (splits[rows] < split)
    return rows[is_dropped]


def _recipe(
    store: Store,
    selection: Selection,
    labellers: list[Labeller],
    preset: str,
    rules: tuple[str, ...],
    limits: FilterOptions,
) -> dict[str, Any]:
    thresholds = {name: value for name, value in vars(limits).items() if name not in ("where", "filters")}
    return {
        "collections": sorted(selection.collections),
        "sources": sorted(source.name for source in store.sources.all() if source.id in selection.sources),
        "where": selection.where,
        "labellers": [
            {"name": one.name, "kind": one.kind, "origin": one.origin, "settings": _settings_of(store, one)}
            for one in labellers
        ],
        "filters": {"preset": preset, "rules": rules, **thresholds},
    }


def _settings_of(store: Store, labeller: Labeller) -> dict[str, Any]:
    task = store.tasks.all().get(labeller.name)
    return labeller.settings | {"hide_cues": True} if task and task.settings["hide_cues"] else labeller.settings


def store_pass(store: Store, outcome: Pass) -> int:
    """Its id. A pass with the same recipe and the same verdicts is stored once."""
    funnel = outcome.funnel()
    identity = hashlib.sha256(to_json([to_json(outcome.recipe), funnel]).encode())
    for column in ("tweet", "rule"):
        identity.update(outcome.facts[column].tobytes())
    is_dropped = outcome.facts["rule"] != KEPT
    tweets = outcome.facts["tweet"][is_dropped].tolist()
    places = outcome.facts["rule"][is_dropped].tolist()
    dropped = zip(tweets, map(outcome.rules.__getitem__, places), strict=True)
    verdicts = iter(lambda: list(islice(dropped, _ROWS_PER_INSERT)), [])
    return store.passes.add(identity.hexdigest(), outcome.recipe, funnel, verdicts)
