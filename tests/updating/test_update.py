"""`update`: the next version by the same recipe."""

from contextlib import closing
from pathlib import Path

import pytest

from corpus import Corpus, CorpusError
from tests.support import moods
from tests.support.fake_x import TOKEN, FakeX
from tests.support.tweets import filler, id_of, rows, status, write_lines

QUICK = {"tagger": "pymorphy", "experiment": False}


def posts(name, count, start=0):
    Path(name).parent.mkdir(exist_ok=True)
    return write_lines(Path(name), moods.with_cues(count, start))


def names(corpus):
    return corpus.snapshots.list()["name"].tolist()


def counts(update):
    return update.tweets.groupby("change")["tweets"].sum().to_dict()


def turned(count, start):
    """Posts whose words have changed sides."""
    cues = {"positive": " :(", "negative": " :)", "neutral": ""}
    return [status(n, moods.said(n) + cues[moods.mood(n)], f"user{n % 40}") for n in range(start, start + count)]


def test_updates_end_with_the_hash_of_one_build(corpus):
    files = [posts(f"{number}.jsonl", 30, 30 * number) for number in range(3)]
    corpus.build(files[0], "ru", max_per_author=1, **QUICK)
    corpus.ingest(posts("other.jsonl", 30, 500))
    corpus.update("ru", files[1])
    update = corpus.update("ru.latest", files)
    assert (update.name, update.previous) == ("ru.3", "ru.2")
    assert update.sources["source"].tolist() == ["2.jsonl"]
    with Corpus("whole.db", workers=1) as whole:
        assert whole.build(files, "ru", max_per_author=1, **QUICK).content_hash == update.content_hash


def test_with_nothing_new_nothing_changes(corpus):
    corpus.build(posts("in/a.jsonl", 30).parent, "ru", **QUICK)
    posts("in/b.jsonl", 30, 30)
    assert counts(corpus.update("ru", "in")) == {"added": 20}
    tables = "sources", "snapshots", "passes", "labellers", "_progress", "_collection_sources"
    before = [rows(corpus, f"SELECT * FROM {table}") for table in tables]
    Path("empty").mkdir()
    for files in ("in", "empty", None):
        again = corpus.update("ru", files, retrain=True, keep=2)
        assert (again.name, again.changed, len(again.sources)) == ("ru.2", False, 0)
    assert [rows(corpus, f"SELECT * FROM {table}") for table in tables] == before


def test_with_nothing_new_nothing_is_filtered(corpus, monkeypatch):
    corpus.build(posts("a.jsonl", 30), "ru", **QUICK)
    corpus.update("ru", posts("b.jsonl", 30, 30))
    monkeypatch.delattr("corpus.snapshots.create.run_pass")
    assert not corpus.update("ru", "b.jsonl").changed


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda corpus: corpus.labellers.annotate("fixes", {1: "negative"}), {"relabelled": 1}),
        (lambda corpus: corpus.labellers.annotate("reader", {2: "neutral"}), {"removed": 1}),
        (lambda corpus: corpus.ingest([moods.with_cues(2)[1] | {"lang": "uk"}]), {"removed": 1}),
        (lambda corpus: corpus.ingest("b.jsonl", collection="a"), {"added": 2}),
        (lambda corpus: corpus.forget(numbers=2), {"withdrawn": 1}),
    ],
    ids=["a label", "a held-out tweet", "metadata", "a collection", "an erasure"],
)
def test_a_change_without_a_new_tweet_is_noticed(corpus, change, expected):
    corpus.ingest([post | {"lang": None} for post in moods.with_cues(9)], collection="a")
    corpus.ingest(posts("b.jsonl", 3, 30))
    corpus.labellers.annotate("fixes", {1: "neutral"})
    corpus.snapshots.create("ru", labels=["fixes", "distant"], collections="a", tagger="pymorphy")
    assert not corpus.update("ru").changed
    change(corpus)
    assert counts(corpus.update("ru")) == expected


def all_positive(tweets):
    return ["positive"] * len(tweets)


