"""Who made a label, and all that follows from it."""

import json
from pathlib import Path

import pytest

from corpus import CorpusError
from corpus.scheme import CLASSES
from tests.support.platforms import written
from tests.support.tweets import filler, many, rows, value


def freeze(corpus, name, **options):
    return corpus.snapshots.create(name, tagger="pymorphy", **options)


def relabelled(statuses, classes=CLASSES):
    return [record | {"label": classes[index % len(classes)]} for index, record in enumerate(statuses)]


def origins(corpus, snapshot):
    return dict(rows(corpus, f"SELECT origin, count(*) FROM snapshot_tweets WHERE snapshot = '{snapshot}' GROUP BY 1"))


def test_each_kind_of_labeller_has_its_origin(corpus, said):
    corpus.ingest(relabelled(many(3)))
    corpus.ingest(relabelled(many(3)), labels="gpt", origin="model")
    assert not any("people's" in message for message in said)
    corpus.ingest(relabelled(many(3)), labels="gold")
    assert "count as people's" in said[-1] and "labeller set gold --origin" in said[-1]
    corpus.label()
    corpus.tasks.create("task", "anna")
    expected = {"imported": "unknown", "gpt": "model", "gold": "people", "distant": "rule", "task": "people"}
    assert dict(rows(corpus, "SELECT name, origin FROM labellers")) == expected


def test_a_correction_holds_for_new_snapshots_and_old_ones_keep_what_was_frozen(cli, lite, lines):
    lite.ingest(many(30))
    assert cli("ingest", lines(*relabelled(many(9))), "--labels", "gpt").code == 0
    freeze(lite, "theirs", labels="gpt")
    assert freeze(lite, "held").classes["all"].sum() == 14

    corrected = cli("labeller", "set", "gpt", "--origin", "model")
    assert "keep the origin that they were frozen with: theirs" in corrected.err
    assert freeze(lite, "whole").classes["all"].sum() == 20
    assert not lite.analysis.audit("whole").leaks
    with pytest.raises(CorpusError, match="another origin"):
        freeze(lite, "theirs", labels="gpt")
    freeze(lite, "corrected", like="theirs")
    assert (origins(lite, "theirs"), origins(lite, "corrected")) == ({"people": 9}, {"model": 9})


def test_slips_change_nothing(lite):
    lite.ingest(relabelled(many(3)), labels="gpt", origin="model")
    lite.ingest(relabelled(many(3, 3)), labels="gpt")
    lite.label()
    slips = {
        "labeller set gpt --origin people": lambda: lite.ingest(relabelled(many(3, 6)), labels="gpt", origin="people"),
        "Choose from: people, rule": lambda: lite.labellers.set("gpt", origin="human"),
        "no labeller 'gtp'": lambda: lite.labellers.set("gtp", origin="people"),
        "their origin is a rule": lambda: lite.labellers.set("distant", origin="people"),
    }
    for message, slip in slips.items():
        with pytest.raises(CorpusError, match=message):
            slip()
    assert dict(rows(lite, "SELECT name, origin FROM labellers")) == {"gpt": "model", "distant": "rule"}
    assert value(lite, "SELECT count(*) FROM tweets") == 6


def test_a_models_imported_labels_are_held_out_as_any_computed_ones(lite):
    lite.ingest(relabelled(many(9)), labels="gpt", origin="model")
    lite.labellers.annotate("me", {1: "neutral"})
    assert freeze(lite, "s", labels="gpt").funnel.set_index("step")["all"]["held_out"] == 1


def test_a_tweet_is_held_out_from_its_first_answer(corpus):
    corpus.ingest(many(30))
    freeze(corpus, "v1")
    corpus.tasks.create("task", ["anna", "boris"], snapshot="v1", size=5)
    for item in corpus.tasks.items("task", "anna")[0][:3]:
        corpus.tasks.annotate("task", "anna", item.tweet, "neutral")
    assert corpus.analysis.audit("v1").checks.set_index("check")["value"]["held out: task"] == 3
    assert freeze(corpus, "v2", like="v1").classes["all"].sum() == 17
    assert not corpus.analysis.audit("v2", human="task").leaks


def test_given_labels_are_peoples_only_if_the_user_says_so(cli, lite):
    lite.ingest(relabelled(many(60)))
    freeze(lite, "given", labels="imported")
    printed = cli("model", "train", "m", "given").out
    assert "tweets with given labels" in printed and "against given labels" in printed
    assert "with people's labels" not in printed and "against people" not in printed
    vouched = lite.models.train("m", people="given")
    assert "with people's labels" in vouched.used[-1] and vouched.scores["against"].tolist() == ["people"]


