"""Which posts and people a user means by an id or a name. Where it could be several, it is an error."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from corpus.deletion.matching import by_authors, by_handles, by_user_ids, by_values, values_of_kind
from corpus.errors import CorpusError, check_choice
from corpus.identity.authors import author_names, is_handle
from corpus.identity.names import HANDLE, POST, USER, Name
from corpus.identity.posts import authored_id, is_ambiguous, post_names
from corpus.identity.tweets import TweetIdentity
from corpus.readers.scopes import is_local, without_file
from corpus.scheme import PLATFORMS, UNKNOWN
from corpus.selection import Selection, select
from corpus.store import Store

Names = dict[Name, Name]  # each name that is meant, with the one that stands for what the user typed

_CHOICES_SHOWN = 5
# The kind of name for what the user typed. No tweet bears it: it is banned with the post or the account that it led
# to, so that `unban` takes the same words.
_TYPED = "typed"
_PLATFORM_BY_ID_PREFIX = {
    "user": "telegram",
    "channel": "telegram",
    "id": "vk",
    "club": "vk",
    "UC": "youtube",
    "did:": "bluesky",
}


@dataclass(frozen=True)
class NameResolver:
    """Resolves what a user typed into names. `platform` and `collections` say which of several is meant."""

    store: Store
    platform: str | None = None
    collections: Sequence[str] = ()
    is_for_unban: bool = False  # a banned author is then meant sooner than a stored namesake

    def __post_init__(self) -> None:
        check_choice("platform", self.platform or "x", PLATFORMS)

    def posts(self, post_ids: Sequence[str]) -> Names:
        """Resolves posts' ids. A number is X's id or, where no such tweet is stored, a table's own."""
        in_tables = self._numbered_in_tables({post_id for post_id in post_ids if post_id.isdecimal()})
        typed = {number: Name(_TYPED, f"post {number}") for number in in_tables}
        banned = self.store.notices.bans_of(name.tombstone_key for name in typed.values())

        names: Names = {}
        for given in post_ids:
            candidates = in_tables.get(given, [])
            is_banned_as_typed = given in typed and typed[given].tombstone_key in banned
            if is_banned_as_typed and (self.is_for_unban or not candidates):
                name = typed[given]
            elif len(candidates) > 1:
                choices = _choices(candidates)
                raise CorpusError(f"{len(candidates):,} posts have the number {given}. Give one of: {choices}")
            elif candidates:
                name = Name(POST, candidates[0])
                names[typed[given]] = name
            elif given.isdecimal() and (self.collections or self.platform not in (None, "x")):
                raise CorpusError(f"no table's post there has the number {given}. Give a post's whole post_id.")
            else:
                name = Name(POST, given)
            names[name] = name

        if not self.is_for_unban:
            self._check_one_post_each(list(filter(is_ambiguous, values_of_kind(POST, names))))
        return names

    def author(self, typed: str) -> Names:
        """Resolves a handle, or else an id that is no number, or else a display name that tells one author."""
        if self.is_for_unban and (banned := self._banned_as(typed)):
            return {banned: banned}
        with_name = self._narrowed(by_handles(self.store, {typed.lower()}))
        with_handle = [tweet for tweet in with_name if is_handle(tweet.platform, tweet.author or "")]
        if with_handle:
            return self._handle_names(typed, with_handle)
        if not typed.isdecimal() and self._tweets_with_id(typed):
            return self.author_id(typed)
        if with_name:
            self._check_display_name(typed, with_name)
            return self._person_names(typed, with_name)
        self._check_no_collections(typed)
        return self._handle_names(typed, [])

    def author_id(self, typed: str) -> Names:
        """Resolves an account's id. One that no stored tweet has is taken as it stands."""
        if self.is_for_unban and (banned := self._banned_as(typed)):
            return {banned: banned}
        if tweets := self._tweets_with_id(typed):
            return self._person_names(typed, tweets)
        self._check_no_collections(typed)
        account = f"user{typed}" if self.platform == "telegram" and typed.isdecimal() else typed
        name = self._banned_as(typed) or Name(USER, account, self.platform or _platform_by_shape(typed))
        return {name: name}

    def _numbered_in_tables(self, numbers: set[str]) -> dict[str, list[str]]:
        """For each number that is not meant as X's id, finds the ids of the posts that have it within their file."""
        if self.platform == "x":
            return {}
        tweets = self.store.tweets
        if not self.platform and not self.collections:
            numbers = numbers - {post_id for (post_id,) in tweets.with_value("post_id", numbers, "post_id")}
        if not numbers:
            return {}

        post_ids = {}
        for rows in tweets.with_local_ids("id", "post_id", "platform"):
            for row, post_id, platform in rows:
                if post_id.rpartition("/")[2] in numbers and self.platform in (None, platform):
                    post_ids[row] = post_id
        by_number: dict[str, list[str]] = {number: [] for number in numbers}
        for post_id in sorted({post_ids[row] for row in self._within_collections(post_ids)}):
            by_number[post_id.rpartition("/")[2]].append(post_id)
        return by_number

    def _check_one_post_each(self, ambiguous_ids: Sequence[str]) -> None:
        posts_by_id: dict[str | None, set[str]] = defaultdict(set)
        for tweet in by_values(self.store, "post_id", ambiguous_ids).values():
            if authored := authored_id(tweet):
                posts_by_id[tweet.post_id].add(authored)
        for post_id, posts in posts_by_id.items():
            if len(posts) > 1:
                raise CorpusError(f"{len(posts):,} posts have the id {post_id}. Give one of: {_choices(posts)}")

    def _handle_names(self, typed: str, tweets: Sequence[TweetIdentity]) -> Names:
        """Returns the names that a handle stands for, given the stored tweets that have it."""
        handle = self._handle(typed, tweets)
        names = {handle: handle}

        # A table of unknown origin may hold any platform's posts, so the handle counts there too.
        in_tables = handle._replace(platform=UNKNOWN)
        table_tweets = [tweet for tweet in tweets if tweet.platform == UNKNOWN]
        if not self.platform and (table_tweets or not self.collections):
            names[in_tables] = handle
        if self.collections and in_tables in names:
            self._check_only_in_collections(typed, in_tables)

        with_own_id = [tweet for tweet in table_tweets if tweet.account]
        return names | dict.fromkeys(self._person_names(typed, with_own_id), handle)

    def _handle(self, typed: str, tweets: Sequence[TweetIdentity]) -> Name:
        """Returns the handle with its platform. Refuses one that several platforms have, or that has changed hands."""
        known_platforms = {tweet.platform for tweet in tweets} - {UNKNOWN}
        self._check_one_platform(typed, known_platforms)
        self._check_one_person(typed, [tweet for tweet in tweets if tweet.platform == "x" and tweet.author_id])
        if not tweets:
            return self._banned_as(typed) or Name(HANDLE, typed.lower(), self.platform or "x")
        return Name(HANDLE, typed.lower(), self.platform or min(known_platforms, default=UNKNOWN))

    def _person_names(self, typed: str, tweets: Sequence[TweetIdentity]) -> Names:
        """Returns the names of the one person who wrote these tweets."""
        if not tweets:
            return {}
        self._check_one_person(typed, tweets)
        people = _by_surest_name(tweets)
        if not people:
            return {}
        typed_name = Name(_TYPED, typed.lower(), tweets[0].platform)
        return dict.fromkeys([*people, typed_name], min(people))

    def _check_one_person(self, typed: str, tweets: Sequence[TweetIdentity]) -> None:
        """Refuses the tweets of several accounts.

        Accounts that count only within their files are one person's if the user has named their collections.
        """
        self._check_one_platform(typed, {tweet.platform for tweet in tweets})
        one_tweet_each = _by_surest_name(tweets).values()
        accounts = {str(tweet.account or tweet.author_id or tweet.post_id or "") for tweet in one_tweet_each}
        are_local = all(map(is_local, accounts))
        if len(accounts) > 1 and not (are_local and self.collections):
            advice = ", or take all of some collections with --collection" if are_local else ""
            raise CorpusError(
                f"{typed} may be any of {len(accounts):,} accounts, so nothing was changed. "
                f"Give one with --author-id{advice}: {_choices(accounts)}"
            )

    def _check_one_platform(self, typed: str, platforms: Collection[str]) -> None:
        if len(platforms) > 1:
            raise CorpusError(f"{typed} is an author on {' and '.join(sorted(platforms))}. Say which with --platform.")

    def _check_only_in_collections(self, typed: str, handle: Name) -> None:
        rows = by_authors(self.store, [handle])
        if len(self._within_collections(rows)) < len(rows):
            raise CorpusError(
                f"{typed} is an author in other collections' tables too, and a handle counts in all, so nothing "
                "was changed. Leave out --collection, or give the posts' ids."
            )

    def _check_no_collections(self, typed: str) -> None:
        """Refuses --collection for a name that no tweet there has: taken as it stands, it would reach the others."""
        if self.collections:
            raise CorpusError(f"{typed} is no author in {', '.join(self.collections)}, so nothing was changed.")

    def _check_display_name(self, typed: str, tweets: Sequence[TweetIdentity]) -> None:
        """Refuses a display name, unless there is no id to give or it is on YouTube, which shows handles as names."""
        with_account = [tweet for tweet in tweets if tweet.account]
        has_an_id = any(tweet.platform == "telegram" and not is_local(tweet.account) for tweet in with_account)
        # Whoever has the name now is a namesake of the one who was forgotten by it.
        is_a_namesake = self._banned_as(typed) is not None and not self.collections
        if has_an_id or is_a_namesake:
            accounts = {str(tweet.account) for tweet in with_account}
            raise CorpusError(
                f"{typed} is a display name, which anyone may have, so nothing was changed. "
                f"Give the account with --author-id: {_choices(accounts)}"
            )

    def _tweets_with_id(self, typed: str) -> list[TweetIdentity]:
        local_accounts = [account for account in self.store.tweets.local_accounts() if without_file(account) == typed]
        tweets = self._narrowed(by_user_ids(self.store, [typed, *local_accounts]))
        if is_local(typed):
            return tweets
        # A display name that stands in for an account is no id, unless it is given with its file.
        return [tweet for tweet in tweets if without_file(tweet.account or typed) != tweet.author]

    def _narrowed(self, tweets: dict[int, TweetIdentity]) -> list[TweetIdentity]:
        """Keeps the tweets of the platform and the collections that the user gave."""
        rows = self._within_collections(tweets)
        return [tweets[row] for row in rows if self.platform in (None, tweets[row].platform)]

    def _within_collections(self, rows: Collection[int]) -> list[int]:
        if not self.collections or not rows:
            return list(rows)
        is_selected = select(self.store, Selection(self.collections), withdrawn_too=True)
        return [row for row in rows if is_selected[row]]

    def _banned_as(self, typed: str) -> Name | None:
        """Finds the ban on an author. Of one whose tweets are all erased, nothing else is left."""
        spellings = (HANDLE, typed.lower()), (USER, typed), (_TYPED, typed.lower())
        platforms = [self.platform] if self.platform else PLATFORMS
        names = [Name(kind, value, platform) for platform in platforms for kind, value in spellings]
        banned = self.store.notices.bans_of(name.tombstone_key for name in names)
        return next((name for name in names if name.tombstone_key in banned), None)


def _by_surest_name(tweets: Sequence[TweetIdentity]) -> dict[Name, TweetIdentity]:
    """Returns a tweet for each author, under their surest name. The post stands in for an author who has none."""
    people = {}
    for tweet in tweets:
        if names := author_names(tweet) or post_names(tweet):
            people[names[0]] = tweet
    return people


def _platform_by_shape(account: str) -> str:
    for prefix, platform in _PLATFORM_BY_ID_PREFIX.items():
        if account.startswith(prefix):
            return platform
    return "x"


def _choices(values: Collection[str]) -> str:
    """Lists the first few of the values for a message."""
    shown = ", ".join(sorted(values)[:_CHOICES_SHOWN])
    return f"{shown}, …" if len(values) > _CHOICES_SHOWN else shown