def test_a_function_that_labels_the_line_must_see_the_new_tweets_first(corpus, said):
    corpus.ingest(posts("a.jsonl", 9))
    corpus.label("mine", function=all_positive)
    corpus.snapshots.create("ru", labels=["mine", "distant"], filters="none", tagger="pymorphy")
    with pytest.raises(CorpusError, match=r"none of the 6 new(?s:.*)--name mine --function FILE.py:all_positive"):
        corpus.update("ru", posts("b.jsonl", 6, 30))
    assert names(corpus) == ["ru"]
    corpus.label("mine", function=all_positive)
    assert corpus.update("ru").tweets.to_numpy().tolist() == [["added", "positive", 6]]


def test_a_labeller_of_a_sample_stops_no_update(lite, said):
    lite.ingest(posts("a.jsonl", 9))
    lite.label("mine", function=all_positive, limit=3)
    lite.snapshots.create("ru", labels=["mine", "distant"], filters="none", tagger="pymorphy")
    assert counts(lite.update("ru", posts("b.jsonl", 6, 30))) == {"added": 4}
    assert any("mine has not seen 6 of the 6 new tweets" in message for message in said)


def test_a_kept_model_labels_the_new_tweets(corpus):
    corpus.build(posts("a.jsonl", 300), "cues", **QUICK)
    corpus.models.train("mood", "cues")
    corpus.predict(stored=True, save="guess")
    corpus.snapshots.create("ru", labels="guess", filters="none", tagger="pymorphy")
    assert counts(corpus.update("ru", posts("b.jsonl", 6, 1000))) == {"added": 6}
    corpus.models.drop("mood")
    with pytest.raises(CorpusError, match="--save guess --replace-labels"):
        corpus.update("ru", posts("c.jsonl", 6, 2000))


@pytest.mark.parametrize("collections", [None, "stream"])
def test_new_files_and_tweets_join_a_selection_by_collection_or_of_everything(corpus, collections):
    corpus.ingest(posts("a.jsonl", 30), collection="stream")
    corpus.snapshots.create("ru", collections=collections, tagger="pymorphy")
    assert counts(corpus.update("ru", posts("b.jsonl", 30, 30))) == {"added": 20}
    corpus.ingest(posts("c.jsonl", 15, 60), collection="stream")
    assert counts(corpus.update("ru")) == {"added": 10}


def test_a_line_of_files_follows_their_collection_but_not_a_namesake(corpus):
    corpus.build(posts("a/posts.jsonl", 30), "ru", **QUICK)
    corpus.ingest(posts("b/posts.jsonl", 30, 30))
    assert not corpus.update("ru").changed
    corpus.ingest(posts("more.jsonl", 15, 60), collection="posts")
    assert counts(corpus.update("ru")) == {"added": 10}


def test_collected_posts_join_a_line_of_files(corpus, monkeypatch):
    corpus.build(posts("search.jsonl", 30), "ru", filters="none", **QUICK)
    with closing(FakeX()) as x:
        monkeypatch.setenv("X_API_URL", x.url)
        monkeypatch.setenv("X_BEARER_TOKEN", TOKEN)
        for hours, count in ((5, 12), (1, 15)):
            x.publish(count, hours=hours)
            corpus.collect.search("кот", max_posts=100)
            assert counts(corpus.update("ru")) == {"added": count}


def test_added_tweets_may_have_no_terms(corpus):
    corpus.build(posts("a.jsonl", 30), "ru", filters="none", **QUICK)
    update = corpus.update("ru", [status(99, "... :)")])
    assert (counts(update), len(update.terms)) == ({"added": 1}, 0)


def table(name, start, column="body"):
    Path(name).write_text(f"{column},mark\n" + "".join(f"{filler(n)},{n % 2}\n" for n in range(start, start + 10)))
    return name


READING = {"labels": "gold", "label_map": {"0": "negative", "1": "positive"}}


def test_new_files_are_read_as_the_inputs_were(corpus):
    corpus.build(table("a.csv", 0), "ru", columns={"text": "body", "label": "mark"}, **READING, **QUICK)
    added = corpus.update("ru", table("b.csv", 10)).tweets
    assert added.to_numpy().tolist() == [["added", "positive", 5], ["added", "negative", 5]]


