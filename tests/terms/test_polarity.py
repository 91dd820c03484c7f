import gc
import random
import tempfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from corpus import Corpus, CorpusError
from corpus.terms import borrowing
from corpus.terms.evidence import Evidence
from corpus.terms.lexicon_files import read_lexicon
from corpus.terms.polarity import estimate_polarities
from tests.support.tweets import filler, rows, value

GOOD, BAD = "positive", "negative"


def posts(count, label, words="", author=None, start=0):
    """Each has its own words and, unless one is named, its own author."""
    return [
        {"text": f"{filler(seed, 7)} {words}", "label": label, "author": author or f"user{seed}"}
        for seed in (hash_of(label, words, author, start + number) for number in range(count))
    ]


def hash_of(*parts):
    return random.Random(repr(parts)).randrange(10**9)


def background(count=150):
    return posts(count, GOOD) + posts(count, BAD) + posts(20, GOOD, "чудесно") + posts(20, BAD, "кошмар")


def build(corpus, lines, *sources, name="s"):
    files = [lines(*source) for source in sources]
    corpus.build(files, name, labels="imported", filters="none", tagger="pymorphy", experiment=False)


def weights(corpus, **options):
    return corpus.lexicons.from_snapshot("s", **options).set_index("term")["weight"].to_dict()


def test_without_a_prior_it_is_the_coefficient_of_a_logistic_regression():
    positives, totals = np.array([30.0]), np.array([40.0])
    one = np.zeros(1, int)
    evidence = Evidence(one, one, one, one, one, one, np.log([2.0]), totals, positives)
    fitted = LogisticRegression(C=1e9, tol=1e-9).fit([[1], [1], [0], [0]], [1, 0, 1, 0], [30, 10, 200, 100])
    assert estimate_polarities(evidence, spread=1e4).weights == pytest.approx(fitted.coef_[0], abs=1e-4)


def test_a_sources_topic_has_no_polarity_though_rf_ranks_it_first(corpus, lines):
    cheerful = posts(270, GOOD, "переезд") + posts(30, BAD, "переезд") + posts(180, GOOD, start=500)
    build(corpus, lines, background(), cheerful + posts(20, BAD, start=500))
    found = weights(corpus)
    assert found["чудесно"] > 1 > 0.05 > abs(found.get("переезд", 0)) and found["кошмар"] < -1
    assert "переезд" in corpus.vocab("s", rank="log-odds", label=GOOD, top=1)["term"].tolist()
    stored = "SELECT DISTINCT polarity FROM vocabulary WHERE unit = 'lemma' AND term = 'кошмар'"
    assert value(corpus, stored) == found["кошмар"]


def test_files_of_one_class_each_are_compared_with_each_other(lite, lines):
    build(lite, lines, *([post for post in background() if post["label"] == label] for label in (GOOD, BAD)))
    assert weights(lite)["кошмар"] < -1


def test_rare_terms_shrink_and_have_wider_intervals(lite, lines):
    build(lite, lines, background() + posts(5, GOOD, "славно"))
    terms = lite.vocab("s", top=None).set_index("term")
    widths = terms["high"] - terms["low"]
    assert 0 < terms["polarity"]["славно"] < terms["polarity"]["чудесно"] and widths["славно"] > widths["чудесно"]


@pytest.mark.parametrize("authors", ["known", "unknown"])
def test_no_author_or_pasted_text_decides(lite, lines, authors):
    pasted = [{"text": "репост этой записи приносит котлета", "label": GOOD, "author": f"u{n}"} for n in range(80)]
    pasted = [post | {"text": post["text"] + "!" * number} for number, post in enumerate(pasted)]
    tweets = background() + pasted + posts(8, BAD, "котлета")
    if authors == "known":
        tweets += posts(80, GOOD, "пирог", author="baker") + posts(8, BAD, "пирог") + posts(80, GOOD, "блин", "baker")
    else:
        tweets = [post | {"author": None} for post in tweets]
    build(lite, lines, tweets)
    found = weights(lite)
    assert found["котлета"] < 0 and not {"репост", "блин"} & found.keys()
    assert authors == "unknown" or found["пирог"] < 0


def test_known_and_unknown_authors_count_alike(lite, lines):
    build(lite, lines, background())
    with Corpus("unsigned.db") as unsigned:
        build(unsigned, lines, [post | {"author": None} for post in background()])
        assert weights(unsigned) == weights(lite)


def test_words_are_filed_as_people_write_them(lite, lines):
    good = ["ураааа", "ура", "ахахах", "ха-ха", "ахахах ахахах", "везет", "хз", "я и Наташа"]
    tweets = [post for words in good for post in posts(6, GOOD, words, start=len(words))]
    build(lite, lines, background() + tweets + posts(9, BAD, "не везёт"))
    terms = lite.lexicons.from_snapshot("s").set_index("term")
    assert terms.loc[["ура", "ахахах", "везти", "хз"], "positive"].tolist() == [12, 18, 6, 6]
    assert terms["weight"]["везти"] > 0 > terms["weight"]["не везти"] and terms["negative"]["везти"] == 0
    assert terms["slang"][["хз", "ура"]].tolist() == [True, False]
    assert not {"ураааа", "ха-ха", "хзнуть", "я", "и", "наташа", "не"} & set(terms.index)
    assert {"я", "наташа"} <= weights(lite, pos="all").keys() and "наташа" in weights(lite, pos="PROPN")
    papers = "SELECT sum(a) FROM vocabulary WHERE unit = 'form' AND n = 1 AND term = :term"
    assert [lite.sql(papers, term=term).iloc[0, 0] for term in ("ураааа", "везет")] == [6, 15]


