"""Mastodon's statuses, as its API gives them and as an account's outbox.json holds them.

Each server numbers statuses and accounts in its own way, so a post's id is its `uri`, and its author NAME@host.
"""

import re
from html.parser import HTMLParser
from urllib.parse import urlsplit

from corpus.readers.maps import Conventions, Format, Posts
from corpus.readers.paths import Json, at, objects_at
from corpus.readers.platforms.platform import Platform
from corpus.readers.records import Skipped
from corpus.readers.values import is_missing

_OPEN_TO_ALL = ("public", "unlisted")
_EVERYONE = ("https://www.w3.org/ns/activitystreams#Public", "as:Public", "Public")
_PROFILE = re.compile(r"https?://([^/]+)/(?:@|users/)([^/@]+)(?:/.*)?")
_NOT_HTML = "the text is not valid HTML"
_BREAKS_AFTER = {"p": "\n\n", "blockquote": "\n\n", "pre": "\n\n", "li": "\n"}


class _PlainText(HTMLParser):
    """Gathers the text between the tags. A long link is only hidden in part, so that text has all of it."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "br":
            self.pieces.append("\n")

    def handle_endtag(self, tag: str) -> None:
        self.pieces.append(_BREAKS_AFTER.get(tag, ""))

    def handle_data(self, data: str) -> None:
        self.pieces.append(data)


def plain_text(content: object) -> str:
    r"""Turns a status's HTML into plain text.

    >>> plain_text("<p>раз<br />два &gt;:(</p><p>три</p>")
    'раз\nдва >:(\n\nтри'
    """
    parser = _PlainText()
    try:
        # A last tag flushes the text. close() would too, but takes quadratic time over tags that never end.
        parser.feed("" if is_missing(content) else f"{content}<br>")
    except AssertionError:  # html.parser's way of refusing <![x
        raise ValueError(_NOT_HTML) from None
    if parser.rawdata:
        raise ValueError(_NOT_HTML)
    return "".join(parser.pieces).strip()


def _part(status: Json, name: str) -> Json:
    """An object within a status. In a flat table, its fields are columns such as account.acct."""
    if isinstance(status.get(name), dict):
        return dict(status[name])
    prefix = f"{name}."
    columns = {key: cell for key, cell in status.items() if key.startswith(prefix) and not is_missing(cell)}
    return {key.removeprefix(prefix): cell for key, cell in columns.items()}


def _handle_in(*addresses: object) -> str | None:
    """The NAME@host in the first of these addresses that has one."""
    for address in addresses:
        if profile := _PROFILE.fullmatch(str(address)):
            return f"{profile[2]}@{profile[1]}"
    return None


def _handle(account: Json, status: Json) -> str | None:
    """An account's NAME@host. A server leaves its own name out of its own accounts' `acct`."""
    name = str(account.get("acct") or "")
    if not name:
        return _handle_in(status.get("uri"), status.get("url"))
    if "@" in name:
        return name
    return f"{name}@{urlsplit(str(account.get('url') or status.get('uri'))).hostname}"


def _status(status: Json, conventions: Conventions) -> Posts:
    boosted = _part(status, "reblog")
    if not is_missing(boosted.get("uri")):
        status = boosted
    if (status.get("visibility") or "public") not in _OPEN_TO_ALL and not conventions.options.private_chats:
        return [Skipped("private")]
    account = _part(status, "account")
    answered = [
        mention
        for mention in objects_at(status, "mentions")
        if mention.get("id") == status.get("in_reply_to_account_id")
    ]
    worked_out = {
        "account": account,
        "$text": plain_text(status.get("content")),
        "$author": _handle(account, status),
        "$answered": _handle(answered[0], status) if answered else None,
    }
    return [status | worked_out]


def _is_status(record: Json) -> bool:
    if "content" not in record or "uri" not in record:
        return False
    return "reblogs_count" in record or "spoiler_text" in record or "acct" in _part(record, "account")


def _activity(activity: Json, conventions: Conventions) -> Posts:
    """Reads an item of outbox.json."""
    note = activity["object"]
    if not isinstance(note, dict):  # an archive has only the address of what was boosted
        return [Skipped("no_text")]
    audience = [note.get("to"), note.get("cc"), *(at(note, "to.*") or ()), *(at(note, "cc.*") or ())]
    if not any(recipient in _EVERYONE for recipient in audience) and not conventions.options.private_chats:
        return [Skipped("private")]
    worked_out = {
        "$text": plain_text(note.get("content")),
        "$author": _handle_in(note.get("attributedTo"), note.get("url")),
        "$lang": next(iter(note.get("contentMap") or {}), None),
        "$spoiler_text": note.get("summary"),
    }
    return [note | worked_out]


_STATUS = {
    "text": "$text",
    "post_id": "uri",
    "created_at": "created_at",
    "version_at": "edited_at",
    "author": "$author",
    "lang": "language",
    "favourites": "favourites_count",
    "retweets": "reblogs_count",
    "replies": "replies_count",
    "quotes": "quotes_count",
    "followers": "account.followers_count",
    "friends": "account.following_count",
    "statuses": "account.statuses_count",
    "reply_to_author": "$answered",
    "quote_of": "quote.quoted_status.uri",
    "client": "application.name",
}
_NOTE = {
    "text": "$text",
    "post_id": "id",
    "created_at": "published",
    "version_at": "updated",
    "author": "$author",
    "lang": "$lang",
    "favourites": "likes.totalItems",
    "retweets": "shares.totalItems",
    "reply_to": "inReplyTo",
}

_API = Format("Mastodon", _is_status, _STATUS, _status, "mastodon", extra=["spoiler_text"])
_OUTBOX = Format(
    "Mastodon outbox",
    lambda record: "actor" in record and "object" in record and record.get("type") in ("Create", "Announce"),
    _NOTE,
    _activity,
    "mastodon",
    extra=["$spoiler_text"],
)

PLATFORM = Platform(
    "mastodon",
    [_API, _OUTBOX],
    global_id=re.compile(r"(?:https?://|tag:).+"),
    post_links={
        r"(https://[^/]+/(?:users|ap/users)/[^/]+/statuses/\d+)": r"\1",
        r"(https://[^/]+)/@(\w+)/(\d+)": r"\1/users/\2/statuses/\3",
    },
)
