"""The shared data sets as the measurements use them."""

import csv
import random

from corpus.readers.values import parse_text
from corpus.scheme import CLASSES
from corpus.text.folding import duplicate_key
from corpus.text.scanner import scanner_for
from measuring import DATA

LEXICONS = {
    "rusentilex": "rusentilex_2017.txt",
    "linis2015": "linis_crowd_2015.csv",
    "linis2016": "linis_crowd_2016.xlsx",
}
_LABELS = {"1": "positive", "0": "negative"}


def labelled_rows(name):
    """Text and label, from a file whose first two columns they are, or from RuTweetCorp's own layout."""
    with (DATA / name).open(encoding="utf-8", newline="") as file:
        rows = (
            [row[3:5] for row in csv.reader(file, delimiter=";")] if "positive" in name else list(csv.reader(file))[1:]
        )
    return [(parse_text(text), _LABELS.get(label, label)) for text, label, *_ in rows]


def keys_of(texts):
    return list(map(duplicate_key, scanner_for().clean_texts(texts)))


def in_halves(rows, texts):
    """The rows for settings and those that are reported. Copies of a text stay together."""
    keys = keys_of(texts)
    return [[row for row, key in zip(rows, keys, strict=True) if key // 10 % 2 == half] for half in (0, 1)]


def set_a():
    """Two RuTweetCorp samples without cut or short rows, one row for each duplicate key."""
    rows = labelled_rows("rutweetcorp/sample.csv") + labelled_rows("rutweetcorp/tweets.csv")
    whole = [(text, label) for text, label in rows if not text.endswith("\\") and len(text) > 40]
    whole.reverse()
    return list(dict(zip(keys_of([text for text, _ in whole]), whole, strict=True)).values())


def freeze_set_a(corpus, folder):
    with (folder / "set_a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *set_a()])
    return freeze(corpus, folder / "set_a.csv", "A", origin="rule")


def freeze(corpus, path, name, origin="people"):
    """A labelled file, whole, as a snapshot of that name."""
    corpus.ingest(path, collection=name, labels=name, origin=origin)
    return corpus.snapshots.create(name, collections=name, labels=name, filters="none")


def add_lexicons(corpus):
    for name, file in LEXICONS.items():
        corpus.lexicons.add(DATA / "lexicons" / file, name)


def freeze_halves(corpus, tagger="context"):
    """Halves RuSentiTweet. Settings were chosen on one half, from which the 1,000 training labels come too."""
    rows = [
        {"text": text, "label": label} for text, label in labelled_rows("rusentitweet/train.csv") if label in CLASSES
    ]
    halves = in_halves(rows, [row["text"] for row in rows])
    for name, part in {"thousand": halves[0][:1000], "settings": halves[0][1000:], "reported": halves[1]}.items():
        corpus.ingest(part, collection=name, labels=name, origin="people")
        corpus.snapshots.create(name, collections=name, labels=name, tagger=tagger)


def freeze_teacher(corpus):
    """Turns the settings' half into a model's labels, 15% of them changed at random, instead of people's."""
    query = """SELECT text, label FROM tweets JOIN labels ON tweet = id
        WHERE labeller IN ('thousand', 'settings') ORDER BY id"""
    chance = random.Random(0)
    rows = [
        {"text": text, "label": chance.choice(sorted({*CLASSES} - {label})) if chance.random() < 0.15 else label}
        for text, label in corpus.sql(query).to_numpy()
        if label in CLASSES
    ]
    for name in ("thousand", "settings"):
        corpus.labellers.drop(name)
    corpus.ingest(rows, collection="teacher", labels="teacher", origin="model")
    corpus.snapshots.create("teacher", collections="teacher", labels="teacher", filters="none")
