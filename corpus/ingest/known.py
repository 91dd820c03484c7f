"""The records of a batch that are stored already."""

from corpus.ingest.batches import Batch
from corpus.store import Store


def find_known(store: Store, batch: Batch) -> dict[int, int]:
    """Row ids by digest."""
    tweet_ids = batch.column("tweet_id")
    digests = batch.column("digest")
    others = [] if all(tweet_ids) else [one for one, tweet_id in zip(digests, tweet_ids, strict=True) if not tweet_id]
    stored = store.tweets.known(list(filter(None, tweet_ids)), others)
    wanted = set(digests) if stored else ()
    return {digest: row for digest, row in stored if digest in wanted}
