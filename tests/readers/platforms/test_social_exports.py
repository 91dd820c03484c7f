"""Bluesky's threads and tables, Mastodon, and YouTube's tables."""

import json
from pathlib import Path

import pandas as pd
import pytest

from corpus.readers.records import Skipped
from tests.support.reading import records, rejects, texts, tweets
from tests.support.tweets import filler, id_of, rows

WHEN = "2025-03-01T10:00:00.000Z"
UTC = "2025-03-01 10:00:00"


def address(number):
    return f"at://did:plc:user{number}/app.bsky.feed.post/3k{number}"


def thread(number, answers=None, **around):
    record = {"$type": "app.bsky.feed.post", "text": filler(number), "createdAt": WHEN}
    if answers:
        record["reply"] = {"parent": {"uri": address(answers)}, "root": {"uri": address(1)}}
    author = {"did": f"did:plc:user{number}", "handle": f"u{number}.example.com"}
    return {"post": {"uri": address(number), "author": author, "record": record}, **around}


def test_a_thread_is_read_whole_and_its_flat_table_adds_nothing(lite, said):
    replies = [thread(3, 2, replies=[thread(4, 3)]), {"uri": address(9), "notFound": True}]
    Path("t.json").write_text(json.dumps({"thread": thread(2, 1, parent=thread(1), replies=replies)}))
    assert lite.ingest("t.json")[["stored", "notices"]].to_numpy().tolist() == [[4, 1]]
    parsed = dict(rows(lite, "SELECT post_id, reply_to FROM tweets"))
    assert parsed == {address(1): None, address(2): address(1), address(3): address(2), address(4): address(3)}

    table = [{"parent_uri": address(1), "uri": address(number), "text": filler(number)} for number in (2, 5)]
    pd.DataFrame(table).to_csv("t.csv")
    assert lite.ingest("t.csv")[["stored", "known"]].to_numpy().tolist() == [[1, 1]]
    last = rows(lite, "SELECT platform, post_id, account, reply_to FROM tweets WHERE id = 5")
    assert last == [("bluesky", address(5), "did:plc:user5", address(1))]
    assert not [message for message in said if "not read" in message]


def test_the_posts_that_a_feeds_item_answers_are_only_context():
    item = thread(2, 1, reply={"parent": thread(1)["post"], "root": thread(1)["post"]})
    assert texts(json.dumps({"feed": [item]})) == [filler(2)]


def toot(number, content="<p>да</p>", acct="kot", **fields):
    return {
        "id": str(113_000_000_000_000_000 + number),
        "uri": f"https://toot.example/users/kot/statuses/{number}",
        "created_at": WHEN,
        "visibility": "public",
        "spoiler_text": "",
        "content": content,
        "reblog": None,
        "reblogs_count": 2,
        "favourites_count": 5,
        "in_reply_to_id": "113",
        "account": {"id": "70", "acct": acct, "url": "https://toot.example/@kot"},
    } | fields


def test_a_status_is_plain_text_with_its_uri_and_its_authors_server():
    link = '<a href="https://a.ru/long"><span class="invisible">https://</span><span>a.ru/long</span></a>'
    content = f'<p><a class="mention" href="https://b.example/@pes">@<span>pes</span></a> &quot;да&quot; &amp;lt;<br />{link}</p><p>:(</p>'
    [tweet] = tweets(json.dumps([toot(1, content, spoiler_text="о погоде", edited_at="2025-03-02T10:00:00Z")]))
    assert tweet.text == '@pes "да" &lt;\nhttps://a.ru/long\n\n:('
    assert (tweet.platform, tweet.post_id, tweet.author) == ("mastodon", toot(1)["uri"], "kot@toot.example")
    assert (tweet.created_at, tweet.version_at, tweet.favourites, tweet.retweets) == (UTC, "2025-03-02 10:00:00", 5, 2)
    assert (tweet.tweet_id, tweet.author_id, tweet.reply_to) == (None, None, None)
    assert json.loads(tweet.extra) == {"spoiler_text": "о погоде"}


@pytest.mark.parametrize("serialise", [json.dumps, lambda statuses: pd.json_normalize(statuses).to_csv()])
def test_a_boost_gives_the_boosted_status_and_private_ones_wait_for_the_option(serialise):
    boost = toot(2, "", reblog=toot(1, acct="pes@b.example"))
    content = serialise(
        [boost, toot(3, visibility="unlisted"), toot(4, visibility="private"), toot(5, visibility="direct")]
    )
    parsed = [(tweet.post_id, tweet.author, tweet.text) for tweet in tweets(content)]
    assert parsed == [(toot(1)["uri"], "pes@b.example", "да"), (toot(3)["uri"], "kot@toot.example", "да")]
    assert list(records(content)).count(Skipped("private")) == 2
    assert len(tweets(content, private_chats=True)) == 4


