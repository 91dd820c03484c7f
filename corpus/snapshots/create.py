"""Creating a snapshot: filtering a selection, tagging what is kept, and freezing it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from corpus.classes import Classes, in_coding_order
from corpus.errors import CorpusError, check_name
from corpus.filters.aliases import Aliases
from corpus.filters.between_tweets import splits_of
from corpus.filters.group_rules import KEPT, Facts
from corpus.filters.outcomes import Pass, store_pass
from corpus.filters.passes import run_pass
from corpus.filters.requests import PassRequest
from corpus.filters.rules import NOT_A_CLASS
from corpus.labels.task_facts import facts_of_tasks
from corpus.runtime.arrays import Ints
from corpus.russian.taggers import tagger_version
from corpus.russian.tagging import Tagging
from corpus.scheme import DISPUTED, OTHER_LABELS, PEOPLE, SPLITS
from corpus.selection import sources_of
from corpus.snapshots.freezing import freeze_recipe
from corpus.snapshots.verification import content_hash
from corpus.store import Store
from corpus.store.records import LATEST, Columns, Snapshot
from corpus.tagging.tagged_tweets import tag
from corpus.workspace import Workspace

_ROWS_PER_INSERT = 50_000


@dataclass(frozen=True)
class _Members:
    """The tweets that a pass kept. Every array has a row for each."""

    facts: Facts
    classes: Classes
    labels: Ints  # indexes `classes`
    splits: Ints  # indexes SPLITS
    split_keys: Ints
    winners: Ints  # indexes the pass's labellers
    origins: list[str]
    content_hash: str


def check_snapshot_name(name: str) -> None:
    check_name("a snapshot's", name, forbidden="+/\\")
    if name.endswith(LATEST):
        raise CorpusError(f"a snapshot's name cannot end in {LATEST}, which stands for the last version of another.")


def create_snapshot(workspace: Workspace, name: str, request: PassRequest, tagger: str) -> tuple[Snapshot, bool]:
    """Returns the snapshot, and whether it is new. A name that is taken must hold exactly this already."""
    store = workspace.store
    check_snapshot_name(name)
    tagger_version(tagger)  # refuses an unknown tagger before the long part
    if name not in store.snapshots.names() and (later := store.snapshots.versions(name)):
        raise CorpusError(f"{name!r} names a line of versions, whose latest is {later[-1].name}. Choose another name.")
    with store.writing():
        outcome = run_pass(workspace, request, tagger)
        members = _members(store, outcome)
        tagging = Tagging.current(tagger, outcome.cues.extra_cues)
        if name in store.snapshots.names():
            stored = store.snapshots.find(name)
            _check_same(store, stored, members, tagging)
            return stored, False

        tagger_id, _ = tag(workspace, tagging, members.facts["tweet"], outcome.tokenised)
        _say_what_is_no_class(store, outcome)
        recipe = _recipe(store, request, outcome, members, tagging)
        return _store_snapshot(store, name, request, outcome, members, recipe, tagger_id), True


def create_version(
    workspace: Workspace, previous: Snapshot, number: int, request: PassRequest, on_storing: Callable[[], None]
) -> Snapshot:
    """Freezes the next version of a line, or returns the previous one if it holds the same.

    `on_storing` runs in the transaction that stores it.
    """
    store = workspace.store
    name = f"{previous.line}.{number}"
    tagger = previous.recipe["tagging"]["tagger"]
    check_snapshot_name(name)
    with store.writing():
        outcome = run_pass(workspace, request, tagger)
        members = _members(store, outcome)
        if members.content_hash == previous.content_hash:
            return previous
        tagging = Tagging.current(tagger, outcome.cues.extra_cues)
        tagger_id, _ = tag(workspace, tagging, members.facts["tweet"], outcome.tokenised)
        _say_what_is_no_class(store, outcome)
        recipe = _recipe(store, request, outcome, members, tagging) | {"line": previous.line, "version": number}
        return _store_snapshot(store, name, request, outcome, members, recipe, tagger_id, on_storing)


def _members(store: Store, outcome: Pass) -> _Members:
    """Gathers what is frozen of the kept tweets, and refuses a pass that kept none."""
    is_kept = outcome.facts["rule"] == KEPT
    if not is_kept.any():
        raise CorpusError(f"the snapshot would be empty: {_why_empty(store, outcome)}")
    facts = np.compress(is_kept, outcome.facts)
    classes = in_coding_order(outcome.classes)
    class_of_label = np.array([classes.index(label) if label in classes else -1 for label in outcome.labels])
    labels = class_of_label[facts["label"]]
    split_keys = outcome.split_keys[is_kept]
    splits = splits_of(split_keys)
    winners = outcome.winners[is_kept]
    return _Members(
        facts=facts,
        classes=classes,
        labels=labels,
        splits=splits,
        split_keys=split_keys,
        winners=winners,
        origins=[outcome.labellers[index].origin for index in winners.tolist()],
        content_hash=content_hash(facts["digest"], labels, splits, classes),
    )


def _say_what_is_no_class(store: Store, outcome: Pass) -> None:
    if strays := sorted(set(outcome.labels) - {*outcome.classes, *OTHER_LABELS, DISPUTED}):
        store.say(f"These labels are no class, and stay out: {', '.join(strays[:10])}. See --classes of corpus ingest.")


def _why_empty(store: Store, outcome: Pass) -> str:
    if len(outcome.facts):
        dropped = Counter(outcome.rules[rule] for rule in outcome.facts["rule"].tolist())
        counts = ", ".join(f"{rule}: {count:,}" for rule, count in dropped.most_common())
        advice = " If its labels are classes of your own, ingest them with --classes." if NOT_A_CLASS in dropped else ""
        return f"the filters dropped every tweet ({counts}).{advice}"
    if not outcome.unlabelled:
        return "no tweet was selected."
    used = [labeller.name for labeller in outcome.labellers]
    others = [name for name in store.labels.labellers() if name not in used]
    advice = f" Try: --labels {others[0]}" if others else ""
    return f"none of the {outcome.unlabelled:,} selected tweets has a label from {', '.join(used)}.{advice}"


def _check_same(store: Store, snapshot: Snapshot, members: _Members, tagging: Tagging) -> None:
    """Refuses to give a stored snapshot's name to anything else."""
    if difference := _difference(store, snapshot, members, tagging):
        raise CorpusError(
            f"the snapshot {snapshot.name!r} exists with {difference}, and snapshots never change.\n"
            f"Choose another name, or first run: corpus snapshot drop {snapshot.name}"
        )


