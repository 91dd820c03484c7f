"""What the pipeline would make of one text."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from corpus.filters.rules import TWEET_RULES, rules_for
from corpus.filters.tweet_rules import Candidate
from corpus.labels.computed import distant_labels
from corpus.options import FilterOptions
from corpus.readers.values import parse_text
from corpus.runtime.frames import to_frame
from corpus.runtime.results import Result
from corpus.russian.taggers import load_tagger
from corpus.russian.tokens import tag_text
from corpus.store import Store
from corpus.store.records import StoredTweet
from corpus.text.folding import duplicate_key, split_of
from corpus.text.storable import storable

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Explanation(Result):
    label: str | None
    evidence: str | None
    clean_text: str
    split: str
    cues: pd.DataFrame
    verdicts: pd.DataFrame  # of the rules that need no other tweets
    tokens: pd.DataFrame


def explain(store: Store, text: str, author: str | None, tagger: str) -> Explanation:
    """Labels, cleans, filters and tags a text, and stores nothing."""
    text = parse_text(storable(text))
    cues = store.labels.cues()
    label, evidence = _label(store, text, author)
    candidate = Candidate(text, cues.scanner.clean(text), label or "")
    limits = FilterOptions().with_limits()
    cue_rows = [(span.text, span.cue, cues.polarity(span)) for span in cues.scanner.cues(text)]
    usual_rules = [name for name in rules_for("default", limits) if name in TWEET_RULES]
    verdicts = [(name, "drop" if TWEET_RULES[name](candidate, limits, cues) else "keep") for name in usual_rules]
    tokens = tag_text(text, cues.scanner, load_tagger(tagger))
    return Explanation(
        label=label,
        evidence=evidence,
        clean_text=candidate.clean_text,
        split=split_of(duplicate_key(candidate.clean_text)),
        cues=to_frame(["text", "cue", "polarity"], cue_rows),
        verdicts=to_frame(["rule", "verdict"], verdicts),
        tokens=to_frame(["form", "kind", "lemma", "pos", "feats"], tokens),
    )


def _label(store: Store, text: str, author: str | None) -> tuple[str | None, str | None]:
    """The distant label and its evidence, if the text gets one."""
    tweet = StoredTweet(0, text, author and author.removeprefix("@"))
    verdicts = distant_labels(store.labels.cues(), frozenset(store.labels.news_accounts()), [tweet])
    if not verdicts:
        return None, None
    _, label, evidence = verdicts[0]
    return label, evidence
