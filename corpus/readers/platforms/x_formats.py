"""X: API v1.1 and v2, account archives, the web site's GraphQL, and compliance events.

X's guides and its OpenAPI file spell several v2 fields differently, so both spellings are read.
"""

import re
from collections.abc import Mapping

from corpus.readers.dates import parse_date
from corpus.readers.maps import Conventions, Format, Posts
from corpus.readers.paths import Json, at, objects_at
from corpus.readers.platforms.platform import Platform
from corpus.readers.platforms.x_ids import is_id_of_x
from corpus.readers.records import Notice, Reject
from corpus.readers.values import is_prose, parse_id
from corpus.text.retweets import whole_retweet

_STATUS_KEYS = frozenset({"retweeted_status", "extended_tweet", "display_text_range", "truncated"})
_POST_KEYS = frozenset(
    {
        "public_metrics",
        "referenced_tweets",
        "referenced_posts",
        "note_tweet",
        "note_post",
        "edit_history_tweet_ids",
        "edit_history_post_ids",
        "__twarc",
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
    "delete": ("deleted", True),
    "withheld": ("withheld", True),
    "drop": ("dropped", True),
    "undrop": ("dropped", False),
    "user_delete": ("account deleted", True),
    "user_undelete": ("account deleted", False),
    "user_protect": ("protected", True),
    "user_unprotect": ("protected", False),
    "user_suspend": ("suspended", True),
    "user_unsuspend": ("suspended", False),
    "user_withheld": ("withheld", True),
}
_HARMLESS_EVENTS = ("tweet_edit", "post_edit", "scrub_geo", "user_profile_modification")
_STATUS_TEXT = "extended_tweet.full_text | full_text | text"
_POST_TEXT = "note_tweet.text | note_post.text | text"
_LEADING_MENTIONS = re.compile(r"^(?:@\w+ )+")


def _restored(text: object, handle: object, original_text: object) -> object:
    """Gives a retweet, which X cuts, the whole text of its original. Any other text comes back as it is."""
    if not isinstance(text, str) or not isinstance(original_text, str):
        return text
    return whole_retweet(text, str(handle) if handle else None, original_text) or text


def _status(status: Json, conventions: Conventions) -> Posts:
    """Works out a v1.1 status's whole text, with the links and the mark of truncation that belong to it."""
    text = at(status, _STATUS_TEXT)
    original = status.get("retweeted_status")
    whole = _restored(text, at(original, "user.screen_name"), at(original, _STATUS_TEXT))
    text_source = status if whole is text else original
    is_cut = not at(text_source, "extended_tweet.full_text") and at(text_source, "truncated")
    links = at(text_source, "extended_tweet.entities.urls.*.expanded_url | entities.urls.*.expanded_url")
    return [status | {"$text": whole, "$truncated": is_cut, "$links": links}]


_STATUS = {
    "text": "$text",
    "tweet_id": "id_str | id",
    "created_at": "created_at",
    "author": "user.screen_name",
    "followers": "user.followers_count",
    "friends": "user.friends_count",
    "listed": "user.listed_count",
    "statuses": "user.statuses_count",
    "author_id": "user.id_str | user.id | user_id_str",
    "lang": "lang",
    "retweets": "retweet_count",
    "favourites": "favorite_count",
    "replies": "reply_count",
    "quotes": "quote_count",
    "retweet_of": "retweeted_status.id_str | retweeted_status.id",
    "retweeted_author": "retweeted_status.user.screen_name",
    "retweeted_author_id": "retweeted_status.user.id_str | retweeted_status.user.id",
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
    """Whether a post's id shows it to be X's. Its keys may not, since other sites' APIs have the same few."""
    return is_id_of_x(at(post, "id"), str(at(post, "created_at")))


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
    """Completes an account archive's tweet with its author and its long text, which other files hold."""
    companions = conventions.companions
    status = {"user": companions.owner, **record["tweet"]}
    if "deleted_at" in status:
        return [Notice(parse_id(at(status, "id_str | id")), "deleted")]
    text = status.get("full_text")
    if companions.long_texts and isinstance(text, str):
        body = _LEADING_MENTIONS.sub("", text)
        mentions = text.removesuffix(body)
        minute = str(parse_date(status.get("created_at")))[:16]
        for long_text in companions.long_texts.get(minute, ()):
            if len(long_text) > len(body) and body[:20] in long_text[:300]:
                status["full_text"] = mentions + long_text.removeprefix(mentions)
                status["truncated"] = False
    return _status(status, conventions)


def _as_status(result: Json) -> Json:
    """Makes a v1.1 status of GraphQL's result, which has one under `legacy`, and its user and long text beside it."""
    result = result.get("tweet", result)
    author = at(result, "core.user_results.result") or {}
    status = dict(result["legacy"], source=result.get("source"))
    status["user"] = {**author.get("legacy", {}), **author.get("core", {}), "id_str": author.get("rest_id")}
    status["full_text"] = at(result, "note_tweet.note_tweet_results.result.text") or status.get("full_text")
    if original := at(status, "retweeted_status_result.result"):
        status["retweeted_status"] = _as_status(original)
    return {**result, **status}


def includes_of(includes: Json) -> dict[str, Json]:
    """Indexes a v2 page's users and posts by their kind and id: "user 5"."""
    users = {f"user {user.get('id')}": user for user in objects_at(includes, "users")}
    posts = {f"post {post.get('id')}": post for post in objects_at(includes, "tweets | posts")}
    return users | posts


def _post(post: Json, included: Mapping[str, Json]) -> Json:
    """Completes a v2 post with its author and the posts that it refers to."""

    def author_of(tweet: Json) -> Json:
        return tweet.get("author") or included.get(f"user {tweet.get('author_id')}") or {"id": tweet.get("author_id")}

    referenced = {}
    for reference in objects_at(post, "referenced_tweets | referenced_posts"):
        kind = "retweeted" if reference.get("type") == "reposted" else reference.get("type")
        referenced[kind] = reference | included.get(f"post {reference.get('id')}", {})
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
    """Reads an event of the compliance stream. Returns None for anything else."""
    name = next(iter(data), "")
    if name in _HARMLESS_EVENTS:
        return Notice(None, name)
    if name not in _EVENTS or not isinstance(data[name], dict):
        return None
    reason, active = _EVENTS[name]
    event = data[name]
    if name.startswith("user_"):
        kind = "author"
        subject = at(event, "user.id")
    else:
        kind = "post"
        subject = at(event, "tweet.id | post.id | status.id_str | status.id")
    return Notice(parse_id(subject), reason, kind, active, parse_date(at(event, "event_at")))


def _page(page: Json, conventions: Conventions) -> Posts:
    """Reads a v2 page's results, and its errors about posts that are gone. `includes` only complete the results."""
    included = includes_of(page.get("includes") or {})
    results: list[Json | Notice] = [_event(item) or _post(item, included) for item in objects_at(page, "data")]
    errors = objects_at(page, "errors")
    results += filter(None, map(_gone_post, errors))
    if errors and not results:
        return [Reject.of(0, "X answered with an error, so these posts must be asked for again", repr(errors))]
    return results or [Notice(None, "empty page")]


def _gone_post(error: Json) -> Notice | None:
    """Makes a notice of an error that says that a requested post is gone."""
    reason = _GONE.get(str(error.get("type")).rpartition("/")[2])
    was_requested = error.get("parameter", "id") in ("id", "ids")
    if reason and was_requested and error.get("resource_type") in ("tweet", "post"):
        return Notice(parse_id(at(error, "resource_id | value")), reason)
    return None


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
    "text": "$text",
    "tweet_id": "id",
    "created_at": "created_at",
    "lang": "lang",
    "author": "author.username",
    "author_id": "author_id | author.id",
    "retweets": "public_metrics.retweet_count | public_metrics.repost_count",
    "favourites": "public_metrics.like_count",
    "replies": "public_metrics.reply_count",
    "quotes": "public_metrics.quote_count",
    "followers": "author.public_metrics.followers_count",
    "friends": "author.public_metrics.following_count",
    "listed": "author.public_metrics.listed_count",
    "statuses": "author.public_metrics.tweet_count | author.public_metrics.post_count",
    "retweet_of": "$referenced.retweeted.id",
    "reply_to": "$referenced.replied_to.id",
    "quote_of": "$referenced.quoted.id",
    "retweeted_author": "$original_author.username",
    "retweeted_author_id": "$original_author.id",
    "reply_to_author": "$answered.username",
    "reply_to_author_id": "in_reply_to_user_id",
    "first_version": "$first_version",
    "conversation": "conversation_id",
    "client": "source",
    "links": "$links",
}


def _is_stream_message(record: Json) -> bool:
    """Whether a record is the v1.1 stream's word of a deletion, a limit or the like."""
    return (
        len(record) <= 3
        and any(isinstance(record.get(name), dict) for name in ("delete", "status_withheld", *_SERVICE_MESSAGES))
        and sum(isinstance(value, dict | list) for value in record.values()) == 1
        and not any(map(is_prose, record.values()))
    )


def _stream_message(message: Json, conventions: Conventions) -> Posts:
    name = next(name for name in message if isinstance(message[name], dict))
    if name == "delete":
        return [Notice(parse_id(at(message, "delete.status.id_str | delete.status.id")), "deleted")]
    if name in ("status_withheld", "user_withheld"):
        kind = "post" if name == "status_withheld" else "author"
        return [Notice(parse_id(at(message[name], "id_str | id")), "withheld", kind)]
    return [Notice(None, name)]


def _is_compliance_result(record: Json) -> bool:
    return (
        "action" in record
        and "id" in record
        and "text" not in record
        and not any(is_prose(record[key]) for key in record.keys() - _RESULT_KEYS)
    )


def _compliance_result(result: Json, conventions: Conventions) -> Posts:
    reason = str(result.get("reason") or "deleted")[:40]
    # scrub_geo withdraws only the location, which we never store.
    withdraws = result["action"] == "delete" and reason != "scrub_geo"
    return [Notice(parse_id(result["id"]) if withdraws else None, reason)]


PAGE = Format("API v2", _is_page, _POST, _page, known_keys=["data", "errors", *_KNOWN_KEYS], is_page=True)
POST = Format(
    "API v2",
    lambda record: "text" in record and not _POST_KEYS.isdisjoint(record),
    _POST,
    lambda post, conventions: [_post(post, conventions.companions.includes)],
    known_keys=_KNOWN_KEYS,
)
STATUS = Format("API v1.1", _is_status, _STATUS, _status, known_keys=_KNOWN_KEYS)
_ARCHIVE = Format("X archive", lambda record: len(record) == 1 and at(record, "tweet.id_str"), _STATUS, _archived)
_GRAPHQL = Format(
    "GraphQL",
    lambda record: "rest_id" in record and at(record, "legacy.full_text"),
    _STATUS,
    lambda result, conventions: _status(_as_status(result), conventions),
)
_STREAM_MESSAGE = Format("API v1.1", _is_stream_message, {}, _stream_message)
_COMPLIANCE = Format("compliance", _is_compliance_result, {}, _compliance_result)

PLATFORM = Platform(
    "x",
    [STATUS, POST, PAGE, _ARCHIVE, _GRAPHQL, _STREAM_MESSAGE, _COMPLIANCE],
    aliases=["twitter", "твиттер"],
    profile_site=r"twitter\.com|x\.com",
)
