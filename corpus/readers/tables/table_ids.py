"""The ids of a table that is not X's: each in its chat, and in its file unless the platform makes it unique."""

import re
from collections.abc import Sequence
from contextlib import suppress

from corpus.readers.columns import Column, as_list
from corpus.readers.headers import plain_name
from corpus.readers.platforms import vk
from corpus.readers.platforms.known import PLATFORM_READERS
from corpus.readers.scopes import local_id
from corpus.readers.values import cell_text, is_missing, is_rounded_id, parse_id
from corpus.scheme import UNKNOWN

_CHAT_COLUMNS = (
    "chatid peerid ownerid wallid channelid groupid dialogid idчата "
    "chat chatname chattitle channel channelname channeltitle wall group dialog чат канал группа"
).split()
_VK_GROUP_COLUMNS = ("groupid", "group", "группа")
_GLOBAL_IDS = {platform.name: platform.global_id for platform in PLATFORM_READERS if platform.global_id}
_BOT_API_CHANNELS = -(10**12)  # Telegram's Bot API writes a channel's id as this less the id
_LONGEST_ID = 300
_ANY_ID = re.compile(f"[!-}}]{{1,{_LONGEST_ID}}}")


def chat_column(header: Sequence[str]) -> int | None:
    """Finds the column that names each row's chat or wall. An id is preferred to a title."""
    names = [plain_name(name) for name in header]
    return next((names.index(name) for name in _CHAT_COLUMNS if name in names), None)


def parse_any_id(cell: object) -> str | None:
    """Reads an id: a number, however a spreadsheet has written it, or any other word of ASCII.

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
    word = cell_text(cell).strip()
    if not _ANY_ID.fullmatch(word):
        raise ValueError("not an id")
    return word.partition(".")[0] if re.fullmatch(r"-\d+\.0+", word) else word


def chats_of(platform: str, header: Sequence[str], columns: Sequence[Column]) -> list[str | None]:
    """Each row's chat or wall."""
    column = chat_column(header)
    if column is None:
        return [None] * len(columns[0])
    chats = list(map(_parse_chat, as_list(columns[column])))
    if platform == "vk" and plain_name(header[column]) in _VK_GROUP_COLUMNS:  # a group's wall has its id negated
        return [f"-{chat}" if chat and chat.isdecimal() else chat for chat in chats]
    return chats


def _parse_chat(cell: object) -> str | None:
    """Reads a chat's id, or else its title."""
    with suppress(ValueError):
        return parse_any_id(cell)
    return cell_text(cell).strip()[:_LONGEST_ID]


def post_in_chat(platform: str, chat: str | None, post: str | None) -> str | None:
    """Makes a post_id of a post's number and its chat. Where that is not unique, it counts only in its file.

    >>> post_in_chat("telegram", "-1000000000077", "7"), post_in_chat("vk", "-1", "7")
    ('77/7', '-1_7')
    >>> post_in_chat("unknown", "5", "7"), post_in_chat("vk", None, "c1")
    ('~/5/7', '~/c1')
    """
    if post is None:
        return None
    if platform in _GLOBAL_IDS and _GLOBAL_IDS[platform].fullmatch(post):
        return post
    if chat and platform == "vk" and re.fullmatch(r"-?\d+", chat):
        return f"{chat}_{post}"
    if chat and platform == "telegram":
        channel = re.fullmatch(r"(?:-100(?=\d{10}))?(\d+)", chat)  # with or without the Bot API's prefix
        if channel:
            return f"{int(channel[1])}/{post}"
    return local_id(chat, post)


def account_of_id(platform: str, author_id: str | None) -> str | None:
    """Names an author's account as the platform's own records do.

    >>> account_of_id("vk", "-5"), account_of_id("telegram", "5"), account_of_id("telegram", "-1000000000005")
    ('club5', 'user5', 'channel5')
    >>> account_of_id("unknown", "5")
    '~/5'
    """
    if author_id is None:
        return None
    is_number = re.fullmatch(r"-?\d+", author_id) is not None
    if platform == "vk" and is_number:
        return vk.account_of(author_id)
    if platform == "telegram" and is_number:
        return _telegram_account(int(author_id))
    return local_id(author_id) if is_number or platform == UNKNOWN else author_id


def _telegram_account(number: int) -> str:
    """Names an account by its number, whose range gives its kind in the Bot API and Telethon."""
    if number > 0:
        return f"user{number}"
    if number < _BOT_API_CHANNELS:
        return f"channel{_BOT_API_CHANNELS - number}"
    return f"chat{-number}"


def bluesky_account(post: str | None) -> str | None:
    """The author's DID in a post's address.

    >>> bluesky_account("at://did:plc:abc/app.bsky.feed.post/3k"), bluesky_account("~/7")
    ('did:plc:abc', None)
    """
    address = re.match(r"at://(did:[^/]+)/", post or "")
    return address[1] if address else None


def as_number(identifier: str | None) -> int | None:
    """The id as a 64-bit number, if it is one."""
    if identifier is None or not re.fullmatch(r"-?\d{1,19}", identifier):
        return None
    number = int(identifier)
    return number if abs(number) < 2**63 else None
