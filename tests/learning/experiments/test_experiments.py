import io
import random
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from corpus import Corpus, CorpusError
from corpus.learning.methods.class_counts import ClassCounts
from corpus.learning.scores import paired_difference, score
from corpus.terms.words import hashes_of
from tests.support import moods
from tests.support.moods import russian_words_in
from tests.support.tweets import NEWS_ACCOUNTS, SAMPLE, filler, many, rows, run_sql, value

METHODS = [
    *("bow", "tfidf", "tficf:men_3", "tfrf:min_2", "bow+lexicon:mine", "tfidf+lexicon:vocabulary", "lexicon"),
    *("vectors", "best"),
]
MEASURES = ["accuracy", "precision", "recall", "macro_f1", "f1_low", "f1_high"]


def freeze(corpus, lines, name, examples):
    fields = ("text", "label", "date")
    corpus.build(
        lines(*(dict(zip(fields, row, strict=False)) for row in examples)), name, labels=name, experiment=False
    )


def period(year, good, bad, count=60):
    return [
        (f"{filler(f'{year} {n}')} {(good, bad)[n % 2]}", ("pos", "neg")[n % 2], f"{year}-05-01") for n in range(count)
    ]


def equip(corpus):
    Path("mine.csv").write_text(
        "".join(f"{word},1\n" for word in ("спасибо", "отличный", "лучший", "любить"))
        + "болеть,-1\nгрустно,-1\nжаль,-1\n"
    )
    corpus.build(SAMPLE, "demo", news_accounts=NEWS_ACCOUNTS, experiment=False)
    corpus.lexicons.add("mine.csv", "mine")
    corpus.vectors.train("own", size=20, epochs=300, sample=0.01, min_count=2)


@pytest.fixture
def equipped(copy_of, db, request):
    copy_of(equip, db)
    return request.getfixturevalue("corpus")


def test_every_method_learns_repeats_itself_and_is_recorded(equipped):
    first, second = (equipped.experiments.run("demo", methods=METHODS, vectors="own") for _ in range(2))
    assert first["method"].tolist() == METHODS
    assert first.set_index("method")["macro_f1"].drop("lexicon").min() > 0.65
    assert first[MEASURES].equals(second[MEASURES])
    assert len(set(first["macro_f1"])) == len(METHODS)
    details = equipped.experiments.show(1)
    assert details.configuration["snapshots"] == {"demo": equipped.snapshots.show("demo").content_hash}
    assert (list(details.configuration["lexicons"]), list(details.configuration["vectors"])) == (["mine"], ["own"])
    assert "scikit-learn" in details.configuration["versions"]
    assert details.confusion.query("method == 'bow'").iloc[:, 4:].to_numpy().sum() == 320
    assert (details.errors["label"] != details.errors["predicted"]).all()
    right = value(equipped, "SELECT count(*) FROM predictions WHERE score = 1 AND label = predicted")
    assert first["accuracy"][0] == right / 320
    compared = equipped.experiments.compare(1).set_index(["first", "second"])
    assert compared.loc[("1: lexicon on demo", "1: best on demo"), "p"] < 0.01


def test_nothing_is_learnt_from_random_labels_however_often_a_text_repeats(lite, lines):
    rng = random.Random(0)
    labelled = [(filler(number), rng.choice(["pos", "neg"])) for number in range(300)]
    freeze(lite, lines, "noise", [(text + ending, label) for text, label in labelled for ending in ("", "!", " :)")])
    scores = lite.experiments.run("noise", methods=["bow", "tfrf", "tficf", "lexicon:vocabulary", "best"])
    assert scores["macro_f1"].max() < 0.6


def test_protocols(corpus, lines):
    early = period(2014, "здорово", "скверно", 200)
    freeze(corpus, lines, "early", early)
    freeze(corpus, lines, "late", period(2020, "здорово", "скверно") + early[:10])
    sizes = corpus.snapshots.show("early").classes[["train", "test"]].sum().tolist()
    scores = corpus.experiments.run("early", ["early", "late"])
    assert scores[["protocol", "train_size", "test_size"]].to_numpy().tolist() == [
        ["splits", *sizes],
        ["across", 190, 70],
    ]
    narrowed = corpus.experiments.run(["early", "late"], train_where="created_at < '2015-01-01'")
    assert narrowed[["train", "test_size"]].to_numpy().tolist() == [["early+late", 200]]
    assert corpus.experiments.run("early", "late", test_where="created_at > '2015-01-01'")["test_size"][0] == 60


def test_drift_shows_decay_and_what_updating_saves(corpus, lines, said):
    years = period(2014, "здорово", "скверно") + period(2015, "кайф", "кринж", 120) + period(2016, "кайф", "кринж")
    freeze(corpus, lines, "years", years + period(2017, "кайф", "кринж", 4))
    scores = corpus.experiments.drift("years", by="year", methods=["bow", "tficf"])
    static, updated = (corpus.experiments.matrix(scores, "bow", protocol) for protocol in ("static", "updated"))
    assert (static.to_numpy() > 0.9).tolist() == [[True, False, False], [False, True, True], [False, True, True]]
    assert updated.loc["2014..2015", "2016"] > 0.9
    assert "2017" in said[-1]
    assert corpus.experiments.drift("years", by="year", equal_size=True)["train_size"].nunique() == 1


