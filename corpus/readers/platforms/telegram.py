"""Telegram Desktop's JSON export, and Telethon's dumps.

Ids restart in each chat, so a post's is CHAT/MESSAGE. Users, small groups and channels are numbered apart, so an
account is user5 or channel5, and a chat that is no channel has its kind too.
"""

import re

from corpus.readers.maps import Conventions, Format, Posts
from corpus.readers.paths import Json, at, objects_at
from corpus.readers.platforms.platform import Platform
from corpus.readers.platforms.telegram_rich import mention, rich_links, rich_text
from corpus.readers.records import HIDDEN_SENDER, Notice, Skipped
from corpus.readers.values import cell_text

_PUBLIC = ("public_channel", "public_supergroup")
_CHANNELS = (*_PUBLIC, "private_channel", "private_supergroup")
_BARE_PATH = re.compile(rb'("document_id": *+)([^"\d\n,\[\]{}][^"\n,\[\]{}]*)')
_ESCAPE = re.compile(rb"\\(?:x([01][0-9A-F])|.)")
_SHARED_FIELDS = {
    "text": "$text",
    "post_id": "$post",
    "reply_to": "$reply_to",
    "links": "$links",
    "favourites": "$reactions",
    "account": "$account",
    "author_id": "$author_id",
    "retweeted_account": "$forwarded_account",
    "retweeted_author_id": "$forwarded_id",
}
_EXPORT_FIELDS = {
    **_SHARED_FIELDS,
    "created_at": "date_unixtime | date",  # `date` is the exporting computer's local time
    "author": "from",
    "version_at": "edited_unixtime | edited",
    "retweeted_author": "$forwarded",
}
_TELETHON_FIELDS = {
    **_SHARED_FIELDS,
    "created_at": "date",
    "conversation": "$thread",
    "retweets": "forwards",
    "replies": "replies.replies",
    "repost_of": "$original",
    "retweeted_author": "fwd_from.from_name",
    "version_at": "edit_date",
}


def _post(chat: object, message: object) -> str | None:
    """A message's post_id."""
    return f"{cell_text(chat).removeprefix('channel')}/{cell_text(message)}" if chat and message else None


def _number(peer: object) -> str | None:
    """The number in user123 or channel123."""
    return re.sub(r"\D", "", cell_text(peer or "")) or None


def mended(raw: bytes) -> bytes:
    r"""Makes valid JSON of what Telegram Desktop writes: a custom emoji's path without quotes, and \x0B in a text."""
    if b'"messages"' not in raw:
        return raw
    quoted = _BARE_PATH.sub(rb'\1"\2"', raw)
    return _ESCAPE.sub(lambda escape: rb"\u00" + escape[1] if escape[1] else escape[0], quoted)


def _total(counts: object) -> int | None:
    return sum(map(int, counts)) if isinstance(counts, list) else None


def _piece(piece: object) -> str:
    """The text of one of the styled pieces that make a message."""
    if not isinstance(piece, dict):
        return str(piece or "")
    text = str(piece.get("text") or "")
    return mention(text, piece.get("user_id")) if piece.get("type") == "mention_name" else text


def _peer_of(chat: Json) -> str | None:
    """An exported chat's kind and number, as in channel5."""
    if not chat.get("id"):
        return None
    number = cell_text(chat["id"])
    if chat.get("type") in _CHANNELS:
        return f"channel{number}"
    return f"chat{number}" if chat.get("type") == "private_group" else f"user{number}"


def _forwarded_from(message: Json) -> object:
    if "forwarded_from" not in message:
        return None
    return message["forwarded_from"] or HIDDEN_SENDER


def _is_public(chat: Json, message: Json) -> bool:
    """Whether a message was posted in public. Negative ids are from when a supergroup was a private group."""
    return chat.get("type") in _PUBLIC and not cell_text(message.get("id")).startswith("-")