def _difference(store: Store, snapshot: Snapshot, members: _Members, tagging: Tagging) -> str | None:
    stored_tagging = Tagging.of(snapshot.recipe["tagging"])
    if snapshot.content_hash != members.content_hash:
        if snapshot.tweets != len(members.facts):
            return f"other content ({snapshot.tweets:,} tweets, where this would have {len(members.facts):,})"
        return "other content (as many tweets, but not the same ones, labels or splits)"
    if stored_tagging != tagging and not _cleans_alike(store, snapshot, tagging):
        return "other content (its texts were cleaned by other rules or cues)"
    if stored_tagging.tagger != tagging.tagger:
        return "another tagger"
    if set(members.origins) != {row.origin for row in store.members.counts(snapshot, "origin")}:
        return "labels of another origin"
    return None


def _cleans_alike(store: Store, snapshot: Snapshot, tagging: Tagging) -> bool:
    """Whether this tagging's scanner gives every member the clean text that was frozen."""
    scanner = tagging.make_scanner()
    batches = store.members.column_batches(snapshot, "text", "clean_text")
    return all(scanner.clean_texts(texts) == list(clean_texts) for _, texts, clean_texts in batches)


def _recipe(store: Store, request: PassRequest, outcome: Pass, members: _Members, tagging: Tagging) -> dict[str, Any]:
    """The pass's recipe, with the versions and sources that the snapshot was made with."""
    # No notice or label here says why such tweets are out, so the next version must be told.
    told = {"given_exclusions": True} if request.deleted or request.held_out else {}
    return outcome.recipe | {
        **told,
        "tagging": vars(tagging),
        "senticorpus": version("senticorpus"),
        "last_source": store.sources.last_id(),
        "last_tweet": store.tweets.last_id(),
        "source_ids": sources_of(store, request.selection),
        "emoji": version("emoji"),
        "tasks": facts_of_tasks(store, outcome.recipe["labellers"]),
        "keeps_cues": _people_saw_cues(outcome, members),
    }


def _people_saw_cues(outcome: Pass, members: _Members) -> bool:
    """Whether every member's label is a person's who saw its cues. They are then evidence, and give nothing away."""
    labellers = [outcome.recipe["labellers"][index] for index in np.unique(members.winners)]
    return all(labeller["origin"] == PEOPLE and not labeller["settings"].get("hide_cues") for labeller in labellers)


def _store_snapshot(
    store: Store,
    name: str,
    request: PassRequest,
    outcome: Pass,
    members: _Members,
    recipe: dict[str, Any],
    tagger_id: int,
    on_storing: Callable[[], None] = lambda: None,
) -> Snapshot:
    """Stores the pass, the members and the recipe, all or none."""
    with store.transaction():
        store.snapshots.add(
            name,
            _member_batches(members, outcome.aliases),
            store_pass(store, outcome),
            content_hash=members.content_hash,
            recipe=recipe,
            tweets=len(members.facts),
            tagger=tagger_id,
        )
        snapshot = store.snapshots.find(name)
        freeze_recipe(store, snapshot, request, outcome)
        on_storing()
    store.tweets.analyse()
    return snapshot


def _member_batches(members: _Members, aliases: Aliases) -> Iterator[Columns]:
    for start in range(0, len(members.facts), _ROWS_PER_INSERT):
        rows = slice(start, start + _ROWS_PER_INSERT)
        yield {
            "tweet": members.facts["tweet"][rows].tolist(),
            "label": [members.classes[label] for label in members.labels[rows].tolist()],
            "split": [SPLITS[split] for split in members.splits[rows].tolist()],
            "origin": members.origins[rows],
            "duplicate_key": members.split_keys[rows].tolist(),
            **aliases.missing_from(members.facts[rows]),
        }
