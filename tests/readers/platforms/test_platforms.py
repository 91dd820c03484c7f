import json
from pathlib import Path

import pytest

from corpus import CorpusError
from corpus.exports import card
from corpus.readers.platforms import known
from corpus.scheme import PLATFORMS, UNKNOWN
from tests.support.reading import tweets
from tests.support.tweets import filler, rows, value

WHEN = 1_700_000_000
UTC = "2023-11-14 22:13:20"
DID = "did:plc:abc"


def telegram(kind="public_channel", count=1, chat=17):
    text = [{"type": "mention_name", "text": "Кто-то", "user_id": 5}, f" {filler(1)} :)"]
    message = {
        "type": "message",
        "date": "2023-11-15T01:13:20",
        "date_unixtime": str(WHEN),
        "from": "Канал",
        "from_id": "channel17",
    }
    messages = [message | {"id": 2 + n, "text": text, "reply_to_message_id": 1} for n in range(count)]
    return {
        "name": "Канал",
        "type": kind,
        "id": chat,
        "messages": [*messages, message | {"id": 0, "text": "", "photo": "1.jpg"}],
    }


TEXT = f"{filler(1)} :)"
SAMPLES = {
    "telegram": (telegram(), "17/2", "17/1", "channel17"),
    "telethon": (
        [
            {
                "_": "Message",
                "id": 2,
                "peer_id": {"channel_id": 17},
                "date": "2023-11-15 01:13:20+03:00",
                "message": TEXT,
                "reply_to": {"reply_to_msg_id": 1},
            }
        ],
        "17/2",
        "17/1",
        "channel17",
    ),
    "vk": (
        {
            "response": {
                "items": [
                    {
                        "id": 2,
                        "owner_id": -17,
                        "post_id": 1,
                        "from_id": 9,
                        "date": WHEN,
                        "text": f"[id5|Кто-то], {TEXT}",
                    }
                ]
            }
        },
        "-17_2",
        "-17_1",
        "id9",
    ),
    "youtube api": (
        {
            "items": [
                {
                    "id": "Ugx.2",
                    "snippet": {
                        "textDisplay": f"@кто-то7 <b>{TEXT}</b>",
                        "parentId": "Ugx",
                        "publishedAt": "2023-11-14T22:13:20Z",
                        "authorChannelId": {"value": "UC9"},
                    },
                }
            ]
        },
        "Ugx.2",
        "Ugx",
        "UC9",
    ),
    "yt-dlp": (
        {
            "title": "Видео",
            "extractor": "youtube",
            "comments": [{"id": "Ugx.2", "parent": "Ugx", "text": TEXT, "timestamp": WHEN, "author_id": "UC9"}],
        },
        "Ugx.2",
        "Ugx",
        "UC9",
    ),
    "bluesky": (
        {
            "feed": [
                {
                    "post": {
                        "uri": f"at://{DID}/app.bsky.feed.post/2",
                        "author": {"did": DID, "handle": "a.bsky.social"},
                        "record": {
                            "$type": "app.bsky.feed.post",
                            "text": f"@b.bsky.social {TEXT}",
                            "createdAt": "2023-11-14T22:13:20.000Z",
                            "reply": {"parent": {"uri": f"at://{DID}/app.bsky.feed.post/1"}},
                        },
                    }
                }
            ]
        },
        f"at://{DID}/app.bsky.feed.post/2",
        f"at://{DID}/app.bsky.feed.post/1",
        DID,
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_post_of_each_platform_goes_from_its_file_to_an_export_and_can_be_forgotten(corpus, name):
    content, post, parent, account = SAMPLES[name]
    Path("posts.json").write_text(json.dumps(content, indent=1))
    corpus.build("posts.json", "s", tagger="pymorphy", experiment=False)
    query = "SELECT post_id, reply_to, account, cast(t.created_at AS text), clean_text FROM tweets t JOIN snapshot_tweets ON tweet = id"
    assert rows(corpus, query) == [(post, parent, account, UTC, filler(1))]
    corpus.export("s", "out", "ids")
    assert post in "".join(path.read_text() for path in Path("out").glob("*.csv"))
    assert ("consents" in Path("out/README.md").read_text()) == name.startswith("tele")
    corpus.label(news_accounts=[account])
    assert "news account" in value(corpus, "SELECT evidence FROM labels")
    corpus.forget(post)
    assert corpus.ingest("posts.json")["stored"][0] == value(corpus, "SELECT count(text) FROM tweets") == 0


def test_private_chats_of_a_large_export_are_counted_and_left_unless_asked_for(lite):
    chats = [telegram("personal_chat", 3, 1), telegram(count=50_000), telegram("private_group", 2, 2)]
    Path("result.json").write_text(json.dumps({"about": "…", "chats": {"about": "…", "list": chats}}, indent=1))
    assert Path("result.json").stat().st_size > 2**24
    counts = lite.ingest("result.json").iloc[0]
    assert (counts["stored"], counts["private"], counts["no_text"], counts["rejected"]) == (50_000, 7, 1, 0)
    assert lite.ingest("result.json", private_chats=True)["stored"][0] == 5


def test_a_flat_table_of_vk_comments_gives_each_its_own_id():
    table = "id,from_id,post_id,owner_id,date,text\n" + "".join(f"{n},9,1,-17,{WHEN},{filler(n)}\n" for n in (2, 3))
    assert [(tweet.post_id, tweet.reply_to) for tweet in tweets(table)] == [("-17_2", "-17_1"), ("-17_3", "-17_1")]


def test_the_published_samples_load_with_their_counts(corpus, data):
    counts = corpus.ingest(data / "platforms")
    assert dict(zip(counts["source"].map(lambda path: Path(path).stem), counts["stored"], strict=True)) == {
        "telegram_channel": 89,
        "telethon": 93,
        "vk_search": 3,
        "vk_comments": 2,
        "youtube_threads": 5,
        "youtube_downloader": 119,
        "bluesky_jetstream_v1": 16,
        "bluesky_author_feed": 25,
    }
    assert not counts["rejected"].any()


@pytest.mark.parametrize("name", SAMPLES)
def test_numbers_that_pandas_saved_as_floats_give_the_same_ids(name):
    whole = json.dumps(SAMPLES[name][0])
    floats = json.dumps(json.loads(whole, parse_int=float))
    assert tweets(floats, "posts.json") == tweets(whole, "posts.json") != []


def test_json_under_a_comment_is_not_taken_for_lines_of_text():
    with pytest.raises(CorpusError, match="no tweets were recognised"):
        tweets(f"// выгрузка\n{json.dumps(SAMPLES['telethon'][0], ensure_ascii=False)}", "posts.json")


def test_the_readers_and_the_scheme_list_the_same_platforms():
    assert {platform.name for platform in known.PLATFORM_READERS} == set(PLATFORMS) - {UNKNOWN}
    assert card._TERMS.keys() == set(PLATFORMS)
    for platform in known.PLATFORM_READERS:
        assert {format.platform for format in platform.formats} == {platform.name}
