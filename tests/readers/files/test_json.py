import json

import pytest

from corpus import CorpusError
from corpus.readers.records import LARGEST_RECORD, TOO_DEEP, TOO_LARGE, Notice
from tests.support.reading import records, rejects, texts, tweets
from tests.support.tweets import id_of, status

TWO = [status(1, "раз {["), status(2, 'два "]}')]


def jsonl(*values):
    return "".join((value if isinstance(value, str) else json.dumps(value)) + "\n" for value in values)


@pytest.mark.parametrize(
    "content",
    [
        jsonl(*TWO),
        jsonl(*TWO).encode("utf-16"),
        json.dumps(TWO),
        json.dumps(TWO, indent=2),
        json.dumps({"statuses": TWO, "search_metadata": {"count": 2}}),
        json.dumps({"search_metadata": {}, "statuses": TWO}, indent=1),
        jsonl({"statuses": TWO[:1]}, {"statuses": TWO[1:]}),
        "\n".join(json.dumps(tweet, indent=2) for tweet in TWO),
        "window.YTD.tweets.part0 = " + json.dumps([{"tweet": tweet} for tweet in TWO], indent=2),
    ],
)
def test_every_wrapping_of_statuses(content):
    assert [(tweet.tweet_id, tweet.text) for tweet in tweets(content)] == [(id_of(1), "раз {["), (id_of(2), 'два "]}')]
    assert rejects(content) == []


def test_a_status_with_every_attribute():
    user = {
        "id": 5,
        "screen_name": "kot",
        "followers_count": 1,
        "friends_count": 2,
        "listed_count": 0,
        "statuses_count": 4,
    }
    [tweet] = tweets(
        jsonl(status(1, "да", user=user, id=1.2e18, retweet_count="100+", favorite_count=6, lang="ru", new=[1]))
    )
    assert (tweet.tweet_id, tweet.created_at, tweet.author, tweet.author_id) == (
        id_of(1),
        "2020-06-01 12:00:00",
        "kot",
        5,
    )
    assert (tweet.followers, tweet.friends, tweet.listed, tweet.statuses) == (1, 2, 0, 4)
    assert (tweet.retweets, tweet.favourites, tweet.replies, tweet.lang) == (100, 6, None, "ru")


def test_full_texts():
    extended = status(1, "нача…", truncated=True, extended_tweet={"full_text": "начало и конец"})
    retweet = status(2, "RT @anna: нач…", "boris", retweeted_status=extended)
    parsed = tweets(jsonl(extended, retweet, status(3, "нача…", truncated=True)))
    assert [(tweet.text, tweet.truncated, tweet.retweet_of) for tweet in parsed] == [
        ("начало и конец", None, None),
        ("RT @anna: начало и конец", None, id_of(1)),
        ("нача…", 1, None),
    ]


def test_entities_are_decoded_once():
    assert texts(jsonl(status(1, "&gt;:( &amp;lt; http://a.ru/?x=1&copy=2"))) == [">:( &lt; http://a.ru/?x=1&copy=2"]


@pytest.mark.parametrize(
    "spelling",
    [{}, {"_tweet": "_post", '"tweets"': '"posts"', "retweet_count": "repost_count", "tweet_count": "post_count"}],
)
def test_a_v2_page_in_both_spellings(spelling):
    page = {
        "data": [
            {
                "id": "11",
                "text": "нача…",
                "note_tweet": {"text": "длинный пост"},
                "author_id": "5",
                "public_metrics": {"retweet_count": 3},
            },
            {"id": "12", "text": "RT @kot: нач…", "referenced_tweets": [{"type": "retweeted", "id": "9"}]},
            {"id": "14", "text": "правка", "edit_history_tweet_ids": ["13", "14"]},
        ],
        "includes": {
            "users": [{"id": "5", "username": "kot", "public_metrics": {"tweet_count": 7}}],
            "tweets": [{"id": "9", "text": "целиком", "author_id": "5"}],
        },
    }
    content = json.dumps(page)
    for old, new in spelling.items():
        content = content.replace(old, new)
    long, retweet, edited = tweets(content)
    assert (long.text, long.author, long.retweets, long.statuses) == ("длинный пост", "kot", 3, 7)
    assert (retweet.text, retweet.retweet_of, edited.first_version) == ("RT @kot: целиком", 9, 13)


