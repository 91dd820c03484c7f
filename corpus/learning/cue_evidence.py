"""When a model may see cues. They are evidence of what people think, and a leak of what cues decided."""

import numpy as np

from corpus.learning.examples import Examples
from corpus.scheme import RULE, UNKNOWN
from corpus.store import Store
from corpus.store.records import in_batches
from corpus.text.scanner import Scanner

_NEARLY_ALL = 0.9
_SAMPLED = 1000


def _texts_of(store: Store, examples: Examples) -> list[str]:
    batches = (store.tweets.fetch(ids, "id", "text") for ids in in_batches(np.sort(examples["tweet"])))
    texts = {tweet: text for rows in batches for tweet, text in rows}
    return [texts.get(tweet, "") for tweet in examples["tweet"].tolist()]


def may_be_made_by_cues(store: Store, examples: Examples, scanner: Scanner) -> bool:
    """Any rule's labels may be. Those of unknown origin are taken to be if nearly all their tweets have a cue."""
    if RULE in examples["origin"]:
        return True
    given = _texts_of(store, examples[examples["origin"] == UNKNOWN][:_SAMPLED])
    return bool(given) and sum(bool(scanner.cues(text)) for text in given) >= _NEARLY_ALL * len(given)


def with_their_cues(store: Store, examples: Examples, scanner: Scanner) -> Examples:
    """The same examples, with their texts as people saw them."""
    seen = examples.copy()
    seen["text"] = list(map(scanner.with_cues, _texts_of(store, examples)))
    return seen
