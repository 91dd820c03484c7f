"""corpus.analysis"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from corpus.api.arguments import Names
from corpus.errors import CorpusError
from corpus.options import listed
from corpus.runtime.frames import to_frame
from corpus.runtime.results import Result
from corpus.scheme import COMPUTED_ORIGINS, whose_labels
from corpus.workspace import Workspace

if TYPE_CHECKING:
    from pandas import DataFrame

    from corpus.pages.report import Plot


@dataclass(frozen=True, repr=False)
class Stats(Result):
    """`tags` is keyed by contrast (polarity, emotion) and level (pos, tags, bigrams)."""

    sizes: DataFrame
    growth: DataFrame
    growth_verdict: str
    tags: dict[tuple[str, str], DataFrame]


@dataclass(frozen=True, repr=False)
class Audit(Result):
    leaks: bool
    checks: DataFrame
    authors: DataFrame
    cues: DataFrame | None  # where there are human labels


@dataclass(frozen=True)
class Analysis:
    _workspace: Workspace

    def stats(self, snapshot: str) -> Stats:
        """Sizes by class, the growth of unique lemmas, and tags compared between classes."""
        from corpus.analysis import profile
        from corpus.terms.token_table import load_tokens

        table = load_tokens(self._workspace.store, self._workspace.store.snapshots.find(snapshot))
        tags = {
            (contrast, level): profile.compare_tags(table, level, contrast)
            for contrast in profile.contrasts_in(table)
            for level in profile.TAG_LEVELS
        }
        curve = profile.growth(table)
        return Stats(profile.sizes(table), curve, profile.growth_verdict(curve), tags)

    def plots(self, snapshot: str) -> list[Plot]:
        """The report's plots, each with its name, caption and SVG."""
        from corpus.pages.report import plots_of

        return plots_of(self._workspace.store, self._workspace.store.snapshots.find(snapshot))

    def trends(self, snapshot: str, terms: Names, *, unit: str = "lemma", by: str = "month") -> DataFrame:
        """The share of tweets that hold each term, by month or year."""
        from corpus.analysis.trends import term_shares

        return term_shares(
            self._workspace.store, self._workspace.store.snapshots.find(snapshot), listed(terms), unit, by
        )

    def changes(self, old: str, new: str, *, unit: str = "lemma", n: int = 1, top: int | None = 15) -> DataFrame:
        """Terms that are new, gone, or have changed polarity between two snapshots."""
        from corpus.analysis.trends import term_changes

        store = self._workspace.store
        return term_changes(store, store.snapshots.find(old), store.snapshots.find(new), unit, n, top)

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

        store = self._workspace.store
        return concordance(store, store.snapshots.find(snapshot), query, label, since, until, width, limit)

    def audit(self, snapshot: str, *, human: str | None = None) -> Audit:
        """Leaks and confounds. Cues are measured against the labeller `human`, or the snapshot's if people's."""
        from corpus.analysis.audit import audit, prolific_authors
        from corpus.analysis.checks import LEAK, Check
        from corpus.analysis.cue_quality import cue_checks, cue_quality, label_check

        pass

        store = self._workspace.store
        with store.reading(), self._workspace.track("Auditing", None):
            frozen = store.snapshots.find(snapshot)
            own = (one["name"] for one in frozen.recipe["labellers"])
            human = human or next((name for name in own if name in store.labels.people()), None)
            if human and (origin := store.labels.labeller(human).origin) in COMPUTED_ORIGINS:
                raise CorpusError(f"--human takes people's labels, and {human!r} holds {whose_labels(origin)}.")
            cues = cue_quality(store, human) if human else None
            checks = audit(self._workspace, frozen)
            checks += [label_check(store, human), *cue_checks(cues, human)] if human and cues is not None else []
            authors = prolific_authors(store, frozen)
        return Audit(any(check.status == LEAK for check in checks), to_frame(Check._fields, checks), authors, cues)
