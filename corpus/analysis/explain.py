"""What the pipeline would make of one text."""

from dataclasses import dataclass

import pandas as pd

from corpus.filters.tweet_rules import TWEET_RULES, Candidate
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
    text = parse_text(storable(text))
    cues = store.labels.cues()
    accounts = frozenset(store.labels.news_accounts())
    labelled = distant_labels(cues, accounts, [StoredTweet(0, text, author and author.removeprefix("@"))])
    _, label, evidence = labelled[0] if labelled else (0, None, None)
    candidate = Candidate(text, cues.scanner.clean(text), label or "")
    limits = FilterOptions().with_limits()
    return Explanation(
        label,
        evidence,
        candidate.clean_text,
        split_of(duplicate_key(candidate.clean_text)),
        to_frame(
            ["text", "cue", "polarity"], [(cue.text, cue.cue, cues.polarity(cue)) for cue in cues.scanner.cues(text)]
        ),
        to_frame(
            ["rule", "verdict"],
            [(name, "drop" if rule(candidate, limits, cues) else "keep") for name, rule in TWEET_RULES.items()],
        ),
        to_frame(["form", "kind", "lemma", "pos", "feats"], tag_text(text, cues.scanner, load_tagger(tagger))),
    )
