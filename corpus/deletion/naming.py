"""Which posts and people a user means by an id or a name. Where it could be several, it is an error."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from corpus.deletion.withdrawal import by_authors, by_handles, by_user_ids
from corpus.errors import CorpusError, check_choice
from corpus.identity.posts import (
    HANDLE,
    POST,
    USER,
    Identified,
    Name,
    author_names,
    authored_id,
    is_ambiguous,
    is_handle,
    post_names,
)
from corpus.readers.scopes import LOCAL, is_local, without_file
from corpus.scheme import PLATFORMS, UNKNOWN
from corpus.selection import Selection, select
from corpus.store import Store

Names = dict[Name, Name]  # each name that is meant, with the one that stands for what the user typed

_SHOWN = 5
# No tweet bears a name of this kind. It is banned with the account that it led to, so that `unban` takes it too.
_TYPED = "typed"


@dataclass(frozen=True)
class Naming:
    """`platform` and `collections` are the user's word on which of several is meant."""

    store: Store
    platform: str | None = None
    collections: Sequence[str] = ()
    is_for_unban: bool = False  # a banned author is then meant sooner than a stored namesake

    def __post_init__(self) -> None:
        check_choice("platform", self.platform or "x", PLATFORMS)

    def posts(self, post_ids: Sequence[str]) -> Names:
        """A number is X's id or, where no such tweet is stored, a table's own."""
        in_tables = self._numbered_in_tables({post_id for post_id in post_ids if post_id.isdecimal()})
        typed = {post_id: Name(_TYPED, f"post {post_id}") for post_id in in_tables}
        banned = self.store.notices.bans_of(name.mark for name in typed.values())
        names = {}
        for given in post_ids:
            found = in_tables.get(given, [])
            if given in typed and typed[given].mark in banned and (self.is_for_unban or not found):
                name = typed[given]
            elif len(found) > 1:
                raise CorpusError(f"{len(found):,} posts have the number {given}. Give one of: {_some(found)}")
            elif found:
                name = Name(POST, found[0])
                names[typed[given]] = name
            elif given.isdecimal() and (self.collections or self.platform not in (None, "x")):
                raise CorpusError(f"no table's post there has the number {given}. Give a post's whole post_id.")
            else:
                name = Name(POST, given)
            names[name] = name
        if not self.is_for_unban:
            self._check_one_post_each([name.value for name in names if name.kind == POST and is_ambiguous(name.value)])
        return names

    def _check_one_post_each(self, post_ids: Sequence[str]) -> None:
        sharing: dict[str | None, set[str]] = defaultdict(set)
        for cells in self.store.tweets.with_value("post_id", post_ids, *Identified._fields):
            if authored := authored_id(tweet := Identified(*cells)):
                sharing[tweet.post_id].add(authored)
        for post_id, posts in sharing.items():
            if len(posts) > 1:
                raise CorpusError(f"{len(posts):,} posts have the id {post_id}. Give one of: {_some(sorted(posts))}")

    def _numbered_in_tables(self, numbers: set[str]) -> dict[str, list[str]]:
        """For each number that is not meant as X's id, the ids of the posts that have it within their file."""
        tweets = self.store.tweets
        if self.platform == "x":
            return {}
        if not self.platform and not self.collections:
            numbers = numbers - {post_id for (post_id,) in tweets.with_value("post_id", numbers, "post_id")}
        numbered = {
            row: post_id
            for rows in (tweets.with_local_ids("id", "post_id", "platform") if numbers else ())
            for row, post_id, platform in rows
            if post_id.rpartition("/")[2] in numbers and self.platform in (None, platform)
        }
        found: dict[str, list[str]] = {number: [] for number in numbers}
        for post_id in sorted({numbered[row] for row in self._within_collections(numbered)}):
            found[post_id.rpartition("/")[2]].append(post_id)
        return found

    def author(self, spelt: str) -> Names:
        """By a handle, or else by an id that is no number, or else by a display name that tells one author."""
        if self.is_for_unban and (banned := self._banned_as(spelt)):
            return {banned: banned}
        named = self._narrowed(by_handles(self.store, {spelt.lower()}))
        with_handle = [tweet for tweet in named if is_handle(tweet.platform, tweet.author or "")]
        if not with_handle and not spelt.isdecimal() and self._with_id(spelt):
            return self.author_id(spelt)
        if named and not with_handle:
            self._check_display_name(spelt, named)
            return self._one_person(spelt, named)

        if not named:
            self._check_not_narrowed(spelt)
        return self._handle(spelt, with_handle)

    def _handle(self, spelt: str, tweets: Sequence[Identified]) -> Names:
        platforms = {tweet.platform for tweet in tweets}
        self._check_one_platform(spelt, platforms - {UNKNOWN})
        # This refuses a handle that has changed hands.
        self._one_person(spelt, [tweet for tweet in tweets if tweet.platform == "x" and tweet.author_id])
        handle = Name(HANDLE, spelt.lower(), self.platform or min(platforms - {UNKNOWN} or platforms, default="x"))
        if not tweets:
            handle = self._banned_as(spelt) or handle
        names = {handle: handle}
        # A table of unknown origin may hold any platform's posts, so the handle counts there too.
        in_tables = handle._replace(platform=UNKNOWN)
        if not self.platform and (UNKNOWN in platforms or not self.collections):
            names[in_tables] = handle
        if self.collections and in_tables in names:
            rows = by_authors(self.store, [in_tables])
            if len(self._within_collections(rows)) < len(rows):
                raise CorpusError(
                    f"{spelt} is an author in other collections' tables too, and a handle counts in all, so nothing "
                    "was changed. Leave out --collection, or give the posts' ids."
                )
        with_own_id = [tweet for tweet in tweets if tweet.platform == UNKNOWN and tweet.account]
        return names | dict.fromkeys(self._one_person(spelt, with_own_id), handle)

    def author_id(self, spelt: str) -> Names:
        if self.is_for_unban and (banned := self._banned_as(spelt)):
            return {banned: banned}
        if tweets := self._with_id(spelt):
            return self._one_person(spelt, tweets)
        self._check_not_narrowed(spelt)
        account = f"user{spelt}" if self.platform == "telegram" and spelt.isdecimal() else spelt
        name = self._banned_as(spelt) or Name(USER, account, self.platform or _platform_by_shape(spelt))
        return {name: name}

    def _check_not_narrowed(self, spelt: str) -> None:
        """Where no stored tweet has a name, it is taken as it stands, and would reach other collections."""
        if self.collections:
            raise CorpusError(f"{spelt} is no author in {', '.join(self.collections)}, so nothing was changed.")

    def _check_display_name(self, spelt: str, tweets: Sequence[Identified]) -> None:
        """It will do only where there is no id to give, or on YouTube, which shows handles as names."""
        accounts = sorted({tweet.account for tweet in tweets if tweet.account})
        has_an_id = any(tweet.platform == "telegram" and not is_local(tweet.account or LOCAL) for tweet in tweets)
        # Whoever has the name now is a namesake of the one who was forgotten by it.
        is_anothers = self._banned_as(spelt) is not None and not self.collections
        if has_an_id or is_anothers:
            raise CorpusError(
                f"{spelt} is a display name, which anyone may have, so nothing was changed. "
                f"Give the account with --author-id: {_some(accounts)}"
            )

    def _with_id(self, spelt: str) -> list[Identified]:
        local = [account for account in self.store.tweets.local_accounts() if without_file(account) == spelt]
        tweets = self._narrowed(by_user_ids(self.store, [spelt, *local]))
        # A display name that stands in for an account is no id, unless it is given with its file.
        return [tweet for tweet in tweets if is_local(spelt) or without_file(tweet.account or spelt) != tweet.author]

    def _narrowed(self, tweets: dict[int, Identified]) -> list[Identified]:
        rows = self._within_collections(tweets)
        return [tweets[row] for row in rows if self.platform in (None, tweets[row].platform)]

    def _within_collections(self, rows: Collection[int]) -> list[int]:
        if not self.collections or not rows:
            return list(rows)
        is_selected = select(self.store, Selection(self.collections), withdrawn_too=True)
        return [row for row in rows if is_selected[row]]

    def _one_person(self, spelt: str, tweets: Sequence[Identified]) -> Names:
        """Accounts that count only within their files are one person's if the user has named their collections."""
        self._check_one_platform(spelt, {tweet.platform for tweet in tweets})
        people = {name: tweet for tweet in tweets for name in [*author_names(tweet), *post_names(tweet)][:1]}
        accounts = sorted({str(tweet.account or tweet.author_id or tweet.post_id or "") for tweet in people.values()})
        are_local = all(map(is_local, accounts))
        if len(people) > 1 and len(accounts) > 1 and not (are_local and self.collections):
            advice = ", or take all of some collections with --collection" if are_local else ""
            raise CorpusError(
                f"{spelt} may be any of {len(accounts):,} accounts, so nothing was changed. "
                f"Give one with --author-id{advice}: {_some(accounts)}"
            )
        return dict.fromkeys([*people, Name(_TYPED, spelt.lower(), tweets[0].platform)], min(people)) if people else {}

    def _check_one_platform(self, spelt: str, platforms: Collection[str]) -> None:
        if len(platforms) > 1:
            raise CorpusError(f"{spelt} is an author on {' and '.join(sorted(platforms))}. Say which with --platform.")

    def _banned_as(self, spelt: str) -> Name | None:
        """Of an author whose tweets are all erased, only the ban is left."""
        spellings = (HANDLE, spelt.lower()), (USER, spelt), (_TYPED, spelt.lower())
        platforms = [self.platform] if self.platform else PLATFORMS
        names = [Name(kind, value, platform) for platform in platforms for kind, value in spellings]
        banned = self.store.notices.bans_of(name.mark for name in names)
        return next((name for name in names if name.mark in banned), None)


def _platform_by_shape(account: str) -> str:
    beginnings = {
        "user": "telegram",
        "channel": "telegram",
        "id": "vk",
        "club": "vk",
        "UC": "youtube",
        "did:": "bluesky",
    }
    return next((platform for start, platform in beginnings.items() if account.startswith(start)), "x")


def _some(values: Iterable[str]) -> str:
    listed = list(values)
    return ", ".join(listed[:_SHOWN]) + (", …" if len(listed) > _SHOWN else "")
