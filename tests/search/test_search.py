"""Searching tweets by their words, with the index and without."""

import pytest

from corpus import Corpus, CorpusError
from tests.support.tweets import status, value

SEARCHED = [
    "Кошки не любят воду",
    "Я люблю КОШЕК, ёлки :)",
    "не очень любят кошку",
    "Хорошо в Москве",
    "хороший кто-то :(",
]


@pytest.mark.parametrize("is_indexed", [True, False])
def test_search(corpus, db, lines, is_indexed):
    corpus.ingest(lines(*(status(n, text) for n, text in enumerate(SEARCHED[:3]))), collection="cats")
    corpus.ingest(lines(*({"text": text, "date": "2021-01-01"} for text in SEARCHED[3:])))
    corpus.label()
    expected = {
        "кошка": [1, 2, 3],
        "кошкой любить не": [1, 3],
        '"не любят"': [1],
        "«не люб*»": [1],
        "елка": [2],
        "хорош*": [4, 5],
        "МОСКВА": [4],
        "кто-то": [5],
        "собака": [],
        "кошка 'хорошо' & !": [],
        "кошка -вода": [2, 3],
        'кошка -"не любят" -ёл*': [3],
        "кошка - вода": [1],
        "вода OR москва": [1, 4],
        "(вода OR хорош*) -москва": [1, 5],
        "вода OR ёлка OR москва любить": [1, 2],
    }
    # While another writer holds the lock, a search cannot fill the index.
    with Corpus(db) as writer, (corpus if is_indexed else writer)._store.writing():
        assert {query: corpus.search(query)["tweet"].tolist() for query in expected} == expected
        assert corpus.search("кошка", label="positive")["tweet"].tolist() == [2]
        assert corpus.search("кошка", limit=1, after=1, collections="cats")["tweet"].tolist() == [2]
        assert (len(corpus.search("хорош*", since="2021")), len(corpus.search("хорош*", until="2021"))) == (2, 0)
    plain = "words @@ 'кошк:*'::tsquery" if "://" in db else "words MATCH 'кошк*'"
    assert value(corpus, f"SELECT count(*) FROM tweet_search WHERE {plain}") == (2 if is_indexed else 0)
    with pytest.raises(CorpusError, match="Emoticons are no words"):
        corpus.search(":)")


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        ("-кот", {}, "give a word to find"),
        ("кот OR", {}, "between two single words"),
        ('кот OR "не люблю"', {}, "between two single words"),
        ("кот from:anna", {}, "no operator like from:anna"),
        ("lemma=кот", {}, "no operator like lemma=кот"),
        ("кот", {"since": "2015", "until": "2013"}, "earlier than --until"),
    ],
)
def test_a_search_that_would_be_misread_is_refused(lite, query, options, message):
    with pytest.raises(CorpusError, match=message):
        lite.search(query, **options)
