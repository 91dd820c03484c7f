"""Withdrawing the tweets that notices cover, and restoring them when a notice is lifted."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from corpus.deletion.matching import (
    Match,
    by_authors,
    by_values,
    copies_of,
    named_tweets,
    values_of_kind,
    with_aliases,
)
from corpus.identity.authors import author_names
from corpus.identity.names import POST, USER, Name
from corpus.identity.posts import post_names
from corpus.identity.tweets import TweetIdentity
from corpus.readers.records import DELETIONS, RESYNCHRONISED
from corpus.runtime.digests import fingerprint
from corpus.store import Store
from corpus.store.records import ERASED, Row
from corpus.terms.vocabulary import recount_outdated


class NoticeIndex:
    """Notices in force, by the post or the account that they name."""

    def __init__(self, notices: Iterable[Row]) -> None:
        self._by_name: dict[Name, list[Row]] = defaultdict(list)
        for notice in notices:
            name = Name(POST, notice.subject) if notice.kind == "post" else Name(USER, notice.subject, notice.platform)
            self._by_name[name].append(notice)
        self.names = {name: name for name in self._by_name}  # each is its own cause

    def reason_for(self, match: Match) -> str | None:
        """Returns why a tweet is withdrawn, or None if it was written after all the notices that name it.

        A deletion outranks the other reasons.
        """
        tweet = match.tweet
        names = {match.cause, *post_names(tweet), *author_names(tweet)}
        notices = [notice for name in names for notice in self._by_name.get(name, ())]
        reasons = [notice.reason for notice in notices if _applies(notice, tweet)]
        return max(reasons, key=lambda reason: (reason in DELETIONS, reason), default=None)

    def state(self) -> list[tuple[str, ...]]:
        """Returns the notices in a form that is equal for as long as they are."""
        return sorted(tuple(map(str, notice)) for notices in self._by_name.values() for notice in notices)


def _applies(notice: Row, tweet: TweetIdentity) -> bool:
    """Whether a notice covers a tweet that it names.

    On Bluesky an address or an account can be used again, so a deletion takes only what came before it.
    """
    if notice.platform != "bluesky" or not notice.event_at or not tweet.version_at:
        return True
    if notice.reason == RESYNCHRONISED:  # the posts that stand are sent again at the same moment
        return bool(tweet.version_at < notice.event_at)
    return notice.reason not in DELETIONS or bool(tweet.version_at <= notice.event_at)


def withdraw_named(store: Store, notices: Sequence[Row]) -> None:
    """Withdraws at once the tweets that bear these notices' ids. `apply_notices` does the rest."""
    index = NoticeIndex(notices)
    tweets = by_values(store, "post_id", values_of_kind(POST, index.names)) | by_authors(store, index.names)
    reasons = {}
    for row, tweet in tweets.items():
        match = Match(tweet, "named", Name(POST, tweet.post_id or ""))
        if reason := index.reason_for(match):
            reasons[row] = reason
    store.notices.withdraw(reasons)


def apply_notices(store: Store) -> None:
    """Brings `withdrawn_tweets` up to date with the notices, and then the vocabularies."""
    with store.writing():
        checked_through, earlier_state = store.tweets.progress("withdrawal")
        if earlier_state or store.notices.any_active() or _any_restorable(store):
            _update_withdrawn(store, checked_through, earlier_state)
        if store.terms.outdated():
            recount_outdated(store)


def _any_restorable(store: Store) -> bool:
    return any(reason != ERASED for reason in store.notices.withdrawn().values())


def _update_withdrawn(store: Store, checked_through: int, earlier_state: str | None) -> None:
    notices = NoticeIndex(store.notices.in_force())
    names = with_aliases(store, notices.names)
    named = {row: match for row, match in named_tweets(store, names).items() if notices.reason_for(match)}

    # While the same tweets are named, only newer ones can be their copies.
    named_rows = sorted((row, match.tweet.author) for row, match in named.items())
    state = fingerprint([named_rows, sorted(names), notices.state()])
    after = checked_through if state == earlier_state else 0

    reasons = {}
    for row, match in (named | copies_of(store, named, names, after)).items():
        if reason := notices.reason_for(match):
            reasons[row] = reason

    stored = store.notices.withdrawn()
    changed = {row: reason for row, reason in reasons.items() if stored.get(row) != reason}
    restored = [row for row, reason in stored.items() if row > after and row not in reasons and reason != ERASED]
    with store.transaction():
        store.notices.withdraw(changed, restored)
        store.tweets.save_progress("withdrawal", store.tweets.last_id(), state if names else None)
