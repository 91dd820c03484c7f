"""When a model may see cues. They are evidence of what people think, and a leak of what cues decided."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from corpus.learning.examples import Examples
from corpus.runtime.columns import cells, distinct
from corpus.runtime.digests import digest
from corpus.scheme import POSITIVE, RULE, UNKNOWN
from corpus.store import Store
from corpus.store.records import in_batches
from corpus.terms.words import SplitTexts
from corpus.text.scanner import ScannedTexts, Scanner, texts_with_cues

# A model has a weight for each of these, and then for each of some columns that the cues' names are hashed into.
KINDS_OF_CUES = ("smiling bracket", "positive", "negative")
CUE_COLUMNS = len(KINDS_OF_CUES) + 256

_BRACKETS = (")", "))")  # often mere politeness
_NEARLY_ALL = 0.9
_SAMPLED = 1000


def cue_features(scanned: ScannedTexts, polarities: Mapping[str, str]) -> Any:
    """A sparse matrix of the cues that each text has."""
    names, ids = distinct(scanned.cues.column("cue"))
    cues = SplitTexts(cells(names), ids, scanned.cues.lengths)
    columns = np.zeros((len(cues.words), CUE_COLUMNS), bool)
    for row, cue in enumerate(cues.words):
        columns[row, _columns_of(cue, polarities.get(cue))] = True
    has_a_column = cues.matrix(np.ones(len(cues.ids), bool)) @ sparse.csr_matrix(columns)
    return has_a_column.sorted_indices().astype(np.float32)


def _columns_of(cue: str, polarity: str | None) -> list[int]:
    kind = "smiling bracket" if cue in _BRACKETS and polarity == POSITIVE else polarity
    own = len(KINDS_OF_CUES) + digest(cue) % (CUE_COLUMNS - len(KINDS_OF_CUES))
    return [KINDS_OF_CUES.index(kind), own] if kind in KINDS_OF_CUES else [own]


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
