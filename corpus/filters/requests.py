"""What a filter pass is asked to do, with its defaults filled in, and as a recipe describes it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from corpus.classes import Classes, shared_classes
from corpus.filters.function_rules import FunctionRule
from corpus.filters.rules import rules_for, with_standing_rules
from corpus.labels.computed import is_computed, set_up
from corpus.labels.labellers import COMPUTED_KINDS
from corpus.labels.task_facts import RANDOM, way_of_drawing
from corpus.options import FilterOptions, LabelOptions
from corpus.runtime.arrays import Mask
from corpus.scheme import COMPUTED_ORIGINS
from corpus.selection import Codes, Selection, matching
from corpus.store import Store
from corpus.store.records import Labeller
from corpus.text.cues import CueTable


@dataclass(frozen=True)
class PassRequest:
    """Which tweets to filter, under whose labels, and by which rules.

    `deleted` and `held_out` are digests of tweets that a recipe leaves out, whatever this database knows of them.
    The recipe cannot name the relatives of held-out tweets that came after `held_out_through`, so those are sought.
    """

    selection: Selection = field(default_factory=Selection)
    labellers: Sequence[str] = ("distant",)
    options: FilterOptions = field(default_factory=FilterOptions)
    deleted: Collection[int] = ()
    held_out: Collection[int] = ()
    function_rules: Sequence[FunctionRule] = ()
    held_out_through: int | None = None

    def check(self, store: Store) -> None:
        """Refuses a condition that the database cannot run."""
        if self.selection.where:
            matching(store, self.selection.where, 0)


@dataclass(frozen=True)
class Plan:
    """A request with its defaults filled in."""

    request: PassRequest
    labellers: list[Labeller]
    classes: Classes
    cues: CueTable
    preset: str
    chosen: tuple[str, ...]  # the rules that the recipe lists
    rules: tuple[str, ...]  # those, and the ones that always apply
    limits: FilterOptions


def plan_of(store: Store, request: PassRequest) -> Plan:
    """Sets up the labellers, and chooses the rules."""
    labellers = [
        set_up(store, name, LabelOptions()) if is_computed(store, name) else store.labels.labeller(name)
        for name in request.labellers
    ]
    classes = shared_classes({labeller.name: labeller.classes for labeller in labellers})
    preset = request.options.filters or _default_preset(labellers)
    chosen = rules_for(preset, request.options)
    return Plan(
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


def has_origin(labellers: list[Labeller], winners: Codes, origins: Collection[str]) -> Mask:
    """For each row, whether the labeller that gave its label has one of these origins."""
    return np.array([labeller.origin in origins for labeller in labellers])[winners]


def recipe_of(store: Store, plan: Plan) -> dict[str, Any]:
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