def test_where_inputs_were_read_in_several_ways_a_file_is_ingested_first(corpus):
    corpus.ingest(table("a.csv", 0), columns={"text": "body", "label": "mark"}, **READING)
    corpus.ingest(table("b.csv", 10, "words"), columns={"text": "words", "label": "mark"}, **READING)
    corpus.snapshots.create("ru", labels="gold", tagger="pymorphy")
    with pytest.raises(CorpusError, match="several ways"):
        corpus.update("ru", table("c.csv", 20))
    corpus.ingest("c.csv", columns={"text": "body", "label": "mark"}, **READING)
    assert counts(corpus.update("ru", ["c.csv", table("b.csv", 30, "words")])) == {"added": 20}


def test_notices_are_applied_and_counted_once_and_outlast_a_rebuild(corpus, lines):
    corpus.build(posts("a.jsonl", 30), "ru", **QUICK)
    notice = lines({"delete": {"status": {"id_str": str(id_of(0)), "user_id_str": "1"}}})
    assert counts(corpus.update("ru", notice)) == {"withdrawn": 1}
    update = corpus.update("ru", posts("b.jsonl", 3, 30))
    assert counts(update) == {"added": 2}
    corpus.export("ru.latest", "out")
    with Corpus("theirs.db", workers=1) as theirs:
        theirs.build(["a.jsonl", "b.jsonl"], "ru", recipe="out/recipe.toml", experiment=False)
        assert counts(theirs.update("ru", posts("c.jsonl", 3, 33))) == {"added": 2}


def test_a_function_among_the_rules_must_be_given_again(corpus):
    def of_user1(tweets):
        return tweets["author"] == "user1"

    corpus.build(posts("a.jsonl", 30), "ru", rules=of_user1, **QUICK)
    with pytest.raises(CorpusError, match="--rule FILE"):
        corpus.update("ru", posts("b.jsonl", 60, 90))
    assert rows(corpus, "SELECT count(*) FROM tweets") == [(30,)]
    assert counts(corpus.update("ru", "b.jsonl", rules=of_user1)) == {"added": 39}
    assert counts(corpus.update("ru", without_rules="of_user1")) == {"added": 2}


@pytest.mark.parametrize("step", ["api.freeze_next", "changes.tweet_changes", "api.finish"])
def test_an_interrupted_update_finishes_on_the_next_run(corpus, monkeypatch, step):
    def interrupt(*_):
        raise KeyboardInterrupt

    corpus.build([posts("a.jsonl", 30), posts("b.jsonl", 30, 30)], "ru", **QUICK)
    with monkeypatch.context() as patch:
        patch.setattr(f"corpus.updating.{step}", interrupt)
        with pytest.raises(KeyboardInterrupt):
            corpus.update("ru", posts("c.jsonl", 30, 60))
    update = corpus.update("ru")
    assert (update.name, update.previous, counts(update)) == ("ru.2", "ru", {"added": 20})
    assert not corpus.update("ru").changed


def test_keep_spares_what_a_task_needs_and_no_number_comes_twice(corpus, said):
    corpus.build(posts("0.jsonl", 30), "ru", **QUICK)
    corpus.snapshots.create("ru.3", tagger="pymorphy")  # which is no version of the line
    corpus.update("ru", posts("1.jsonl", 30, 30))
    corpus.tasks.create("check", "anna", snapshot="ru.latest", size=5)
    assert corpus.update("ru", posts("2.jsonl", 30, 60), keep=1).dropped == ["ru"]
    assert names(corpus) == ["ru.3", "ru.2", "ru.4"]
    assert "ru.2 stays for the task check." in said
    corpus.snapshots.drop("ru.latest")
    assert corpus.update("ru", "2.jsonl").name == corpus.snapshots.show("ru.latest").name == "ru.5"


