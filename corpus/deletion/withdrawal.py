"""Finding the stored tweets that a notice or a request to forget covers."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from corpus.deletion.copies import Originals, text_marks_left_by
from corpus.identity.posts import (
    HANDLE,
    NAMED_USER,
    POST,
    USER,
    Identified,
    Name,
    are_versions,
    author_names,
    is_ambiguous,
    key_across_files,
    names_in_tables,
    post_names,
    retweeted_names,
    without_author,
)
from corpus.identity.versions import in_other_files
from corpus.readers.records import DELETIONS, RESYNCHRONISED
from corpus.runtime.digests import fingerprint
from corpus.store import Store
from corpus.store.records import ERASED, Row

_COLUMNS = ("id", *Identified._fields)


class Match(NamedTuple):
    tweet: Identified
    relation: str  # named, version, retweet or copy
    cause: Name

    def marks(self) -> Iterator[int]:
        """What to remember of it when it is erased."""
        yield self.tweet.digest
        # An id that other people's posts may have is banned only if the user gave it.
        yield from (name.mark for name in post_names(self.tweet) if name == self.cause or not is_ambiguous(name.value))
        if self.relation in ("named", "version"):  # a copy's own text may be anyone's
            yield from text_marks_left_by(self.tweet)


def _identified(rows: Iterable[Row]) -> dict[int, Identified]:
    return {row_id: Identified(*cells) for row_id, *cells in rows}


def _with(store: Store, column: str, values: Collection[Any]) -> dict[int, Identified]:
    return _identified(store.tweets.with_value(column, values, *_COLUMNS))


def as_numbers(values: Iterable[str]) -> list[int]:
    return [int(value) for value in values if value.removeprefix("-").isdecimal() and abs(int(value)) < 2**63]


def by_handles(store: Store, lowered: Collection[str]) -> dict[int, Identified]:
    """Those whose `author` is one of these, on any platform, be it a handle or a display name."""
    return _with(store, "author", store.tweets.spellings_of_handles(lowered))


def by_user_ids(store: Store, users: Collection[str]) -> dict[int, Identified]:
    """Those whose `account` or `author_id` is one of these, on any platform."""
    return _with(store, "account", users) | _with(store, "author_id", as_numbers(users))


def by_authors(store: Store, names: Collection[Name]) -> dict[int, Identified]:
    handles = {name.value for name in names if name.kind == HANDLE}
    handles |= {name.value.partition(" ")[2] for name in names if name.kind == NAMED_USER}
    found = by_handles(store, handles) | by_user_ids(store, [name.value for name in names if name.kind == USER])
    return {row: tweet for row, tweet in found.items() if any(name in names for name in author_names(tweet))}


def with_aliases(store: Store, given: Mapping[Name, Name]) -> dict[Name, Name]:
    """Adds the other names of the same authors. Many tweets carry an id or a handle but not both."""
    aliases = dict(given)
    for tweet in by_authors(store, given).values():
        cause = next(given[name] for name in author_names(tweet) if name in given)
        for name in (*author_names(tweet), *names_in_tables(tweet)):
            aliases.setdefault(name, cause)
    # A handle that changed hands is no alias.
    for tweet in by_authors(store, {name for name in aliases if name.kind == HANDLE and name not in given}).values():
        *users, handle = author_names(tweet)
        if users and not any(user in aliases for user in users):
            aliases.pop(handle, None)
    return aliases


def named_tweets(store: Store, names: Mapping[Name, Name]) -> dict[int, Match]:
    """Those that bear the names, their other versions, and what is known by its ids to retweet them."""
    found: dict[int, Match] = {}
    causes = dict(names)
    by_post: dict[Name, list[Identified]] = defaultdict(list)

    def add(tweets: dict[int, Identified], relation: str, borne: Callable[[Identified], list[Name]]) -> None:
        for row, tweet in tweets.items():
            if row not in found and (name := next((name for name in borne(tweet) if name in causes), None)):
                found[row] = Match(tweet, relation, causes[name])
                for own in post_names(tweet):
                    causes.setdefault(own, causes[name])
                    by_post[own].append(tweet)

    def given_names(tweet: Identified) -> list[Name]:
        return [name for name in (*post_names(tweet), *author_names(tweet)) if name in names]

    def shared_ids(tweet: Identified) -> list[Name]:
        """Those that make it a version of a post that was given or found."""
        ids = post_names(tweet)
        return [name for name in ids if name in names or any(are_versions(tweet, other) for other in by_post[name])]

    def posts() -> list[str]:
        return [without_author(name.value) for name in causes if name.kind == POST]

    add(_with(store, "post_id", posts()) | by_authors(store, names), "named", given_names)
    add(_with(store, "post_id", posts()) | _with(store, "first_version", as_numbers(posts())), "version", shared_ids)
    if found and store.tweets.edits_with_narrow_ids("id"):
        cause_of = {key_across_files(one.tweet): one.cause for one in found.values()}
        for row, tweet in in_other_files(store, [one.tweet for one in found.values()]).items():
            found.setdefault(row, Match(tweet, "version", cause_of[key_across_files(tweet)]))
    users = [name.value for name in names if name.kind == USER]
    retweets = _with(store, "repost_of", posts())
    retweets |= _with(store, "retweeted_author_id", as_numbers(users)) | _with(store, "retweeted_account", users)
    add(retweets, "retweet", retweeted_names)
    return found


def copies_of(store: Store, named: Mapping[int, Match], names: Mapping[Name, Name], after: int = 0) -> dict[int, Match]:
    """Retweets, forwards and copies that only their text gives away."""
    found: dict[int, Match] = {}
    if not named and all(name.kind != HANDLE for name in names):
        return found
    originals = Originals({row: one.tweet for row, one in named.items()})
    unproven: dict[int, Name] = {}
    for rows in store.tweets.possible_copies(after, *_COLUMNS):
        for row, tweet in _identified(rows).items():
            if row in named:
                continue
            if name := next((name for name in retweeted_names(tweet) if name in names), None):
                found[row] = Match(tweet, "retweet", names[name])
            elif (copied := originals.copied_by(tweet)) is not None:
                found[row] = Match(tweet, "copy", named[copied].cause)
            elif (forwarded := originals.forwarded_by(tweet)) is not None:
                found[row] = Match(tweet, "retweet", named[forwarded].cause)
            elif retweeted := min(originals.retweeted_by(tweet), key=lambda pair: pair[1] or "", default=None):
                found[row] = Match(tweet, "retweet", named[retweeted[0]].cause)
                unproven |= {row: Name(HANDLE, retweeted[1])} if retweeted[1] else {}
    # The original's author is unknown, but the retweeted one is known to have written the same.
    theirs = by_handles(store, {name.value for name in unproven.values()})
    others = Originals({row: tweet for row, tweet in theirs.items() if row not in named and row not in found})
    return {row: one for row, one in found.items() if row not in unproven or not any(others.retweeted_by(one.tweet))}


class Noticed:
    """Notices in force, by what they name."""

    def __init__(self, notices: Iterable[Row]) -> None:
        self._by_name: dict[Name, list[Row]] = defaultdict(list)
        for notice in notices:
            name = Name(POST, notice.subject) if notice.kind == "post" else Name(USER, notice.subject, notice.platform)
            self._by_name[name].append(notice)
        self.names = {name: name for name in self._by_name}

    def reason_for(self, covered: Match) -> str | None:
        """None if it was written after all that names it. A deletion outranks the other reasons."""
        tweet = covered.tweet
        names = {covered.cause, *post_names(tweet), *author_names(tweet)}
        reasons = [one.reason for name in names for one in self._by_name.get(name, ()) if _applies(one, tweet)]
        return max(reasons, key=lambda reason: (reason in DELETIONS, reason), default=None)

    def state(self) -> list[tuple[str, ...]]:
        return sorted(tuple(map(str, notice)) for notices in self._by_name.values() for notice in notices)


def _applies(notice: Row, tweet: Identified) -> bool:
    """On Bluesky an address or an account can be used again, so these notices take only what came before them."""
    if notice.platform != "bluesky" or not notice.event_at or not tweet.version_at:
        return True
    if notice.reason == RESYNCHRONISED:  # the posts that stand are sent again at the same moment
        return bool(tweet.version_at < notice.event_at)
    return notice.reason not in DELETIONS or bool(tweet.version_at <= notice.event_at)


def withdraw_named(store: Store, notices: Sequence[Row]) -> None:
    """Hides at once the tweets that bear these notices' ids. `apply_notices` does the rest."""
    noticed = Noticed(notices)
    tweets = _with(store, "post_id", [name.value for name in noticed.names if name.kind == POST])
    tweets |= by_authors(store, noticed.names)
    reasons = {
        row: noticed.reason_for(Match(tweet, "named", Name(POST, tweet.post_id or ""))) for row, tweet in tweets.items()
    }
    store.notices.withdraw({row: reason for row, reason in reasons.items() if reason})


