"""X: API v1.1 and v2, account archives, the web site's GraphQL, and compliance events.

X's guides and its OpenAPI file spell several v2 fields differently, so both spellings are read.
"""

import re
from collections.abc import Mapping

from corpus.readers.dates import parse_date
from corpus.readers.maps import Conventions, Format, Posts
from corpus.readers.paths import Json, at, objects_at
from corpus.readers.records import Notice, Reject
from corpus.readers.tables.table_platforms import platform_of
from corpus.readers.values import is_prose, parse_id
from corpus.text.retweets import whole_retweet

_STATUS_KEYS = frozenset({"retweeted_status", "extended_tweet", "display_text_range", "truncated"})
_POST_KEYS = frozenset(
    {
        *("public_metrics", "referenced_tweets", "referenced_posts", "note_tweet", "note_post"),
        *("edit_history_tweet_ids", "edit_history_post_ids", "__twarc"),
    }
)
_PAGE_PARTS = (
    "meta.result_count | meta.newest_id | meta.next_token | includes.users | includes.tweets | includes.posts "
    "| matching_rules | __twarc | errors.0.resource_type"
)
_KNOWN_KEYS = ("full_text", "referenced_tweets", "referenced_posts", "context_annotations", "matching_rules")
_RESULT_KEYS = frozenset({"id", "action", "created_at", "redacted_at", "reason"})
_SERVICE_MESSAGES = ("limit", "scrub_geo", "user_withheld", "disconnect", "warning", "info")
_GONE = {
    "resource-not-found": "deleted",
    "not-authorized-for-resource": "protected or suspended",
    "resource-unavailable": "unavailable",
}
# Each event's reason, and whether it withdraws or restores.
_EVENTS = {
    **{"delete": ("deleted", True), "withheld": ("withheld", True)},
    **{"drop": ("dropped", True), "undrop": ("dropped", False)},
    **{"user_delete": ("account deleted", True), "user_undelete": ("account deleted", False)},
    **{"user_protect": ("protected", True), "user_unprotect": ("protected", False)},
    **{"user_suspend": ("suspended", True), "user_unsuspend": ("suspended", False)},
    "user_withheld": ("withheld", True),
}
_HARMLESS_EVENTS = ("tweet_edit", "post_edit", "scrub_geo", "user_profile_modification")
_STATUS_TEXT = "extended_tweet.full_text | full_text | text"
_POST_TEXT = "note_tweet.text | note_post.text | text"
_LEADING_MENTIONS = re.compile(r"(?:@\w+ )*")


def _under(prefix: str, **paths: str) -> dict[str, str]:
    return {name: " | ".join(f"{prefix}.{one}" for one in path.split(" | ")) for name, path in paths.items()}


def _restored(text: object, handle: object, body: object) -> object:
    is_text = isinstance(text, str) and isinstance(body, str)
    return (is_text and whole_retweet(str(text), handle and str(handle), str(body))) or text  # type: ignore[arg-type]


def _status(status: Json, conventions: Conventions) -> Posts:
    text = at(status, _STATUS_TEXT)
    original = status.get("retweeted_status")
    whole = _restored(text, at(original, "user.screen_name"), at(original, _STATUS_TEXT))
    told = status if whole is text else original
    is_cut = not at(told, "extended_tweet.full_text") and at(told, "truncated")
    links = at(told, "extended_tweet.entities.urls.*.expanded_url | entities.urls.*.expanded_url")
    return [status | {"$text": whole, "$truncated": is_cut, "$links": links}]


_STATUS = {
    "text": "$text",
    "tweet_id": "id_str | id",
    "created_at": "created_at",
    **_under("user", author="screen_name", followers="followers_count", friends="friends_count"),
    **_under("user", listed="listed_count", statuses="statuses_count"),
    "author_id": "user.id_str | user.id | user_id_str",
    "lang": "lang",
    **{"retweets": "retweet_count", "favourites": "favorite_count", "replies": "reply_count", "quotes": "quote_count"},
    **_under("retweeted_status", retweet_of="id_str | id", retweeted_author="user.screen_name"),
    **_under("retweeted_status", retweeted_author_id="user.id_str | user.id"),
    "first_version": "edit_history.initial_tweet_id | edit_info.edit.initialTweetId",
    "truncated": "$truncated",
    "reply_to": "in_reply_to_status_id_str | in_reply_to_status_id",
    "reply_to_author": "in_reply_to_screen_name",
    "reply_to_author_id": "in_reply_to_user_id_str | in_reply_to_user_id",
    "quote_of": "quoted_status_id_str | quoted_status.id_str | quoted_status_id",
    "conversation": "conversation_id_str",
    "client": "source",
    "links": "$links",
}


