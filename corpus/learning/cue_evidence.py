"""When a model may see cues. They are evidence of what people think, and a leak of what cues decided."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from corpus.learning.examples import Examples
from corpus.runtime.digests import digest
from corpus.scheme import POSITIVE, RULE, UNKNOWN
from corpus.store import Store
from corpus.store.records import in_batches
from corpus.text.scanner import Scanner, texts_with_cues

# A model has a weight for each of these, and then for each of some columns that the cues' names are hashed into.
KINDS_OF_CUES = ("smiling bracket", "positive", "negative")
CUE_COLUMNS = len(KINDS_OF_CUES) + 256

_BRACKETS = (")", "))")  # often mere politeness
_NEARLY_ALL = 0.9
_SAMPLED = 1000


def cue_features(texts: Sequence[str], scanner: Scanner, polarities: Mapping[str, str]) -> Any:
    """A sparse matrix of the cues that each text has."""

    @cache
    def columns_of(cue: str) -> list[int]:
        polarity = polarities.get(cue)
        kind = "smiling bracket" if cue in _BRACKETS and polarity == POSITIVE else polarity
        own = len(KINDS_OF_CUES) + digest(cue) % (CUE_COLUMNS - len(KINDS_OF_CUES))
        return [KINDS_OF_CUES.index(kind), own] if kind in KINDS_OF_CUES else [own]

    rows = [
        sorted({column for span in cues for column in columns_of(span.cue)})
        for cues in scanner.scan(texts).cues.by_text()
    ]
    columns = np.fromiter(chain.from_iterable(rows), np.int32)
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csr_matrix((np.ones(len(columns), np.float32), columns, starts), (len(texts), CUE_COLUMNS))


def texts_of(store: Store, examples: Examples) -> list[str]:
    batches = (store.tweets.fetch(ids, "id", "text") for ids in in_batches(np.sort(examples["tweet"])))
    texts = {tweet: text for rows in batches for tweet, text in rows}
    return [texts.get(tweet, "") for tweet in examples["tweet"].tolist()]


def may_be_made_by_cues(store: Store, examples: Examples, scanner: Scanner) -> bool:
    """Any rule's labels may be. Those of unknown origin are taken to be if nearly all their tweets have a cue.

    A user's function sees the cues too, and one that reads both words and cues would pass that test.
    """
    if RULE in examples["origin"]:
        return True
    given = texts_of(store, examples[examples["origin"] == UNKNOWN][:_SAMPLED])
    return bool(given) and int(np.count_nonzero(scanner.scan(given).cues.lengths)) >= _NEARLY_ALL * len(given)


def with_their_cues(store: Store, examples: Examples) -> Examples:
    """The same examples, with their texts as people saw them."""
    seen = examples.copy()
    seen["text"] = texts_with_cues(texts_of(store, examples))
    return seen
