import io
import json
import os
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from corpus import Corpus, CorpusError
from corpus.learning.models.fitting import balanced
from tests.support import moods
from tests.support.tweets import id_of, rows, value

TEXTS = ["как же всё прекрасно, люблю", "ненавижу, это кошмар", "автобус и расписание на четверг"]
CLASSES = ["positive", "negative", "neutral"]


def build_and_train(corpus):
    moods.build(corpus)
    corpus.models.train("m", "distant")


@pytest.fixture
def trained(copy_of, db, request):
    copy_of(build_and_train, db)
    return request.getfixturevalue("corpus")


@pytest.fixture
def quick(copy_of, request):
    copy_of(build_and_train, "corpus.db")
    return request.getfixturevalue("lite")


def test_a_model_learns_three_classes_from_two_and_says_what_it_lacks(trained):
    assert list(trained.predict(TEXTS)["label"]) == CLASSES
    account = trained.models.show("m")
    assert "unlabelled tweets as examples of calm" in " ".join(account.used)
    assert "RuSentiLex" in account.would_help[0] and "people agree" in account.not_measured[0]
    assert trained.models.test("m", "gold")["macro_f1"][0] > 0.8
    assert "<script" not in account._repr_html_() and len(repr(account).splitlines()) < 25


def test_peoples_labels_correct_it_and_are_then_no_test(trained, said):
    account = trained.models.train("m", "distant", people="few")
    assert account.scores[["protocol", "test_size"]].to_numpy().tolist() == [["cross-validation", 90]]
    assert trained.models.test("m", "gold")["macro_f1"][0] > 0.95
    assert list(trained.models.list()["name"]) == ["m"] and "Replaced" in said[-1]
    with pytest.raises(CorpusError, match="trained on every tweet"):
        trained.models.test("m", "few")
    with pytest.raises(CorpusError, match="were computed"):
        trained.models.train("m", "few", people="distant")
    assert trained.models.test("m", "distant")["test_size"][0] == value(
        trained, "SELECT count(*) FROM snapshot_tweets WHERE snapshot = 'distant' AND split = 'test'"
    )


def test_a_source_says_nothing_of_a_class_and_one_sided_files_are_taken_together():
    sides = np.array([True] * 90 + [False] * 10 + [True] * 30 + [False] * 20)
    weights = balanced(sides, np.repeat([1, 2, 3], [100, 30, 20]))
    assert [round(part.sum()) for part in np.split(weights, [90, 100, 130])] == [10, 10, 20, 20]
    assert balanced(sides[:130], np.repeat([1, 2], [100, 30]))[100:].all()


def test_a_lexicon_reaches_words_that_no_tweet_has(quick):
    Path("words.csv").write_text("term,weight\nшедевр,2\nхалтура,-2\nлюбить,1\nкошмар,-1\nавтобус,0.2\n")
    quick.lexicons.add("words.csv", "own")
    assert "the lexicons own" in quick.models.train("m", "distant").used
    assert list(quick.predict(["настоящий шедевр", "сплошная халтура"])["label"]) == CLASSES[:2]


def test_the_same_tweets_in_another_order_give_the_same_model(quick):
    with Corpus("other.db", workers=1) as other:
        other.build(moods.with_cues(900)[::-1], "distant", tagger="pymorphy", experiment=False)
        other.models.train("m", "distant")
        pd.testing.assert_frame_equal(other.predict(TEXTS), quick.predict(TEXTS))


def test_the_number_of_cores_changes_no_bit_of_a_model(quick):
    # BLAS shares out only long sums, so the model needs many n-grams.
    words = np.random.default_rng(0).choice(list("абвгдеиклмнопрст"), (60, 10, 12))
    posts = [{"text": " ".join(map("".join, post)), "label": moods.mood(n)} for n, post in enumerate(words)]
    quick.ingest(posts, labels="varied")
    quick.snapshots.create("varied", labels="varied", filters="none", tagger="pymorphy")
    ids = set()
    for threads in (1, 2):
        with threadpool_limits(threads, "blas"):
            quick.models.train("m", "distant", people="varied")
        ids.add(quick.models.list()["id"][0])
    assert len(ids) == 1


