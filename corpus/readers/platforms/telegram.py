"""Telegram Desktop's JSON export, and Telethon's dumps.

Ids restart in each chat, so a post's is CHAT/MESSAGE. Users, small groups and channels are numbered apart, so an
account is user5 or channel5, and a chat that is no channel has its kind too.
"""

import re

from corpus.readers.maps import Conventions, Format, Posts
from corpus.readers.paths import Json, at, objects_at
from corpus.readers.platforms.telegram_rich import mention, rich_links, rich_text
from corpus.readers.records import HIDDEN_SENDER, Notice, Skipped
from corpus.readers.values import spell

_PUBLIC = ("public_channel", "public_supergroup")
_CHANNELS = (*_PUBLIC, "private_channel", "private_supergroup")
_BARE_PATH = re.compile(rb'("document_id": *+)([^"\d\n,\[\]{}][^"\n,\[\]{}]*)')
_ESCAPE = re.compile(rb"\\(?:x([01][0-9A-F])|.)")
_SHARED = {
    **{"text": "$text", "post_id": "$post", "reply_to": "$reply_to", "links": "$links", "favourites": "$reactions"},
    **{"account": "$account", "author_id": "$author_id"},
    **{"retweeted_account": "$forwarded_account", "retweeted_author_id": "$forwarded_id"},
}


def _post(chat: object, message: object) -> str | None:
    return f"{spell(chat).removeprefix('channel')}/{spell(message)}" if chat and message else None


def _number(peer: object) -> str | None:
    """Of user123 or channel123."""
    return re.sub(r"\D", "", spell(peer or "")) or None


def mended(raw: bytes) -> bytes:
    r"""Makes valid JSON of what Telegram Desktop writes: a custom emoji's path without quotes, and \x0B in a text."""
    if b'"messages"' not in raw:
        return raw
    quoted = _BARE_PATH.sub(rb'\1"\2"', raw)
    return _ESCAPE.sub(lambda escape: rb"\u00" + escape[1] if escape[1] else escape[0], quoted)


def _total(counts: object) -> int | None:
    return sum(map(int, counts)) if isinstance(counts, list) else None


def _piece(piece: object) -> str:
    if not isinstance(piece, dict):
        return str(piece or "")
    text = str(piece.get("text") or "")
    return mention(text, piece.get("user_id")) if piece.get("type") == "mention_name" else text


def _peer_of(chat: Json) -> str | None:
    kind = "channel" if chat.get("type") in _CHANNELS else "chat" if chat.get("type") == "private_group" else "user"
    return f"{kind}{spell(chat['id'])}" if chat.get("id") else None


def _is_public(chat: Json, message: Json) -> bool:
    """Negative ids are a supergroup's history from when it was a private group."""
    return chat.get("type") in _PUBLIC and not spell(message.get("id")).startswith("-")


def _exported(chat: Json, conventions: Conventions) -> Posts:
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
                "$forwarded": message["forwarded_from"] or HIDDEN_SENDER if "forwarded_from" in message else None,
                "$forwarded_account": message.get("forwarded_from_id"),
                "$forwarded_id": _number(message.get("forwarded_from_id")),
            }


def _account(peer: object) -> str | None:
    kinds = ((kind, at(peer, f"{kind}_id")) for kind in ("channel", "user", "chat"))
    bare = f"user{spell(peer)}" if isinstance(peer, int | float) else None
    return next((f"{kind}{spell(number)}" for kind, number in kinds if number), bare)


def _with_mentions(message: Json) -> str:
    """Entities count UTF-16 units."""
    units = str(message.get("message") or "").encode("utf-16-le", "surrogatepass")
    named = [one for one in objects_at(message, "entities") if one.get("_") == "MessageEntityMentionName"]
    for entity in sorted(named, key=lambda one: -one["offset"]):
        start = 2 * int(entity["offset"])
        end = 2 * int(entity["offset"] + entity["length"])
        spelt = mention(units[start:end].decode("utf-16-le", "surrogatepass"), entity.get("user_id"))
        units = units[:start] + spelt.encode("utf-16-le", "surrogatepass") + units[end:]
    return units.decode("utf-16-le", "surrogatepass")


def _dumped(message: Json, conventions: Conventions) -> Posts:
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


FORMATS = (
    Format(
        "Telegram export",
        lambda record: isinstance(record.get("messages"), list) and "type" in record and "id" in record,
        # `date` is the exporting computer's local time.
        _SHARED
        | {"created_at": "date_unixtime | date", "author": "from"}
        | {"version_at": "edited_unixtime | edited", "retweeted_author": "$forwarded"},
        _exported,
        "telegram",
        known_keys=["messages", "name", "text_entities", "author", "forwarded_from"],
        is_page=True,
    ),
    Format(
        "Telethon",
        lambda record: record.get("_") in ("Message", "MessageService", "MessageEmpty"),
        _SHARED
        | {"created_at": "date", "conversation": "$thread", "retweets": "forwards", "replies": "replies.replies"}
        | {"repost_of": "$original", "retweeted_author": "fwd_from.from_name", "version_at": "edit_date"},
        _dumped,
        "telegram",
        extra=["views"],
        known_keys=["message", "restriction_reason"],
    ),
)
