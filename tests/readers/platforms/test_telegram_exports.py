"""Telegram Desktop's HTML, and the oddities of its JSON."""

import json
from pathlib import Path

import pytest

from corpus import CorpusError
from corpus.readers.records import HIDDEN_SENDER, Notice, Skipped
from tests.support.reading import records, texts, tweets
from tests.support.tweets import rows


def div(classes, inner, attributes=""):
    return f'\n   <div class="{classes}"{attributes}>\n{inner}\n   </div>\n'


def message(number, body, sender=None, date="01.03.2025 14:05:00 UTC+03:00"):
    picture = div("pull_left userpic_wrap", div("userpic userpic3", div("initials", "А"))) if sender else ""
    heading = div("pull_right date details", "14:05", f' title="{date}"') + (div("from_name", sender) if sender else "")
    classes = "message default clearfix" if sender else "message default clearfix joined"
    return div(classes, picture + div("body", heading + body), f' id="message{number}"')


def page(*messages, back=""):
    header = div("page_header", back + div("content", div("text bold", "Наш двор")))
    return f"<!DOCTYPE html>\n<html><body>{div('page_wrap', header + div('history', ''.join(messages)))}</body></html>"


def test_joined_messages_forwards_replies_and_service_messages():
    origin = div("from_name", 'Вести <span class="date details" title="01.01.2020 10:00:00"> 01.01.2020 10:00</span>')
    reply = div("reply_to details", 'In reply to <a href="#go_to_message2">this message</a>')
    content = page(
        div("message service", div("body details", "1 March 2025"), ' id="message-1"'),
        div("message service", div("body details", "Анна joined"), ' id="message1"'),
        message(2, div("text", "раз"), "Анна via @bot"),
        message(3, div("forwarded body", origin + div("text", "два"))),
        message(4, div("forwarded body", div("text", "три"))),
        message(5, reply + div("text", "четыре"), "Deleted Account"),
        message(6, div("forwarded body", div("from_name", "Deleted Account") + div("text", "пять")), "Борис"),
        message(7, div("media_wrap clearfix", div("body", div("title bold", "Photo")))),
        message(-999_999_990, div("text", "до переезда"), "Анна"),
    )
    parsed = [
        (tweet.post_id, tweet.text, tweet.author, tweet.retweeted_author, tweet.reply_to) for tweet in tweets(content)
    ]
    assert parsed == [
        ("~/2", "раз", "Анна", None, None),
        ("~/3", "два", "Анна", "Вести", None),
        ("~/4", "три", "Анна", "Вести", None),
        ("~/5", "четыре", None, None, "~/2"),
        ("~/6", "пять", "Борис", HIDDEN_SENDER, None),
    ]
    assert {(tweet.platform, tweet.created_at) for tweet in tweets(content)} == {("telegram", "2025-03-01 11:05:00")}
    others = [record for record in records(content) if isinstance(record, Notice | Skipped)]
    assert others == [Notice(None, "service message"), Skipped("no_text"), Skipped("private")]


def test_a_text_loses_its_markup_and_keeps_its_links_and_reactions():
    text = (
        '<a href="" onclick="return ShowMentionName()">Оля</a>, <a href="https://t.me/kot">@kot</a> &gt;:(<br>'
        '<strong>вот</strong> <span class="spoiler hidden"><span><a href="https://a.ru/1">тут</a></span></span>'
    )
    counted = '<span class="reaction"><span class="emoji">👍</span><span class="count">\n12\n</span></span>'
    shown = f'<span class="reaction"><span class="userpics">{div("userpic userpic1", "А")}</span></span>'
    body = div("text", text) + div("signature details", "Редактор") + f'<span class="reactions">{counted}{shown}</span>'
    [tweet] = tweets(page(message(1, body, "Анна")))
    assert (tweet.text, tweet.links, tweet.favourites) == ("[id0|Оля], @kot >:(\nвот тут", "https://a.ru/1", 13)
    rich = div("text rich_message", "\n  <h1>\nИтоги\n  </h1>\n  <p>\nВсё <em>хорошо</em>\n  </p>")
    assert texts(page(message(1, rich, "Анна"))) == ["Итоги\nВсё хорошо"]


