"""corpus.analysis"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from corpus.api.arguments import Names, listed
from corpus.frames import to_frame
from corpus.pipeline.context import Context
from corpus.store.snapshots import find_snapshot

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Stats:
    """`tags` is keyed by contrast (polarity, emotion) and level (pos, tags, bigrams)."""

    sizes: DataFrame
    growth: DataFrame
    growth_verdict: str
    tags: dict[tuple[str, str], DataFrame]


@dataclass(frozen=True)
class Audit:
    leaks: bool
    checks: DataFrame
    authors: DataFrame
    cues: DataFrame | None  # where there are human labels


@dataclass(frozen=True)
class Analysis:
    _context: Context

    def stats(self, snapshot: str) -> Stats:
        """Sizes by class, the growth of unique lemmas, and tags compared between classes."""
        from corpus.analysis import profile
        from corpus.terms.token_table import load_tokens

        table = load_tokens(self._context.store, find_snapshot(self._context.store, snapshot))
        tags = {
            (contrast, level): profile.compare_tags(table, level, contrast)
            for contrast in profile.contrasts_in(table)
            for level in profile.TAG_LEVELS
        }
        curve = profile.growth(table)
        return Stats(profile.sizes(table), curve, profile.growth_verdict(curve), tags)

    def trends(self, snapshot: str, terms: Names, *, unit: str = "lemma", by: str = "month") -> DataFrame:
        """The share of tweets that hold each term, by month or year."""
        from corpus.analysis.trends import term_shares

        return term_shares(self._context.store, find_snapshot(self._context.store, snapshot), listed(terms), unit, by)

    def changes(self, old: str, new: str, *, unit: str = "lemma", n: int = 1, top: int | None = 15) -> DataFrame:
        """Terms that are new, gone, or have changed polarity between two snapshots."""
        from corpus.analysis.trends import term_changes

        store = self._context.store
        return term_changes(store, find_snapshot(store, old), find_snapshot(store, new), unit, n, top)

    def concordance(
        self,
        snapshot: str,
        query: str,
        *,
        label: str | None = None,
        since: str | None = None,
        until: str | None = None,
        width: int = 6,
        limit: int | None = 30,
    ) -> DataFrame:
        """Keyword in context, for a query such as `не lemma=любить pos=NOUN`. `until` is exclusive."""
        from corpus.analysis.concordance import concordance

        store = self._context.store
        return concordance(store, find_snapshot(store, snapshot), query, label, since, until, width, limit)

    def audit(self, snapshot: str, *, human: str | None = None) -> Audit:
        """Leaks and confounds. Cues are measured against the labeller `human`, or the snapshot's own if not distant."""
        from corpus.analysis.audit import LEAK, Check, audit, prolific_authors
        from corpus.analysis.cue_quality import cue_checks, cue_quality
        from corpus.pipeline.labellers import COMPUTED, stored_labellers

        store = self._context.store
        with store.reading(), self._context.track("Auditing", None):
            frozen = find_snapshot(store, snapshot)
            own = (one["name"] for one in frozen.recipe["labellers"] if one["kind"] not in COMPUTED)
            human = human or next((name for name in own if name in stored_labellers(store)), None)
            cues = cue_quality(store, human) if human else None
            checks = audit(store, frozen) + (cue_checks(cues, human or "") if cues is not None else [])
            authors = prolific_authors(store, frozen)
        return Audit(any(check.status == LEAK for check in checks), to_frame(Check._fields, checks), authors, cues)
