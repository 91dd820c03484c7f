"""Finding the stored tweets that some names cover: those that bear them, and their versions, retweets and copies."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from corpus.deletion.copies import Originals, keys_left_by_text
from corpus.identity.authors import author_names, names_in_tables
from corpus.identity.names import HANDLE, NAMED_USER, NUMBER, POST, USER, Name
from corpus.identity.posts import are_versions, is_ambiguous, key_across_files, post_names, without_author
from corpus.identity.retweets import retweeted_names
from corpus.identity.tweets import TweetIdentity
from corpus.identity.versions import versions_across_files
from corpus.store import Store
from corpus.store.records import Row

Relation = Literal["named", "version", "retweet", "copy"]

_COLUMNS = ("id", *TweetIdentity._fields)


class Match(NamedTuple):
    """A tweet that is covered, how it is, and by which of the names that were given."""

    tweet: TweetIdentity
    relation: Relation
    cause: Name

    def keys_left(self) -> Iterator[int]:
        """Yields the tombstone keys to store when the tweet is erased."""
        yield self.tweet.digest
        for name in post_names(self.tweet):
            # An id that other people's posts may have is banned only if the user gave it.
            if name == self.cause or not is_ambiguous(name.value):
                yield name.tombstone_key
        if self.relation in ("named", "version"):  # a copy's own text may be anyone's
            yield from keys_left_by_text(self.tweet)


def _identities(rows: Iterable[Row]) -> dict[int, TweetIdentity]:
    return {row: TweetIdentity(*cells) for row, *cells in rows}


def as_numbers(values: Iterable[str]) -> list[int]:
    """Keeps the values that a column of integers can hold."""
    return [int(value) for value in values if value.removeprefix("-").isdecimal() and abs(int(value)) < 2**63]


def values_of_kind(kind: str, names: Iterable[Name]) -> list[str]:
    return [name.value for name in names if name.kind == kind]


def by_values(store: Store, column: str, values: Collection[Any]) -> dict[int, TweetIdentity]:
    """Finds the tweets that have one of these values in the column."""
    return _identities(store.tweets.with_value(column, values, *_COLUMNS))


def by_handles(store: Store, lowered: Collection[str]) -> dict[int, TweetIdentity]:
    """Finds the tweets whose `author` is one of these, on any platform, be it a handle or a display name."""
    return by_values(store, "author", store.tweets.spellings_of_handles(lowered))


def by_user_ids(store: Store, users: Collection[str]) -> dict[int, TweetIdentity]:
    """Finds the tweets whose `account` or `author_id` is one of these, on any platform."""
    return by_values(store, "account", users) | by_values(store, "author_id", as_numbers(users))


def by_authors(store: Store, names: Collection[Name]) -> dict[int, TweetIdentity]:
    """Finds the tweets whose author has one of these names, on the name's own platform."""
    handles = set(values_of_kind(HANDLE, names))
    handles.update(name.after_id for name in names if name.kind == NAMED_USER)
    candidates = by_handles(store, handles) | by_user_ids(store, values_of_kind(USER, names))
    return {row: tweet for row, tweet in candidates.items() if any(name in names for name in author_names(tweet))}


def with_aliases(store: Store, given: Mapping[Name, Name]) -> dict[Name, Name]:
    """Adds the other names of the same authors. Many tweets carry an id or a handle but not both."""
    aliases = dict(given)
    for tweet in by_authors(store, given).values():
        cause = next(given[name] for name in author_names(tweet) if name in given)
        for name in (*author_names(tweet), *names_in_tables(tweet)):
            aliases.setdefault(name, cause)

    # A handle that changed hands is no alias.
    added_handles = {name for name in aliases if name.kind == HANDLE and name not in given}
    for tweet in by_authors(store, added_handles).values():
        *users, handle = author_names(tweet)
        if users and not any(user in aliases for user in users):
            aliases.pop(handle, None)
    return aliases


def named_tweets(store: Store, names: Mapping[Name, Name]) -> dict[int, Match]:
    """Finds the tweets that bear the names, their other versions, and what is known by its ids to retweet them."""
    search = _SearchByIds(store, names)
    search.add_named()
    search.add_versions()
    search.add_versions_across_files()
    search.add_retweets()
    return search.matches