def _has_id_of_x(post: Json) -> bool:
    """Other sites' APIs have the same few keys, so it takes an id that carries the time as X's do."""
    row = [at(post, "id"), str(at(post, "created_at"))]
    return platform_of(("id", "created_at"), {"tweet_id": 0, "created_at": 1}, [row], None) == "x"


def _is_status(record: Json) -> bool:
    user = record.get("user")
    if "text" not in record and "full_text" not in record and "extended_tweet" not in record:
        return False
    if isinstance(user, dict):
        if "screen_name" in user or "id_str" in user or not _STATUS_KEYS.isdisjoint(record):
            return True
        has_keys_of_x = "id_str" in record or "retweet_count" in record or " +0000 " in str(record.get("created_at"))
        return user.keys() == {"id"} and (has_keys_of_x or _has_id_of_x(record))
    return user is None and "author" not in record and not _STATUS_KEYS.isdisjoint(record)


def _archived(record: Json, conventions: Conventions) -> Posts:
    status = {"user": conventions.companions.owner, **record["tweet"]}
    companions = conventions.companions
    if "deleted_at" in status:
        return [Notice(parse_id(at(status, "id_str | id")), "deleted")]
    if companions.long_texts and isinstance(text := status.get("full_text"), str):
        mentions = _LEADING_MENTIONS.match(text)[0]  # type: ignore[index]
        for long in companions.long_texts.get(str(parse_date(status.get("created_at")))[:16], ()):
            if len(long) > len(text) - len(mentions) and text.removeprefix(mentions)[:20] in long[:300]:
                status |= {"full_text": long if long.startswith(mentions) else mentions + long, "truncated": False}
    return _status(status, conventions)


def _as_status(result: Json) -> Json:
    """GraphQL keeps a v1.1 status under `legacy`, and its user and long text beside it."""
    result = result.get("tweet", result)
    author = at(result, "core.user_results.result") or {}
    status = dict(result["legacy"], source=result.get("source"))
    status["user"] = {**author.get("legacy", {}), **author.get("core", {}), "id_str": author.get("rest_id")}
    status["full_text"] = at(result, "note_tweet.note_tweet_results.result.text") or status.get("full_text")
    if original := at(status, "retweeted_status_result.result"):
        status["retweeted_status"] = _as_status(original)
    return {**result, **status}


def includes_of(page: Json) -> dict[str, Json]:
    kinds = {"user": "users", "post": "tweets | posts"}
    return {f"{kind} {one.get('id')}": one for kind, path in kinds.items() for one in objects_at(page, path)}


def _post(post: Json, included: Mapping[str, Json]) -> Json:
    def author_of(one: Json) -> Json:
        return one.get("author") or included.get(f"user {one.get('author_id')}") or {"id": one.get("author_id")}

    referenced = {
        "retweeted" if one.get("type") == "reposted" else one.get("type"): one
        | included.get(f"post {one.get('id')}", {})
        for one in objects_at(post, "referenced_tweets | referenced_posts")
    }
    original = referenced.get("retweeted", {})
    versions = at(post, "edit_history_tweet_ids | edit_history_post_ids") or []
    return post | {
        "$text": _restored(at(post, _POST_TEXT), author_of(original).get("username"), at(original, _POST_TEXT)),
        "$links": at(original, "entities.urls.*.expanded_url") or at(post, "entities.urls.*.expanded_url"),
        "$first_version": versions[0] if len(versions) > 1 else None,
        "$answered": post.get("in_reply_to_user") or included.get(f"user {post.get('in_reply_to_user_id')}"),
        "$original_author": author_of(original),
        "$referenced": referenced,
        "author": author_of(post),
    }


def _event(data: Json) -> Notice | None:
    name = next(iter(data), "")
    if name in _HARMLESS_EVENTS:
        return Notice(None, name)
    if name not in _EVENTS or not isinstance(data[name], dict):
        return None
    (reason, active) = _EVENTS[name]
    event = data[name]
    kind, subject = (
        ("author", "user.id")
        if name.startswith("user_")
        else ("post", "tweet.id | post.id | status.id_str | status.id")
    )
    return Notice(parse_id(at(event, subject)), reason, kind, active, parse_date(at(event, "event_at")))


