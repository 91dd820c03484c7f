"""Which tweets repeat someone else's post, and whose."""

import re

from corpus.identity.names import HANDLE, POST, USER, Name
from corpus.identity.tweets import TweetIdentity
from corpus.scheme import UNKNOWN

_RETWEET_PREFIX = re.compile(r"RT @(\w+):? ?")


def is_forward(platform: str, repost_of: str | None, sender: str | None, sender_id: int | None) -> bool:
    """Whether a message is a forward, on Telegram or in a table that may be from there."""
    names_its_sender = platform in ("telegram", UNKNOWN) and bool(sender or sender_id)
    return names_its_sender or (platform == "telegram" and bool(repost_of))


def is_retweet(text: str, platform: str, repost_of: str | None, sender: str | None, sender_id: int | None) -> bool:
    """Whether a tweet repeats someone's post and adds nothing. A repost on VK has words of its own."""
    is_repost = repost_of is not None and platform != "vk"
    return is_repost or text.startswith("RT @") or is_forward(platform, repost_of, sender, sender_id)


def retweeted_names(tweet: TweetIdentity) -> list[Name]:
    """Returns the names of the post and the authors that a retweet or a forward repeats."""
    if tweet.platform == "vk":  # a repost there has words of its own
        return []
    names = []
    if tweet.repost_of:
        names.append(Name(POST, tweet.repost_of))
    if tweet.retweeted_account:
        names.append(Name(USER, tweet.retweeted_account, tweet.platform))
    if tweet.retweeted_author_id and tweet.platform == "x":
        names.append(Name(USER, str(tweet.retweeted_author_id)))

    # "RT @kot" is X's way of writing, so in a table of unknown origin it names a handle on X too.
    if tweet.platform in ("x", UNKNOWN):
        start = 0
        while prefix := _RETWEET_PREFIX.match(tweet.text, start):
            handle = prefix[1].lower()
            names.append(Name(HANDLE, handle, "x"))
            if tweet.platform == UNKNOWN:
                names.append(Name(HANDLE, handle, UNKNOWN))
            start = prefix.end()
    return names