def test_a_saved_model_predicts_alike_elsewhere_and_holds_no_words_or_pickle(quick, db):
    quick.models.save("m", "m.model")
    with pytest.raises(CorpusError, match="exists"):
        quick.models.save("m", "m.model")
    with Corpus(db if "://" in str(db) else "other.db") as other:
        other.models.load("m.model")
        pd.testing.assert_frame_equal(other.predict(TEXTS), quick.predict(TEXTS))
    parts = {name: zipfile.ZipFile("m.model").read(name) for name in zipfile.ZipFile("m.model").namelist()}
    assert all(array.dtype.kind in "iuf" for array in np.load(io.BytesIO(parts["arrays.npz"])).values())
    assert moods.russian_words_in("m.model") == set()
    np.savez(bad := io.BytesIO(), keys=np.array([{}], object))
    with zipfile.ZipFile("bad.model", "w") as archive:
        for name, content in (parts | {"arrays.npz": bad.getvalue()}).items():
            archive.writestr(name, content)
    Path("text.model").write_text("no model")
    for file in ("bad.model", "text.model"):
        with pytest.raises(CorpusError, match="damaged"):
            quick.models.load(file)
    assert list(quick.models.list()["name"]) == ["m"]


def test_a_series_keeps_its_index_and_a_text_without_words_gets_no_label(quick):
    texts = pd.Series([TEXTS[0], None, "@kot", " ", TEXTS[1]], index=[7, 3, 9, 1, 4])
    labels = quick.predict(texts)["label"]
    assert labels.dropna().to_dict() == {7: "positive", 4: "negative"} and list(labels.index) == list(texts.index)
    with pytest.raises(CorpusError, match="column of texts"):
        quick.predict(texts.to_frame("text"))
    assert quick.predict([]).empty


def test_a_predictor_takes_what_predict_takes(quick):
    model = quick.models.predictor("m")
    assert [label for label, _ in model(pd.Series([TEXTS[0], np.nan, pd.NA]))] == ["positive", None, None]
    assert [label for label, _ in model(TEXTS[1])] == ["negative"]
    for wrong in (None, 5, TEXTS[0].encode(), pd.DataFrame({"text": TEXTS})):
        for predict in (model, model.predict):
            with pytest.raises(CorpusError, match="give"):
                predict(wrong)


def test_a_prediction_does_not_depend_on_its_batch(quick, monkeypatch):
    texts = [*TEXTS, None, "@kot", "😡", f"{TEXTS[2]} :)"] * 3
    alone = pd.concat([quick.predict([text]) for text in texts[:7]] * 3, ignore_index=True)
    monkeypatch.setattr("corpus.learning.models.predictor._BATCH", 8)
    monkeypatch.setattr("corpus.learning.models.features._TEXTS_IN_A_PART", 3)
    together = quick.predict(texts)
    assert together["label"].fillna("").tolist() == alone["label"].fillna("").tolist()
    assert together["margin"].to_numpy() == pytest.approx(alone["margin"].to_numpy(float), abs=1e-4, nan_ok=True)


def test_long_texts_are_not_held_by_the_thousand(quick):
    texts = iter([f"{TEXTS[0]} {'о' * 3000}"] * 3000)
    _, predictions = quick.predictions(texts)
    next(predictions)
    assert len(list(texts)) == 2000


def test_a_file_gets_a_row_for_each_row_and_is_never_taken_for_a_text(quick, cli, monkeypatch):
    table = pd.DataFrame({"n": range(5), "text": [TEXTS[0], f"{TEXTS[1]},\nда", "", TEXTS[0], TEXTS[2]]})
    table.to_csv("new.csv", index=False)
    found = cli("predict", "--file", "new.csv", "--format", "json").json()
    assert [row["label"] for row in found] == ["positive", "negative", None, "positive", "neutral"]
    assert "--file new.csv" in cli("predict", "new.csv").err
    too_long_for_a_name = f"{TEXTS[0]}. ".ljust(190, "а")
    assert len(cli("predict", too_long_for_a_name, "--format", "json").json()) == 1
    monkeypatch.setattr(sys, "stdin", io.StringIO(Path("new.csv").read_text()))
    assert "--file -" in cli("predict", "-").err
    assert "one thing" in cli("predict").err


def test_saved_predictions_give_sentiment_over_time_and_overwrite_nobodys_labels(trained):
    for _ in range(2):
        counts = trained.predict(collections="stream", save="guessed")
    assert counts["kind"][0] == "model" and counts[CLASSES].sum(axis=1)[0] == 900
    query = """SELECT substr(cast(created_at AS text), 1, 7), count(*) FROM tweets JOIN labels ON tweet = id
        WHERE labeller = 'guessed' GROUP BY 1"""
    assert rows(trained, query) == [("2020-06", 900)]
    for taken in ("gold", "distant"):
        with pytest.raises(CorpusError, match="is taken"):
            trained.predict(stored=True, save=taken)
    assert len(trained.predict(snapshot="gold")) == 90
    assert (
        "model labels" in trained.snapshots.create("guessed", labels="guessed", tagger="pymorphy").description["labels"]
    )


