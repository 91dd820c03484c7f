"""The ids of a table that is not X's: each in its chat, and in its file unless the platform makes it unique."""

import re
from collections.abc import Sequence
from contextlib import suppress

from corpus.readers.headers import plain_name
from corpus.readers.scopes import local_id
from corpus.readers.values import is_missing, is_rounded_id, parse_id, spell
from corpus.scheme import UNKNOWN

_CHAT_COLUMNS = (
    "chatid peerid ownerid wallid channelid groupid dialogid idчата "
    "chat chatname chattitle channel channelname channeltitle wall group dialog чат канал группа"
).split()
_VK_GROUP_COLUMNS = ("groupid", "group", "группа")
# The ids that count on a whole platform. No two platforms' look alike.
_WHOLE_IDS = {
    "telegram": re.compile(r"\w+/-?\d+"),
    "vk": re.compile(r"-?\d+_\d+"),
    "youtube": re.compile(r"Ug[\w.-]+|z[\w.]{20,}"),
    "bluesky": re.compile(r"at://.+"),
    "mastodon": re.compile(r"(?:https?://|tag:).+"),
}
_LONGEST_ID = 300
_ANY_ID = re.compile(f"[!-}}]{{1,{_LONGEST_ID}}}")


def chat_column(header: Sequence[str]) -> int | None:
    names = [plain_name(name) for name in header]
    return next((names.index(name) for name in _CHAT_COLUMNS if name in names), None)


def parse_any_id(cell: object) -> str | None:
    """A number, however a spreadsheet has spelt it, or any other word of ASCII.

    >>> parse_any_id(7.0), parse_any_id("-12.0"), parse_any_id(" Ugx9 "), parse_any_id("9.06E+17")
    ('7', '-12', 'Ugx9', None)
    """
    if isinstance(cell, list | dict):
        raise ValueError("not an id")
    if is_missing(cell) or is_rounded_id(cell):
        return None
    with suppress(ValueError):
        number = parse_id(cell)
        return str(number) if number else None
    if not _ANY_ID.fullmatch(word := spell(cell).strip()):
        raise ValueError("not an id")
    return word.partition(".")[0] if re.fullmatch(r"-\d+\.0+", word) else word


def chats_of(platform: str, header: Sequence[str], columns: Sequence[Sequence[object]]) -> list[str | None]:
    """Each row's chat or wall."""
    if (column := chat_column(header)) is None:
        return [None] * len(columns[0])
    chats = list(map(_parse_chat, columns[column]))
    if platform == "vk" and plain_name(header[column]) in _VK_GROUP_COLUMNS:  # a group's wall has its id negated
        return [f"-{chat}" if chat and chat.isdecimal() else chat for chat in chats]
    return chats


def _parse_chat(cell: object) -> str | None:
    """Its id, or else its title."""
    with suppress(ValueError):
        return parse_any_id(cell)
    return spell(cell).strip()[:_LONGEST_ID]


def post_in_chat(platform: str, chat: str | None, post: str | None) -> str | None:
    """
    >>> post_in_chat("telegram", "-1000000000077", "7"), post_in_chat("vk", "-1", "7")
    ('77/7', '-1_7')
    >>> post_in_chat("unknown", "5", "7"), post_in_chat("vk", None, "c1")
    ('~/5/7', '~/c1')
    """
    if post is None:
        return None
    if platform in _WHOLE_IDS and _WHOLE_IDS[platform].fullmatch(post):
        return post
    if chat and platform == "vk" and re.fullmatch(r"-?\d+", chat):
        return f"{chat}_{post}"
    # The Bot API writes a channel's id as -1000000000000 less the id.
    if chat and platform == "telegram" and (channel := re.fullmatch(r"(?:-100(?=\d{10}))?(\d+)", chat)):
        return f"{int(channel[1])}/{post}"
    return local_id(chat, post)


def account_of_id(platform: str, author_id: str | None) -> str | None:
    """
    >>> account_of_id("vk", "-5"), account_of_id("telegram", "5"), account_of_id("telegram", "-1000000000005")
    ('club5', 'user5', 'channel5')
    >>> account_of_id("unknown", "5")
    '~/5'
    """
    if author_id is None:
        return None
    is_number = re.fullmatch(r"-?\d+", author_id) is not None
    if platform == "vk" and is_number:
        return f"club{author_id[1:]}" if author_id.startswith("-") else f"id{author_id}"
    if platform == "telegram" and is_number:  # as the Bot API and Telethon mark their kinds
        number = int(author_id)
        return (
            f"user{number}" if number > 0 else f"channel{-number - 10**12}" if number < -(10**12) else f"chat{-number}"
        )
    return local_id(author_id) if is_number or platform == UNKNOWN else author_id


def bluesky_account(post: str | None) -> str | None:
    """
    >>> bluesky_account("at://did:plc:abc/app.bsky.feed.post/3k"), bluesky_account("~/7")
    ('did:plc:abc', None)
    """
    address = re.match(r"at://(did:[^/]+)/", post or "")
    return address[1] if address else None


def as_number(identifier: str | None) -> int | None:
    is_number = identifier is not None and re.fullmatch(r"-?\d{1,19}", identifier) and abs(int(identifier)) < 2**63
    return int(identifier or 0) if is_number else None
