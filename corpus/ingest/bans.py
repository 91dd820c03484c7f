"""Keeping what was forgotten from coming back with a later ingest."""

from itertools import chain, compress

from corpus.deletion.copies import tombstone_keys
from corpus.deletion.source_names import possible_handles, renamed
from corpus.deletion.traces import Referring, possible_traces, removed
from corpus.deletion.withdrawal import Match
from corpus.identity.posts import HANDLE, Identified, Name, author_names, post_names
from corpus.ingest.batches import Batch
from corpus.ingest.inherited import banned_earlier
from corpus.ingest.known import find_known
from corpus.readers.records import Reject
from corpus.scheme import PLATFORMS
from corpus.store import Store

FORGOTTEN = "the tweet was forgotten"


class Gate:
    """Call `erase_earlier_copies` after the last batch."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._first_seen: list[Match] = []  # tweets whose text is first seen after their ban

    def sift(self, batch: Batch, is_read_anew: bool = False) -> None:
        """Rejects the tweets that are banned, and takes the traces of those out of the others."""
        is_banned = self._are_banned(batch, is_read_anew)
        if self._store.sources.any_inherited():
            is_banned = [
                now or earlier for now, earlier in zip(is_banned, banned_earlier(self._store, batch), strict=True)
            ]
        if any(is_banned):
            # A tweet that an erasure has spared is no copy, whatever words it shares with an erased one.
            spared = find_known(self._store, batch)
            digests = batch.columns["digest"]
            is_banned = [banned and digest not in spared for banned, digest in zip(is_banned, digests, strict=True)]
        refused = list(compress(zip(batch.columns["line"], batch.columns["digest"], strict=True), is_banned))
        batch.rejects += [Reject(line, FORGOTTEN, digest=digest) for line, digest in refused]
        batch.keep([not banned for banned in is_banned])

        tweets = batch.as_records(Referring)
        traces = list(map(possible_traces, tweets))
        if found := self._store.notices.bans_of({trace.mark for trace in chain.from_iterable(traces)}):
            for place, tweet in enumerate(tweets):
                batch.change(place, removed(tweet, traces[place], found))

    def _are_banned(self, batch: Batch, is_read_anew: bool) -> list[bool]:
        tweets = batch.as_records(Identified)
        borne = [tombstone_keys(tweet, is_read_anew) for tweet in tweets]
        found = self._store.notices.bans_of(chain.from_iterable(borne))
        for tweet in tweets if found else ():
            ban = next((name for name in (*post_names(tweet), *author_names(tweet)) if name.mark in found), None)
            if ban and tweet.digest not in found:
                self._first_seen.append(Match(tweet, "named", ban))
                found |= dict.fromkeys(self._first_seen[-1].marks(), ban.mark)
        return [not found.keys().isdisjoint(marks) for marks in borne]

    def without_banned_authors(self, name: str, loosely: bool) -> str:
        """A file's or a collection's name, less the handles of those who were forgotten."""
        handles = {Name(HANDLE, word, platform).mark: word for word in possible_handles(name) for platform in PLATFORMS}
        return renamed(name, {handles[mark] for mark in self._store.notices.bans_of(handles)}, loosely)

    def erase_earlier_copies(self) -> None:
        if self._first_seen:
            from corpus.deletion.forget import forget_copies

            with self._store.writing():
                forget_copies(self._store, self._first_seen)
            self._first_seen = []
