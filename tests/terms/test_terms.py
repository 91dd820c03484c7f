import math
from collections import Counter

import numpy as np
import pytest

from corpus import CorpusError
from corpus.runtime.frames import plain_rows
from corpus.terms import stream, weights
from corpus.terms.documents import Document
from corpus.terms.lexicon_files import read_lexicon
from corpus.terms.lexicons import Lexicon
from tests.support.tweets import NEWS_ACCOUNTS, SAMPLE, rows


def test_rf_reproduces_the_papers_table():
    assert weights.rf(np.array([161, 161]), np.array([0, 1])).round(4).tolist() == [7.3487, 7.3487]


def test_icf_counts_classes():
    assert weights.icf(np.array([[5, 1], [0, 1], [0, 1]])).tolist() == [math.log(4), math.log(2)]


def test_counts_are_of_tweets_and_bigrams_stop_at_cuts(corpus, lines):
    texts = [
        ("Кошки спят, кошки едят. Рыбу :) дай", "pos", "a"),
        ("кошка спит http://t.co/x рыбу", "pos", "a"),
        ("кошки спят " + "я" * 2000, "neg", None),
    ]
    corpus.build(
        lines(*({"text": text, "label": label, "author": author} for text, label, author in texts)),
        "cats",
        labels="imported",
        experiment=False,
    )
    tables = {
        (unit, n): corpus.vocab("cats", unit=unit, n=n, min_count=1, top=None)
        for unit in ("form", "lemma")
        for n in (1, 2)
    }
    found = {
        (unit, term, label): tuple(counts)
        for (unit, _), table in tables.items()
        for term, label, *counts in plain_rows(table[["term", "label", "a", "c", "rf", "authors"]])
    }
    assert found["form", "кошки", "positive"] == (1, 1, math.log2(3), 1)
    assert found["lemma", "кошка спать", "positive"] == (2, 1, 2.0, 1)
    assert found["lemma", "кошка спать", "negative"] == (1, 2, math.log2(2.5), None)
    assert {term for unit, term, _ in found if unit == "form" and " " in term} == {
        "кошки спят",
        "спят кошки",
        "кошки едят",
        "кошка спит",
    }


def test_sliced_counting_agrees_with_sql(lite, monkeypatch):
    monkeypatch.setattr(stream, "_TOKENS_PER_SORT", 200)
    lite.build(SAMPLE, "all", news_accounts=NEWS_ACCOUNTS, experiment=False)
    tokens = rows(lite, "SELECT tweet, label, lemma FROM snapshot_tokens WHERE kind IN ('word', 'number', 'hashtag')")
    counts = Counter(
        (term, label)
        for _, label, term in {(tweet, label, lemma.lower().replace("ё", "е")) for tweet, label, lemma in tokens}
    )
    totals = Counter(term for term, _ in counts.elements())
    expected = {(term, label, a, totals[term] - a) for (term, label), a in counts.items() if totals[term] >= 2}
    assert set(rows(lite, "SELECT term, label, a, c FROM vocabulary WHERE unit = 'lemma' AND n = 1")) == expected


def test_vocab_ranks_and_gives_an_example(demo):
    top = demo.vocab("demo", unit="lemma", rank="log-odds", label="negative", top=5)
    assert top["log_odds"].is_monotonic_decreasing
    assert "опять" in top.set_index("term").loc["опять", "example"].lower()


def test_words_that_the_dictionary_lacks_are_slang(lite, lines):
    lite.build(lines({"text": "ещё кринжово", "label": "neg"}), "one", labels="imported", experiment=False)
    assert lite.vocab("one", min_count=1).set_index("term")["slang"].to_dict() == {"еще": False, "кринжово": True}


@pytest.mark.parametrize(
    "content",
    [
        "хороший,1\nЁлки палки,-0.5\n".encode(),
        'Мой словарь\n\n"Слово";"Вес"\nхороший;1\nёлки палки;-0,5\n'.encode("cp1251"),
        "weight\tterm\npositive\tхороший\n-1\tелки палки\n0\tелки палки\n".encode(),
        "! note\nхороший, Adj, хороший, postive, opinion\nёлок палок, NG, ёлки палки, negative, fact\nёлки, NG, елки палки,neutral , fact\n".encode(),
    ],
)
def test_lexicon_files(tmp_path, content):
    (tmp_path / "lexicon").write_bytes(content)
    assert read_lexicon("lexicon") == ({"хороший": 1, "елки палки": -0.5}, [])


def test_the_published_lexicons(data):
    found = [read_lexicon(path) for path in sorted((data / "lexicons").iterdir())]
    assert [(len(terms), unread, terms["аборт"] < 0) for terms, unread in found] == [
        (7545, [], True),
        (6860, [], True),
        (13_468, [], True),
    ]


def test_the_longest_phrase_wins_and_forms_are_lemmatised():
    lexicon = Lexicon("test", {"авторитет": 1, "авторитет падает": -1, "нравится": 2}).with_lemmas()
    lemmas = ["авторитет", "падать", "", "авторитет", "", "падать", "нравиться"]
    assert lexicon.matches(Document("", lemmas, lemmas)) == [(0, -1), (3, 1), (6, 2)]


def test_a_lexicons_name_keeps_its_content(corpus, tmp_path):
    (tmp_path / "one").write_text("да,1\n")
    (tmp_path / "two").write_text("да,2\n")
    assert corpus.lexicons.add("one", "mine").equals(corpus.lexicons.add("one", "mine"))
    with pytest.raises(CorpusError, match="other terms"):
        corpus.lexicons.add("two", "mine")


@pytest.mark.parametrize(
    "content", [",0,1\n0,хороший,1\n1,плохой,-1\n", "word,positive,negative\nхороший,1,0\nплохой,0,1\n"]
)
def test_a_table_without_a_clear_weight_is_refused(tmp_path, content):
    (tmp_path / "lexicon").write_text(content)
    with pytest.raises(CorpusError, match="column of weights"):
        read_lexicon("lexicon")