def apply_notices(store: Store) -> None:
    """Bring `withdrawn_tweets` up to date with the notices, and then the vocabularies."""
    with store.writing():
        through, state = store.tweets.progress("withdrawal")
        if state or store.notices.any_active() or set(store.notices.withdrawn().values()) - {ERASED}:
            _withdraw(store, through, state)
        if store.terms.outdated():
            from corpus.terms.vocabulary import recount_outdated

            recount_outdated(store)


def _withdraw(store: Store, through: int, earlier_state: str | None) -> None:
    noticed = Noticed(store.notices.in_force())
    names = with_aliases(store, noticed.names)
    named = {row: one for row, one in named_tweets(store, names).items() if noticed.reason_for(one)}
    # While the same tweets are named, only newer ones can be their copies.
    state = fingerprint([sorted((row, one.tweet.author) for row, one in named.items()), sorted(names), noticed.state()])
    after = through if state == earlier_state else 0
    covered = named | copies_of(store, named, names, after)
    wanted = {row: reason for row, one in covered.items() if (reason := noticed.reason_for(one))}
    stored = store.notices.withdrawn()
    restored = [row for row, reason in stored.items() if row > after and row not in wanted and reason != ERASED]
    with store.transaction():
        store.notices.withdraw({row: reason for row, reason in wanted.items() if stored.get(row) != reason}, restored)
        store.tweets.save_progress("withdrawal", store.tweets.last_id(), state if names else None)
