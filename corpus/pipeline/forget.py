"""Erasing tweets for good."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from corpus.errors import CorpusError
from corpus.pipeline.identity import METADATA
from corpus.pipeline.labellers import current_cues
from corpus.pipeline.loading import without_content
from corpus.pipeline.marks import Identified, author_mark, id_mark
from corpus.pipeline.withdrawal import add_tombstones, covered, stored_where, with_ids
from corpus.readers.records import Reject
from corpus.readers.small_files import handle_of
from corpus.store.database import BATCH, Store, in_batches
from corpus.store.snapshots import find_snapshot
from corpus.terms.documents import quick_terms
from corpus.terms.token_table import PACKED
from corpus.terms.vocabulary import store_vocabulary


@dataclass(frozen=True)
class Forgotten:
    named: int  # tweets that matched the request
    copies: int  # their retweets, other versions and copies without an id
    same_text: int  # other tweets, with ids of their own, that say the same and stay
    snapshots: int
    models: int


def forget(
    store: Store, tweet_ids: Sequence[int], handles: Sequence[str], author_ids: Sequence[int], noticed: bool
) -> Forgotten:
    if not (tweet_ids or handles or author_ids or noticed):
        raise CorpusError("say what to forget: tweet ids, --author or --noticed.")
    with store.writing():
        ids = [*tweet_ids, *(store.column("SELECT tweet_id FROM notices") if noticed else ())]
        authors = _aliases(store, [*map(_bare_handle, handles), *author_ids])
        if not (ids or authors):  # there are no notices
            return Forgotten(0, 0, 0, 0, 0)
        named = with_ids(store, ids) | _by_authors(store, authors)
        erased, snapshots, models = _erase_covered(store, named, [*map(id_mark, ids), *map(author_mark, authors)])
        # Even when nothing matched, since an earlier run may have been stopped before this.
        store.scrub()
        return Forgotten(len(named), erased - len(named), _count_same_text(store, named.values()), snapshots, models)


def forget_copies(store: Store) -> None:
    """For when a forgotten tweet's text is first seen after its copies were stored."""
    if erased := _erase_covered(store, {}, [])[0]:
        store.scrub()
        store.say(f"Erased {erased:,} copies of tweets that were forgotten earlier.")


def _erase_covered(store: Store, named: dict[int, Identified], marks: list[int]) -> tuple[int, int, int]:
    """Returns how many tweets, snapshots and models it touched."""
    with store.transaction():
        store.restore_indexes()
        earlier = store.column("SELECT mark FROM tombstones")
        tweets, left = covered(store, named, marks + earlier)
        add_tombstones(store, left.union(tweet.digest for tweet in tweets.values()).difference(earlier))
        snapshots = _erase(store, sorted(tweets))
        _erase_rejects(store)
        return len(tweets), len(snapshots), _erase_derived(store, tweets.values(), snapshots)


def _bare_handle(spelt: str) -> str:
    """Not only X's own handles: a table's authors may have any names."""
    return handle_of(spelt) if "://" in spelt else spelt.strip().removeprefix("@")


def _aliases(store: Store, authors: Sequence[str | int]) -> list[str | int]:
    """Many tweets carry a user's id or their handle but not both. A handle that changed hands is no alias."""
    theirs = _by_authors(store, authors).values()
    known = {*authors, *(tweet.author_id for tweet in theirs if tweet.author_id)}
    handles = {tweet.author for tweet in theirs if tweet.author}
    namesakes = _by_authors(store, list(handles)).values()
    shared = {(tweet.author or "").lower() for tweet in namesakes if tweet.author_id and tweet.author_id not in known}
    return [*known, *(handle for handle in handles if handle.lower() not in shared)]


def _by_authors(store: Store, authors: Sequence[str | int]) -> dict[int, Identified]:
    if not authors:
        return {}
    lowered = {author.lower() for author in authors if isinstance(author, str)}
    # SQL's lower() is dependable on ASCII only.
    stored = [] if all(map(str.isascii, lowered)) else store.column("SELECT DISTINCT author FROM tweets")
    return stored_where(
        store,
        "lower(author) IN :lowered OR author IN :spelt OR author_id IN :ids",
        lowered=list(lowered),
        spelt=[author for author in stored if author and author.lower() in lowered],
        ids=[author for author in authors if isinstance(author, int)],
    )