@pytest.mark.parametrize("content", ["<![x", "да <!--", "<a b='" * 50_001], ids=["section", "comment", "tags"])
def test_a_status_of_broken_html_is_rejected_alone(content):
    statuses = json.dumps([toot(1, content), toot(2, "да &amp")])
    assert rejects(statuses) == [(1, "the text is not valid HTML")]
    assert texts(statuses) == ["да &"]


def test_an_outbox_gives_the_same_post_as_the_api(lite):
    actor = "https://toot.example/users/kot"
    note = {"id": toot(1)["uri"], "content": "<p>да</p>", "published": WHEN, "attributedTo": actor}
    public = note | {"to": [f"{actor}/followers"], "cc": ["https://www.w3.org/ns/activitystreams#Public"]}
    items = [{"type": "Create", "actor": actor, "object": post} for post in (public, note | {"to": [actor], "cc": []})]
    items.append({"type": "Announce", "actor": actor, "object": toot(7)["uri"]})
    Path("outbox.json").write_text(json.dumps({"type": "OrderedCollection", "orderedItems": items}))
    assert lite.ingest("outbox.json")[["stored", "private", "no_text"]].to_numpy().tolist() == [[1, 1, 1]]
    assert rows(lite, "SELECT author FROM tweets") == [("kot@toot.example",)]
    assert lite.ingest([toot(1)])["known"][0] == 1


COMMENT = "UgxAbcdefghijklmnop4AaABAg"
CHANNEL = "UCabcdefghijklmnopqrstuv"


@pytest.mark.parametrize(
    ("header", "text"),
    [
        (
            "Comment ID,Channel ID,Comment create timestamp,Price,Parent comment ID,Video ID,Comment text",
            '{"takeoutSegments":[{"text":"на "},{"text":"1:05","videoLink":{}},{"text":" &amp; :)"}]}',
        ),
        (
            "Идентификатор комментария,Идентификатор канала,Время создания,Цена,Идентификатор родительского комментария,Идентификатор видео,Текст комментария",
            '{"text":"на "},{"text":"1:05"},{"emoji":{}},{"text":" &amp; :)"}',
        ),
    ],
)
def test_takeouts_comments(header, text):
    row = [f"{COMMENT}.9abc", CHANNEL, "2025-03-01T10:00:00.43+00:00", 0, COMMENT, "video000001", text]
    [tweet] = tweets(pd.DataFrame([row], columns=header.split(",")).to_csv(index=False))
    assert (tweet.text, tweet.platform, tweet.created_at) == ("на 1:05 &amp; :)", "youtube", UTC)
    assert (tweet.post_id, tweet.reply_to, tweet.account, tweet.author) == (row[0], COMMENT, CHANNEL, None)


def test_two_peoples_equal_comments_stay_two(lite):
    comments = [
        {"id": f"Ugx{name * 17}4AaABAg", "content": "Спасибо", "publishedTime": WHEN}
        | {"author": {"name": f"@{name}", "channelId": f"UC{name}"}}
        for name in "ab"
    ]
    lite.ingest({"comments": comments})
    parsed = rows(lite, "SELECT platform, post_id, author, account, cast(created_at AS text) FROM tweets")
    assert parsed == [("youtube", f"Ugx{name * 17}4AaABAg", name, f"UC{name}", UTC) for name in "ab"]


@pytest.mark.parametrize(
    ("record", "platform"),
    [
        ({"data": [{"id": "7", "text": "да"}]}, "unknown"),
        ({"data": [{"id": "7", "text": "да"}], "meta": {"page": 1}}, "unknown"),
        ({"data": [{"id": "17870913679156914", "text": "да"}], "paging": {}}, "unknown"),
        ({"id": 7, "text": "да", "user": {"id": 5}}, "unknown"),
        ({"id": 7, "action": "post", "content": "да, это так"}, "unknown"),
        ({"info": {"page": 1}, "content": "да, это так"}, "unknown"),
        ({"data": [{"id": "7", "text": "да"}], "meta": {"result_count": 1}}, "x"),
        ({"data": [{"id": str(id_of(1)), "text": "да"}]}, "x"),
        ({"id": id_of(1), "text": "да", "user": {"id": 5}}, "x"),
        ({"id_str": "7", "text": "да", "user": {"id": 5}}, "x"),
    ],
)
def test_json_is_from_x_only_where_something_says_so(record, platform):
    [tweet] = tweets(json.dumps(record))
    assert (tweet.platform, tweet.tweet_id is not None) == (platform, platform == "x")
