"""corpus.analysis"""

from __future__ import annotations

from dataclasses import dataclass

from pandas import DataFrame

from corpus.analysis import profile
from corpus.analysis.audit import audit
from corpus.analysis.authors import prolific_authors
from corpus.analysis.checks import LEAK, Check
from corpus.analysis.concordance import concordance
from corpus.analysis.cue_quality import cue_checks, cue_quality, label_check
from corpus.analysis.trends import term_changes, term_shares
from corpus.classes import check_sentiment, is_sentiment
from corpus.errors import CorpusError
from corpus.options import Names, listed
from corpus.runtime.frames import to_frame
from corpus.runtime.results import Result
from corpus.scheme import COMPUTED_ORIGINS, whose_labels
from corpus.store.records import Snapshot
from corpus.terms.token_table import load_tokens
from corpus.workspace import Feature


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


class Analysis(Feature):
    def stats(self, snapshot: str) -> Stats:
        """Sizes by class, the growth of unique lemmas, and tags compared between classes."""
        table = load_tokens(self._store, self._store.snapshots.find(snapshot))
        tags = {
            (contrast, level): profile.compare_tags(table, level, contrast)
            for contrast in profile.contrasts_in(table)
            for level in profile.TAG_LEVELS
        }
        if not is_sentiment(table.classes):
            self._store.say("Tags are compared only between positive, negative and neutral, so they are left out.")
        curve = profile.growth(table)
        return Stats(profile.sizes(table), curve, profile.growth_verdict(curve), tags)

    def trends(self, snapshot: str, terms: Names, *, unit: str = "lemma", by: str = "month") -> DataFrame:
        """The share of tweets that hold each term, by month or year."""
        return term_shares(self._store, self._store.snapshots.find(snapshot), listed(terms), unit, by)

    def changes(self, old: str, new: str, *, unit: str = "lemma", n: int = 1, top: int | None = 15) -> DataFrame:
        """Terms that are new, gone, or have changed polarity between two snapshots."""
        store = self._store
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
        store = self._store
        return concordance(store, store.snapshots.find(snapshot), query, label, since, until, width, limit)

    def audit(self, snapshot: str, *, human: str | None = None) -> Audit:
        """Look for leaks and confounds. Cues are measured against `human`, or the snapshot's own people."""
        store = self._store
        with store.reading(), self._workspace.track("Auditing", None):
            frozen = store.snapshots.find(snapshot)
            human = self._people_to_compare_with(frozen, human)
            checks = audit(self._workspace, frozen)
            cues = None
            if human:
                cues = cue_quality(store, human)
                checks += [label_check(store, human), *cue_checks(cues, human)]
            authors = prolific_authors(store, frozen)
        return Audit(any(check.status == LEAK for check in checks), to_frame(Check._fields, checks), authors, cues)

    def _people_to_compare_with(self, snapshot: Snapshot, named: str | None) -> str | None:
        if not named and not is_sentiment(snapshot.classes):
            return None
        if not named:
            people = self._store.labels.people()
            return next((used["name"] for used in snapshot.recipe["labellers"] if used["name"] in people), None)
        check_sentiment(self._store.labels.labeller(named).classes, "measuring cues against people")
        origin = self._store.labels.labeller(named).origin
        if origin in COMPUTED_ORIGINS:
            raise CorpusError(f"--human takes people's labels, and {named!r} holds {whose_labels(origin)}.")
        return named