def _erase(store: Store, tweets: list[int]) -> set[str]:
    """Keeps a tweet's row, id and digest, which snapshots' hashes need. Returns the snapshots touched."""
    blanks = ", ".join(f"{column} = NULL" for column in ("text", *METADATA))
    snapshots: set[str] = set()
    for ids in in_batches(tweets):
        packed = b"".join(store.column("SELECT analyses FROM tagged_tweets WHERE tweet IN :ids", ids=ids))
        store.run(f"UPDATE tweets SET {blanks} WHERE id IN :ids", ids=ids)
        for table in ("labels", "tagged_tweets", "tokens", "frozen_metadata"):
            store.run(f"DELETE FROM {table} WHERE tweet IN :ids", ids=ids)
        store.run(
            "DELETE FROM analyses WHERE id IN :used AND NOT EXISTS (SELECT 1 FROM tokens WHERE analysis = analyses.id)",
            used=np.unique(np.frombuffer(packed, PACKED)).tolist(),
        )
        sql = (
            "SELECT name FROM snapshots s WHERE EXISTS (SELECT 1 FROM members WHERE snapshot = s.id AND tweet IN :ids)"
        )
        snapshots.update(store.column(sql, ids=ids))
    return snapshots


def _erase_rejects(store: Store) -> None:
    """A broken line may hold the text in any spelling, so every kept line goes."""
    rows = store.rows("SELECT id, reason FROM rejected_records WHERE raw IS NOT NULL")
    store.run_many(
        "UPDATE rejected_records SET raw = NULL, reason = :reason WHERE id = :id",
        [{"id": row_id, "reason": without_content(Reject(0, reason)).reason} for row_id, reason in rows],
    )


def _erase_derived(store: Store, tweets: Collection[Identified], snapshots: set[str]) -> int:
    """Vocabularies are counted again. Models hold their training texts' n-grams, so they are deleted."""
    for name in snapshots:
        snapshot = find_snapshot(store, name)
        if min_count := store.value("SELECT min_count FROM vocabularies WHERE snapshot = :id", id=snapshot.id):
            store_vocabulary(store, snapshot, min_count)
    if not tweets:
        return 0
    lost_vectors = _erase_vectors(store, tweets)
    # The rows of a dropped snapshot are no longer known, so its experiments count as touched.
    untouched = set(store.column("SELECT content_hash FROM snapshots WHERE NOT name IN :names", names=list(snapshots)))
    touched = [
        experiment
        for experiment, configuration in store.rows("SELECT id, configuration FROM experiments")
        if not untouched.issuperset(json.loads(configuration)["snapshots"].values())
        or (lost_vectors and json.loads(configuration)["vectors"])
    ]
    models = store.value("SELECT count(*) FROM models WHERE experiment IN :ids", ids=touched)
    store.run("DELETE FROM models WHERE experiment IN :ids", ids=touched)
    store.run("DELETE FROM top_features WHERE score IN (SELECT id FROM scores WHERE experiment IN :ids)", ids=touched)
    return int(models)


def _erase_vectors(store: Store, tweets: Collection[Identified]) -> bool:
    """Delete the trained vectors of words that no remaining tweet has."""
    scanner, last, any_lost = current_cues(store).scanner, store.last_id("tweets"), False
    for vector_set, stored in store.rows("SELECT id, settings FROM vector_sets"):
        if "tweets" not in (settings := json.loads(stored)):  # loaded from a file
            continue
        condition = "FROM word_vectors WHERE vector_set = :id AND word IN :words"
        words = {term for tweet in tweets for term in quick_terms(tweet.text, scanner, settings["unit"])}
        lost, start = set(store.column(f"SELECT word {condition}", id=vector_set, words=list(words))), 0
        while lost and start < last:
            sql = "SELECT text FROM tweets WHERE id > :start AND id <= :end AND text IS NOT NULL"
            for text in store.column(sql, start=start, end=(start := start + BATCH)):
                lost.difference_update(quick_terms(text, scanner, settings["unit"]))
        store.run(f"DELETE {condition}", id=vector_set, words=list(lost))
        any_lost |= bool(lost)
    return any_lost


def _count_same_text(store: Store, tweets: Collection[Identified]) -> int:
    texts = list({tweet.text for tweet in tweets})
    return int(store.value("SELECT count(*) FROM tweets WHERE text IN :texts", texts=texts)) if texts else 0
