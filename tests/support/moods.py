"""Made-up tweets whose feeling follows from one word, so that a model has something to learn."""

import io
import json
import re
import zipfile

import numpy as np

from tests.support.tweets import filler, status

WORDS = {
    "positive": ("прекрасно", "люблю", "чудесно"),
    "negative": ("отвратительно", "ненавижу", "кошмар"),
    "neutral": ("расписание", "автобус", "четверг"),
}
CUES = {"positive": " :)", "negative": " :(", "neutral": ""}


def mood(number):
    return list(WORDS)[number % 3]


def said(number):
    return f"{filler(number, 6)} {WORDS[mood(number)][number // 3 % 3]}"


def with_cues(count, start=0):
    return [status(n, said(n) + CUES[mood(n)], f"user{n % 40}") for n in range(start, start + count)]


def by_people(count, start):
    return [{"text": said(n), "label": mood(n)} for n in range(start, start + count)]


def build(corpus, count=900):
    corpus.build(with_cues(count), "distant", tagger="pymorphy", experiment=False, collection="stream")
    for name, start in (("few", 10_000), ("gold", 20_000)):
        corpus.build(by_people(90, start), name, labels=name, tagger="pymorphy", experiment=False, collection=name)


def russian_words_in(model_file):
    """All that can be read as Russian in a model's description, and in its arrays if any holds text."""
    with zipfile.ZipFile(model_file) as archive:
        readable = json.dumps(json.loads(archive.read("model.json")), ensure_ascii=False)
        for part in ("arrays.npz", "training.npz"):
            arrays = np.load(io.BytesIO(archive.read(part))).values()
            readable += "".join(str(array.tolist()) for array in arrays if array.dtype.kind not in "iuf")
    return set(re.findall("[а-яё]+", readable, re.IGNORECASE))
