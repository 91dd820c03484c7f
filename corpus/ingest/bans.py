"""Keeping what was forgotten from coming back with a later ingest."""

from itertools import chain, compress

from corpus.deletion.copies import tombstone_keys
from corpus.deletion.forget import forget_copies
from corpus.deletion.matching import Match
from corpus.deletion.source_names import possible_handles, renamed
from corpus.deletion.traces import TweetReferences, changes_to_remove, possible_traces
from corpus.identity.authors import author_names
from corpus.identity.names import HANDLE, Name
from corpus.identity.posts import post_names
from corpus.identity.tweets import TweetIdentity
from corpus.ingest.batches import Batch
from corpus.ingest.inherited import banned_earlier
from corpus.ingest.known import find_known
from corpus.readers.records import Reject
from corpus.scheme import PLATFORMS
from corpus.store import Store

FORGOTTEN = "the tweet was forgotten"


class BanFilter:
    """Applies the bans to the batches of one ingest. Call `erase_earlier_copies` after the last batch."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._first_seen: list[Match] = []  # tweets whose text is first seen after their ban

    def apply(self, batch: Batch, is_read_anew: bool = False) -> None:
        """Rejects the tweets that are banned, and takes the traces of what is banned out of the others."""
        is_banned = self._are_banned(batch, is_read_anew)
        lines_and_digests = zip(batch.column("line"), batch.column("digest"), strict=True)
        for line, digest in compress(lines_and_digests, is_banned):
            batch.rejects.append(Reject(line, FORGOTTEN, digest=digest))
        batch.keep([not banned for banned in is_banned])
        self._remove_traces(batch)

    def without_banned_authors(self, name: str, loosely: bool) -> str:
        """Returns a file's or a collection's name without the handles of those who were forgotten."""
        handles = {
            Name(HANDLE, handle, platform).tombstone_key: handle
            for handle in possible_handles(name)
            for platform in PLATFORMS
        }
        banned = {handles[key] for key in self._store.notices.bans_of(handles)}
        return renamed(name, banned, loosely)

    def erase_earlier_copies(self) -> None:
        """Erases the stored copies of the banned tweets whose text was unknown until this ingest."""
        if self._first_seen:
            with self._store.writing():
                forget_copies(self._store, self._first_seen)
            self._first_seen = []

    def _are_banned(self, batch: Batch, is_read_anew: bool) -> list[bool]:
        is_banned = self._have_tombstones(batch, is_read_anew)
        if self._store.sources.any_inherited():
            was_banned = banned_earlier(self._store, batch)
            is_banned = [now or earlier for now, earlier in zip(is_banned, was_banned, strict=True)]
        if not any(is_banned):
            return is_banned
        # A tweet that an erasure has spared is no copy, whatever words it shares with an erased one.
        spared = find_known(self._store, batch)
        digests = batch.column("digest")
        return [banned and digest not in spared for banned, digest in zip(is_banned, digests, strict=True)]

    def _have_tombstones(self, batch: Batch, is_read_anew: bool) -> list[bool]:
        tweets = batch.as_records(TweetIdentity)
        keys_of_tweets = [tombstone_keys(tweet, is_read_anew) for tweet in tweets]
        banned_keys = set(self._store.notices.bans_of(chain.from_iterable(keys_of_tweets)))
        if banned_keys:
            self._note_first_seen(tweets, banned_keys)
        return [not banned_keys.isdisjoint(keys) for keys in keys_of_tweets]

    def _note_first_seen(self, tweets: list[TweetIdentity], banned_keys: set[int]) -> None:
        """Notes the tweets that are banned by name but were never stored.

        Their texts' keys join `banned_keys`, so that their copies in the same batch are refused too.
        """
        for tweet in tweets:
            names = *post_names(tweet), *author_names(tweet)
            cause = next((name for name in names if name.tombstone_key in banned_keys), None)
            if cause and tweet.digest not in banned_keys:
                match = Match(tweet, "named", cause)
                self._first_seen.append(match)
                banned_keys.update(match.keys_left())

    def _remove_traces(self, batch: Batch) -> None:
        tweets = batch.as_records(TweetReferences)
        traces = list(map(possible_traces, tweets))
        banned_keys = self._store.notices.bans_of({trace.tombstone_key for trace in chain.from_iterable(traces)})
        if banned_keys:
            pairs = zip(tweets, traces, strict=True)
            batch.change([changes_to_remove(tweet, its_traces, banned_keys) for tweet, its_traces in pairs])