@pytest.mark.parametrize("classes", [("positive", "neutral"), ("positive", "negative")])
def test_peoples_labels_of_two_classes_train_a_model(lite, classes):
    lite.ingest(relabelled(many(30), classes), labels="gold")
    freeze(lite, "gold", labels="gold")
    assert lite.models.train("m", "gold").scores[["against", "test_size"]].to_numpy().tolist() == [["people", 30]]


@pytest.mark.parametrize(
    ("by_people", "phrase", "against"),
    [
        (3, "only 3 tweets with people's", "rule"),
        (15, "5 positive, 5 negative, 5 neutral tweets with people's", "people"),
    ],
)
def test_only_peoples_members_of_a_mixed_snapshot_count_as_theirs(corpus, by_people, phrase, against):
    corpus.ingest(many(240))
    corpus.labellers.annotate("me", {tweet: CLASSES[tweet % 3] for tweet in range(1, by_people + 1)})
    freeze(corpus, "mix", labels=["me", "distant"])
    assert origins(corpus, "mix")["people"] == by_people
    model = corpus.models.train("m", people="mix")
    said = " ".join(model.used + model.not_measured)
    assert "tweets with distant labels" in said
    assert phrase in said
    assert model.scores["against"].tolist() == [against]


def test_every_score_says_whose_labels_it_is_against(cli, lite, said):
    lite.ingest(many(150))
    freeze(lite, "ru")
    lite.models.train("m", "ru")
    lite.ingest(many(30, 500), collection="new")
    lite.predict(collections="new", save="guessed")
    freeze(lite, "own", labels="guessed")
    assert lite.models.test("m", "own")["against"][0] == "model" and "m's own predictions" in said[-1]
    assert lite.models.test("m", "ru")["against"][0] == "rule" and "against distant labels" in said[-1]
    assert lite.experiments.run("ru", ["ru", "own"])["against"].tolist() == ["rule", "model"]
    assert "against" in cli("experiment", "list").out
    with pytest.raises(CorpusError, match="a model's predictions"):
        lite.analysis.audit("ru", human="guessed")


def test_another_models_labels_are_replaced_only_on_the_users_word(corpus):
    corpus.ingest(many(150))
    freeze(corpus, "ru")
    count = "SELECT count(*) FROM labels WHERE labeller = 'g'"
    first = corpus.models.train("m", "ru")
    corpus.predict(stored=True, save="g")
    corpus.models.save("m", "copy.zip")
    corpus.models.load("copy.zip")
    corpus.predict(model="copy", where="id = 1", save="g")  # the same model under another name
    corpus.experiments.drop(first.scores["experiment"][0])
    corpus.models.drop("copy")

    corpus.models.train("m", "ru", neutral_share=0.1)
    with pytest.raises(CorpusError, match="150 of another model's labels"):
        corpus.predict(where="id = 1", save="g")
    assert value(corpus, count) == 150
    corpus.predict(where="id = 1", save="g", replace_labels=True)
    assert value(corpus, count) == 1


def exported_texts(corpus, name):
    corpus.export(name, name)
    return [json.loads(line)["text"] for path in Path(name).glob("*.jsonl") for line in path.read_text().splitlines()]


def test_an_export_keeps_the_cues_that_people_judged_and_no_others(lite):
    text = "@kot Работаю с 3(( звони 8 900 555-01-23 https://t.co/a"
    lite.ingest(written("gold.csv", f"text,label\n{text},negative\n"), labels="gold")
    lite.ingest([{"text": f"{filler(1)} :)"}])
    lite.tasks.create("blind", "anna", hide_cues=True)
    lite.tasks.annotate("blind", "anna", 1, "neutral")
    for name, labels in {"gold": "gold", "mix": ["gold", "distant"], "blind": "blind"}.items():
        freeze(lite, name, labels=labels, filters="none")
    assert exported_texts(lite, "gold") == ["Работаю с 3(( звони"]
    assert sorted(exported_texts(lite, "mix")) == ["Работаю с 3 звони", filler(1)]
    assert exported_texts(lite, "blind") == ["Работаю с 3 звони"]
    lite.export("gold", "fast", "fasttext")
    exported = "".join(path.read_text() for path in Path("fast").glob("*.txt"))
    assert exported == "__label__negative работаю с 3 (( звони\n"
