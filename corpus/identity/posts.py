"""What is the same post and the same person. Nothing else in the package decides that.

An id counts only within its platform and its chat, wall or file, and a display name identifies nobody.
"""

import json
import re
from collections.abc import Container, Hashable
from typing import Any, NamedTuple

from corpus.readers.dates import FIRST_TIMED_ID, date_from_id
from corpus.readers.records import Tweet
from corpus.readers.scopes import PRIVATE_CHATS, is_local, local_id, without_file
from corpus.runtime.digests import digest, to_json
from corpus.scheme import MIXED, UNKNOWN

COUNTS = ("retweets", "favourites", "replies", "followers", "friends", "listed", "statuses")
# The arguments of tweet_digest, and those of author_key.
IDENTITY = ("text", "platform", "post_id", "created_at", "author", "author_id", "account")
AUTHOR = ("platform", "author", "author_id", "account")
POST_IDS = ("post_id", "reply_to", "quote_of", "conversation", "repost_of")
METADATA = tuple(
    name for name in Tweet.__struct_fields__ if name not in ("line", "text", "tweet_id", "platform", "post_id", "label")
)

# The kinds of names.
POST = "tweet"
USER = "user"
HANDLE = "handle"
NAMED_USER = "named user"  # an id and a name together, which one person has in every table of a site

_PLATFORMS_WITH_HANDLES = ("vk", "bluesky", "mastodon")  # on Telegram and YouTube, `author` is a display name
_HANDLE_SHAPE = re.compile(r"[\w.@-]+", re.ASCII)
_KIND_OF_CHAT = re.compile(rf"^(?:{'|'.join(PRIVATE_CHATS)})(?=\d+/)")
_AUTHORED = re.compile(r"([^@:~]+)@.*")
_PLAIN_RETWEET = re.compile(r"RT @(\w+):? ?")


class Identified(NamedTuple):
    """A tweet, with all that tells which post it is and whose."""

    text: str
    digest: int
    platform: str
    post_id: str | None
    created_at: str | None
    first_version: int | None
    version_at: str | None
    repost_of: str | None
    author: str | None
    author_id: int | None
    account: str | None
    retweeted_author: str | None
    retweeted_author_id: int | None
    retweeted_account: str | None


class Name(NamedTuple):
    """What identifies a post or a person."""

    kind: str
    value: str
    platform: str = "x"  # of a person. A post's id shows its platform by its shape: see `scoped_post_id`.

    @property
    def mark(self) -> int:
        """The hash that a ban leaves."""
        return digest(f"{'' if self.platform == 'x' else self.platform + ' '}{self.kind} {self.value}")


def scoped_post_id(platform: str, post_id: str | None) -> str | None:
    """A bare number is a post's id on X only. Anywhere else it counts within its file."""
    return local_id(post_id) if post_id and platform != "x" and post_id.isdecimal() else post_id


def is_handle(platform: str, author: str) -> bool:
    """Whether an author's name is theirs alone. In a table, which may have X's posts, only its shape can tell."""
    if platform not in ("x", UNKNOWN):
        return platform in _PLATFORMS_WITH_HANDLES
    return _HANDLE_SHAPE.fullmatch(author) is not None and (platform == "x" or not author.isdecimal())


def scoped_account(platform: str, author: str | None, account: str | None) -> str | None:
    """A display name with no id beside it tells an author apart within their file, and no further."""
    if not author or account or platform == "x" or is_handle(platform, author):
        return account
    return local_id(author)