def test_models_are_tested_and_renewed(corpus):
    corpus.build(posts("a.jsonl", 900), "ru", **QUICK)
    corpus.build(moods.by_people(90, 10_000), "gold", labels="gold", **QUICK)
    stored = corpus.models.train("mood", "ru.latest").scores.iloc[0]
    corpus.models.train("tuned", "ru", people="gold.latest")
    corpus.experiments.run("ru.latest", keep="bow")

    alike = corpus.update("ru", posts("b.jsonl", 300, 1000)).models.set_index("model")
    assert alike["verdict"].to_dict() == dict.fromkeys(["bow", "mood", "tuned"], "no decay shown")
    assert alike["protocol"].tolist() == ["cross-validation", "held-out polarity", "held-out polarity"]
    assert alike.loc["mood", "held_out_f1"] == pytest.approx(stored["macro_f1"])
    assert alike.loc["mood", "tweets"] == 200

    update = corpus.update("ru", turned(900, 2000), keep=1)
    assert update.models["verdict"].tolist() == ["decayed"] * 3  # a model that saw the cues would be right
    assert update.models["tweets"].tolist() == [600] * 3
    assert update.terms.set_index("term").loc[["кошмар", "любить"], "change"].tolist() == [
        "now positive",
        "now negative",
    ]
    assert update.dropped == ["ru.2"]

    assert corpus.update("ru", retrain=True).retrained == ["mood", "tuned"]
    assert corpus.models.list()["snapshots"].tolist() == ["ru", "ru.3", "gold, ru.3"]
    assert corpus.update("ru", retrain=True).retrained == []


def test_the_command_says_what_changed(cli):
    assert cli("build", posts("a.jsonl", 600), "--name", "ru", "--tagger", "pymorphy", "--workers", 1).code == 0
    assert cli("model", "train", "mood", "ru").code == 0
    slang = [status(5000 + n, f"{filler(5000 + n)} кринж :(", f"user{n}") for n in range(9)]
    few = cli("update", "ru", write_lines(Path("b.jsonl"), slang), "--workers", 1)
    assert "Snapshot ru.2" in few.out and "new  кринж" in few.out and "Model mood: not tested" in few.out
    many = cli("update", "ru", write_lines(Path("c.jsonl"), turned(150, 1000)), "--workers", 1)
    assert "Model mood: decayed" in many.out and "--retrain" in many.err
    again = cli("update", "ru", "c.jsonl", "--workers", 1)
    assert (again.code, again.out) == (0, "")
    assert "Nothing is new: the latest version is still ru.3." in again.err
    assert cli("update", "ru", "--only", "models", "--format", "json", "--workers", 1).json() == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda corpus: corpus.update("en"), "there is no snapshot 'en'"),
        (lambda corpus: corpus.snapshots.show("en.latest"), "there is no snapshot 'en.latest'"),
        (lambda corpus: corpus.update("ru", "missing.csv"), "no such file"),
        (lambda corpus: corpus.update("ru", keep=0), "at least 1"),
        (lambda corpus: corpus.update("ru", "a.jsonl", collection="b"), "only these collections"),
        (lambda corpus: corpus.snapshots.create("ru.latest"), "cannot end in"),
    ],
)
def test_bad_input_is_refused(lite, call, message):
    lite.ingest(posts("a.jsonl", 9))
    lite.snapshots.create("ru", collections="a", tagger="pymorphy")
    with pytest.raises(CorpusError, match=message):
        call(lite)
    assert names(lite) == ["ru"]


def test_a_new_snapshot_cannot_slip_into_a_line_whose_first_version_is_dropped(lite):
    lite.build(posts("a.jsonl", 9), "ru", **QUICK)
    lite.update("ru", posts("b.jsonl", 9, 30), keep=1)
    with pytest.raises(CorpusError, match="line of versions"):
        lite.build(posts("c.jsonl", 9, 60), "ru", **QUICK)
    assert names(lite) == ["ru.2"]


@pytest.mark.parametrize(
    "lexicon",
    [
        "! Словарь\n! Структура:\nабсурд, Noun, абсурд, negative, opinion\nрай земной, NG, рай земной, positive, fact\n",
        "хороший, 1\nплохой, -0.5\nужасный, negative\n",
    ],
)
def test_a_lexicon_is_not_taken_for_posts(lite, said, lexicon):
    lite.build(posts("in/a.jsonl", 30).parent, "ru", **QUICK)
    Path("in/words.txt").write_text(lexicon)
    with pytest.raises(CorpusError, match="corpus lexicon add"):
        lite.update("ru", "in/words.txt")
    assert not lite.update("ru", "in").changed
    assert any("words.txt: this is a lexicon" in line for line in said)
    assert rows(lite, "SELECT count(*) FROM tweets") == [(30,)]
    assert len(lite.lexicons.add("in/words.txt", "words")) == 1
