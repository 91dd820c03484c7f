"""Erasing tweets for good, and banning them from coming back.

A ban is stored as tombstones: pairs of a key that ingest refuses, and the key of the name that the user gave.
Lifting a ban removes all the tombstones of that name.
"""

from collections.abc import Collection, Mapping, Sequence

from corpus.deletion.matching import Match, copies_of
from corpus.deletion.plans import ErasurePlan, plan_for_tweets
from corpus.deletion.scrubbing import (
    scrub_rejects,
    scrub_settings,
    scrub_source_names,
    scrub_traces,
    scrub_vectors,
)
from corpus.deletion.withdrawal import apply_notices
from corpus.errors import CorpusError, FatalError
from corpus.identity.names import HANDLE, NAMED_USER, USER, Name
from corpus.scheme import UNKNOWN
from corpus.search.index import update_index
from corpus.store import Store
from corpus.store.records import ERASED


def erase(store: Store, erasure: ErasurePlan, ban_unmatched: Collection[Name] = ()) -> None:
    """Carries out a plan. The caller must have held the writer's lock since it was made.

    Of the names that matched no tweet, only those in `ban_unmatched` are banned.
    """
    not_banned = set(erasure.unmatched).difference(ban_unmatched)
    names = {name: cause for name, cause in erasure.names.items() if cause not in not_banned}
    matches = list(erasure.tweets.values())
    with store.transaction():
        banned_keys = _ban(store, names, matches)
        # Even if none of an author's own tweets is stored, others may quote them.
        if erasure.tweets or ban_unmatched:
            _erase_and_scrub(store, erasure, names, matches, banned_keys)
    finish_if_begun(store)


def forget_copies(store: Store, refused: Sequence[Match]) -> None:
    """Erases the stored copies of banned tweets whose text an ingest has just seen for the first time."""
    # These tweets have no rows, so they get numbers that no row has.
    originals = {-index: match for index, match in enumerate(refused)}
    copies = copies_of(store, originals, {})
    matches = [*refused, *copies.values()]
    with store.transaction():
        erasure = plan_for_tweets(store, {}, copies)
        banned_keys = _ban(store, {}, matches)
        if copies:
            _erase_and_scrub(store, erasure, (), matches, banned_keys)
    if copies:
        store.say(f"Erased {len(copies):,} copies of tweets that were forgotten earlier.")
    finish_if_begun(store)


def lift_bans(store: Store, names: Mapping[Name, Name]) -> None:
    """Lets ingest take these posts and authors again. If any of them is not banned, nothing changes."""
    if not names:
        raise CorpusError("say which ban to lift: tweet ids, --author or --author-id.")
    with store.transaction():
        for name in names.values():
            if not store.notices.bans_of([name.tombstone_key]):
                raise CorpusError(f"{name.value} is not banned. Nothing was changed.")
        for name in names.values():
            store.notices.lift(name.tombstone_key)


def _ban(store: Store, names: Mapping[Name, Name], matches: Sequence[Match]) -> set[int]:
    """Stores the tombstones of these names and tweets, and returns their keys."""
    tombstones = [(name.tombstone_key, cause.tombstone_key) for name, cause in names.items()]
    tombstones += [(key, match.cause.tombstone_key) for match in matches for key in match.keys_left()]
    store.notices.ban(tombstones)
    return {key for key, _ in tombstones}


def _erase_and_scrub(
    store: Store, erasure: ErasurePlan, names: Collection[Name], banned: Sequence[Match], banned_keys: set[int]
) -> None:
    """Erases the plan's tweets, and what the rest of the database holds of them.

    `banned` has those tweets, and any that were refused before they could be stored.
    """
    store.erasure.begin()
    store.erasure.erase(sorted(erasure.tweets))
    store.notices.withdraw(dict.fromkeys(erasure.tweets, ERASED))
    store.results.drop_top_features(erasure.experiments)
    for model in erasure.models:
        store.models.drop(model)

    tweets = [match.tweet for match in erasure.tweets.values()]
    scrub_vectors(store, [tweet.text for tweet in tweets])

    identifiers = {name.value for name in names} | {tweet.post_id for tweet in tweets if tweet.post_id}
    scrub_rejects(store, [match.tweet.text for match in banned], identifiers)

    authors_tweets = erasure.by_named_authors
    for tweet in authors_tweets.values():
        identifiers.update(str(name).lower() for name in (tweet.author, tweet.author_id) if name)
    scrub_settings(store, identifiers)

    people = _people_among(names)
    scrub_traces(store, people, banned_keys)
    scrub_source_names(store, authors_tweets, people)
    _clear_search_index(store)


def _people_among(names: Collection[Name]) -> list[Name]:
    """Keeps the names of people. A table's name for one of its accounts counts as a handle, though it is not banned."""
    people = [name for name in names if name.kind in (USER, HANDLE)]
    people += [Name(HANDLE, name.after_id, UNKNOWN) for name in names if name.kind == NAMED_USER]
    return people


def _clear_search_index(store: Store) -> None:
    """Empties the index, and notes that `finish_erasure` must build it again."""
    indexed_through, _ = store.tweets.progress("search")
    if indexed_through:
        store.search.clear()
        store.tweets.save_progress("search", 0, "wanted")


def finish_if_begun(store: Store) -> bool:
    """Finishes an erasure whose rows are gone, this run's or one that was cut short. Returns whether there was one."""
    if not store.erasure.is_unfinished():
        return False
    try:
        obstacle = finish_erasure(store)
    except FatalError as error:
        # The store's usual advice, that what was stored is intact, would mislead here.
        cause = str(error).partition(". What was stored")[0]
        raise FatalError(
            f"{cause}. The tweets are erased, but their bytes may be left in the database's files. "
            "That is recorded: run the same command again, or corpus db prune."
        ) from None
    if obstacle:
        store.say(f"Not finished: the rows are gone, but {obstacle}")
    return True


def finish_erasure(store: Store) -> str | None:
    """Renews what was counted from the erased rows, and rewrites the files. Returns any obstacle to that."""
    with store.writing():
        apply_notices(store)
        _, is_index_wanted = store.tweets.progress("search")
        if is_index_wanted:
            update_index(store)
        return store.erasure.compact()
