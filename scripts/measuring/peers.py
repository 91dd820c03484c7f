"""What people would write without senticorpus, written to be fast. Usage: peers.py JOB FILE DATABASE"""

import re
import sqlite3
import sys
from functools import cache
from itertools import chain
from pathlib import Path

import pandas as pd

_CHUNK = 50_000
_COLUMNS = [
    "id",
    "date",
    "author",
    "text",
    "type",
    "replies",
    "retweets",
    "favourites",
    "statuses",
    "followers",
    "friends",
    "listed",
]
_USER = ["id_str", "screen_name", "followers_count", "friends_count", "listed_count", "statuses_count"]
_STATUS = ["id_str", "created_at", "text", "lang", "retweet_count", "favorite_count"]


def _connect(database):
    if "://" not in database:
        return sqlite3.connect(database)
    from sqlalchemy import create_engine

    return create_engine(database.replace("postgresql://", "postgresql+psycopg://"))


def _read_csv(path, **options):
    return pd.read_csv(path, sep=";", names=_COLUMNS, dtype=object, na_filter=False, **options)


def json_lines(path, connection):
    files = sorted(Path(path).glob("*.jsonl.gz")) or [path]
    readers = (pd.read_json(file, lines=True, chunksize=_CHUNK, dtype=False, convert_dates=False) for file in files)
    for chunk in chain.from_iterable(readers):
        known = [user if isinstance(user, dict) else {} for user in chunk["user"]]
        users = pd.DataFrame(known, index=chunk.index, columns=_USER).add_prefix("user_")
        chunk.reindex(columns=[*_STATUS, "full_text"]).join(users).to_sql(
            "tweets", connection, if_exists="append", index=False
        )


def csv(path, connection):
    for chunk in _read_csv(path, chunksize=_CHUNK):
        chunk.to_sql("tweets", connection, if_exists="append", index=False)


def notebook(path, connection):
    """Label, filter, tag and count, storing tweets, tokens, and the counts of forms and lemmas and their bigrams."""
    import numpy as np
    from pymorphy3 import MorphAnalyzer
    from sklearn.feature_extraction.text import CountVectorizer

    analyzer = MorphAnalyzer()

    @cache
    def analyse(word):
        best = analyzer.parse(word)[0]
        return best.normal_form, str(best.tag.POS), str(best.tag)

    tweets = _read_csv(path)
    happy = tweets["text"].str.contains(r"[:;=]-?[)D*]|\)|[xх][DД]|\^_*\^|<3")
    sad = tweets["text"].str.contains(r"[:;=]-?\(|\(|-_-")
    tweets["label"] = np.select([happy & ~sad, sad & ~happy], ["positive", "negative"], "")
    tweets.to_sql("tweets", connection, index=False, chunksize=_CHUNK)
    kept = tweets[(tweets["label"] != "") & (tweets["text"].str.len() >= 40)].drop_duplicates("text")
    noise, word = re.compile(r"https?://\S+|@\w+|\bRT\b"), re.compile(r"\w+(?:-\w+)*")
    forms = [word.findall(noise.sub(" ", text).lower()) for text in kept["text"]]
    rows = [
        (tweet, place, form, *analyse(form))
        for tweet, words in zip(kept["id"], forms, strict=True)
        for place, form in enumerate(words)
    ]
    tokens = pd.DataFrame(rows, columns=["tweet", "position", "form", "lemma", "pos", "tag"], dtype=object)
    tokens.to_sql("tokens", connection, index=False, chunksize=_CHUNK)
    del rows, tokens
    is_positive = (kept["label"] == "positive").to_numpy()
    for unit, documents in (("form", forms), ("lemma", [[analyse(form)[0] for form in words] for words in forms])):
        counter = CountVectorizer(
            preprocessor=" ".join, tokenizer=str.split, token_pattern=None, ngram_range=(1, 2), binary=True, min_df=2
        )
        matrix = counter.fit_transform(documents)
        a, c = (np.asarray(matrix[side].sum(0))[0] for side in (is_positive, ~is_positive))
        counts = pd.DataFrame({"unit": unit, "term": counter.get_feature_names_out(), "a": a, "c": c})
        counts.assign(rf=np.log2(2 + a / np.maximum(1, c))).to_sql(
            "counts", connection, if_exists="append", index=False
        )


if __name__ == "__main__":
    {"json": json_lines, "csv": csv, "notebook": notebook}[sys.argv[1]](sys.argv[2], _connect(sys.argv[3]))
