"""YouTube's comments, from the Data API, yt-dlp and youtube-comment-downloader."""

import html
import re

from corpus.readers.maps import Conventions, Format, Posts
from corpus.readers.paths import Json, at, objects_at
from corpus.readers.records import Remark

_ESTIMATED = Remark('have a date that was estimated from words such as "2 years ago"')
_LINK = re.compile(r'<a href="(https?://(?!www\.youtube\.com/(?:watch\?[^"]*t=|results))[^"]*)"[^<>]*>[^<>]*</a>')
_TAG = re.compile(r"</?(?:a|b|i|s|del|br)\b[^<>]*>")


def _plain(display: object) -> str:
    """`textDisplay` may be HTML."""
    return html.unescape(_TAG.sub(lambda tag: "\n" * tag[0].startswith("<br"), _LINK.sub(r"\1", str(display or ""))))


def _from_api(record: Json, conventions: Conventions) -> Posts:
    top = at(record, "snippet.topLevelComment") or record
    for comment in (top, *objects_at(record, "replies.comments")):
        replies = at(record, "snippet.totalReplyCount") if comment is top else None
        yield comment | {"$text": _plain(at(comment, "snippet.textDisplay")), "$replies": replies}


def _scraped(comment: Json, video: object = None) -> Posts:
    own = str(at(comment, "cid | id"))
    parent = comment.get("parent") or (own.partition(".")[0] if "." in own else "root")
    thread = (
        {"$parent": None, "$thread": own} if parent == "root" else {"$parent": parent, "$thread": own.partition(".")[0]}
    )
    is_dated = at(comment, "timestamp | time_parsed") is not None
    return [comment | thread | {"$video": video, "$date_is_estimated": is_dated or None}, *[_ESTIMATED] * is_dated]


_SCRAPED = {
    **{"text": "text", "post_id": "cid | id", "created_at": "timestamp | time_parsed", "author": "author"},
    **{"account": "author_id | channel", "favourites": "like_count | votes", "replies": "replies"},
    **{"reply_to": "$parent", "conversation": "$thread"},
}
_KEPT = ["$video", "$date_is_estimated"]

FORMATS = (
    Format(
        "YouTube API",
        lambda record: at(record, "snippet.topLevelComment | snippet.textDisplay | snippet.textOriginal"),
        {"text": "snippet.textOriginal | $text", "post_id": "id", "created_at": "snippet.publishedAt"}
        | {"author": "snippet.authorDisplayName", "account": "snippet.authorChannelId.value"}
        | {"favourites": "snippet.likeCount", "replies": "$replies", "version_at": "snippet.updatedAt"}
        | {"reply_to": "snippet.parentId", "conversation": "snippet.parentId | id"},
        _from_api,
        "youtube",
        extra=["snippet.videoId"],
        known_keys=["replies"],
    ),
    Format(
        "yt-dlp",
        lambda record: (
            isinstance(record.get("comments"), list)
            and "text" not in record
            and ("title" in record or "$wrapper" in record)
            and (
                str(record.get("extractor")).startswith("youtube") or str(at(record, "comments.0.id")).startswith("Ug")
            )
        ),
        _SCRAPED,
        lambda info, conventions: (
            post for one in objects_at(info, "comments") for post in _scraped(one, info.get("id"))
        ),
        "youtube",
        extra=_KEPT,
    ),
    Format(
        "YouTube comments",
        lambda record: (
            "text" in record
            and (("cid" in record and "votes" in record) or ("parent" in record and "author_is_uploader" in record))
        ),
        _SCRAPED,
        lambda comment, conventions: _scraped(comment),
        "youtube",
        extra=_KEPT,
    ),
)
