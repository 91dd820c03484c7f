"""Bluesky's post views, and the events of Jetstream v1 and v2. A post's id is its at:// address."""

import re
from contextlib import suppress

from corpus.readers.dates import parse_exact_date
from corpus.readers.maps import Conventions, Format, Posts
from corpus.readers.paths import Json, at, objects_at
from corpus.readers.platforms.platform import Platform
from corpus.readers.records import RESYNCHRONISED, Notice

POSTS = "app.bsky.feed.post"

_FIELDS = {
    "text": "$text",
    "post_id": "uri",
    "created_at": "$created_at",
    "lang": "$lang",
    "links": "$links",
    "author": "author.handle",
    "account": "author.did",
    "version_at": "indexedAt",
    "favourites": "likeCount",
    "retweets": "repostCount",
    "replies": "replyCount",
    "quotes": "quoteCount",
    "reply_to": "record.reply.parent.uri",
    "conversation": "record.reply.root.uri | uri",
    "quote_of": "$quoted",
}


def _with_whole_links(record: Json) -> tuple[str, list[str]]:
    """Returns a post's text, with whole addresses for the links that it shows cut, and all its links."""
    text = str(record.get("text") or "").encode(errors="surrogatepass")  # facets count UTF-8 bytes
    links = []
    # From the end, so that a replacement does not move the facets that are still to come.
    for facet in sorted(objects_at(record, "facets"), key=lambda facet: -int(at(facet, "index.byteStart") or 0)):
        start = int(at(facet, "index.byteStart") or 0)
        end = int(at(facet, "index.byteEnd") or 0)
        for address in map(str, at(facet, "features.*.uri") or ()):
            links.append(address)
            shown = text[start:end].decode(errors="replace").rstrip(".…")
            if "." in shown and shown in address:
                text = text[:start] + address.encode(errors="surrogatepass") + text[end:]
    return text.decode(errors="replace"), links[::-1]


def _moment(cell: object) -> str | None:
    with suppress(ValueError, TypeError):
        return parse_exact_date(cell)
    return None


def _view(view: Json, conventions: Conventions) -> Posts:
    record = view["record"]
    text, links = _with_whole_links(record)
    languages = [str(tag).partition("-")[0].lower() for tag in record.get("langs") or ()]
    quoted = str(at(record, "embed.record.uri | embed.record.record.uri"))
    # `createdAt` is only the client's claim, and a post cannot be later than its indexing.
    moments = [_moment(record.get("createdAt")), _moment(view.get("indexedAt"))]
    worked_out = {
        "$text": text,
        "$created_at": min(filter(None, moments), default=None),
        "$lang": "ru" if "ru" in languages else next(iter(languages), None),
        "$links": [*links, at(record, "embed.external.uri")],
        "$quoted": quoted if f"/{POSTS}/" in quoted else None,
    }
    return [view | worked_out]


def _thread(item: Json, conventions: Conventions) -> Posts:
    """Yields a thread's post with all that is above and below it. A feed item's `reply` is only context."""
    waiting = [item]
    while waiting:
        node = waiting.pop()
        if isinstance(at(node, "post.record"), dict):
            yield from _view(node["post"], conventions)
        else:
            yield Notice(None, "blocked or missing post")
        waiting += objects_at(node, "parent")
        waiting += reversed(objects_at(node, "replies"))


def _event(frame: Json, conventions: Conventions) -> Posts:
    """Reads an event of Jetstream as a post, or as a notice about a post or an account."""
    event = frame.get("payload", frame)
    author = event.get("did")
    moment = _moment(at(event, "witnessedAt | time | time_us"))
    commit = event.get("commit", event)
    if "sync" in event:
        return [Notice(author, RESYNCHRONISED, "author", True, moment, "bluesky")]
    active = at(event, "account.active | active")
    if isinstance(active, bool):
        reason = "account deleted" if at(event, "account.status | status") == "deleted" else "account closed"
        return [Notice(author, reason, "author", not active, moment, "bluesky")]
    if commit.get("collection") != POSTS:
        return [Notice(None, "no post")]
    address = f"at://{author}/{POSTS}/{commit['rkey']}"
    if commit.get("operation") == "delete":
        return [Notice(address, "deleted", event_at=moment, platform="bluesky")]
    return _view(
        {"uri": address, "author": {"did": author}, "record": commit["record"], "indexedAt": moment}, conventions
    )


EVENT = Format(
    "Jetstream",
    lambda record: ("time_us" in record and "did" in record) or "jetstream" in str(at(record, "payload.$type")),
    _FIELDS,
    _event,
    "bluesky",
)
_VIEW = Format(
    "Bluesky",
    lambda record: "uri" in record and at(record, "record.$type") == POSTS,
    _FIELDS,
    _view,
    "bluesky",
    known_keys=["labels"],  # moderators' labels
)
_THREAD = Format(
    "Bluesky",
    lambda record: "post" in record and at(record, "post.record.$type") == POSTS,
    _FIELDS,
    _thread,
    "bluesky",
    known_keys=["labels", "replies"],
    is_page=True,
)

PLATFORM = Platform(
    "bluesky",
    [EVENT, _VIEW, _THREAD],
    aliases=["bsky"],
    global_id=re.compile(r"at://.+"),
    unmistakable_id=re.compile(r"at://[^/]+/app\.bsky\.feed\.post/[\w.~:-]+"),
    profile_site=r"bsky\.app/profile",
    post_links={
        r"(?:at://|https?://bsky\.app/profile/)(did:[^/]+)/(?:app\.bsky\.feed\.)?post/([\w.~:-]+)": rf"at://\1/{POSTS}/\2",
    },
)
