"""What is the same post. An id counts only within its platform and its chat, wall or file.

Several posts may have one id (`is_ambiguous`), and one post may have several. Four functions at the end of this file
settle that, each for its own question. They are not interchangeable:

- `are_versions`: may this row be withdrawn or erased with that one? An ambiguous id needs the same author too.
- `version_key`: which rows does an edit supersede? It trusts any bare number, and takes unknown authors for one.
- `key_across_files`: which rows in other files are this post, though their ids have another scope?
- `family_post_id`: which rows must share a split? Only an id within a file needs the same author too.
"""

import re
from collections.abc import Hashable

from corpus.identity.authors import author_names, have_same_author
from corpus.identity.names import POST, Name
from corpus.identity.tweets import TweetIdentity
from corpus.readers.dates import FIRST_TIMED_ID
from corpus.readers.scopes import PRIVATE_CHATS, is_local, local_id, without_file

# The columns that hold a post's id.
POST_IDS = ("post_id", "reply_to", "quote_of", "conversation", "repost_of")

_KIND_OF_CHAT = re.compile(rf"^(?:{'|'.join(PRIVATE_CHATS)})(?=\d+/)")
_AUTHORED_ID = re.compile(r"([^@:~]+)@.*")


def scoped_post_id(platform: str, post_id: str | None) -> str | None:
    """Returns the id to store. A bare number is a post's id on X only: anywhere else it counts within its file."""
    if post_id and platform != "x" and post_id.isdecimal():
        return local_id(post_id)
    return post_id


def bare_id(post_id: str) -> str:
    """Strips an id of its file and its kind of chat, which two records of one post may give differently.

    >>> bare_id("~5f3a9c01/7"), bare_id("user5/7")
    ('7', '5/7')
    """
    return _KIND_OF_CHAT.sub("", without_file(post_id))


def is_rounded(tweet_id: int) -> bool:
    """Whether an id looks rounded by a spreadsheet, which keeps 15 digits. One true id in a thousand looks so too."""
    return tweet_id > FIRST_TIMED_ID and tweet_id % 1000 == 0


def is_ambiguous(post_id: str) -> bool:
    """Whether several posts may have this id, so that it takes their author to tell them apart.

    That is so of an id that was rounded, one that may be a table's own number, a VK comment's without its wall,
    and a message's in a private chat.
    """
    if post_id.isdecimal():
        return int(post_id) < FIRST_TIMED_ID or is_rounded(int(post_id))
    return is_local(post_id) or (post_id.startswith(("post", *PRIVATE_CHATS)) and "@" not in post_id)


def authored_id(tweet: TweetIdentity) -> str | None:
    """Returns an ambiguous id with its author, as in 7@anna, which tells the post from other people's."""
    if not tweet.post_id or is_local(tweet.post_id) or not is_ambiguous(tweet.post_id):
        return None
    names = author_names(tweet)
    author = names[0].value if names else "nobody"
    return f"{tweet.post_id}@{author}"


def without_author(post_id: str) -> str:
    """Strips the author that `authored_id` added. Any other id stays as it is.

    >>> without_author("7@anna"), without_author("https://toot.example/@anna/7")
    ('7', 'https://toot.example/@anna/7')
    """
    authored = _AUTHORED_ID.fullmatch(post_id)
    return authored[1] if authored else post_id


def post_names(tweet: TweetIdentity) -> list[Name]:
    """Returns every name that identifies the tweet's post."""
    post_ids = tweet.post_id, tweet.first_version, authored_id(tweet)
    return [Name(POST, str(post_id)) for post_id in post_ids if post_id]


def are_versions(tweet: TweetIdentity, other: TweetIdentity) -> bool:
    """Whether two rows that share an id are surely one post, so that what withdraws one withdraws the other."""
    if tweet.first_version or other.first_version or not is_ambiguous(tweet.post_id or ""):
        return True
    return have_same_author(tweet, other) is True


def version_key(post_id: str, first_version: int | None, author: int) -> Hashable:
    """Returns a key that the versions of an edited post share. `author` is an `author_key`."""
    if first_version or post_id.isdecimal():  # X has told which ids are one post's
        return str(first_version or post_id)
    if is_ambiguous(post_id):
        return post_id, author
    return post_id, 0


def key_across_files(tweet: TweetIdentity) -> Hashable | None:
    """Returns a key that a post shares with its edit in a later file, which gave the same id another scope.

    It is None where there is no id, or neither an author nor a date to confirm it.
    """
    author = tweet.author_id or (tweet.account and without_file(tweet.account)) or tweet.author
    if not tweet.post_id or not (author or tweet.created_at):
        return None
    return bare_id(tweet.post_id), author, tweet.created_at


def family_post_id(post_id: str | None, author: str | None, account: str | None) -> str | None:
    """Returns the id that ties a post's rows into one family. Within a file, people's posts may have one number."""
    if is_local(post_id):
        return f"{post_id} {without_file(account or author or '')}"
    return post_id
