"""VK's posts and comments. Ids restart on each wall, so a post's is OWNER_ID, as in vk.com/wall-1_22."""

import re
from collections.abc import Mapping

from corpus.readers.maps import Conventions, Format, Posts
from corpus.readers.paths import Json, at, objects_at
from corpus.readers.platforms.platform import Platform
from corpus.readers.records import Notice, Remark, Skipped
from corpus.readers.scopes import local_id
from corpus.readers.values import cell_text, is_missing

_FIELDS = {
    "text": "text",
    "post_id": "$post",
    "created_at": "date",
    "version_at": "edited",
    "author": "$handle",
    "author_id": "from_id",
    "account": "$account",
    "favourites": "likes.count | $likes",
    "retweets": "reposts.count | $reposts",
    "replies": "comments.count | thread.count | $comments",
    "reply_to": "$reply_to",
    "reply_to_author_id": "reply_to_user",
    "conversation": "$conversation",
    "repost_of": "$original",
    "retweeted_author_id": "copy_history.0.owner_id",
    "client": "post_source.platform",
    "links": "attachments.*.link.url",
}
_KNOWN_KEYS = ("thread", "copy_history", "attachments", "fwd_messages")
_WALL_UNKNOWN = Remark(
    "are marked as deleted, but their wall is unknown, so nothing is withdrawn. "
    "Add owner_id to them, or erase them with corpus forget"
)


def account_of(owner_id: str) -> str:
    """Names an account as its address does. A community's id is negative."""
    return f"club{owner_id[1:]}" if owner_id.startswith("-") else f"id{owner_id}"


def _flat_counts(item: Json) -> Json:
    """The counts that a table has in columns of their own. The API has objects under the same keys."""
    return {
        f"${name}": item[name] for name in ("likes", "reposts", "comments") if not isinstance(item.get(name, {}), dict)
    }


def _item(item: Json, neighbour: Json, handles: Mapping[str, str], conventions: Conventions) -> Posts:
    """Reads a post or a comment, with its replies. Old and deleted comments take their wall from a neighbour."""

    def value(path: str, otherwise: Json | None = None) -> str | None:
        cell = at(item, path) or at(otherwise, path)
        return None if is_missing(cell) or cell in (0, "0") else cell_text(cell)

    wall = value("owner_id", neighbour)
    post = value("post_id", neighbour)
    author = value("from_id")

    def on_wall(number: str | None) -> str | None:
        if not number:
            return None
        return f"{wall}_{number}" if wall else local_id(f"post{post or ''}_{number}")

    is_deleted = item.get("deleted") is True or item.get("is_deleted") is True
    if value("peer_id | conversation_message_id") and not conventions.options.private_chats:
        yield Skipped("private")
    elif is_deleted and wall:
        yield Notice(on_wall(value("id")), "deleted", platform="vk")
    elif is_deleted:
        yield Notice(None, "deleted", platform="vk")
        yield _WALL_UNKNOWN
    else:
        original = at(item, "copy_history.0")
        yield item | {
            "$post": on_wall(value("id")),
            "$handle": handles.get(author or ""),
            "$account": author and account_of(author),
            "$reply_to": on_wall(value("reply_to_comment | parents_stack.0") or post),
            "$conversation": on_wall(post or value("id")),
            "$original": original and f"{cell_text(original.get('owner_id'))}_{cell_text(original.get('id'))}",
            **_flat_counts(item),
        }
    for reply in objects_at(item, "thread.items"):
        yield from _item(reply, {"owner_id": wall, "post_id": post}, handles, conventions)


def _response(response: Json, conventions: Conventions) -> Posts:
    handles = {cell_text(user.get("id")): user.get("screen_name", "") for user in objects_at(response, "profiles")}
    handles |= {
        f"-{cell_text(group.get('id'))}": group.get("screen_name", "") for group in objects_at(response, "groups")
    }
    items = objects_at(response, "items")
    neighbour = next((item for item in items if "owner_id" in item and "post_id" in item), {})
    return (post for item in items for post in _item(item, neighbour, handles, conventions))


def _is_item(record: Json) -> bool:
    return (
        "id" in record
        and "date" in record
        and (
            ("from_id" in record and "text" in record and "type" not in record)
            or "parents_stack" in record
            or "post_type" in record
            or "conversation_message_id" in record
        )
    )


_RESPONSE = Format(
    "VK",
    lambda record: "items" in record and any(map(_is_item, objects_at(record, "items")[:5])),
    _FIELDS,
    _response,
    "vk",
    extra=["views.count"],
    known_keys=["items", *_KNOWN_KEYS],
    is_page=True,
)
_ITEM = Format(
    "VK",
    _is_item,
    _FIELDS,
    lambda item, conventions: _item(item, {}, {}, conventions),
    "vk",
    extra=["views.count"],
    known_keys=_KNOWN_KEYS,
)

PLATFORM = Platform(
    "vk",
    [_RESPONSE, _ITEM],
    aliases=["vkontakte", "вк", "вконтакте"],
    global_id=re.compile(r"-?\d+_\d+"),
    profile_site=r"vk\.com|vk\.ru",
    post_links={
        r"(?:.*\bwall)?(-?\d+)_\d+\?reply=(\d+).*": r"\1_\2",
        r"(?:.*\bwall)?((?:-?\d+|post\d*)_\d+)": r"\1",
    },
)
