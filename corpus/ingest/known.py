"""The records of a batch that are stored already."""

from corpus.ingest.batches import Batch
from corpus.store import Store


def find_known(store: Store, batch: Batch) -> dict[int, int]:
    """Finds the stored rows of a batch's tweets, by digest. They are looked up by X's id where they have one."""
    tweet_ids = batch.column("tweet_id")
    digests = batch.column("digest")
    digests_without_id = []
    if not all(tweet_ids):
        digests_without_id = [digest for digest, tweet_id in zip(digests, tweet_ids, strict=True) if not tweet_id]
    candidates = store.tweets.known(list(filter(None, tweet_ids)), digests_without_id)
    if not candidates:
        return {}
    # A row with the same id may have another text.
    wanted = set(digests)
    return {digest: row for digest, row in candidates if digest in wanted}
