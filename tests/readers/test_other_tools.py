"""Files as other people's tools write them."""

import json
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest

from corpus import CorpusError
from corpus.readers.platforms import statuses
from tests.support.reading import rejects, texts, tweets
from tests.support.tweets import filler, id_of, rows, status, value

ONE = f"{filler(1)}, да :)"
TWO = f"{filler(2)} :("
NOON = "2020-06-01 12:00:00"


@pytest.mark.parametrize("column", ["retweet_count", "created_at", "user_id"])
def test_an_unreadable_side_field_costs_no_tweet_and_is_named(lite, said, column):
    Path("t.csv").write_text(
        f'text,{column}\n"{ONE}",{"2020-06-01" if column == "created_at" else 7}\n{TWO},много-много\n'
    )
    assert lite.ingest("t.csv")[["stored", "rejected"]].to_numpy().tolist() == [[2, 0]]
    assert sum(column in message for message in said) == 1


@pytest.mark.parametrize(
    "content",
    [
        f"1\t{ONE}\n2\t{TWO}\n",
        f'V1,V2\n1,"{ONE}"\n2,{TWO}\n',
        f'tweet/full_text,author.userName\n"{ONE}",a\n{TWO},b\n',
        json.dumps(status(1, ONE)) + json.dumps(status(2, TWO)),
        json.dumps({"meta": {}, "mentions": [status(1, ONE), status(2, TWO)]}),
        "Grailbird.data.tweets_2020_06 = \n" + json.dumps([status(1, ONE), status(2, TWO)]),
        "\n".join(json.dumps({"_id": {"$oid": "5f"}, "tweet": status(n, text)}) for n, text in enumerate((ONE, TWO))),
        f'id,text\n1,"{ONE.encode()!r}"\n2,"{TWO.encode()!r}"\n',
    ],
)
def test_the_texts_are_found_however_they_are_wrapped(content):
    assert texts(content, "file") == [ONE, TWO] and not rejects(content, "file")


def test_keys_are_matched_by_their_words_at_any_depth():
    record = {
        "id": str(id_of(1)),
        "fullText": ONE,
        "text": ONE[:9],
        "likeCount": 3,
        "author": {"userName": "kot", "id": "9"},
    }
    [tweet] = tweets(json.dumps([record]), "file")
    assert (tweet.tweet_id, tweet.text, tweet.favourites, tweet.author, tweet.author_id) == (id_of(1), ONE, 3, "kot", 9)


@pytest.mark.parametrize(
    ("post", "written", "stored"),
    [
        (id_of(0), "2020-06-01 15:00:00", NOON),
        (f"x{id_of(0)}", NOON, NOON),
        ("", "Fri Dec 06 14:32:00 MSK 2013", "2013-12-06 10:32:00"),
    ],
)
def test_dates_are_stored_in_utc(post, written, stored):
    assert tweets(f"status_id,created_at,text\n{post},{written},{TWO}\n")[0].created_at == stored


def test_a_decimal_is_a_number():
    pd.DataFrame({"text": [ONE], "retweets": [Decimal("3.000")]}).to_parquet("t.parquet")
    assert tweets(Path("t.parquet").read_bytes())[0].retweets == 3


def test_garbled_letters_are_named_at_ingest(lite, said):
    table = "text\n" + "Привет, это самый обычный текст про погоду и про кота\n" * 5
    Path("t.csv").write_text(table, "koi8-r")
    with pytest.raises(CorpusError, match="--encoding"):
        lite.ingest("t.csv")
    Path("t.csv").write_text(table.encode().decode("cp1251"))
    lite.ingest("t.csv")
    assert "saved again in a Windows encoding" in said[-1]


def test_a_frame_and_dicts_are_read_as_files_are_and_a_dry_run_stores_nothing(corpus):
    frame = pd.DataFrame({"tweet_id": pd.array([id_of(0), None], "Int64"), "Text": [ONE, TWO], "bank": ["a", None]})
    assert list(corpus.ingest(frame, dry_run=True)["text"]) == [ONE, TWO] and not value(
        corpus, "SELECT count(*) FROM sources"
    )
    assert corpus.ingest(frame)["stored"][0] == 2
    assert corpus.ingest(iter([status(0, ONE), {"text": TWO}]))["known"].sum() >= 1
    assert rows(corpus, "SELECT tweet_id, author FROM tweets WHERE id = 1") == [(id_of(0), "anna")]


def test_an_archives_long_posts_are_joined_and_its_deleted_ones_left(lite):
    whole = " ".join(map(filler, range(8)))
    parts = {
        "account": [{"account": {"username": "anna", "accountId": "9"}}],
        "tweets": [
            {
                "tweet": {
                    "id_str": str(id_of(0)),
                    "created_at": "Mon Jun 01 12:00:00 +0000 2020",
                    "full_text": f"{whole[:270]}… https://t.co/abc",
                }
            }
        ],
        "note-tweet": [{"noteTweet": {"createdAt": "2020-06-01T12:00:00.000Z", "core": {"text": whole}}}],
        "deleted-tweets": [
            {"tweet": {"id_str": str(id_of(1)), "full_text": ONE, "deleted_at": "Tue Jun 02 12:00:00 +0000 2020"}}
        ],
    }
    Path("data").mkdir()
    for name, part in parts.items():
        Path(f"data/{name}.js").write_text(f"window.YTD.{name.replace('-', '_')}.part0 = {json.dumps(part)}")
    lite.ingest("data")
    assert rows(lite, "SELECT text, author FROM tweets") == [(whole, "anna")]


def test_the_short_way_reads_a_status_as_the_field_map_does(data, monkeypatch):
    files = [*sorted((data / "timeline").iterdir())[:1], data / "formats" / "v1_stream.json.bz2"]
    quickly = [tweets(path.read_bytes(), path.name) for path in files]
    monkeypatch.setattr(statuses, "_regular_status", lambda raw: None)
    assert [tweets(path.read_bytes(), path.name) for path in files] == quickly and all(quickly)