def tweet_digest(
    text: str,
    platform: str,
    post_id: str | None,
    created_at: str | None,
    author: str | None,
    author_id: int | None,
    account: str | None = None,
) -> int:
    """Hashes what makes a stored tweet one. The text is part of it, so no stored text ever changes.

    The file is no part of it, so a table that is saved again adds only its new rows. The author stands in for it.
    """
    place = "" if platform in ("x", UNKNOWN) else f"{platform} "
    if post_id is not None and not is_local(post_id):
        return digest(f"{place}{post_id}\0{text}")
    user = author_id or (without_file(account) if account and is_local(account) else "")
    writer = f"{author or ''}\0{'' if user == author else user}"
    if post_id is None:
        return digest(f"{place}\0{writer}\0{created_at or ''}\0{text}")
    return digest(f"{place}{local_id(without_file(post_id))}\0{writer}\0{text}")


def names_of_author(platform: str, author: str | None, author_id: int | None, account: str | None) -> list[Name]:
    """All that identifies an author, the surest first."""
    names = []
    has_local_id = account is not None and is_local(account) and without_file(account) != author
    if author and account and has_local_id:
        names.append(Name(NAMED_USER, f"{without_file(account)} {author.lower()}", platform))
    if account:
        names.append(Name(USER, account, platform))
    # On Telegram, user 5 and channel 5 are different accounts.
    if author_id and platform in ("x", "vk"):
        names.append(Name(USER, str(author_id), platform))
    is_all_that_is_known = platform == "x" and not author_id
    if author and (is_handle(platform, author) or is_all_that_is_known) and not (has_local_id and platform == UNKNOWN):
        names.append(Name(HANDLE, author.lower(), platform))
    return names


def author_names(tweet: Identified) -> list[Name]:
    return names_of_author(tweet.platform, tweet.author, tweet.author_id, tweet.account)


def names_in_tables(tweet: Identified) -> list[Name]:
    """What an author on X is called in a table that does not say where it is from."""
    if tweet.platform == "x" and tweet.author and tweet.author_id:
        return names_of_author(UNKNOWN, tweet.author, None, local_id(tweet.author_id))[:1]
    return []


def author_key(platform: str, author: str | None, author_id: int | None, account: str | None) -> int:
    """A number for the author, or 0 where they are unknown. The id outlives a change of handle."""
    if platform == "x":
        return author_id or (digest(author.lower()) if author else 0)
    names = names_of_author(platform, author, author_id, account)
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


def have_same_author(one: Identified, other: Identified) -> bool | None:
    """None where nothing tells. A table of unknown origin may hold any platform's posts, so its names are compared."""
    ours = set(author_names(one))
    theirs = set(author_names(other))
    if ours & theirs:
        return True
    if not ours or not theirs:
        return None
    if UNKNOWN not in (one.platform, other.platform):
        return False if {name.kind for name in ours} & {name.kind for name in theirs} else None
    if one.author_id and other.author_id:
        return one.author_id == other.author_id
    return one.author.lower() == other.author.lower() if one.author and other.author else None


def post_names(tweet: Identified) -> list[Name]:
    return [Name(POST, str(post)) for post in (tweet.post_id, tweet.first_version, authored_id(tweet)) if post]


def authored_id(tweet: Identified) -> str | None:
    """7@anna, which tells it from other people's posts that have the same id."""
    if not tweet.post_id or is_local(tweet.post_id) or not is_ambiguous(tweet.post_id):
        return None
    return f"{tweet.post_id}@{next((name.value for name in author_names(tweet)), 'nobody')}"


def with_writer(post_id: str | None, author: str | None, account: str | None) -> str | None:
    """What the rows of one post share. Within a file, people's posts may have one number."""
    return f"{post_id} {without_file(account or author or '')}" if is_local(post_id) else post_id


def without_author(post_id: str) -> str:
    """
    >>> without_author("7@anna"), without_author("https://toot.example/@anna/7")
    ('7', 'https://toot.example/@anna/7')
    """
    return authored[1] if (authored := _AUTHORED.fullmatch(post_id)) else post_id


def bare_id(post_id: str) -> str:
    """An id less its file and its kind of chat, which two records of one post may give differently.

    >>> bare_id("~5f3a9c01/7"), bare_id("user5/7")
    ('7', '5/7')
    """
    return _KIND_OF_CHAT.sub("", without_file(post_id))


