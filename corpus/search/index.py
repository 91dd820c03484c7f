"""Keeping the search index, which is built by the first search so that ingest does not pay for it."""

from corpus.runtime.progress import Track, untracked
from corpus.store import Store
from corpus.text.folding import search_words

_TWEETS_PER_TRANSACTION = 20_000


def update_index(store: Store, track: Track = untracked) -> None:
    """Adds the tweets that are not indexed yet. Hold the writer's lock around it."""
    through = store.tweets.progress("search")[0]
    last = store.tweets.last_id()
    with track("Indexing", last - through) as advance:
        for start in range(through, last, _TWEETS_PER_TRANSACTION):
            end = min(start + _TWEETS_PER_TRANSACTION, last)
            rows = store.tweets.between(start, end, "id", "text")
            with store.transaction():
                if rows:
                    store.search.add([row.id for row in rows], [search_words(row.text) for row in rows])
                store.tweets.save_progress("search", end)
            advance(end - start)
        has_grown_a_tenth = last - through > max(through, _TWEETS_PER_TRANSACTION) // 10
        if has_grown_a_tenth:
            store.search.optimise()