def test_class_counts_read_only_the_new_rows():
    class Watched(sparse.csr_matrix):
        def __getitem__(self, rows):
            read.extend(rows.tolist())
            return sparse.csr_matrix(self)[rows]

    read = []
    counts = ClassCounts(Watched(np.array([[2, 0], [1, 1], [0, 3]])), np.array([0, 0, 1]))
    counts.move_to(np.array([0, 1]))
    counts.move_to(np.array([0, 1, 2]))
    assert read == [0, 1, 2]
    assert (counts.tweets[:2].tolist(), counts.mentions[:2].tolist()) == ([[2, 1], [0, 1]], [[3, 1], [0, 3]])


def test_the_untrained_lexicon_baseline_knows_negation(lite, lines):
    Path("words.csv").write_text("хороший,1\nплохой,-1\n")
    lite.lexicons.add("words.csv", "words")
    examples = [
        ("хорошего дня", "pos"),
        ("плохие вести", "neg"),
        ("совсем не хороший", "neg"),
        ("Нет. Хороший", "pos"),
        ("стол", "neu"),
    ]
    freeze(lite, lines, "few", examples)
    freeze(lite, lines, "any", [("а", "pos"), ("б", "neg"), ("в", "neu")])
    assert lite.experiments.run("any", "few", methods="lexicon")["accuracy"][0] == 1


def test_cut_offs(lite, lines):
    freeze(
        lite,
        lines,
        "train",
        [("часто а", "pos"), ("часто б", "pos"), ("часто в врозь врозь", "pos"), ("врозь г", "neg"), ("д", "neg")],
    )
    freeze(lite, lines, "test", [("врозь часто часто", "neg")])
    kept = {}
    for method in ("bow:men_3", "bow:min_3"):
        lite.experiments.run("train", "test", methods=method, keep=method)
        [block] = lite.models.predictor(method).model.linear.weights
        kept[method] = set(block.terms)
    assert kept == {"bow:men_3": set(hashes_of(["часто"])), "bow:min_3": set(hashes_of(["врозь", "часто"]))}


def test_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=900)
    predicted = np.where(rng.random(900) < 0.5, truth, rng.integers(3, size=900))
    found = score(truth, predicted, np.arange(900), 0).overall
    expected = accuracy_score(truth, predicted), *precision_recall_fscore_support(truth, predicted, average="macro")[:3]
    assert [found[name] for name in MEASURES[:4]] == pytest.approx(expected)
    assert found["f1_high"] - found["f1_low"] == pytest.approx(2 * 1.96 * (2 / 9 / 900) ** 0.5, rel=0.15)
    repeated = score(np.tile(truth, 4), np.tile(predicted, 4), np.tile(np.arange(900), 4), 0).overall
    assert repeated["f1_low"] == pytest.approx(found["f1_low"], abs=0.005)
    assert paired_difference(truth, predicted, predicted, np.arange(900))["p"] == 1


@pytest.mark.parametrize("options", [{"methods": "bow"}, {"methods": "best", "vectors": "own", "neutral_share": 0.4}])
def test_a_kept_model_gives_the_tested_predictions_one_text_at_a_time(equipped, lines, options):
    equipped.ingest(lines(*many(300)))
    equipped.experiments.run("demo", "demo", keep="kept", **options)
    tested = rows(equipped, "SELECT text, predicted, margin FROM predictions JOIN tweets ON id = tweet LIMIT 8")
    for text, label, margin in tested:
        assert equipped.predict(text).iloc[0].tolist() == [text, label, pytest.approx(margin, abs=1e-4)]
    assert equipped.predict(["просто текст :)", "просто текст ((("])["margin"].nunique() == 1


@pytest.mark.parametrize("method", ["tficf+lexicon:vocabulary", "lexicon", "bow+vectors", "best"])
def test_a_kept_model_is_saved_without_words_and_needs_nothing_of_its_database(equipped, method):
    equipped.experiments.run("demo", methods=method, vectors="own", keep="kept")
    equipped.models.save("kept", "kept.zip")
    texts = ["спасибо, отличный день", "совсем не грустно", "мэрия открыла мост"]
    expected = equipped.predict(texts)
    equipped.vectors.drop("own")
    with Corpus("other.db") as other:
        other.models.load("kept.zip")
        assert other.predict(texts).equals(expected) and equipped.predict(texts).equals(expected)
        assert other.experiments.list().empty and other.models.list()["experiment"].isna().all()
        assert other.models.list()["id"][0] == equipped.models.list()["id"][0]
    assert russian_words_in("kept.zip") == set()