def is_rounded(tweet_id: int) -> bool:
    """A spreadsheet keeps 15 digits. One true id in a thousand looks so too."""
    return tweet_id > FIRST_TIMED_ID and tweet_id % 1000 == 0


def is_ambiguous(post_id: str) -> bool:
    """Whether several posts may have this id, so that it takes their author to tell them apart.

    That is so of an id that was rounded, one that may be a table's own number, a VK comment's without its wall,
    and a message's in a private chat.
    """
    if post_id.isdecimal():
        return int(post_id) < FIRST_TIMED_ID or is_rounded(int(post_id))
    return is_local(post_id) or (post_id.startswith(("post", *PRIVATE_CHATS)) and "@" not in post_id)


def are_versions(one: Identified, other: Identified) -> bool:
    """Whether two rows that share an id are one post."""
    if one.first_version or other.first_version or not is_ambiguous(one.post_id or ""):
        return True
    return have_same_author(one, other) is True


def key_across_files(tweet: Identified) -> Hashable | None:
    """Equal for a post and its edit where a later file gives the same id another scope. None if nothing tells."""
    writer = tweet.author_id or (tweet.account and without_file(tweet.account)) or tweet.author
    if not tweet.post_id or not (writer or tweet.created_at):
        return None
    return bare_id(tweet.post_id), writer, tweet.created_at


def post_key(post_id: str, first_version: int | None, author: int) -> Hashable:
    """The same as a value, which is equal for the versions of a post that was edited. `author` is an author's key."""
    if first_version or post_id.isdecimal():  # X has told which ids are one post's
        return str(first_version or post_id)
    return post_id, author if is_ambiguous(post_id) else 0


def is_forward(platform: str, repost_of: str | None, sender: str | None, sender_id: int | None) -> bool:
    names_its_sender = platform in ("telegram", UNKNOWN) and bool(sender or sender_id)
    return names_its_sender or (platform == "telegram" and bool(repost_of))


def is_retweet(text: str, platform: str, repost_of: str | None, sender: str | None, sender_id: int | None) -> bool:
    """Whether it repeats someone's post and adds nothing. A repost on VK has words of its own."""
    is_repost = repost_of is not None and platform != "vk"
    return is_repost or text.startswith("RT @") or is_forward(platform, repost_of, sender, sender_id)


def retweeted_names(tweet: Identified) -> list[Name]:
    """The post and the authors that a retweet or a forward repeats."""
    names = []
    if tweet.repost_of and tweet.platform != "vk":
        names.append(Name(POST, tweet.repost_of))
    if tweet.retweeted_account and tweet.platform != "vk":
        names.append(Name(USER, tweet.retweeted_account, tweet.platform))
    if tweet.retweeted_author_id and tweet.platform == "x":
        names.append(Name(USER, str(tweet.retweeted_author_id)))
    # "RT @kot" is X's way of writing, so in a table of unknown origin it says whose handle that is.
    start = 0
    while tweet.platform in ("x", UNKNOWN) and (prefix := _PLAIN_RETWEET.match(tweet.text, start)):
        names += [Name(HANDLE, prefix[1].lower(), platform) for platform in dict.fromkeys(("x", tweet.platform))]
        start = prefix.end()
    return names


def merge(field: str, one: Any, other: Any, tweet_id: int | None) -> Any:
    """What is kept of a field when a tweet comes again. It is the same whichever record came first."""
    if one is None or other is None or one == other:
        return other if one is None else one
    if field == "label":
        return MIXED
    if field == "extra":
        pairs = [*json.loads(one).items(), *json.loads(other).items()]
        return to_json(dict(sorted(pairs, key=to_json)))
    if field == "created_at" and (exact := date_from_id(tweet_id)) in (one, other):
        return exact
    return max(one, other) if field in (*COUNTS, "quotes", "version_at") else min(one, other)