def test_the_pages_of_a_chat_share_their_ids_and_authors(lite, said):
    reply = div("reply_to details", 'In reply to <a href="messages.html#go_to_message1">this message</a>')
    Path("export/css").mkdir(parents=True)
    Path("export/css/style.css").write_text("body {\n    margin: 0;\n}\n")
    Path("export/messages.html").write_text(page(message(1, div("text", "раз"), "Анна", "01.03.2025 14:05:00")))
    Path("export/messages2.html").write_text(page(message(2, reply + div("text", "два"), "Анна")))
    assert lite.ingest("export")["stored"].sum() == 2
    first, second = rows(lite, "SELECT post_id, reply_to, account FROM tweets ORDER BY id")
    assert (second[1], second[2]) == (first[0], first[2])
    assert sum("exporting computer's zone" in remark for remark in said) == 1
    assert lite.ingest("export")["stored"].sum() == 0


def test_a_whole_accounts_pages_may_be_private():
    content = page(message(1, div("text", "раз"), "Анна"), back='<a href="../../lists/chats.html"></a>')
    assert list(records(content)) == [Skipped("private")]
    assert texts(content, private_chats=True) == ["раз"]


def test_a_cut_page_gives_its_whole_messages_and_then_an_error():
    content = page(message(1, div("text", "раз"), "Анна"), message(2, div("text", "два три")))
    parsed = records(content.partition("три")[0])
    assert next(parsed).text == "раз"
    with pytest.raises(CorpusError, match="cut off"):
        next(parsed)


def chat(**fields):
    return json.dumps(
        {"type": "public_channel", "id": 17, "messages": [{"id": 1, "type": "message", **fields}]}, indent=1
    )


@pytest.mark.parametrize("path", ["stickers/one (2).tgs", "(File not included. Change data exporting settings.)"])
def test_what_telegram_writes_that_is_not_json(path):
    content = chat(text=["раз\\x0B ~", {"type": "custom_emoji", "text": "😢", "document_id": "PATH"}])
    assert texts(content.replace('"PATH"', path).replace("~", "\\x0B")) == ["раз\\x0B \v😢"]


def test_a_rich_message_gives_a_line_for_each_block():
    def plain(text):
        return {"type": "plain", "text": text}

    pieces = [
        {"type": "mention_name", "user_id": "5", "text": plain("Оля")},
        {"type": "text_link", "href": "https://a.ru/1", "text": {"type": "bold", "text": plain(", вот ")}},
        {"type": "custom_emoji", "text": "😢", "document_id": "7"},
    ]
    blocks = [
        {"type": "heading", "level": 1, "text": plain("Итоги")},
        {"type": "paragraph", "text": {"type": "concat", "text": pieces}},
        {"type": "divider"},
        {"type": "list", "items": [{"content": "text", "text": plain("раз")}, {"blocks": [{"text": plain("два")}]}]},
        {"type": "table", "title": plain("Счёт"), "rows": [{"cells": [{"text": plain("три")}, {"text": plain("4")}]}]},
        {"type": "photo", "caption": {"text": plain("Двор"), "credit": {"type": "empty"}}},
    ]
    [tweet] = tweets(chat(rich_message={"rtl": False, "blocks": blocks}))
    assert (tweet.text, tweet.links) == ("Итоги\n[id5|Оля], вот 😢\nраз\nдва\nСчёт\nтри 4\nДвор", "https://a.ru/1")

    text = {"_": "TextConcat", "texts": [{"_": "TextPlain", "text": "да "}, {"_": "TextCustomEmoji", "alt": "😢"}]}
    dumped = {"_": "Message", "id": 1, "peer_id": {"channel_id": 17}, "message": ""}
    assert texts(json.dumps(dumped | {"rich_message": {"blocks": [{"text": text}]}})) == ["да 😢"]