def test_the_neutral_share_is_met_on_unlabelled_tweets(lite, lines):
    lite.build(SAMPLE, "demo", news_accounts=NEWS_ACCOUNTS, experiment=False)
    words = SAMPLE.read_text().lower().split()
    ordinary = [" ".join(filter(str.isalpha, random.Random(number).sample(words, 16))) for number in range(400)]
    lite.ingest(lines(*({"text": text} for text in ordinary)))
    lite.experiments.run("demo", neutral_share=0.3, keep="kept")
    assert (lite.predict(ordinary)["label"] == "neutral").mean() == pytest.approx(0.3, abs=0.05)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_model_that_knows_styled_capitals_predicts_without_a_warning(lite, lines):
    freeze(lite, lines, "train", period(2014, "\U0001d40e\U0001d40a", "скверно"))
    lite.experiments.run("train", keep="kept")
    assert lite.predict("\U0001d40e\U0001d40a")["label"][0] == "positive"


def test_a_pickle_in_a_model_is_not_run(lite, lines):
    class Trap:
        def __reduce__(self):
            return Path.touch, (Path("sprung"),)

    freeze(lite, lines, "train", period(2014, "здорово", "скверно"))
    lite.experiments.run("train", keep="kept")
    np.savez(packed := io.BytesIO(), *[np.array([Trap()])] * 6)
    run_sql("corpus.db", f"UPDATE _models SET arrays = x'{packed.getvalue().hex()}'")
    with pytest.raises(CorpusError, match="plain numbers"):
        lite.predict("текст")
    assert not Path("sprung").exists()


def test_vectors_repeat_and_keep_to_their_period(corpus, lines):
    corpus.ingest(
        lines(
            *(
                {"text": text, "date": date}
                for text, _, date in period(2014, "старое", "былое") + period(2020, "новое", "иное")
            )
        )
    )
    corpus.ingest(lines(*({"text": f"размеченное {number}", "label": "pos"} for number in range(9))))
    hashes = {
        corpus.vectors.train(name, size=8, where="created_at IS NULL OR created_at < '2015-01-01'")["content_hash"][0]
        for name in "ab"
    }
    words = {word for (word,) in rows(corpus, "SELECT word FROM _word_vectors")}
    assert (len(hashes), words & {"старое", "новое", "размеченное"}) == (1, {"старое"})


def test_svd_vectors_are_stored_like_any_and_serve_both_kinds_of_training(lite):
    moods.build(lite)
    trained = lite.vectors.train("quick", method="svd", size=8, min_count=2)
    assert trained[["size", "unit"]].to_numpy().tolist() == [[8, "form"]]
    assert lite.experiments.run("distant", methods="vectors")["test_size"][0] == 600
    assert "the vectors quick" in " ".join(lite.models.train("m", "distant", vectors="quick").used)
    assert lite.models.predictor("m").model.words.vectors.shape[1] == 8
    assert lite.models.test("m", "gold")["macro_f1"][0] > 0.8
    with pytest.raises(CorpusError, match="too few"):
        lite.vectors.train("wide", method="svd", size=5000)


@pytest.mark.parametrize("binary", [False, True])
def test_word2vec_files(lite, binary):
    KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors

    vectors = KeyedVectors(3)
    vectors.add_vectors(["Ёж_NOUN", "спать_VERB"], [[1, 2, 3], [-0.5, 0, 1e-5]])
    vectors.save_word2vec_format("vectors.gz", binary=binary)
    assert lite.vectors.add("vectors.gz", "loaded")[["words", "size", "unit"]].to_numpy().tolist() == [[2, 3, "lemma"]]
    assert np.frombuffer(value(lite, "SELECT vector FROM _word_vectors WHERE word = 'еж'"), "<f4").tolist() == [1, 2, 3]
    vectors.save("pickled")
    with pytest.raises(CorpusError, match="not a word2vec file"):
        lite.vectors.add("pickled", "other")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": "svm"}, "no method 'svm'"),
        ({"methods": "tficf:often"}, "cannot read the method"),
        ({"methods": "lexicon"}, "needs a lexicon"),
        ({"methods": "vectors"}, "no vectors"),
        ({"classes": "positive"}, "two classes"),
        ({"folds": 1}, "folds"),
    ],
)
def test_what_cannot_run_says_why(demo, options, message):
    with pytest.raises(CorpusError, match=message):
        demo.experiments.run("demo", **options)


def test_test_labels_do_not_reach_the_neutral_threshold(lite, lines):
    lite.build(SAMPLE, "demo", experiment=False)
    texts = [f"{filler(number)} спасибо, отличный вечер" for number in range(40)]
    lite.ingest(lines(*many(300), *({"text": f"{text}."} for text in texts)))
    for label in ("pos", "neu"):
        freeze(lite, lines, label, [(text, label) for text in texts])
    thresholds = set()
    for label in ("pos", "neu"):
        lite.experiments.run("demo", label, neutral_share=0.5, keep=label)
        thresholds.add(lite.models.predictor(label).model.linear.bias[2])
    assert len(thresholds) == 1


def test_vectors_do_not_depend_on_the_order_of_ingestion(lines):
    files, hashes = [lines(*many(2100)), lines(*many(2100, 2100))], set()
    for step in (1, -1):
        with Corpus(f"{step}.db", workers=1) as corpus:
            corpus.ingest(files[::step])
            hashes.add(corpus.vectors.train("own", size=4, epochs=1)["content_hash"][0])
    assert len(hashes) == 1