class _SearchByIds:
    """Gathers matches in steps. Each step looks for the ids of all the posts that the earlier ones found."""

    def __init__(self, store: Store, names: Mapping[Name, Name]) -> None:
        self.matches: dict[int, Match] = {}
        self._store = store
        self._given = names
        self._causes = dict(names)  # grows by the names of the posts that are found
        self._tweets_by_post: dict[Name, list[TweetIdentity]] = defaultdict(list)

    def add_named(self) -> None:
        tweets = by_values(self._store, "post_id", self._post_ids()) | by_authors(self._store, self._given)
        self._add(tweets, "named", self._given_names_of)
        numbers = as_numbers(values_of_kind(NUMBER, self._given))
        for row, tweet in by_values(self._store, "id", numbers).items():
            if row not in self.matches:
                self._add_match(row, Match(tweet, "named", Name(NUMBER, str(row))))

    def add_versions(self) -> None:
        post_ids = self._post_ids()
        tweets = by_values(self._store, "post_id", post_ids)
        tweets |= by_values(self._store, "first_version", as_numbers(post_ids))
        self._add(tweets, "version", self._version_names_of)

    def add_versions_across_files(self) -> None:
        if not self.matches or not self._store.tweets.edits_with_narrow_ids("id"):
            return
        causes = {key_across_files(match.tweet): match.cause for match in self.matches.values()}
        tweets = [match.tweet for match in self.matches.values()]
        for row, tweet in versions_across_files(self._store, tweets).items():
            self.matches.setdefault(row, Match(tweet, "version", causes[key_across_files(tweet)]))

    def add_retweets(self) -> None:
        users = values_of_kind(USER, self._given)
        tweets = by_values(self._store, "repost_of", self._post_ids())
        tweets |= by_values(self._store, "retweeted_author_id", as_numbers(users))
        tweets |= by_values(self._store, "retweeted_account", users)
        self._add(tweets, "retweet", retweeted_names)

    def _add(
        self, tweets: Mapping[int, TweetIdentity], relation: Relation, names_of: Callable[[TweetIdentity], list[Name]]
    ) -> None:
        """Adds the tweets for which `names_of` gives a name that is looked for."""
        for row, tweet in tweets.items():
            if row in self.matches:
                continue
            cause = _first_cause(names_of(tweet), self._causes)
            if cause is not None:
                self._add_match(row, Match(tweet, relation, cause))

    def _add_match(self, row: int, match: Match) -> None:
        self.matches[row] = match
        for name in post_names(match.tweet):
            self._causes.setdefault(name, match.cause)
            self._tweets_by_post[name].append(match.tweet)

    def _post_ids(self) -> list[str]:
        return [without_author(post_id) for post_id in values_of_kind(POST, self._causes)]

    def _given_names_of(self, tweet: TweetIdentity) -> list[Name]:
        return [name for name in (*post_names(tweet), *author_names(tweet)) if name in self._given]

    def _version_names_of(self, tweet: TweetIdentity) -> list[Name]:
        """Returns the ids that make the tweet a version of a post that was given or found."""
        return [
            name
            for name in post_names(tweet)
            if name in self._given or any(are_versions(tweet, other) for other in self._tweets_by_post[name])
        ]


def _first_cause(names: Iterable[Name], causes: Mapping[Name, Name]) -> Name | None:
    for name in names:
        if name in causes:
            return causes[name]
    return None


def copies_of(store: Store, named: Mapping[int, Match], names: Mapping[Name, Name], after: int = 0) -> dict[int, Match]:
    """Finds the retweets, forwards and copies that only their text gives away, among the rows above `after`."""
    if not named and not values_of_kind(HANDLE, names):
        return {}
    originals = Originals({row: match.tweet for row, match in named.items()})
    copies: dict[int, Match] = {}
    assumed_handles: dict[int, str] = {}
    for rows in store.tweets.possible_copies(after, *_COLUMNS):
        for row, tweet in _identities(rows).items():
            if row in named:
                continue
            if cause := _first_cause(retweeted_names(tweet), names):
                copies[row] = Match(tweet, "retweet", cause)
            elif (copied := originals.copied_by(tweet)) is not None:
                copies[row] = Match(tweet, "copy", named[copied].cause)
            elif (forwarded := originals.forwarded_by(tweet)) is not None:
                copies[row] = Match(tweet, "retweet", named[forwarded].cause)
            elif candidates := list(originals.retweeted_by(tweet)):
                # An original that confirms the handle comes first.
                retweeted = min(candidates, key=lambda candidate: candidate.assumed_handle or "")
                copies[row] = Match(tweet, "retweet", named[retweeted.row].cause)
                if retweeted.assumed_handle:
                    assumed_handles[row] = retweeted.assumed_handle
    return _without_other_peoples_retweets(store, copies, assumed_handles, named)


def _without_other_peoples_retweets(
    store: Store, copies: Mapping[int, Match], assumed_handles: Mapping[int, str], named: Collection[int]
) -> dict[int, Match]:
    """Spares a retweet that was matched to a text without an author, if the retweeted handle has written the same."""
    by_those_handles = by_handles(store, set(assumed_handles.values()))
    staying = Originals(
        {row: tweet for row, tweet in by_those_handles.items() if row not in named and row not in copies}
    )
    spared = {row for row in assumed_handles if any(staying.retweeted_by(copies[row].tweet))}
    return {row: match for row, match in copies.items() if row not in spared}
