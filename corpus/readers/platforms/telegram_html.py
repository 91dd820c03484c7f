"""Telegram Desktop's HTML export: messages.html, messages2.html and so on.

It has no ids of chats or senders, so a message's id counts only among the pages of its chat.
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from html.parser import HTMLParser
from itertools import chain

from corpus.errors import CorpusError
from corpus.options import ReadOptions
from corpus.readers.maps import Conventions, Format
from corpus.readers.platforms.telegram_rich import mention
from corpus.readers.records import (
    DEEPEST_RECORD,
    HIDDEN_SENDER,
    LARGEST_RECORD,
    TOO_DEEP,
    TOO_LARGE,
    Contents,
    FileRemark,
    Notice,
    ParseJob,
    Record,
    Remark,
    Skipped,
)
from corpus.readers.scopes import local_id
from corpus.readers.streams import Chunks

_MESSAGE = re.compile(rb"""<div [^<>]*class=["']message (?:default|service)\b""")
_TITLE = re.compile(rb"""class=["']text bold["']>([^<]*)""")
_NUMBER = re.compile(r"message(-?\d+)$")  # in id="message7", and in href="messages2.html#go_to_message7"
_VIA_BOT = re.compile(r" via @\w+$")
_NAMELESS = "Deleted Account"
_LINES = ("div", "p", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6")
_NO_ZONE = Remark("have a date in the exporting computer's zone, which is not given, so it is taken as UTC")
_MAY_BE_PRIVATE = FileRemark("Telegram's HTML does not say whether a chat is public. Make sure that this one is.")

_FIELDS = ("text", "post_id", "created_at", "author", "reply_to", "retweeted_author", "links", "favourites")
_FORMAT = Format("Telegram HTML", lambda record: False, {name: name for name in _FIELDS}, platform="telegram")


@dataclass
class _Message:
    """A message, gathered piece by piece. A name stays empty where it is that of the message above."""

    line: int
    number: str | None
    is_service: bool
    date: str | None = None
    reply_to: str | None = None
    is_forward: bool = False
    is_rich: bool = False
    sender: list[str] = field(default_factory=list)
    original_sender: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    reactions: list[int] = field(default_factory=list)


def is_telegram_html(head: bytes) -> bool:
    return b"page_wrap" in head and _MESSAGE.search(head) is not None


def read_telegram_html(head: bytes, chunks: Chunks, options: ReadOptions) -> Contents:
    # The export of a whole account has its private chats too. Each of its pages links back to the list of chats.
    skips_all = b"lists/chats.html" in head and not options.private_chats
    title = _TITLE.search(head)
    return Contents(
        _FORMAT.name,
        _jobs(chunks, Conventions(options, day_first=True), skips_all),
        remarks=[] if skips_all or options.private_chats else [_MAY_BE_PRIVATE],
        chat=title[1].decode(errors="replace").strip() if title else None,
    )


def _jobs(chunks: Chunks, conventions: Conventions, skips_all: bool) -> Iterator[ParseJob]:
    page = _Page()
    for text in chain(codecs.iterdecode(chunks, "utf-8", "replace"), [None]):
        failure = page.take(text)
        yield partial(_parse, page.messages, conventions, skips_all)
        page.messages = []
        if failure:
            raise CorpusError(f"line {page.getpos()[0]}: {failure}. What came before is stored.")


def _parse(messages: list[_Message], conventions: Conventions, skips_all: bool) -> list[Record]:
    records: list[Record] = []
    for message in messages:
        # Negative ids are a supergroup's history from when it was a private group, and the dates between messages.
        is_negative = (message.number or "").startswith("-")
        if message.is_service:
            if not is_negative:
                records.append(Notice(None, "service message"))
        elif skips_all or (is_negative and not conventions.options.private_chats):
            records.append(Skipped("private"))
        else:
            post = _post(message)
            records += _FORMAT.read(post, message.line, conventions)
            if post["text"] and message.date and "UTC" not in message.date:
                records.append(_NO_ZONE)
    return records


def _post(message: _Message) -> dict[str, object]:
    return {
        "text": _text(message),
        "post_id": message.number and local_id(message.number),
        "created_at": message.date,
        "author": _name(message.sender),
        "reply_to": message.reply_to and local_id(message.reply_to),
        "retweeted_author": (_name(message.original_sender) or HIDDEN_SENDER) if message.is_forward else None,
        "links": " ".join(message.links),
        "favourites": sum(message.reactions) or None,
    }


def _text(message: _Message) -> str:
    text = "".join(message.text).strip()
    if not message.is_rich:
        return text
    # Its blocks are set apart by the page's own line breaks and indentation.
    return "\n".join(line.strip() for line in text.split("\n") if line.strip())


def _name(pieces: list[str]) -> str | None:
    name = _VIA_BOT.sub("", "".join(pieces).strip())
    return None if name in ("", _NAMELESS) else name


class _Page(HTMLParser):
    """Gathers each <div class="message">. The class of the element around a piece of text says what it is."""

    def __init__(self) -> None:
        super().__init__()
        self.messages: list[_Message] = []
        self._message: _Message | None = None
        self._previous = _Message(0, None, False)
        self._roles: list[str] = []  # of the open <div> and <span> elements of the message
        self._mention_start: int | None = None
        self._since_message = 0

    def take(self, text: str | None) -> str | None:
        """Parses the next part of the page, or its end. Returns what is wrong, if anything."""
        if text is None:
            return "the page is cut off in the middle of a message" if self._message else None
        self._since_message += len(text)
        try:
            self.feed(text)
        except AssertionError:  # html.parser's way of refusing <![x
            return "the HTML is damaged"
        if len(self._roles) > DEEPEST_RECORD:
            return TOO_DEEP
        return TOO_LARGE if self._since_message > LARGEST_RECORD else None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        classes = attributes.get("class", "").split()
        if tag == "div" and "message" in classes:
            self._finish_message()
            number = _NUMBER.search(attributes.get("id", ""))
            self._message = _Message(self.getpos()[0], number[1] if number else None, "service" in classes)
            self._roles = ["message"]
        elif self._message is None:
            return
        elif tag in ("div", "span"):
            self._roles.append(self._enter(self._message, classes, attributes))
        elif tag == "a":
            self._take_link(self._message, attributes)
        elif tag == "br" and self._roles[-1] == "text":
            self._message.text.append("\n")

    def _enter(self, message: _Message, classes: list[str], attributes: dict[str, str]) -> str:
        """Notes what an element says of the message, and returns its role."""
        outer = self._roles[-1]
        if outer in ("text", "other") and "media_wrap" not in classes:
            return outer
        if outer in ("sender", "original sender") or "media_wrap" in classes:
            return "other"  # the date beside a forward's sender, or a file's title
        if "date" in classes:
            message.date = attributes.get("title")
        elif "forwarded" in classes:
            message.is_forward = True
            return "forward"
        elif "from_name" in classes:
            return "original sender" if outer == "forward" else "sender"
        elif "text" in classes:
            message.is_rich = "rich_message" in classes
            return "text"
        elif "reply_to" in classes:
            return "reply"
        elif "reaction" in classes:
            message.reactions.append(0)
            return "reaction"
        elif outer == "reaction" and "userpic" in classes:  # a few people are shown in place of their number
            message.reactions[-1] += 1
        elif outer == "reaction" and "count" in classes:
            return "count"
        return outer

    def _take_link(self, message: _Message, attributes: dict[str, str]) -> None:
        address = attributes.get("href", "")
        role = self._roles[-1]
        if role == "reply":
            if number := _NUMBER.search(address):
                message.reply_to = number[1]
        elif role == "text" and "ShowMentionName" in attributes.get("onclick", ""):
            self._mention_start = len(message.text)
        elif role == "text":
            message.links.append(address)

    def handle_data(self, data: str) -> None:
        message = self._message
        if message is None:
            return
        role = self._roles[-1]
        if role == "text":
            message.text.append(data)
            if data.startswith("@") and message.links and message.links[-1].endswith(f"/{data[1:]}"):
                message.links.pop()  # a mention is written as a link to its profile
        elif role == "sender":
            message.sender.append(data)
        elif role == "original sender":
            message.original_sender.append(data)
        elif role == "count" and re.fullmatch(r"\d{1,12}", data.strip()):
            message.reactions[-1] = int(data)

    def handle_endtag(self, tag: str) -> None:
        message = self._message
        if message is None:
            return
        if tag == "a" and self._mention_start is not None:
            name = "".join(message.text[self._mention_start :])
            message.text[self._mention_start :] = [mention(name, 0)]  # the page does not give the user's id
            self._mention_start = None
        if tag in _LINES and self._roles[-1] == "text":
            message.text.append("\n")
        if tag in ("div", "span"):
            self._roles.pop()
            if not self._roles:
                self._finish_message()

    def _finish_message(self) -> None:
        message = self._message
        if message is None:
            return
        if not message.is_service:
            message.sender = message.sender or self._previous.sender
            if message.is_forward:
                message.original_sender = message.original_sender or self._previous.original_sender
            self._previous = message
        self.messages.append(message)
        self._message = None
        self._mention_start = None
        self._since_message = 0