def _exported(chat: Json, conventions: Conventions) -> Posts:
    """Reads a chat of Telegram Desktop's export."""
    peer = _peer_of(chat)
    for message in objects_at(chat, "messages"):
        text = message.get("text")
        rich = message.get("rich_message")
        if not _is_public(chat, message) and not conventions.options.private_chats:
            yield Skipped("private")
        elif message.get("type") == "service":
            yield Notice(None, "service message")
        else:
            yield message | {
                "$text": "".join(map(_piece, text if isinstance(text, list) else [text])) or rich_text(rich),
                "$post": _post(peer, message.get("id")),
                "$reply_to": _post(message.get("reply_to_peer_id") or peer, message.get("reply_to_message_id")),
                "$links": at(message, "text.*.href") or list(rich_links(rich)) or None,
                "$reactions": _total(at(message, "reactions.*.count")),
                "$account": message.get("from_id"),
                "$author_id": _number(message.get("from_id")),
                "$forwarded": _forwarded_from(message),
                "$forwarded_account": message.get("forwarded_from_id"),
                "$forwarded_id": _number(message.get("forwarded_from_id")),
            }


def _account(peer: object) -> str | None:
    """The kind and number of Telethon's peer. A bare number is a user's."""
    for kind in ("channel", "user", "chat"):
        if number := at(peer, f"{kind}_id"):
            return f"{kind}{cell_text(number)}"
    return f"user{cell_text(peer)}" if isinstance(peer, int | float) else None


def _with_mentions(message: Json) -> str:
    """A message's text, with its mentions by name marked. Entities count UTF-16 units."""
    units = str(message.get("message") or "").encode("utf-16-le", "surrogatepass")
    named = [entity for entity in objects_at(message, "entities") if entity.get("_") == "MessageEntityMentionName"]
    for entity in sorted(named, key=lambda entity: -entity["offset"]):
        start = 2 * int(entity["offset"])
        end = 2 * int(entity["offset"] + entity["length"])
        marked = mention(units[start:end].decode("utf-16-le", "surrogatepass"), entity.get("user_id"))
        units = units[:start] + marked.encode("utf-16-le", "surrogatepass") + units[end:]
    return units.decode("utf-16-le", "surrogatepass")


def _dumped(message: Json, conventions: Conventions) -> Posts:
    """Reads a message of Telethon's dump."""
    # Nothing says whether a channel is public, but chats with people and small groups never are.
    chat = _account(at(message, "peer_id | to_id"))
    if not str(chat).startswith("channel") and not conventions.options.private_chats:
        return [Skipped("private")]
    if message["_"] != "Message":
        return [Notice(None, "service message")]
    account = _account(message.get("from_id")) or chat
    origin = _account(at(message, "fwd_from.from_id"))
    answered = _account(at(message, "reply_to.reply_to_peer_id")) or chat
    worked_out = {
        "$text": _with_mentions(message) or rich_text(message.get("rich_message")),
        "$post": _post(chat, message.get("id")),
        "$reply_to": _post(answered, at(message, "reply_to.reply_to_msg_id | reply_to_msg_id")),
        "$thread": _post(answered, at(message, "reply_to.reply_to_top_id")),
        "$links": at(message, "entities.*.url"),
        "$reactions": _total(at(message, "reactions.results.*.count")),
        "$account": account,
        "$author_id": _number(account),
        "$original": _post(origin, at(message, "fwd_from.channel_post")),
        "$forwarded_account": origin,
        "$forwarded_id": _number(origin),
    }
    return [message | worked_out]


_EXPORT = Format(
    "Telegram export",
    lambda record: isinstance(record.get("messages"), list) and "type" in record and "id" in record,
    _EXPORT_FIELDS,
    _exported,
    "telegram",
    known_keys=["messages", "name", "text_entities", "author", "forwarded_from"],
    is_page=True,
)
_TELETHON = Format(
    "Telethon",
    lambda record: record.get("_") in ("Message", "MessageService", "MessageEmpty"),
    _TELETHON_FIELDS,
    _dumped,
    "telegram",
    extra=["views"],
    known_keys=["message", "restriction_reason"],
)

PLATFORM = Platform(
    "telegram",
    [_EXPORT, _TELETHON],
    aliases=["tg", "телеграм"],
    global_id=re.compile(r"\w+/-?\d+"),
    profile_site=r"t\.me",
    post_links={r"(?:https?://t\.me/c/)?((?:user|chat)?\d+/-?\d+)(?:\?.*)?": r"\1"},
)
