"""Reading stored tweets in batches."""

import numpy as np
import pytest

from corpus.store import tweets
from corpus.store.batches import TweetBatch


@pytest.mark.parametrize("ids", [range(1, 61), np.arange(1, 61, 2)])
def test_long_texts_after_short_ones_do_not_make_a_large_batch(corpus, monkeypatch, ids):
    monkeypatch.setattr(tweets, "_FIRST_PACKED", 10)
    monkeypatch.setattr(tweets, "_MOST_PACKED_TEXT", 5000)
    texts = [f"да {number}" if number < 30 else f"{number} {'я' * 1000}" for number in range(60)]
    corpus.ingest([{"text": text} for text in texts])

    batches = list(corpus._store.tweets.packed_batches(ids, ["text"]))
    unpacked = [TweetBatch.unpacked(packed) for _, packed in batches]
    assert [list(batch_ids) for batch_ids, _ in batches] == [batch.ids.tolist() for batch in unpacked]
    assert [text for batch in unpacked for text in batch["text"].to_pylist()] == [texts[row - 1] for row in ids]
    assert max(len("".join(batch["text"].to_pylist()).encode()) for batch in unpacked) <= 5000
