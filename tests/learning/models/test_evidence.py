"""What a model makes of cues, of a teacher and of people, and what it says when it stands alone."""

import random
from pathlib import Path

import numpy as np
import pytest

import corpus as package
from corpus import CorpusError
from tests.support import moods
from tests.support.tweets import filler


@pytest.fixture
def distant(lite):
    lite.build(moods.with_cues(900), "distant", tagger="pymorphy", experiment=False)
    return lite


def freeze(corpus, name, rows, origin):
    corpus.build(rows, name, labels=name, origin=origin, filters="none", tagger="pymorphy", experiment=False)


def test_cues_are_evidence_but_never_for_a_score_against_cues(distant):
    assert "a text's cues, as evidence" in distant.models.train("m", "distant").used
    labels = distant.predict(["Сбербанк 😡😡😡", "Сбербанк ❤", "😡", "@kot"])["label"]
    assert labels[:3].tolist() == ["negative", "positive", "negative"] and labels.isna()[3]

    pasted = [{"text": filler(5000 + n, 9) + random.Random(n).choice([" :)", " :("])} for n in range(600)]
    distant.build(pasted, "pasted", tagger="pymorphy", experiment=False)
    given = [row | {"label": "positive" if ":)" in row["text"] else "negative"} for row in pasted]
    freeze(distant, "given", given, "unknown")
    assert distant.models.test("m", "pasted")["accuracy"][0] < 0.56 > distant.models.test("m", "given")["accuracy"][0]
    assert distant.models.train("on pasted", "pasted").scores["accuracy"][0] < 0.7


def test_a_function_that_reads_both_words_and_cues_leaks_no_cue(distant):
    def by_ending(tweets):
        return ["positive" if text.endswith((":)", "ура")) else "negative" for text in tweets["text"]]

    endings = " :)", " :(", " ура", " увы"
    distant.models.train("m", "distant")
    distant.ingest([{"text": filler(5000 + n, 9) + endings[n % 4]} for n in range(400)], collection="new")
    distant.label("mine", function=by_ending, collections="new")
    distant.snapshots.create("mine", labels="mine", filters="none", tagger="pymorphy")
    assert distant.models.test("m", "mine")["accuracy"][0] < 0.6  # chance


def told(word, label, start, count=40):
    return [{"text": f"{filler(n, 6)} {word}", "label": label} for n in range(start, start + count)]


def test_a_teacher_corrects_cues_and_people_correct_the_teacher_and_give_the_score(distant):
    teachers = told("зима", "negative", 30_000) + told("лето", "negative", 31_000) + moods.by_people(300, 32_000)
    freeze(distant, "teacher", teachers, "model")
    peoples = told("лето", "positive", 40_000) + moods.by_people(90, 41_000)
    freeze(distant, "people", peoples, "people")
    texts = [f"{filler(1, 6)} {word}" for word in ("зима", "лето")]

    taught = distant.models.train("m", ["distant", "teacher"])
    assert distant.predict(texts)["label"].tolist() == ["negative", "negative"]
    assert taught.scores["against"][0] == "model" and "only that it copies" in " ".join(taught.not_measured)
    corrected = distant.models.train("m", ["distant", "teacher", "people"])
    assert distant.predict(texts[1])["label"][0] == "positive" and "a model's predictions" in " ".join(corrected.used)
    assert corrected.scores[["against", "test", "test_size"]].to_numpy().tolist() == [["people", "people", 130]]


def test_probabilities_are_as_sure_as_people_agree(lite):
    def noisy(count, start):
        rows = moods.by_people(count, start)
        chance = random.Random(start)
        return [row | {"label": chance.choice(list(moods.WORDS))} if chance.random() < 0.45 else row for row in rows]

    freeze(lite, "people", noisy(900, 0), "people")
    lite.models.train("m", "people")
    fresh = noisy(900, 10_000)
    predicted = lite.predict([row["text"] for row in fresh])
    chances = predicted[["p_positive", "p_negative", "p_neutral"]]
    assert np.allclose(chances.sum(axis=1), 1) and (chances.idxmax(axis=1) == "p_" + predicted["label"]).all()
    accuracy = (predicted["label"] == [row["label"] for row in fresh]).mean()
    assert chances.max(axis=1).mean() == pytest.approx(accuracy, abs=0.1)


def test_a_saved_model_needs_no_database_and_says_what_it_lacks(distant, cli, monkeypatch):
    distant.models.train("m", "distant")
    Path("elsewhere").mkdir()
    distant.models.save("m", "elsewhere/mood.zip")
    texts = [moods.said(number) for number in range(5000, 5060)]
    expected = distant.predict(texts)
    monkeypatch.chdir("elsewhere")
    assert package.load_model("mood.zip").predict(texts).equals(expected)

    near = cli("predict", "--model", "mood.zip", "--format", "json", *texts)
    assert [row["label"] for row in near.json()] == expected["label"].tolist()
    assert "no probabilities" in near.err and "unlike" not in near.err
    Path("far.csv").write_text(
        "text\n" + "\n".join(f"банк снизил ставку по вкладам до {n} процентов" for n in range(60))
    )
    assert "unlike those that mood trained on" in cli("predict", "--model", "mood.zip", "--file", "far.csv").err
    assert sorted(path.name for path in Path().iterdir()) == ["far.csv", "mood.zip"]
    assert "there is no file moood.zip" in cli("predict", "--model", "moood.zip", "текст").err
    with pytest.raises(CorpusError, match="no file of corpus model save"):
        package.load_model("far.csv")
