import io
from pathlib import Path

import pytest

from corpus import Corpus, CorpusError
from corpus.exports.formats import FORMATS
from tests.support import moods
from tests.support.tweets import filler, rows

# A reader would take each of these for something else: for no value, for positive, for a truth and for a column.
WORDS = {"none": "автобус", "good": "чудесно", "yes": "конечно", "other": "кошмар", "very sad": "слёзы"}
EMOJI = {"joy": "😂", "anger": "😡", "fear": "😱"}


def write_posts(path="posts.csv", count=200, start=0):
    names = list(WORDS)
    lines = [
        f"{filler(n, 7)} {WORDS[names[n % 5]]};{names[n % 5].title()};2020-0{n % 2 + 1}-01"
        for n in range(start, start + count)
    ]
    Path(path).write_text("\n".join(["text;emotion;date", *lines]))
    return path


@pytest.fixture
def own(corpus):
    corpus.build(write_posts(), "s", labels="people", classes=list(WORDS), tagger="pymorphy")
    return corpus


def test_own_classes_go_from_a_file_to_predictions(own):
    assert own.snapshots.show("s").classes.set_index("label")["all"].to_dict() == dict.fromkeys(WORDS, 40)
    assert own.vocab("s", top=1).set_index("label")["term"]["other"] == "кошмар"
    assert not own.analysis.audit("s").leaks and own.snapshots.verify("s")["intact"][0]
    assert (
        own.analysis.trends("s", "автобус")["none"].sum() == len(own.search("автобус", label="none", limit=None)) == 40
    )
    assert len(own.analysis.concordance("s", "конечно", label="yes", limit=None)) == 40
    assert "very sad" in own.report("s").read_text()

    scores = own.experiments.run("s", methods=["bow", "best"], keep="kept")
    assert scores["macro_f1"].min() > 0.95 and len(own.experiments.compare(scores["experiment"][0])) == 1
    assert "as_very sad" in own.experiments.show(scores["experiment"][0]).confusion
    assert own.experiments.drift("s", by="month", classes=["none", "yes"], min_size=10)["macro_f1"].min() > 0.9

    own.models.train("m", "s")
    own.build(write_posts("more.csv", 50, 1000), "more", labels="people", tagger="pymorphy", experiment=False)
    assert own.models.test("m", "more")["macro_f1"][0] > 0.95
    assert "50 very sad" in own.predict(stored=True, model="kept-bow", save="guess")["own_classes"][0]
    assert own.labellers.agreement("guess", "people")["kappa"][0] > 0.95
    own.models.save("m", "m.zip")
    with Corpus("other.db") as other:
        other.models.load("m.zip")
        assert other.predict(["какой кошмар", "ну конечно"])["label"].tolist() == ["other", "yes"]


def test_exports_and_recipes_keep_the_classes(own):
    for format in set(FORMATS) - {"ids"}:
        own.export("s", format, format=format)
    assert "__label__very_sad " in Path("fasttext/train.txt").read_text()
    assert "3 (very sad)" in Path("libsvm/README.md").read_text()
    with Corpus("other.db") as other:
        assert other.build("posts.csv", "again", recipe="csv/recipe.toml", experiment=False).matches_recipe
        other.ingest("jsonl", labels="exported", classes=list(WORDS)[::-1])
        assert other.labellers.agreement("exported", "people")["agreement"][0] == 1


def test_what_is_only_for_polarity_says_so_and_classes_do_not_mix(own):
    own.build(moods.with_cues(120, 5000), "moods", tagger="pymorphy", experiment=False)
    own.models.train("m", "s")
    for attempt, message in (
        (lambda: own.snapshots.create("both", labels=["people", "distant"]), "different classes"),
        (lambda: own.experiments.run("s", "moods"), "different classes"),
        (lambda: own.models.train("both", ["s", "moods"]), "different classes"),
        (lambda: own.models.test("m", "moods"), "different classes"),
        (lambda: own.labellers.agreement("people", "distant"), "different classes"),
        (lambda: own.ingest("posts.csv", labels="people", classes="a,b"), "has the classes"),
        (lambda: own.experiments.run("s", neutral_share=0.5), "only for positive"),
        (lambda: own.experiments.run("s", methods="lexicon:vocabulary"), "only for positive"),
        (lambda: own.experiments.run("s", classes="positive"), "no class 'positive'"),
        (lambda: own.lexicons.from_snapshot("s"), "only for positive"),
        (lambda: own.label("emoji", classes="joy,anger"), "--cues FILE"),
        (lambda: own.ingest("posts.csv", labels="new", classes="joy"), "2 to 30"),
        (lambda: own.ingest("posts.csv", labels="new", classes="joy,skip"), "meaning of its own"),
    ):
        with pytest.raises(CorpusError, match=message):
            attempt()


