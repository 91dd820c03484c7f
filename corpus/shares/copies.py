"""Which stored tweets are copies of one another: retweets, and texts that begin alike."""

import numpy as np

from corpus.runtime.arrays import Ints
from corpus.store.batches import TweetBatch
from corpus.store.records import PackedTweets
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
        batches = store.tweets.packed_batches(range(len(known), len(keys)), ["text"])
        with workspace.track("Finding copies", len(keys) - len(known)) as advance:
            for tweets, their_keys in workspace.workers.map(_keys_of, (packed for _, packed in batches)):
                keys[tweets] = their_keys
                advance(len(tweets))
        for first in range(len(known), len(keys), _PER_ROW) if may_write else ():
            store.groups.add_copy_keys(first, keys[first : first + _PER_ROW].astype(_PACKED).tobytes())
    return keys


def _keys_of(packed: PackedTweets) -> tuple[Ints, Ints]:
    """The tweets' ids and keys. A text without letters is a copy of nothing, so its id is its key."""
    tweets = TweetBatch.unpacked(packed)
    clean_texts = zip(tweets.ids.tolist(), scanner_for().clean_texts(tweets["text"]), strict=True)
    keys = [duplicate_key(text) if any(map(str.isalpha, text)) else tweet for tweet, text in clean_texts]
    return tweets.ids, np.array(keys, np.int64)
