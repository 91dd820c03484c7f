"""The one runner of filter rules: it applies them in order, and stores each pass with its verdicts."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpus.classes import CLASSES
from corpus.digests import digest, to_json
from corpus.options import FilterOptions
from corpus.pipeline.aliases import Aliases
from corpus.pipeline.group_rules import FACTS, GROUP_RULES, Facts
from corpus.pipeline.identity import author_key
from corpus.pipeline.kinship import families, family_keys, load_ties, peoples_ties, ties_of
from corpus.pipeline.label import find_entities, up_to_date
from corpus.pipeline.labellers import COMPUTED, GIVEN, cues_of, current_cues
from corpus.pipeline.rules import TWEET_RULES, Candidate, mixed, rules_for
from corpus.pipeline.selection import Mask, Selection, label_codes, matching, select, sources_of
from corpus.pipeline.withdrawal import settle
from corpus.pipeline.workspace import Workspace
from corpus.store import Store
from corpus.store.records import Labeller, Row, in_batches
from corpus.text.cues import CueTable

KEPT = -1
_UNKNOWN_TIME = 2**62  # sorts after every date
_SHOWN_IF_THEY_DROP = ("deleted", "held_out", "not_a_class")
_ROWS_PER_INSERT = 50_000


class _Stored(NamedTuple):
    id: int
    text: str
    lang: str | None
    truncated: int | None
    digest: int
    tweet_id: int | None
    post_id: str | None
    repost_of: str | None
    first_version: int | None
    platform: str
    author: str | None
    author_id: int | None
    account: str | None
    created_at: str | None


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


def run_pass(workspace: Workspace, request: PassRequest) -> Pass:
    """Decides, and stores nothing but the labels that it needs. Hold the writer's lock around it."""
    store, options = workspace.store, request.options
    request.check(store)
    settle(store)
    labellers = [up_to_date(workspace, name) for name in request.labellers]
    find_entities(workspace)
    selected = select(store, request.selection, withdrawn_too=True)  # after labelling, which a condition may look at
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
    labels, codes, is_given = label_codes(store, request.labellers, len(selected))
    candidates = np.flatnonzero(selected & (codes >= 0))

    # A distant labeller has looked for mixed cues already.
    judge = partial(_judge, limits, cues, labels, rules, any(one.kind not in COMPUTED for one in labellers))
    batches = (
        (list(map(tuple, store.tweets.fetch(ids, *_Stored._fields))), codes[ids].tolist())
        for ids in in_batches(candidates)
    )
    facts, done = np.empty(len(candidates), FACTS), 0
    with workspace.track("Filtering", len(candidates)) as advance:
        for part in workspace.workers.map(judge, batches):
            facts[done : (done := done + len(part))] = part
            advance(len(part))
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


def _judge(
    limits: FilterOptions,
    cues: CueTable,
    labels: list[str],
    rules: tuple[str, ...],
    rescan: bool,
    batch: tuple[list[Row], list[int]],
) -> Facts:
    checks = [(place, TWEET_RULES[rule]) for place, rule in enumerate(rules) if rule in TWEET_RULES]
    unmixed_checks = checks if rescan else [(place, check) for place, check in checks if check is not mixed]
    scanner, not_a_class = cues.scanner, rules.index("not_a_class")
    facts = []
    for tweet, code in zip(map(_Stored._make, batch[0]), batch[1], strict=True):
        text, created_at = tweet.text, tweet.created_at
        candidate = Candidate(text, scanner.clean(text), labels[code], tweet.lang, tweet.truncated)
        is_class = candidate.label in CLASSES
        rule = KEPT if is_class else not_a_class
        for place, check in unmixed_checks if is_class else checks:
            if check(candidate, limits, cues):
                rule = place
                break
        is_on_x = tweet.platform == "x"
        ties = ties_of(scanner, candidate.clean_text, text, tweet.post_id, tweet.repost_of, tweet.first_version)
        author = author_key(tweet.platform, tweet.author, tweet.author_id, tweet.account)
        handle = digest(tweet.author.lower()) if tweet.author and is_on_x else 0
        time = int(created_at.replace("-", "").replace(" ", "").replace(":", "")) if created_at else _UNKNOWN_TIME
        is_retweet = (tweet.repost_of is not None and tweet.platform != "vk") or text.startswith("RT @")
        facts.append(
            (
                *ties,
                tweet.digest,
                tweet.tweet_id or 0,
                author,
                handle,
                time,
                tweet.id,
                code,
                len(text),
                is_retweet,
                rule,
            )
        )
    return np.array(facts, FACTS)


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
