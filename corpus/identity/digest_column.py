"""The digests of a table of tweets."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from corpus.identity.tweets import IDENTITY, tweet_digest
from corpus.readers.tweet_tables import column_of


def tweet_digests(tweets: pa.Table) -> pa.Array:
    """Gives each tweet its `tweet_digest`. Those with an id of X are hashed without making Python's strings."""
    is_from_x = pc.equal(column_of(tweets, "platform"), "x")
    if column_of(tweets, "tweet_id").null_count or is_from_x.false_count:
        columns = [column_of(tweets, name).to_pylist() for name in IDENTITY]
        return pa.array(map(tweet_digest, *columns), pa.int64())

    identities = pc.binary_join_element_wise(tweets["post_id"], tweets["text"], "\0").cast(pa.binary())
    unsigned = np.fromiter(map(xxh3_64_intdigest, identities.to_pylist()), np.uint64, len(tweets))
    return pa.array((unsigned - np.uint64(2**63)).view(np.int64))
