"""YouTube's comments, from the Data API, yt-dlp and youtube-comment-downloader."""

import html
import re

from corpus.readers.maps import Conventions, Format, Posts
from corpus.readers.paths import WRAPPER, Json, at, objects_at
from corpus.readers.platforms.platform import Platform
from corpus.readers.records import Remark

_ESTIMATED = Remark('have a date that was estimated from words such as "2 years ago"')
_LINK = re.compile(r'<a href="(https?://(?!www\.youtube\.com/(?:watch\?[^"]*t=|results))[^"]*)"[^<>]*>[^<>]*</a>')
_TAG = re.compile(r"</?(?:a|b|i|s|del|br)\b[^<>]*>")


def _plain(display: object) -> str:
    """Turns `textDisplay`, which may be HTML, into plain text."""
    with_addresses = _LINK.sub(r"\1", str(display or ""))
    without_tags = _TAG.sub(lambda tag: "\n" if tag[0].startswith("<br") else "", with_addresses)
    return html.unescape(without_tags)


def _from_api(record: Json, conventions: Conventions) -> Posts:
    top = at(record, "snippet.topLevelComment") or record
    for comment in (top, *objects_at(record, "replies.comments")):
        replies = at(record, "snippet.totalReplyCount") if comment is top else None
        yield comment | {"$text": _plain(at(comment, "snippet.textDisplay")), "$replies": replies}


def _scraped(comment: Json, video: object = None) -> Posts:
    """Reads a comment of yt-dlp or youtube-comment-downloader. A reply's id is THREAD.REPLY."""
    comment_id = str(at(comment, "cid | id"))
    thread = comment_id.partition(".")[0]
    parent = comment.get("parent") or (thread if "." in comment_id else "root")
    if parent == "root":
        post = comment | {"$parent": None, "$thread": comment_id, "$video": video}
    else:
        post = comment | {"$parent": parent, "$thread": thread, "$video": video}
    if at(comment, "timestamp | time_parsed") is None:
        return [post]
    return [post | {"$date_is_estimated": True}, _ESTIMATED]


def _video_comments(video: Json, conventions: Conventions) -> Posts:
    for comment in objects_at(video, "comments"):
        yield from _scraped(comment, video.get("id"))


def _is_video(record: Json) -> bool:
    """Whether a record is yt-dlp's description of a video, with its comments."""
    if not isinstance(record.get("comments"), list) or "text" in record:
        return False
    if "title" not in record and WRAPPER not in record:
        return False
    return str(record.get("extractor")).startswith("youtube") or str(at(record, "comments.0.id")).startswith("Ug")


def _is_scraped_comment(record: Json) -> bool:
    if "text" not in record:
        return False
    return ("cid" in record and "votes" in record) or ("parent" in record and "author_is_uploader" in record)


_API_FIELDS = {
    "text": "snippet.textOriginal | $text",
    "post_id": "id",
    "created_at": "snippet.publishedAt",
    "author": "snippet.authorDisplayName",
    "account": "snippet.authorChannelId.value",
    "favourites": "snippet.likeCount",
    "replies": "$replies",
    "version_at": "snippet.updatedAt",
    "reply_to": "snippet.parentId",
    "conversation": "snippet.parentId | id",
}
_SCRAPED_FIELDS = {
    "text": "text",
    "post_id": "cid | id",
    "created_at": "timestamp | time_parsed",
    "author": "author",
    "account": "author_id | channel",
    "favourites": "like_count | votes",
    "replies": "replies",
    "reply_to": "$parent",
    "conversation": "$thread",
}
_KEPT = ["$video", "$date_is_estimated"]

_API = Format(
    "YouTube API",
    lambda record: at(record, "snippet.topLevelComment | snippet.textDisplay | snippet.textOriginal"),
    _API_FIELDS,
    _from_api,
    "youtube",
    extra=["snippet.videoId"],
    known_keys=["replies"],
)
_VIDEO = Format("yt-dlp", _is_video, _SCRAPED_FIELDS, _video_comments, "youtube", extra=_KEPT)
_COMMENT = Format(
    "YouTube comments",
    _is_scraped_comment,
    _SCRAPED_FIELDS,
    lambda comment, conventions: _scraped(comment),
    "youtube",
    extra=_KEPT,
)

PLATFORM = Platform(
    "youtube",
    [_API, _VIDEO, _COMMENT],
    aliases=["ютуб"],
    global_id=re.compile(r"Ug[\w.-]+|z[\w.]{20,}"),
    unmistakable_id=re.compile(r"Ug[\w-]{10,}4AaABA\w+(?:\.[\w-]+)?|Ug[\w-]{10,}CoAEC(?:\.[\w-]+)?"),
    profile_site=r"youtube\.com(?:/channel)?",
    post_links={r"(?:https?://.*[?&]lc=)?((?:Ug|z\d)[\w.-]+)(?:&.*)?": r"\1"},
)
