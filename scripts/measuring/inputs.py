"""Benchmark inputs of any size, spliced from real tweets under fresh ids."""

import csv
import gzip
import json
import random
import time
from functools import cache

from measuring import DATA

_FIRST_SECOND = 1_386_325_927
_SNOWFLAKE_EPOCH_MS = 1_288_834_974_657
_ROWS_PER_INSERT = 4500  # about mysqldump's megabyte


@cache
def _labelled():
    """RuTweetCorp's texts as words, each with 1 or -1."""
    rows = []
    for name in ("sample.csv", "tweets.csv"):
        with (DATA / "rutweetcorp" / name).open(encoding="utf-8", newline="") as file:
            rows += [(text, 1 if label in ("positive", "1") else -1) for text, label in list(csv.reader(file))[1:]]
    return [(text.split(" "), label) for text, label in rows if not text.endswith("\\")]


@cache
def _timeline():
    texts = []
    for path in sorted((DATA / "timeline").glob("*.jsonl.gz")):
        with gzip.open(path) as file:
            texts += [status.get("full_text") or status["text"] for status in map(json.loads, file)]
    return [text.split(" ") for text in texts]


def tweets(count, seed, labelled_share):
    """RuTweetCorp's twelve columns.

    A text is the start of one timeline tweet and the end of another tweet. Every fifth gets a slip of the finger,
    so that new words keep coming as they do in real data and no cache has seen them all.
    """
    rng, timeline, labelled = random.Random(seed), _timeline(), _labelled()
    for number in range(count):
        words, label = rng.choice(labelled) if rng.random() < labelled_share else (rng.choice(timeline)[:16], 2)
        start = rng.choice(timeline)
        words = start[: min(len(start) // 2, 8)] + words[len(words) // 3 :]
        if number % 5 == 0 and (word := words[place := rng.randrange(len(words))]).isalpha():
            slip = rng.randrange(len(word))
            words[place] = word[:slip] + rng.choice("аеиоуыяклмнрст") + word[slip:]
        second = _FIRST_SECOND + seed * 10_000_000 + number // 3
        tweet_id = (second * 1000 + number % 3 - _SNOWFLAKE_EPOCH_MS << 22) + rng.getrandbits(22)
        author = int(500_000 * rng.random() ** 2)
        counts = 0, int(rng.expovariate(2)), 0, author * 7 % 20_000, author % 900, author % 400, author % 9
        yield tweet_id, second, f"user{author}", " ".join(words).strip() or "…", label, *counts


def write_csv(path, count, seed=0):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=";", quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(tweets(count, seed, 1))


def write_jsonl(path, count, seed=0):
    with path.open("w", encoding="utf-8") as file:
        for tweet_id, second, author, text, _, _, retweets, likes, statuses, followers, friends, listed in tweets(
            count, seed, 0.2
        ):
            user = {
                "id": int(author[4:]) + 1,
                "id_str": str(int(author[4:]) + 1),
                "screen_name": author,
                "name": author,
            }
            user |= {
                "followers_count": followers,
                "friends_count": friends,
                "listed_count": listed,
                "statuses_count": statuses,
            }
            status = {
                "created_at": time.strftime("%a %b %d %H:%M:%S +0000 %Y", time.gmtime(second)),
                "id": tweet_id,
                "id_str": str(tweet_id),
                "text": text,
                "truncated": False,
                "in_reply_to_status_id_str": None,
                "user": user,
                "retweet_count": retweets,
                "favorite_count": likes,
                "lang": "ru",
            }
            file.write(json.dumps(status, ensure_ascii=False) + "\n")


def write_dump(path, count, seed=0):
    """Like the raw collection, unlabelled: only the cues that come with the timeline's texts."""
    with path.open("w", encoding="utf-8") as file:
        file.write("-- MySQL dump 10.13\n")
        for number, (tweet_id, second, author, text, *counts) in enumerate(tweets(count, seed, 0)):
            text = text.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n").replace("\r", "\\r")
            opening = "," if number % _ROWS_PER_INSERT else ";\n" * bool(number) + "INSERT INTO `sentiment` VALUES "
            file.write(f"{opening}({tweet_id},'{second}','{author}','{text}',{','.join(map(str, counts))})")
        file.write(";\n")
