"""corpus.filter"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from corpus.filters.function_rules import FunctionRule, GivenRules, function_rules
from corpus.filters.funnel import funnel
from corpus.filters.outcomes import store_pass
from corpus.filters.passes import run_pass
from corpus.filters.requests import PassRequest
from corpus.options import FilterOptions, Names, listed
from corpus.selection import Selection
from corpus.workspace import Feature

if TYPE_CHECKING:
    from pandas import DataFrame


class Filtering(Feature):
    def filter(
        self,
        *,
        labels: Names | None = None,
        collections: Names | None = None,
        where: str | None = None,
        filters: str | None = None,
        min_length: int | None = None,
        min_cyrillic: float | None = None,
        max_per_author: int | None = None,
        balance: bool = False,
        near_copies: float = 0.7,
        held_out: bool = True,
        rules: GivenRules | None = None,
    ) -> DataFrame:
        """Run and store a filter pass. Returns its funnel, with the pass's id in the last column."""
        request = pass_request(labels, collections, FilterOptions.among(locals()), rules=function_rules(rules))
        with self._store.writing():
            stored = store_pass(self._store, run_pass(self._workspace, request))
        return funnel(self._store, stored).assign(**{"pass": stored})


def pass_request(
    labels: Names | None,
    collections: Names | None,
    options: FilterOptions,
    sources: Iterable[int] = (),
    rules: Sequence[FunctionRule] = (),
) -> PassRequest:
    """The pass that a method's arguments ask for."""
    selection = Selection(listed(collections), sorted(set(sources)), options.where)
    return PassRequest(selection, listed(labels) or ["distant"], options, function_rules=rules)
