"""Makes the senticorpus_1 files in tests/store/released, when run with the release that has that format.

    python released.py FOLDER POSTGRES_URL

It uses only what that release documents, and `facts` is what an upgrade must leave as it was.
"""

import hashlib
import json
import lzma
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import corpus
from corpus import Corpus

TEXTS = [
    "Какой хороший день, спасибо всем",
    "Опять болит голова :( Всё плохо",
    "Витамин С: цена:3 счастье → @иван-петров7",
]
QUERIES = {
    "tweets": "SELECT id, tweet_id, created_at, author, author_id, text, retweets, digest FROM tweets",
    "labels": "SELECT * FROM labels",
    "labellers": "SELECT name, kind, settings FROM labellers",
    "sources": "SELECT tweet, source FROM tweet_sources",
    "collections": "SELECT * FROM tweet_collections",
    "rejects": "SELECT source, line, reason, raw FROM rejects",
    "notices": "SELECT tweet_id, reason FROM notices",
    "snapshots": "SELECT name, content_hash, recipe, tweets FROM snapshots",
    "members": "SELECT tweet, label, split, clean_text, duplicate_key FROM snapshot_tweets WHERE snapshot = 'early'",
    "tokens": "SELECT tweet, position, form, lemma, pos, feats FROM snapshot_tokens WHERE snapshot = 'early'",
    "vocabulary": "SELECT unit, n, term, label, a, c, rf, authors FROM vocabulary WHERE snapshot = 'early'",
    "funnels": "SELECT * FROM funnels",
    "dropped": "SELECT * FROM dropped_tweets",
    "scores": "SELECT id, experiment, method, macro_f1, f1_low, test_size FROM scores",
    "predictions": "SELECT score, tweet, label, predicted, margin FROM predictions",
    "gaps": "SELECT query, reason FROM gaps",
}


def _short_hash(value):
    """By `ascii`, since what `repr` escapes depends on the Python's version of Unicode."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]


def summarised(opened, queries):
    found = {}
    for name, query in queries.items():
        with opened.stream(query) as (_, rows):
            found[name] = _short_hash(sorted(map(ascii, rows)))
    return found


def exported(opened, snapshot):
    with tempfile.TemporaryDirectory() as folder:
        opened.export(snapshot, Path(folder, "out"), metadata=True)
        rows = [json.loads(line) for line in Path(folder, "out", "train.jsonl").read_text().splitlines()]
    columns = ("text", "label", "tweet_id", "author", "created_at", "retweets")
    return _short_hash([[row[name] for name in columns] for row in rows])


def verdicts(opened, model):
    answers = opened.predict(TEXTS, model=model)
    return [[label, round(margin, 4)] for label, margin in zip(answers["label"], answers["margin"], strict=True)]


def facts(opened):
    found = summarised(opened, QUERIES)
    found |= {model: verdicts(opened, model) for model in ("context", "pymorphy")}
    found["unfetched"] = opened.collect.gaps()["query"].tolist()
    found["export"] = exported(opened, "early")
    return found


def write_sample_with_ids():
    header, *lines = (Path(corpus.__file__).parent / "sample" / "posts.tsv").read_text().splitlines()
    rows = [f"{1000 + number}\t{line}" for number, line in enumerate(lines)]
    Path("posts.tsv").write_text("\n".join([f"tweet_id\t{header}", *rows]))
    return "posts.tsv"


def fill(opened):
    from fake_x import TOKEN, FakeX

    opened.build(write_sample_with_ids(), "ru", news_accounts="news_accounts.txt", experiment=False)
    late = opened.sql(
        "SELECT t.tweet_id FROM snapshot_tweets m JOIN tweets t ON t.id = m.tweet WHERE m.created_at > '2015-01-01' ORDER BY t.id"
    )
    opened.forget(int(late["tweet_id"][0]), authors="banned_author")
    Path("more.jsonl").write_text(
        json.dumps({"delete": {"status": {"id_str": str(late["tweet_id"][1])}}}) + "\n{broken\n"
    )
    opened.ingest("more.jsonl")
    opened.snapshots.create("early", where="created_at < '2015-01-01'")
    opened.snapshots.create("quick", where="created_at < '2015-01-01'", tagger="pymorphy")
    opened.vocab("early")
    member = opened.sql(
        "SELECT t.tweet_id, t.text FROM snapshot_tweets m JOIN tweets t ON t.id = m.tweet WHERE snapshot = 'early' AND split = 'train' ORDER BY t.id"
    ).iloc[0]
    Path("later.jsonl").write_text(
        json.dumps({"tweet_id": str(member["tweet_id"]), "text": member["text"], "retweets": 999})
    )
    opened.ingest("later.jsonl")
    opened.labellers.annotate("reader", {1: "positive", 2: "neutral"})
    Path("words.csv").write_text("спасибо,1\nсчастье,1\nболеть,-1\n")
    opened.lexicons.add("words.csv", "words")
    opened.vectors.train("own", size=4, epochs=1)
    opened.experiments.run("early", methods="best", vectors="own", keep="context", folds=2)
    opened.experiments.run("quick", methods="best", keep="pymorphy", folds=2)
    opened.experiments.run("ru", "ru", keep="on_splits")
    opened.experiments.run("ru", "early", keep="across")
    opened.tag("pymorphy", where="id IN (SELECT tweet FROM labels)")
    x = FakeX()
    os.environ.update(X_API_URL=x.url, X_BEARER_TOKEN=TOKEN)
    x.publish(15, hours=1)
    opened.collect.search("кот", max_posts=10)
    return facts(opened)


def keep_databases(folder, url, fill, keep_files=lambda folder: None):
    with tempfile.TemporaryDirectory() as work:
        os.chdir(shutil.copytree(Path(corpus.__file__).parent / "sample", Path(work, "sample")))
        expected = {}
        for kind, db in (("sqlite", "made.db"), ("postgres", url)):
            with Corpus(db, workers=1) as opened:
                expected[kind], name = fill(opened), opened.info()["format"][0]
        dump = subprocess.run(
            ["pg_dump", "--rows-per-insert=500", "--no-owner", url], capture_output=True, check=True
        ).stdout
        (folder / f"{name}.db.xz").write_bytes(lzma.compress(Path("made.db").read_bytes()))
        (folder / f"{name}.sql.xz").write_bytes(lzma.compress(re.sub(rb"(?m)^\\(un)?restrict .*", b"", dump)))
        (folder / f"{name}.json").write_text(json.dumps(expected, ensure_ascii=False, indent=1) + "\n")
        keep_files(folder)


if __name__ == "__main__":
    keep_databases(Path(sys.argv[1]).resolve(), sys.argv[2], fill)
