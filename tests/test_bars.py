"""The figures in docs/method.md must not slip below their bars."""

import pytest

from measuring import data_sets, text_quality

pytestmark = pytest.mark.usefixtures("data")


@pytest.mark.parametrize("name", ["positive.csv", "tweets.csv"])
def test_labeller_on_rutweetcorp(name):
    coverage, agreement = text_quality.labeller_quality(f"rutweetcorp/{name}")
    assert coverage >= 0.96
    assert agreement >= 0.995


def test_labeller_against_people():
    coverage, precision = text_quality.labeller_quality("rusentitweet/train.csv")
    assert coverage >= 0.20
    assert precision >= 0.81


def test_pasted_cues_do_not_leak():
    rows = text_quality.pasted_cues(6000)
    assert text_quality.leak_f1(rows[:1500], cleaned=False) > 0.9
    assert text_quality.leak_f1(rows) <= 0.52


@pytest.mark.parametrize(("tagger", "part", "lemma"), [("context", 0.945, 0.955), ("pymorphy", 0.87, 0.915)])
def test_taggers_on_taiga(tagger, part, lemma):
    measured = text_quality.tagger_accuracy(tagger)
    assert measured[0] >= part
    assert measured[1] >= lemma


def test_bow_on_set_a_learns_without_a_leak(lite, tmp_path):
    data_sets.freeze_set_a(lite, tmp_path)
    assert 0.62 < lite.experiments.run("A")["macro_f1"][0] < 0.68


def test_the_audit_finds_what_people_mean_by_the_pleading_face(lite, data):
    lite.ingest(data / "rusentitweet" / "train.csv", labels="people")
    lite.snapshots.create("few", labels="people", where="id < 300")
    face = lite.analysis.audit("few").cues.set_index("cue").loc["🥺"]
    assert (face["polarity"], face["leans"]) == ("none", "positive")
    assert face["precision_low"] > 0.5


def test_best_on_the_banks_two_years_later(lite, data):
    for year in ("2013", "2015"):
        data_sets.freeze(lite, data / "sentirueval" / f"banks_{year}.xml", year)
    bow, best = lite.experiments.run("2013", "2015", methods=["bow", "best"])["macro_f1"]
    assert best >= 0.63 > bow


def test_model_train_against_people(lite, data):
    """On less text than docs/models.md has, so that it is quick."""
    lite.build(
        [*sorted((data / "rutweetcorp").glob("*.csv")), data / "timeline" / "2021.jsonl.gz"],
        "ru",
        tagger="pymorphy",
        experiment=False,
    )
    data_sets.freeze_halves(lite, tagger="pymorphy")
    assert "the corpus's own lexicon" in " ".join(lite.models.train("m", "ru").used)
    assert lite.models.test("m", "reported")["macro_f1"][0] >= 0.55
    data_sets.add_lexicons(lite)
    scores = []
    for people in (None, "thousand"):
        lite.models.train("m", "ru", people=people)
        scores.append(lite.models.test("m", "reported")["macro_f1"][0])
    assert scores[0] >= 0.59
    assert scores[1] >= 0.64