def test_snscrape():
    original = {"id": id_of(1), "rawContent": "целиком"}
    line = {
        "_type": "snscrape.modules.twitter.Tweet",
        "id": id_of(2),
        "date": "2020-06-01T12:00:00+00:00",
        "likeCount": 2,
    }
    line |= {
        "rawContent": "RT @kot: це…",
        "user": {"username": "anna", "id": 5, "followersCount": 9},
        "retweetedTweet": original,
    }
    [tweet] = tweets(jsonl(line))
    assert (tweet.tweet_id, tweet.text, tweet.retweet_of) == (id_of(2), "RT @kot: целиком", id_of(1))
    assert (tweet.author, tweet.author_id, tweet.followers, tweet.favourites) == ("anna", 5, 9, 2)


def test_notices():
    content = jsonl(
        {"delete": {"status": {"id": 1, "id_str": "77"}}},
        {"id": "78", "action": "delete", "reason": "protected"},
        {"id": "79", "action": "delete", "reason": "scrub_geo"},
        {"limit": {"track": 5}},
    )
    assert list(records(content)) == [
        Notice(77, "deleted"),
        Notice(78, "protected"),
        Notice(None, "scrub_geo"),
        Notice(None, "limit"),
    ]


def test_bad_lines_are_rejected_and_the_rest_loads():
    content = jsonl('{"id_str": "1", "te', TWO[0], "", {"other": 1}, "17", status(3, ["список"]), TWO[1])
    assert len(tweets(content)) == 2
    assert [line for line, _ in rejects(content)] == [1, 4, 5, 6]


def test_limits_of_size_and_depth():
    deep = json.dumps(TWO[0])[:-1] + ', "x": ' + "[" * 600 + "]" * 600 + "}"
    content = jsonl(TWO[0], "[" * 100_000, deep, '{"text": "' + "x" * LARGEST_RECORD + '"}', TWO[1])
    assert rejects(content) == [(2, TOO_DEEP), (3, TOO_DEEP), (4, TOO_LARGE)]
    assert len(tweets(content)) == 2
    with pytest.raises(CorpusError, match="nested"):
        tweets("[" * 100_000 + "{")
    with pytest.raises(CorpusError, match="over the limit"):
        tweets('[{"text": "' + "x" * 2 * LARGEST_RECORD)


def test_a_cut_array_gives_what_it_has_and_then_an_error():
    parsed = records(json.dumps(TWO, indent=1)[:-20])
    assert next(parsed).tweet_id == id_of(1)
    with pytest.raises(CorpusError, match="cut off"):
        next(parsed)


def test_a_cut_object_is_refused_with_a_remedy():
    content = json.dumps({"statuses": [status(number, "раз") for number in range(2000)]})
    with pytest.raises(CorpusError, match=r"cut off.*download or export it again"):
        next(records(content[:-20]))


@pytest.mark.parametrize("options", [{}, {"columns": {"text": "1"}}])
def test_an_array_of_strings_is_texts(options):
    given = ['он сказал "да", [и] ушёл', "{улыбка} два\nтри"]
    assert texts(json.dumps(given), **options) == texts(json.dumps(given, indent=1), **options) == given
    assert rejects(json.dumps([*given, None], indent=1)) == [(4, "the text is empty")]


def test_a_long_array_of_strings_is_streamed_and_a_cut_one_says_so():
    given = [f"строка номер {number}" for number in range(30_000)]
    assert texts(json.dumps(given)) == given
    assert texts(json.dumps({"texts": ["раз два три"]})) == ["раз два три"]
    with pytest.raises(CorpusError, match="cut off"):
        texts(json.dumps(given)[:-5])


@pytest.mark.parametrize(
    "content",
    [
        jsonl(TWO[0], json.dumps(json.dumps(TWO[1]))),
        jsonl(*[json.dumps(json.dumps(tweet)) for tweet in TWO]),
        json.dumps(jsonl(*TWO)),
        json.dumps([json.dumps(tweet) for tweet in TWO]),
    ],
)
def test_records_that_were_encoded_twice(content):
    assert [tweet.tweet_id for tweet in tweets(content)] == [id_of(1), id_of(2)]