def test_labels_that_are_no_class_name_the_option_and_a_second_run_mends_them(cli):
    Path("posts.csv").write_text("id,text,label\n1,я боюсь темноты,fear\n2,автобус придёт в пять,none\n")
    assert "--classes" in cli("ingest", "posts.csv").err
    assert "--classes" in cli("snapshot", "create", "s", "--labels", "imported").err
    assert cli("build", "posts.csv", "--name", "s", "--classes", "fear,none", "--no-experiment").code == 0
    assert cli("sql", "SELECT label FROM snapshot_tweets ORDER BY 1", "--format", "csv").out.split()[1:] == [
        '"fear"',
        '"none"',
    ]


def test_emoji_label_emotions_and_the_model_does_not_see_them(lite):
    names = list(EMOJI)
    posts = [{"text": f"{filler(n, 9)} {EMOJI[names[n % 3]]}"} for n in range(300)]
    Path("cues.csv").write_text("cue,class\n" + "".join(f"{emoji},{name.upper()}\n" for name, emoji in EMOJI.items()))
    lite.ingest([*posts, {"text": f"{filler(999, 9)} 😂😡"}])
    assert lite.label("emoji", cues="cues.csv", classes=names)["own_classes"][0] == "100 joy, 100 anger, 100 fear"
    lite.snapshots.create("s", labels="emoji", tagger="pymorphy")
    assert lite.models.train("m", "s").scores["macro_f1"][0] < 0.5
    lite.export("s", "out")
    assert lite.snapshots.create("like", like="s").content_hash == lite.snapshots.show("s").content_hash

    told = [post | {"label": names[n % 3]} for n, post in enumerate(posts)]
    for origin, is_high in (("unknown", False), ("people", True)):
        lite.build(told, origin, labels=origin, origin=origin, classes=names, tagger="pymorphy", experiment=False)
        assert (lite.models.train(origin, origin).scores["macro_f1"][0] > 0.5) == is_high


def test_a_task_in_the_terminal_has_a_key_for_each_class(lite, cli, monkeypatch):
    lite.ingest([{"text": filler(number)} for number in range(3)])
    monkeypatch.setattr("sys.stdin", io.StringIO("p21s"))
    shown = cli("annotate", "--annotator", "me", "--classes", "joy,anger", "--db", "corpus.db").out
    assert "[1] joy  [2] anger" in shown
    assert sorted(rows(lite, "SELECT label FROM labels")) == [("anger",), ("joy",), ("skip",)]


def test_emotions_against_people(lite, data):
    classes = "joy,anger,sadness,fear,disgust,surprise,none"
    for name in ("train", "test"):
        lite.build(data / "emotions" / f"{name}.csv", name, labels=name, classes=classes, experiment=False)
    lite.models.train("m", "train")
    assert lite.models.test("m", "test")["macro_f1"][0] >= 0.865


def test_a_class_is_asked_for_in_any_letter_case(own):
    assert own.vocab("s", label="Other", top=1)["term"].tolist() == ["кошмар"]
    assert len(own.search("кошмар", label="OTHER", limit=None)) == 40
    assert len(own.analysis.concordance("s", "кошмар", label="Other", limit=None)) == 40


@pytest.mark.parametrize(
    ("classes", "cell", "label"),
    [
        ("joy,anger", ["Спорт", "Joy"], "joy"),
        ("joy,anger", ["positive", "joy"], "joy"),
        ("joy,anger", "joy#anger", "mixed"),
        ("positive,negative,sarcasm", ["positive", "sarcasm"], "mixed"),
    ],
)
def test_of_several_labels_the_own_classes_count(lite, classes, cell, label):
    lite.ingest([{"text": filler(1), "label": cell}], labels="people", classes=classes)
    assert rows(lite, "SELECT label FROM labels") == [(label,)]


def test_a_column_for_each_class_is_read_one_at_a_time(lite):
    Path("wide.csv").write_text(f"text,Joy,Anger\n{filler(1)},1,0\n{filler(2)},0,1\n")
    with pytest.raises(CorpusError, match="--column label=Joy --classes yes,no"):
        lite.ingest("wide.csv", labels="joy", classes="joy,anger")
    lite.ingest("wide.csv", labels="joy", columns={"label": "Joy"}, classes="yes,no")
    assert rows(lite, "SELECT label FROM labels ORDER BY tweet") == [("yes",), ("no",)]


def test_a_colleagues_table_comes_back_with_its_classes(lite, cli):
    lite.ingest([{"text": filler(1)}])
    lite.labellers.sample("me", classes="joy,anger").assign(label="Joy").to_csv("filled.csv")
    cli("annotate", "--annotator", "you", "--from-table", "filled.csv", "--classes", "joy,anger", "--db", "corpus.db")
    assert lite.labellers.classes("you") == ("joy", "anger")
    assert rows(lite, "SELECT labeller, label FROM labels") == [("you", "joy")]
