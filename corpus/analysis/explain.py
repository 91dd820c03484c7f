"""What the pipeline would make of one text."""

from dataclasses import dataclass

import pandas as pd

from corpus.frames import to_frame
from corpus.morphology.taggers import load_tagger
from corpus.morphology.tokens import tag_text
from corpus.options import FilterOptions
from corpus.pipeline.batches import storable
from corpus.pipeline.label import distant_labels
from corpus.pipeline.labellers import current_cues, news_accounts_of
from corpus.pipeline.rules import TWEET_RULES, Candidate
from corpus.readers.values import parse_text
from corpus.results import Result
from corpus.store import Store
from corpus.store.records import StoredTweet
from corpus.text.folding import duplicate_key, split_of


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
    text, cues = parse_text(storable(text)), current_cues(store)
    accounts = frozenset(news_accounts_of(store.labels.labellers().get("distant")))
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
