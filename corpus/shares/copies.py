"""Which stored tweets are copies of one another: retweets, and texts that begin alike."""

import numpy as np

from corpus.runtime.arrays import Ints
from corpus.store.records import BATCH
from corpus.text.folding import duplicate_key
from corpus.text.scanner import scanner_for
from corpus.workspace import Workspace

_PACKED = np.dtype("<i8")
_PER_ROW = 500_000


def copy_keys(workspace: Workspace) -> Ints:
    """A key for each `tweets.id`. Those of new tweets are computed, and stored if we may write just now."""
    store = workspace.store
    with store.writing_if_free() as may_write:
        known = np.frombuffer(store.groups.copy_keys(), _PACKED)
        keys = np.concatenate([known, np.arange(len(known), store.tweets.last_id() + 1)])
        if len(keys) == len(known):
            return keys
        starts = range(len(known) - 1, len(keys) - 1, BATCH)
        batches = (store.tweets.between(start, min(start + BATCH, len(keys) - 1), "id", "text") for start in starts)
        with workspace.track("Finding copies", len(keys) - len(known)) as advance:
            for found in workspace.workers.map(_keys_of, (list(map(tuple, rows)) for rows in batches)):
                keys[list(found)] = list(found.values())
                advance(BATCH)
        for first in range(len(known), len(keys), _PER_ROW) if may_write else ():
            store.groups.add_copy_keys(first, keys[first : first + _PER_ROW].astype(_PACKED).tobytes())
    return keys


def _keys_of(tweets: list[tuple[int, str]]) -> dict[int, int]:
    """A text without letters is a copy of nothing."""
    clean_texts = ((tweet, scanner_for().clean(text)) for tweet, text in tweets)
    return {tweet: duplicate_key(text) for tweet, text in clean_texts if any(map(str.isalpha, text))}
