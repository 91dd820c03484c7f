"""Made-up tweets, and files of them."""

import json
import random
from contextlib import closing
from pathlib import Path

import corpus
from corpus.readers.dates import id_from_date
from corpus.store import Store

SAMPLE = Path(corpus.__file__).parent / "sample" / "posts.tsv"
NEWS_ACCOUNTS = SAMPLE.with_name("news_accounts.txt")
FIRST_ID = id_from_date("2020-06-01 12:00:00")

_SYLLABLES = [consonant + vowel for consonant in "бвгдклмнпрст" for vowel in "аоуи"]


def status(number, text, author="anna", **fields):
    tweet_id = FIRST_ID + (number << 22)
    user = {"id_str": str(1000 + sum(author.encode())), "screen_name": author}
    return {
        "id_str": str(tweet_id),
        "created_at": "Mon Jun 01 12:00:00 +0000 2020",
        "text": text,
        "user": user,
    } | fields


def id_of(number):
    return FIRST_ID + (number << 22)


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def filler(seed, words=7):
    """Russian-looking words with no feeling, over 40 characters long and unlike any other seed's."""
    rng = random.Random(seed)
    return " ".join("".join(rng.choices(_SYLLABLES, k=3 if place < 2 else 2)) + "ть" for place in range(words))


def many(count, start=0):
    endings = ("отлично :)", "ужасно :(", "так себе")
    return [
        status(number, f"{filler(number)} {endings[number % 3]}", f"user{number % 50}", lang="ru")
        for number in range(start, start + count)
    ]


def rows(corpus, query):
    with corpus.stream(query) as (_, found):
        return list(found)


def value(corpus, query):
    return rows(corpus, query)[0][0]


def run_sql(db, *statements):
    """As another program would, with the right to write. Returns the last one's rows."""
    with closing(Store(str(db))) as store:
        store.db.backend.ensure_exists(create=True)
        with store.brief_transaction() as connection:
            results = [connection.exec_driver_sql(one, execution_options={"no_parameters": True}) for one in statements]
            return list(map(tuple, results[-1])) if results[-1].returns_rows else []
