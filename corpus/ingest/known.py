"""The records of a batch that are stored already."""

from corpus.ingest.batches import Batch
from corpus.store import Store


def find_known(store: Store, batch: Batch) -> dict[int, int]:
    """Finds the stored rows of a batch's tweets, by digest. They are looked up by X's id where they have one."""
    tweet_ids = batch.array("tweet_id")
    digests_without_id = batch.array("digest").filter(tweet_ids.is_null())
    candidates = store.tweets.known(tweet_ids.drop_null().to_pylist(), digests_without_id.to_pylist())
    if not candidates:
        return {}
    # A row with the same id may have another text.
    wanted = set(batch.column("digest"))
    return {digest: row for digest, row in candidates if digest in wanted}
