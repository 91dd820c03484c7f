"""The features of a batch against plain statements of them, one text at a time."""

import random
import re
from collections import Counter

import numpy as np
import pytest
from scipy import sparse

from corpus import Corpus
from corpus.learning.cue_evidence import CUE_COLUMNS, cue_features
from corpus.learning.examples import EXAMPLE
from corpus.learning.linear import Linear
from corpus.learning.models import features
from corpus.learning.models.features import BITS, MEASURES, STYLE_MEASURES, features_in_parallel, features_in_parts
from corpus.learning.models.word_table import WordTable
from corpus.runtime.digests import digest
from corpus.terms.words import hashes_of, lemmas_of
from corpus.text.cues import default_cues
from corpus.text.scanner import scanner_for
from tests.support.one_text import cues_of

PIECES = [
    *("я", "Мне", "МОЁ", "моего", "не", "кот", "коты", "бля", "рубля", "блям", "сука", "сукам", "распиздяй", "похуй"),
    *("разъеби", "хлеба", "дааа", "ёеЕ", "яяя", "zzz", "İ", "ΟΣ", "7", "😊", "-", "_", "!", "?", ".", "…", "\n"),
    *[" "] * 20,
]
SWEARING = (
    r"бля(?:[дт]|$)|сук[аиу]$|.*пизд|(?:на|по|ни|о|а|до)?ху[йеяи]|(?:за|на|вы|у|по|долбо|раз[ъь])?еб[аулис]"
    r"|муда[кч]|говн|дерьм|пид[оа]р"
)
ODD = 0x9E3779B97F4A7C15


def made_of(pieces, count):
    chance = random.Random(0)
    return ["".join(chance.choices(pieces, k=chance.randrange(12))) for _ in range(count)]


def folded(text):
    return text.lower().replace("ё", "е")


def tokens_in(text):
    return re.findall(r"[^\W_]{1,40}(?:-[^\W_]{1,40})?|[.!?…]+", folded(text))


def plain_style(text):
    words = [token for token in tokens_in(text) if token[0].isalnum()]
    return {
        "length": np.log1p(len(words)) / 2,
        "capitals": sum(map(str.isupper, text.split())) / max(len(words), 1),
        "exclamation": "!" in text,
        "question": "?" in text,
        "ellipsis": ".." in text,
        "swearing": any(re.match(SWEARING, word) for word in words),
        "drawn out": any(re.search(r"([а-я])\1\1", word) for word in words),
        "first person": not {"я", "меня", "мне", "мной", "мой", "моя", "мое", "мои"}.isdisjoint(words),
    }


def plain_ngrams(text):
    """Each column's value."""
    padded = list(map(ord, f" {folded(text)} "))
    characters = [
        sum(code * ODD**power for power, code in enumerate(reversed(padded[start : start + size]))) + size - 1
        for size in (2, 3, 4, 5)
        for start in range(len(padded) - size + 1)
    ]

    tokens = tokens_in(text)
    forms = hashes_of(tokens).tolist()
    words = [form + 5 for form in forms]
    words += [forms[at - 1] * ODD + forms[at] + 6 for at in range(1, len(tokens)) if tokens[at - 1][0].isalnum()]

    lemmas = []
    sentence = []
    for lemma in lemmas_of(tokens):
        if lemma[0].isalnum():
            lemmas.append(int(hashes_of([lemma])[0]) + ("не" in sentence[-2:]) + 7)
            sentence.append(lemma)
        else:
            sentence = []

    values = Counter()
    for hashes, length in ((characters, 1.4), (words, 0.7), (lemmas, 0.7)):
        columns = {(one * ODD % 2**64) >> (64 - BITS) for one in hashes}
        values.update({column: length / len(columns) ** 0.5 for column in columns})
    return dict(values)


@pytest.mark.parametrize("unread", [0, 2**13])  # so many rows and the columns no longer fit into 32 bits together
def test_features_are_those_of_each_text_alone(unread, monkeypatch):
    monkeypatch.setattr(features, "_TEXTS_IN_A_PART", 170)
    texts = made_of(PIECES, 500)
    vector = np.array([[3.0, 4], [0, 0]])
    table = WordTable(hashes_of([]), hashes_of([]), hashes_of(["кот"]), np.zeros((2, 2)), vector)
    parts = [part for _, part in features_in_parts([""] * unread + texts, table)]
    ngrams = sparse.vstack([part["ngrams"] for part in parts])[unread:]
    measures = np.vstack([part["measures"] for part in parts])[unread:]
    vectors = np.vstack([part["vectors"] for part in parts])[unread:]

    for row, text in enumerate(texts):
        assert dict(zip(ngrams[row].indices, ngrams[row].data, strict=True)) == pytest.approx(plain_ngrams(text)), text
        style = plain_style(text)
        assert [measures[row, MEASURES.index(name)] for name in style] == pytest.approx([*map(float, style.values())])
        assert vectors[row] == pytest.approx([0.6, 0.8] if "кот" in lemmas_of(tokens_in(text)) else [0, 0])


def test_workers_change_no_bit_of_a_score(monkeypatch):
    monkeypatch.setattr(features, "BATCH", 1100)
    examples = np.zeros(4400, EXAMPLE)
    examples["text"] = made_of(PIECES, len(examples))
    weights = np.random.default_rng(0).random((len(STYLE_MEASURES), 1), np.float32)
    scores = set()
    for workers in (1, 2):
        with Corpus("corpus.db", workers=workers) as corpus:
            found = features_in_parallel(corpus._workspace, examples, WordTable.empty())
        scores.add(Linear({"measures": weights}, np.zeros(1))(found).tobytes())
    assert len(scores) == 1


def test_a_cue_marks_its_kind_and_its_own_column_once():
    texts = made_of(["да", ")", "))", ":)", ":(", "😡", "❤", "🥺", " ", " "], 300)
    polarities = default_cues().polarities
    expected = np.zeros((len(texts), CUE_COLUMNS))
    for row, text in enumerate(texts):
        for cue in (span.cue for span in cues_of(text)):
            expected[row, 3 + digest(cue) % 256] = 1
            if polarities.get(cue) == "positive":
                expected[row, 0 if cue in (")", "))") else 1] = 1
            elif polarities.get(cue) == "negative":
                expected[row, 2] = 1
    assert expected[:, :3].any(0).all()
    assert (cue_features(scanner_for().scan(texts), polarities).toarray() == expected).all()
    assert cue_features(scanner_for().scan(["да"]), polarities).nnz == 0


@pytest.mark.parametrize("outputs", [1, 3, 5])
def test_scores_are_the_sparse_product(outputs):
    chance = np.random.default_rng(0)
    matrix = sparse.random(40, 300, 0.3, "csr", np.float32, chance)
    weights = chance.random((300, outputs), np.float32)
    assert Linear({"block": weights}, np.ones(outputs))({"block": matrix}) == pytest.approx(matrix @ weights + 1)