@pytest.mark.parametrize("tweets", [posts(20, GOOD) + posts(20, BAD), posts(300, GOOD) + posts(9, BAD)])
def test_a_corpus_too_small_or_one_sided_says_so(lite, lines, cli, tweets):
    build(lite, lines, tweets)
    listed = cli("vocab", "s", "--db", "corpus.db", "--format", "json")
    assert "too small or too one-sided" in listed.err and listed.json()[0]["rf"] > 1
    assert value(lite, "SELECT count(polarity) FROM vocabulary") == 0
    with pytest.raises(CorpusError, match="too small or too one-sided"):
        lite.lexicons.from_snapshot("s", save="own.csv")
    assert not Path("own.csv").exists()


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--label negative",
        "--pos ADV,noun",
        "--min-count 15",
        "--min-count 1 -n 2 --pos all",
        "--slang",
        "--rank rf --pos ADV",
    ],
)
def test_a_filter_chooses_the_same_with_and_without_save(lite, lines, cli, options):
    build(lite, lines, background() + posts(7, GOOD, "няшно"))
    command = ["vocab", "s", "--db", "corpus.db", "--top", "40", *options.split()]
    listed = cli(*command, "--format", "json").json()
    assert cli(*command, "--save", "own.csv").code == 0
    assert Path("own.csv").read_text("utf-8-sig").startswith("term,weight,pos,")
    assert listed and read_lexicon("own.csv") == ({row["term"]: row["polarity"] for row in listed}, [])


def test_a_saved_file_is_masked_and_compared_with_the_stored_lexicons(lite, lines, cli):
    build(lite, lines, background() + posts(9, GOOD, "няшно @masha 8 900 555-01-23 http://t.co/abc"))
    Path("theirs.csv").write_text("чудесно,-1\nкошмар,-1\nзлоба,-1\nгоре,-1\n")
    lite.lexicons.add("theirs.csv", "theirs")
    said = cli("vocab", "s", "--db", "corpus.db", "--save", "own.csv").err
    assert "cover 2 of its 4 polar words (50%)" in said and "1 the opposite sign, above all: чудесно (+" in said
    assert "are slang, above all: няшно" in said
    assert not any(part in Path("own.csv").read_text() for part in ("masha", "555-01", "t.co"))
    assert lite.vocab("s", unlisted=True, label=GOOD, top=1)["term"].tolist() == ["няшно"]
    assert lite.lexicons.add("own.csv", "own")["terms"][0] == len(weights(lite, unit="form"))


@pytest.fixture
def alike(monkeypatch):
    """Two sources with tweets in common. "славно" has few labels, and stands where the good words do."""
    monkeypatch.setattr(borrowing, "FEWEST_WORDS", 1000)
    monkeypatch.setattr(borrowing, "_VECTORS", borrowing.VectorOptions(method="svd", unit="lemma", size=8, window=2))
    tweets = background()
    for word in ("чудесно", "прекрасно", "отлично", "здорово"):
        tweets += posts(40, GOOD, f"солнце {word} праздник")
    for word in ("кошмар", "ужас", "горе", "беда"):
        tweets += posts(40, BAD, f"слякоть {word} простуда")
    for word in ("солнце славно праздник", "слякоть занятно простуда"):
        tweets += posts(6, GOOD, word) + posts(4, BAD, word)
    random.Random(0).shuffle(tweets)
    return tweets[:450], tweets[350:]


def test_a_word_borrows_from_those_that_are_used_alike(corpus, lines, alike):
    build(corpus, lines, *alike)
    stored = "SELECT DISTINCT polarity FROM vocabulary WHERE unit = 'lemma' AND term = 'славно'"
    alone = value(corpus, stored)
    found = weights(corpus)
    assert value(corpus, stored) == found["славно"] > alone
    assert "занятно" not in found  # its neighbours outvote its own tweets, which gives no weight


def test_no_order_of_ingestion_nor_later_tweets_change_a_weight(corpus, lines, alike):
    files = [lines(*source) for source in alike]
    options = {"labels": "imported", "filters": "none", "tagger": "pymorphy", "experiment": False}
    corpus.build(files, "s", **options)
    corpus.ingest(lines(*posts(300, BAD, "солнце славно горе")))
    with Corpus("other.db") as other:
        other.build(files[::-1], "s", **options)
        for n in (1, 2):
            assert other.lexicons.from_snapshot("s", n=n).equals(corpus.lexicons.from_snapshot("s", n=n))


def test_while_another_command_writes_the_same_is_read_and_nothing_is_left(corpus, db, lines, alike, monkeypatch):
    build(corpus, lines, *alike)
    Path("scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(Path("scratch").resolve()))
    with Corpus(db) as writer, writer._store.writing():
        meanwhile = corpus.vocab("s", top=None)
    gc.collect()
    assert not list(Path("scratch").glob("*/vocabulary.db*"))
    assert rows(corpus, "SELECT stage FROM _vocabularies") == [("counted",)]
    assert meanwhile.equals(corpus.vocab("s", top=None))
    with_rare = corpus.vocab("s", top=None, min_authors=1)
    assert meanwhile.equals(with_rare[with_rare["authors"] >= 5].reset_index(drop=True))


def test_forgetting_and_dropping_reach_the_entries(corpus, lines):
    build(
        corpus,
        lines,
        background()
        + [post | {"author": "anna"} for post in posts(1, GOOD, "тайнослов")]
        + posts(2, GOOD, "тайнослов", start=5),
    )
    holding = "SELECT count(*) FROM _entries WHERE term = 'тайнослов' AND unit = 'form'"
    assert value(corpus, holding) == 1
    corpus.forget(authors="anna")
    assert value(corpus, holding) == 0 < value(corpus, "SELECT count(*) FROM _entries")
    corpus.snapshots.drop("s")
    assert value(corpus, "SELECT count(*) FROM _entries") == 0
