"""The one runner of filter rules: it applies them in order, and stores each pass with its verdicts."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import numpy as np

from corpus.classes import CLASSES
from corpus.digests import to_json
from corpus.pipeline.context import Context
from corpus.pipeline.group_rules import FACTS, GROUP_RULES, Facts
from corpus.pipeline.label import up_to_date
from corpus.pipeline.labellers import COMPUTED, Labeller
from corpus.pipeline.rules import TWEET_RULES, Candidate, Filters, mixed
from corpus.pipeline.selection import Selection, label_codes, matching, select
from corpus.pipeline.withdrawal import withdrawn
from corpus.store.database import Store, in_batches, now
from corpus.store.dialect import Row
from corpus.terms.token_table import author_key
from corpus.text.cues import CueTable
from corpus.text.folding import duplicate_key

KEPT = -1
_UNKNOWN_TIME = 2**62  # sorts after every date
_CANDIDATES = """
    SELECT id, text, lang, truncated, digest, tweet_id, retweet_of, first_version, author, author_id, created_at
    FROM tweets WHERE id IN :ids ORDER BY id"""


@dataclass(frozen=True)
class PassOptions:
    selection: Selection = field(default_factory=Selection)
    labellers: Sequence[str] = ("distant",)
    preset: str | None = None  # by the labels: none for imported ones, so that test sets stay whole
    min_length: int | None = None
    min_cyrillic: float | None = None
    max_per_author: int | None = None
    balance: bool = False

    def check(self, store: Store) -> None:
        Filters.of(self.preset or "none", self.min_length, self.min_cyrillic, self.max_per_author)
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
    unlabelled: int

    @property
    def kept(self) -> Facts:
        return np.compress(self.facts["rule"] == KEPT, self.facts)

    def funnel(self) -> list[tuple[int, str, str, int]]:
        """Step, rule, label and tweets: all that were labelled, those that each rule dropped, those kept."""
        rules, labels = self.facts["rule"], self.facts["label"]
        steps = [("labelled", labels), *((rule, labels[rules == place]) for place, rule in enumerate(self.rules))]
        return [(0, "unlabelled", "none", self.unlabelled)] + [
            (step, rule, self.labels[code], int(count))
            for step, (rule, codes) in enumerate([*steps, ("kept", labels[rules == KEPT])], 1)
            for code, count in enumerate(np.bincount(codes, minlength=len(self.labels)))
            if count or (self.labels[code] in CLASSES and rule not in ("deleted", "not_a_class"))
        ]


def run_pass(context: Context, options: PassOptions) -> Pass:
    """Decides, and stores nothing but the labels that it needs. Hold the writer's lock around it."""
    store = context.store
    options.check(store)
    labellers = [up_to_date(context, name) for name in options.labellers]
    selected = select(store, options.selection)  # after labelling, since the condition may look at labels
    preset = options.preset or ("default" if any(labeller.kind in COMPUTED for labeller in labellers) else "none")
    filters = Filters.of(preset, options.min_length, options.min_cyrillic, options.max_per_author, options.balance)
    cues = CueTable(
        labellers[0].cues.polarities, tuple(sorted({cue for one in labellers for cue in one.cues.extra_cues}))
    )
    labels, codes = label_codes(store, options.labellers, len(selected))
    candidates = np.flatnonzero(selected & (codes >= 0))
    own_rules = [rule for rule in filters.rules if rule in TWEET_RULES]
    rules = ("deleted", *own_rules, "not_a_class", *(rule for rule in filters.rules if rule in GROUP_RULES))

    # A distant labeller has looked for mixed cues already.
    rescan = any(labeller.kind not in COMPUTED for labeller in labellers)
    judge = partial(_judge, filters, cues, labels, rules, rescan)
    batches = ((store.rows(_CANDIDATES, ids=ids), codes[ids].tolist()) for ids in in_batches(candidates))
    facts, done = np.empty(len(candidates), FACTS), 0
    with context.track("Filtering", len(candidates)) as advance:
        for part in context.workers.map(judge, batches):
            facts[done : (done := done + len(part))] = part
            advance(len(part))
    facts["rule"][np.isin(facts["tweet"], list(withdrawn(store)))] = rules.index("deleted")
    for place, rule in enumerate(rules):
        if rule in GROUP_RULES and len(left := np.flatnonzero(facts["rule"] == KEPT)):
            facts["rule"][left[GROUP_RULES[rule](facts[left], filters)]] = place
    recipe = _recipe(store, options, labellers) | {"filters": {"preset": preset, **asdict(filters)}}
    return Pass(recipe, cues, labels, rules, facts, int(selected.sum()) - len(candidates))


def _recipe(store: Store, options: PassOptions, labellers: list[Labeller]) -> dict[str, Any]:
    selection = options.selection
    return {
        "collections": sorted(selection.collections),
        "sources": sorted(store.column("SELECT name FROM sources WHERE id IN :ids", ids=list(selection.sources))),
        "where": selection.where,
        "labellers": [{"name": one.name, "kind": one.kind, "settings": one.settings} for one in labellers],
    }


def _judge(
    filters: Filters,
    cues: CueTable,
    labels: list[str],
    rules: tuple[str, ...],
    rescan: bool,
    batch: tuple[list[Row], list[int]],
) -> Facts:
    checks = [(place, TWEET_RULES[rule]) for place, rule in enumerate(rules) if rule in TWEET_RULES]
    unmixed_checks = checks if rescan else [(place, check) for place, check in checks if check is not mixed]
    clean, not_a_class = cues.scanner.clean, rules.index("not_a_class")
    facts = []
    for row, code in zip(*batch, strict=True):
        (tweet, text, lang, truncated, digest, tweet_id, retweet_of, first_version, author, author_id, created_at) = row
        candidate = Candidate(text, clean(text), labels[code], lang, truncated)
        is_class = candidate.label in CLASSES
        rule = KEPT if is_class else not_a_class
        for place, check in unmixed_checks if is_class else checks:
            if check(candidate, filters, cues):
                rule = place
                break
        time = int(created_at.replace("-", "").replace(" ", "").replace(":", "")) if created_at else _UNKNOWN_TIME
        ids = (tweet_id or 0, retweet_of or 0, first_version or 0, author_key(author, author_id))
        is_retweet = retweet_of is not None or text.startswith("RT @")
        facts.append((duplicate_key(candidate.clean_text), digest, *ids, time, tweet, code, is_retweet, rule))
    return np.array(facts, FACTS)


def store_pass(store: Store, outcome: Pass) -> int:
    """Its id. A pass with the same recipe and the same verdicts is stored once."""
    recipe, funnel = to_json(outcome.recipe), outcome.funnel()
    identity = hashlib.sha256(to_json([recipe, funnel]).encode())
    for column in ("tweet", "rule"):
        identity.update(outcome.facts[column].tobytes())
    with store.transaction():
        if known := store.value("SELECT id FROM passes WHERE fingerprint = :identity", identity=identity.hexdigest()):
            return int(known)
        pass_id = store.add("passes", recipe=recipe, fingerprint=identity.hexdigest(), created_at=now())
        store.insert_rows("funnels", "step rule label tweets", funnel, **{"pass": pass_id})
        dropped = outcome.facts[["tweet", "rule"]][outcome.facts["rule"] != KEPT]
        for start in range(0, len(dropped), 50_000):
            rows = [(tweet, outcome.rules[rule]) for tweet, rule in dropped[start : start + 50_000].tolist()]
            store.insert_rows("dropped_tweets", "tweet rule", rows, **{"pass": pass_id})
    return pass_id
