import json
import zipfile
from pathlib import Path

import pytest

from corpus import CorpusError
from tests.support import moods
from tests.support.tweets import filler, rows


def drawn(corpus, task):
    return [tweet for (tweet,) in rows(corpus, f"SELECT tweet FROM task_tweets WHERE task = '{task}' ORDER BY place")]


def answer_truly(corpus, task, person="a"):
    for item in corpus.tasks.items(task, person)[0]:
        label = next(label for label, words in moods.WORDS.items() if any(word in item.text for word in words))
        corpus.tasks.annotate(task, person, item.tweet, label)


def test_a_task_draws_what_no_task_has_drawn_nor_its_copies(corpus):
    corpus.ingest([{"text": filler(number % 20) + "!" * (number // 20)} for number in range(40)])
    for name, again in (("first", False), ("second", False), ("again", True)):
        corpus.tasks.create(name, "a", size=12, again=again)
    assert len({(tweet - 1) % 20 for name in ("first", "second") for tweet in drawn(corpus, name)}) == 20
    assert len(drawn(corpus, "second")) == 8 and drawn(corpus, "again") == drawn(corpus, "first")
    mine, theirs = (corpus.labellers.sample(name, size=5)["tweet"].tolist() for name in ("me", "colleague"))
    assert mine == theirs == drawn(corpus, "first")[:5]


def test_a_review_with_strata_keeps_its_order_within_each(lite):
    lite.build(moods.with_cues(300), "s", tagger="pymorphy", experiment=False)
    lite.tasks.create("all", "a", snapshot="s", review=True, size=300)
    lite.tasks.create("strata", "a", snapshot="s", review=True, size=20, stratify="label", again=True)
    label_of = dict(rows(lite, "SELECT tweet, label FROM snapshot_tweets"))
    for label in ("positive", "negative"):
        whole, part = ([tweet for tweet in drawn(lite, name) if label_of[tweet] == label] for name in ("all", "strata"))
        assert part == whole[:10]


def test_an_unsure_round_trains_a_model_and_does_not_score_it(lite):
    lite.build(moods.with_cues(600), "s", tagger="pymorphy", experiment=False)
    lite.models.train("m", "s")
    lite.tasks.create("random", "a", size=60)
    lite.tasks.create("hard", "a", size=40, unsure="m")
    margins = lite.predict(stored=True).set_index("tweet")["margin"].drop(drawn(lite, "random"))
    assert margins[drawn(lite, "hard")].tolist() == pytest.approx(margins.nsmallest(40).tolist(), abs=1e-4)
    answer_truly(lite, "random")
    for number, tweet in enumerate(drawn(lite, "hard")):
        lite.tasks.annotate("hard", "a", tweet, "pn"[number % 2])
    lite.tasks.freeze("hard", "both", with_other_rounds=True)
    lite.tasks.freeze("hard", "hard")
    assert lite.models.train("both", "both").scores[["train_size", "test_size"]].to_numpy().tolist() == [[100, 60]]
    assert lite.models.train("hard", "hard").scores.empty
    with pytest.raises(CorpusError, match="picked for being hard"):
        lite.experiments.run("hard")

    lite.export("both", "out")
    assert 'drawn = "unsure"' in Path("out/recipe.toml").read_text()


def test_a_dispute_hides_a_distant_label_but_not_another_rounds_agreed_one(lite):
    lite.ingest([{"text": f"{filler(number, 9)} :)"} for number in range(3)])
    lite.tasks.create("one", ["a", "b"], where="id < 3")
    lite.tasks.create("two", "a", where="id = 1", again=True)
    for tweet in (1, 2):
        lite.tasks.annotate("one", "a", tweet, "neutral")
        lite.tasks.annotate("one", "b", tweet, "positive")
    lite.tasks.annotate("two", "a", 1, "negative")
    lite.snapshots.create("s", labels=["one", "two", "distant"], tagger="pymorphy")
    assert sorted(rows(lite, "SELECT tweet, label FROM snapshot_tweets")) == [(1, "negative"), (3, "positive")]


def test_a_hand_over_says_what_is_left(lite, cli):
    lite.ingest([{"text": filler(number)} for number in range(9)])
    lite.tasks.create("t", ["anna", "boris", "vera"])
    said = cli("task", "hand-over", "t", "Anna", "Boris", "--db", "corpus.db").err
    assert "Gave 3 tweets to boris" in said and "3 are still with anna" in said and "boris has no link" in said
    assert lite.tasks.show("t").people["name"].tolist() == ["anna", "boris", "vera"]


def test_a_card_credits_the_work_without_names(lite):
    lite.ingest([{"text": filler(number)} for number in range(8)])
    lite.tasks.create("t", ["Anna", "boris"], size=6, guidelines="Читайте <b>всё</b>.\nВопросы: anna")
    for item, label in zip(lite.tasks.items("t", "anna")[0], "ppnnuu", strict=True):
        lite.tasks.annotate("t", "anna", item.tweet, label)
        lite.tasks.annotate("t", "boris", item.tweet, label.replace("u", "p"))
    lite.tasks.settle("t", item.tweet, "neutral", judge="gleb")
    lite.labellers.annotate("darya", dict.fromkeys(lite.labellers.sample("darya", size=8)["tweet"][6:], "positive"))
    alpha = lite.tasks.show("t").alpha
    lite.snapshots.create("s", labels=["t", "darya"], tagger="pymorphy")
    lite.tasks.drop("t", discard_labels=True)
    lite.export("s", "out")
    card = Path("out/README.md").read_text()
    for part in (
        "Annotators: 2",
        "at random",
        f"{alpha:.3f}",
        "differed on 2",
        "ruled on 1",
        "    Читайте <b>всё</b>.",
    ):
        assert part in card
    everything = "".join(path.read_text() for path in Path("out").iterdir()).lower()
    assert not any(name in everything for name in ("anna", "boris", "gleb", "darya"))


@pytest.fixture
def pair(corpus):
    corpus.build(moods.with_cues(30), "s", tagger="pymorphy", experiment=False)
    corpus.tasks.create("t", ["anna", "boris"], size=3, snapshot="s", classes="joy,anger")
    return corpus


def chosen(label, account):
    result = {"from_name": "label", "to_name": "text", "type": "choices", "value": {"choices": [label]}}
    return {"completed_by": account, "result": [result], "was_cancelled": False}


def test_a_task_goes_to_label_studio_and_back(pair, cli, db):
    assert cli("task", "export", "t", "out.json", "--as", "label-studio", "--db", db).code == 0
    assert 'value="joy"' in Path("out.xml").read_text()
    assert not any(word in Path("out.json").read_text() for word in ("positive", "negative"))
    tasks = json.loads(Path("out.json").read_text())
    for task in tasks:
        task["annotations"] = [chosen("joy", 1) if task["data"]["annotator"] == "anna" else chosen("anger", 2)]
    Path("shared.json").write_text(json.dumps([tasks[0] | {"annotations": [chosen("joy", 1), chosen("joy", 2)]}]))
    with pytest.raises(CorpusError, match="two accounts answered for anna"):
        pair.tasks.import_answers("t", "shared.json")
    Path("back.json").write_text(json.dumps(tasks))
    assert pair.tasks.import_answers("t", "back.json") == pair.tasks.import_answers("t", "back.json") == 6
    assert set(rows(pair, "SELECT annotator, label FROM annotations")) == {("anna", "joy"), ("boris", "anger")}


def test_a_task_goes_to_doccano_and_back_by_its_members_names(pair):
    pair.tasks.export_answers("t", "out.jsonl", annotator="anna", format="doccano")
    records = list(map(json.loads, Path("out.jsonl").read_text().splitlines()))
    with zipfile.ZipFile("back.zip", "w") as archive:
        for member, label in (("Anna", "joy"), ("boris", "skip")):
            lines = (json.dumps(record | {"id": 1, "label": [label], "Comments": []}) for record in records)
            archive.writestr(f"{member}.jsonl", "\n".join(lines))
    assert pair.tasks.import_answers("t", "back.zip") == 6
    assert set(rows(pair, "SELECT annotator, label FROM annotations")) == {("anna", "joy"), ("boris", "skip")}


@pytest.mark.parametrize("tool", ["label-studio", "doccano"])
def test_a_forgotten_format_and_the_outgoing_file_are_refused(lite, tool):
    lite.ingest([{"text": filler(number)} for number in range(3)])
    lite.tasks.create("t", "a")
    with pytest.raises(CorpusError, match=f"--as {tool}"):
        lite.tasks.export_answers("t", "out.json")
    lite.tasks.export_answers("t", "out.json", format=tool)
    with pytest.raises(CorpusError, match="holds no answers"):
        lite.tasks.import_answers("t", "out.json")


def test_annotating_alone_does_not_begin_again_in_another_letter_case(lite):
    lite.ingest([{"text": filler(1)}])
    lite.labellers.sample("anna")
    with pytest.raises(CorpusError, match="'anna' has begun"):
        lite.labellers.sample("Anna")
    assert lite.tasks.names() == ["anna"]
