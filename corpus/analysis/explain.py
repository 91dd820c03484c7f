"""What the pipeline would make of one text."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from corpus.filters.rules import TWEET_RULES, rules_for
from corpus.filters.tweet_rules import RULE_COLUMNS, Candidates
from corpus.labels.computed import distant_labels
from corpus.labels.new_tweets import LABELLING_COLUMNS
from corpus.options import FilterOptions
from corpus.readers.values import parse_text
from corpus.runtime.frames import to_frame
from corpus.runtime.results import Result
from corpus.russian.taggers import load_tagger
from corpus.russian.tokens import tag_spans
from corpus.store import Store
from corpus.store.batches import TweetBatch
from corpus.text.cues import NO_POLARITY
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
    """Labels, cleans, filters and tags a text as a batch of one, and stores nothing."""
    given = {"text": parse_text(storable(text)), "author": author and author.removeprefix("@"), "platform": "x"}
    tweet = TweetBatch.of({name: [given.get(name)] for name in (*LABELLING_COLUMNS, *RULE_COLUMNS)})
    cues = store.labels.cues()
    labels, evidence = distant_labels(cues, frozenset(store.labels.news_accounts()), tweet)
    scanned = tweet.scanned(cues.scanner)
    clean_text = scanned.clean_texts[0].as_py()
    cue_rows = [(span.text, span.cue, cues.polarities.get(span.cue, NO_POLARITY)) for span in scanned.cues.by_text()[0]]

    limits = FilterOptions().with_limits()
    candidate = Candidates(tweet, labels, cues)
    usual_rules = [name for name in rules_for("default", limits) if name in TWEET_RULES]
    verdicts = [(name, "drop" if TWEET_RULES[name](candidate, limits)[0] else "keep") for name in usual_rules]
    [tokens] = tag_spans(scanned.spans, load_tagger(tagger)).by_text()
    return Explanation(
        label=labels[0] or None,
        evidence=evidence[0].as_py() or None,
        clean_text=clean_text,
        split=split_of(duplicate_key(clean_text)),
        cues=to_frame(["text", "cue", "polarity"], cue_rows),
        verdicts=to_frame(["rule", "verdict"], verdicts),
        tokens=to_frame(["form", "kind", "lemma", "pos", "feats"], tokens),
    )