def _page(page: Json, conventions: Conventions) -> Posts:
    """`includes` only complete the results; they are not results themselves."""
    included = includes_of(page.get("includes") or {})
    found: list[Json | Notice] = [_event(one) or _post(one, included) for one in objects_at(page, "data")]
    problems = objects_at(page, "errors")
    for problem in problems:
        reason = _GONE.get(str(problem.get("type")).rpartition("/")[2])
        if (
            reason
            and problem.get("parameter", "id") in ("id", "ids")
            and problem.get("resource_type") in ("tweet", "post")
        ):
            found.append(Notice(parse_id(at(problem, "resource_id | value")), reason))
    if problems and not found:
        return [Reject.of(0, "X answered with an error, so these posts must be asked for again", repr(problems))]
    return found or [Notice(None, "empty page")]


def _is_page(record: Json) -> bool:
    posts = objects_at(record, "data")
    first = next(iter(posts), None)
    if first is None:
        is_empty_page = "meta" in record or "errors" in record or record.get("data") == []
        holds_more = any(isinstance(part, list) and part for name, part in record.items() if name != "errors")
        return is_empty_page and not holds_more and "text" not in record
    if "text" not in first:
        return next(iter(first), "") in (*_EVENTS, *_HARMLESS_EVENTS)
    has_shape = (isinstance(first.get("id"), str) and "label" not in first) or "meta" in record
    has_keys_of_x = at(record, _PAGE_PARTS) is not None or not all(map(_POST_KEYS.isdisjoint, posts))
    return has_shape and (has_keys_of_x or _has_id_of_x(first))


_POST = {
    **{"text": "$text", "tweet_id": "id", "created_at": "created_at", "lang": "lang"},
    **{"author": "author.username", "author_id": "author_id | author.id"},
    **_under("public_metrics", retweets="retweet_count | repost_count", favourites="like_count"),
    **_under("public_metrics", replies="reply_count", quotes="quote_count"),
    **_under("author.public_metrics", followers="followers_count", friends="following_count", listed="listed_count"),
    **_under("author.public_metrics", statuses="tweet_count | post_count"),
    **_under("$referenced", retweet_of="retweeted.id", reply_to="replied_to.id", quote_of="quoted.id"),
    **_under("$original_author", retweeted_author="username", retweeted_author_id="id"),
    **{"reply_to_author": "$answered.username", "reply_to_author_id": "in_reply_to_user_id"},
    **{"first_version": "$first_version", "conversation": "conversation_id", "client": "source", "links": "$links"},
}


def _stream_message(message: Json, conventions: Conventions) -> Posts:
    name = next(name for name in message if isinstance(message[name], dict))
    if name == "delete":
        return [Notice(parse_id(at(message, "delete.status.id_str | delete.status.id")), "deleted")]
    if name in ("status_withheld", "user_withheld"):
        kind = "post" if name == "status_withheld" else "author"
        return [Notice(parse_id(at(message[name], "id_str | id")), "withheld", kind)]
    return [Notice(None, name)]


def _compliance_result(result: Json, conventions: Conventions) -> Posts:
    reason = str(result.get("reason") or "deleted")[:40]
    # scrub_geo withdraws only the place, which we never store.
    return [Notice(parse_id(result["id"]) if result["action"] == "delete" and reason != "scrub_geo" else None, reason)]


PAGE = Format("API v2", _is_page, _POST, _page, known_keys=["data", "errors", *_KNOWN_KEYS], is_page=True)
POST = Format(
    "API v2",
    lambda record: "text" in record and not _POST_KEYS.isdisjoint(record),
    _POST,
    lambda post, conventions: [_post(post, conventions.companions.includes)],
    known_keys=_KNOWN_KEYS,
)
FORMATS = (
    Format("API v1.1", _is_status, _STATUS, _status, known_keys=_KNOWN_KEYS),
    POST,
    PAGE,
    Format("X archive", lambda record: len(record) == 1 and at(record, "tweet.id_str"), _STATUS, _archived),
    Format(
        "GraphQL",
        lambda record: "rest_id" in record and at(record, "legacy.full_text"),
        _STATUS,
        lambda result, conventions: _status(_as_status(result), conventions),
    ),
    Format(
        "API v1.1",
        lambda record: (
            len(record) <= 3
            and any(isinstance(record.get(name), dict) for name in ("delete", "status_withheld", *_SERVICE_MESSAGES))
            and sum(isinstance(value, dict | list) for value in record.values()) == 1
            and not any(map(is_prose, record.values()))
        ),
        {},
        _stream_message,
    ),
    Format(
        "compliance",
        lambda record: (
            "action" in record
            and "id" in record
            and "text" not in record
            and not any(is_prose(record[key]) for key in record.keys() - _RESULT_KEYS)
        ),
        {},
        _compliance_result,
    ),
)