def test_a_model_that_learns_from_predictions_says_so(quick):
    quick.predict(stored=True, save="guessed")
    quick.snapshots.create("guessed", labels="guessed", tagger="pymorphy")
    account = quick.models.train("second", "guessed")
    assert "with a model's predictions" in " ".join(account.used) and "distant" not in " ".join(account.used)
    assert "only that it copies them" in " ".join(account.not_measured)


def test_forgetting_a_training_tweet_takes_the_model_with_it(trained, said):
    trained.forget(
        value(trained, "SELECT min(tweet_id) FROM snapshot_tweets JOIN tweets ON id = tweet WHERE split = 'train'")
    )
    assert trained.models.list().empty and said[-1].endswith("trained on these tweets: m.")


@pytest.mark.parametrize(
    "write",
    [
        lambda frame: frame.to_csv("back", sep=";"),
        lambda frame: frame.to_parquet("back"),
        lambda frame: frame.to_json("back", orient="records", lines=True),
    ],
)
def test_an_outside_models_predictions_come_back_by_key(quick, write):
    quick.export("gold", "out")
    frame = pd.concat([pd.read_json(path, lines=True) for path in Path("out").glob("*.jsonl")], ignore_index=True)
    frame["prediction"] = frame["label"].replace("neutral", "positive").str.upper()
    write(frame)
    theirs = quick.experiments.add("back", "gold", "bert")
    assert theirs["accuracy"][0] == pytest.approx(2 / 3)
    assert (
        quick.experiments.compare(theirs["experiment"][0], quick.models.test("m", "gold")["experiment"][0])["tweets"][0]
        == 90
    )
    before = rows(quick, "SELECT * FROM tweets")
    for _ in range(2):
        assert quick.ingest("back", labels="bert")[["stored", "known"]].to_numpy().tolist() == [[0, 90]]
    assert rows(quick, "SELECT * FROM tweets") == before
    assert quick.labellers.agreement("gold", "bert")["agreement"][0] == pytest.approx(2 / 3)
    write(frame[1:])
    with pytest.raises(CorpusError, match="no prediction for 1 of"):
        quick.experiments.add("back", "gold", "bert")
    with pytest.raises(CorpusError, match="no member"):
        quick.experiments.add("back", "few", "bert")


def test_an_export_comes_back_as_new_tweets_only_where_they_are_new_and_not_forgotten(corpus):
    moods.build(corpus, 60)
    corpus.export("distant", "out")
    corpus.forget(id_of(0))
    assert corpus.ingest("out")[["stored", "known", "rejected"]].sum().tolist() == [0, 39, 1]
    with Corpus("other.db") as other:
        assert other.ingest("out")["stored"].sum() == 40


def test_an_encoder_is_taught_in_three_stages_and_travels_as_safetensors(quick):
    if not os.environ.get("CORPUS_TEST_ENCODER"):
        pytest.skip("name an encoder in CORPUS_TEST_ENCODER, with the neural extra installed")
    account = quick.models.train("e", "distant", people="few", encoder=os.environ["CORPUS_TEST_ENCODER"], examples=48)
    assert "surest verdicts" in " ".join(account.used) and account.scores["protocol"][0] == "held-out"
    model = quick.models.predictor("e")
    assert [label for label, _ in model(TEXTS)] == CLASSES
    quick.models.save("e", "e.model")
    files = zipfile.ZipFile(io.BytesIO(zipfile.ZipFile("e.model").read("encoder.zip")))
    assert all(name.endswith((".json", ".safetensors")) for name in files.namelist())
    assert list(json.loads(files.read("config.json"))["id2label"].values()) == CLASSES
    Path("empty").mkdir()
    with pytest.raises(CorpusError, match="cannot load the encoder"):
        quick.models.train("e", "distant", encoder="empty")


def test_vectors_can_be_dropped_beside_a_trained_model(quick):
    Path("few.vec").write_text("2 2\nкот 1 0\nпёс 0 1\n")
    quick.vectors.add("few.vec", "few")
    quick.vectors.drop("few")
    assert quick.vectors.list().empty
