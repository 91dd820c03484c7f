"""What is the same person. An id counts only within its platform or file, and a display name identifies nobody."""

import re
from collections.abc import Container

from corpus.identity.names import HANDLE, NAMED_USER, USER, Name
from corpus.identity.tweets import TweetIdentity
from corpus.readers.scopes import is_local, local_id, without_file
from corpus.runtime.digests import digest
from corpus.scheme import UNKNOWN

# The columns that `author_key` takes, in its order.
AUTHOR = ("platform", "author", "author_id", "account")

_PLATFORMS_WITH_HANDLES = ("vk", "bluesky", "mastodon")  # on Telegram and YouTube, `author` is a display name
_HANDLE_SHAPE = re.compile(r"[\w.@-]+", re.ASCII)


def is_handle(platform: str, author: str) -> bool:
    """Whether an author's name is theirs alone. In a table, which may have X's posts, only its shape can tell."""
    if platform not in ("x", UNKNOWN):
        return platform in _PLATFORMS_WITH_HANDLES
    return _HANDLE_SHAPE.fullmatch(author) is not None and (platform == "x" or not author.isdecimal())


def scoped_account(platform: str, author: str | None, account: str | None) -> str | None:
    """Returns the account to store. A display name with no id beside it becomes one that counts within its file."""
    if not author or account or platform == "x" or is_handle(platform, author):
        return account
    return local_id(author)


def _names(platform: str, author: str | None, author_id: int | None, account: str | None) -> list[Name]:
    names = []
    has_local_id = account is not None and is_local(account) and without_file(account) != author
    if author and account and has_local_id:
        names.append(Name(NAMED_USER, f"{without_file(account)} {author.lower()}", platform))
    if account:
        names.append(Name(USER, account, platform))
    # Elsewhere the bare number is not enough: on Telegram, user 5 and channel 5 are different accounts.
    if author_id and platform in ("x", "vk"):
        names.append(Name(USER, str(author_id), platform))

    # A table that gives its users ids may have two of one name.
    if not author or (has_local_id and platform == UNKNOWN):
        return names
    is_all_that_is_known = platform == "x" and not author_id
    if is_handle(platform, author) or is_all_that_is_known:
        names.append(Name(HANDLE, author.lower(), platform))
    return names


def author_names(tweet: TweetIdentity) -> list[Name]:
    """Returns every name that identifies the tweet's author, the surest first and a handle last."""
    return _names(tweet.platform, tweet.author, tweet.author_id, tweet.account)


def names_in_tables(tweet: TweetIdentity) -> list[Name]:
    """Returns what an author on X is called in a table that does not say where it is from."""
    if tweet.platform == "x" and tweet.author and tweet.author_id:
        return _names(UNKNOWN, tweet.author, None, local_id(tweet.author_id))[:1]
    return []


def author_key(platform: str, author: str | None, author_id: int | None, account: str | None) -> int:
    """Returns a number for the author, or 0 if they are unknown. An id comes first: it outlives a change of handle."""
    if platform == "x":
        if author_id:
            return author_id
        return digest(author.lower()) if author else 0
    names = _names(platform, author, author_id, account)
    return digest(f"{platform} {names[0].value}") if names else 0


def is_listed(
    accounts: Container[str], platform: str, author: str | None, author_id: int | None, account: str | None
) -> bool:
    """Whether a user's list of news accounts, in lower case, has this author.

    A Telegram export knows a channel only by its title and number, and a user who has the same is someone else.
    """
    is_telegram_user = platform == "telegram" and (account or "").startswith("user")
    spellings = (account,) if is_telegram_user else (author, author_id, account)
    return any(str(spelling).lower() in accounts for spelling in spellings if spelling)


def have_same_author(tweet: TweetIdentity, other: TweetIdentity) -> bool | None:
    """Whether two tweets are by one person, or None where nothing tells."""
    names = set(author_names(tweet))
    other_names = set(author_names(other))
    if names & other_names:
        return True
    if not names or not other_names:
        return None

    if UNKNOWN not in (tweet.platform, other.platform):
        # Two ids differ, and so do two handles. An id and a handle may be one person's.
        shared_kinds = {name.kind for name in names} & {name.kind for name in other_names}
        return False if shared_kinds else None

    # A table of unknown origin may hold any platform's posts, so its ids and names are compared as they stand.
    if tweet.author_id and other.author_id:
        return tweet.author_id == other.author_id
    if tweet.author and other.author:
        return tweet.author.lower() == other.author.lower()
    return None
