"""Finding the stored tweets that a deletion covers."""

from collections.abc import Iterable

from corpus.pipeline.marks import Identified, id_mark, marks_borne_by, marks_left_by
from corpus.store.database import Store, in_batches

_COLUMNS = f"id, {', '.join(Identified._fields)}"
_IDS_PER_QUERY = 50_000


def withdrawn(store: Store) -> set[int]:
    """Tweets with a delete notice, with their retweets, other versions and copies without an id."""
    noticed = store.column("SELECT tweet_id FROM notices")
    return set(covered(store, with_ids(store, noticed), set(map(id_mark, noticed)))[0]) if noticed else set()


def with_ids(store: Store, tweet_ids: list[int]) -> dict[int, Identified]:
    """Those tweets, and the later versions of any that were edited."""
    found: dict[int, Identified] = {}
    for batch in in_batches(tweet_ids, 1_000_000):
        found |= stored_where(store, "tweet_id IN :ids OR first_version IN :ids", ids=batch)
    return found


def stored_where(store: Store, condition: str, **parameters: object) -> dict[int, Identified]:
    rows = store.rows(f"SELECT {_COLUMNS} FROM tweets WHERE text IS NOT NULL AND ({condition})", **parameters)
    return {row_id: Identified(*cells) for row_id, *cells in rows}


def covered(
    store: Store, tweets: dict[int, Identified], marks: Iterable[int]
) -> tuple[dict[int, Identified], set[int]]:
    """The tweets and whatever else bears their marks or the given ones; and all of those marks."""
    originals = [tweet.first_version for tweet in tweets.values() if tweet.first_version]
    found = tweets | with_ids(store, originals)
    left = {*marks, *(mark for tweet in found.values() for mark in marks_left_by(tweet))}
    derived = "id > :start AND id <= :end AND (tweet_id IS NULL OR retweet_of IS NOT NULL OR text LIKE '%RT @%')"
    for start in range(0, store.last_id("tweets"), _IDS_PER_QUERY):
        candidates = stored_where(store, derived, start=start, end=start + _IDS_PER_QUERY)
        found |= {row_id: tweet for row_id, tweet in candidates.items() if not left.isdisjoint(marks_borne_by(tweet))}
    return found, left


def tombstones_among(store: Store, marks: Iterable[int]) -> set[int]:
    return set(store.column("SELECT mark FROM tombstones WHERE mark IN :marks", marks=list(marks)))


def add_tombstones(store: Store, marks: Iterable[int]) -> None:
    store.run_many("INSERT INTO tombstones VALUES (:mark) ON CONFLICT DO NOTHING", [{"mark": mark} for mark in marks])
