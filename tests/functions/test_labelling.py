"""A function as a labeller."""

import re
from pathlib import Path

import pandas as pd
import pytest

from corpus import Corpus, CorpusError
from tests.support.tweets import id_of, many, rows, value


class Keywords:
    """Labels two tweets in three, and remembers which it was shown."""

    def __init__(self, fails_on=None, error=ValueError):
        self.seen = []
        self.fails_on = fails_on
        self.error = error

    def __call__(self, tweets):
        if self.fails_on in tweets["id"].tolist():
            raise self.error("no luck")
        self.seen += tweets["id"].tolist()
        return [
            "positive" if "отлично" in text else "Negative" if "ужасно" in text else None for text in tweets["text"]
        ]


def labels(corpus):
    return dict(rows(corpus, "SELECT tweet, label FROM labels WHERE labeller = 'kw'"))


def test_it_sees_each_tweet_once_even_one_that_it_passed_over(corpus, lines):
    corpus.ingest(lines(*many(9)))
    function = Keywords()
    first = corpus.label("kw", function=function, limit=6).iloc[0]
    assert first[["kind", "origin", "positive", "negative"]].tolist() == ["function", "rule", 2, 2]
    assert first[["newly_read", "passed_over", "left"]].tolist() == [6, 2, 3]
    corpus.ingest(lines(*many(3, start=9)))
    assert corpus.label("kw", function=function)["newly_read"].item() == 6
    assert corpus.label("kw", function=function)["newly_read"].item() == 0
    assert function.seen == list(range(1, 13))


def test_it_takes_a_selection(lite, lines):
    lite.ingest(lines(*many(6)), collection="old")
    lite.ingest(lines(*many(6, start=6)), collection="new")
    lite.snapshots.create("s", collections="old", tagger="pymorphy")
    function = Keywords()
    assert lite.label("kw", function=function, collections="new", dry_run=True)["tweets"].item() == 6
    lite.label("kw", function=function, collections="new", where="id > 10")
    lite.label("kw", function=function, snapshot="s")
    assert function.seen == [11, 12, 1, 2, 4, 5]


def test_an_exception_names_its_tweet_and_loses_nothing(corpus, lines):
    corpus.ingest(lines(*many(12)))
    with pytest.raises(CorpusError, match=r"on tweet 8: ValueError: no luck \(test_labelling.py, line") as raised:
        corpus.label("kw", function=Keywords(fails_on=8), batch_size=5)
    assert isinstance(raised.value.__cause__, ValueError)
    mended = Keywords()
    corpus.label("kw", function=mended)
    assert mended.seen == [8, 9, 10, 11, 12]
    assert len(labels(corpus)) == 8


def test_an_interrupted_run_keeps_its_batches(corpus, lines):
    corpus.ingest(lines(*many(12)))
    with pytest.raises(KeyboardInterrupt):
        corpus.label("kw", function=Keywords(fails_on=8, error=KeyboardInterrupt), batch_size=5)
    assert list(labels(corpus)) == [1, 2, 4, 5]


def test_a_failure_of_the_whole_batch_stops_it_too(lite, lines):
    lite.ingest(lines(*many(3)))
    with pytest.raises(CorpusError, match="3 tweets that begin with tweet 1, though on none of them alone"):
        lite.label("kw", function=lambda tweets: ["neutral"] if len(tweets) == 1 else 1 / 0)
    assert len(labels(lite)) == 3


def test_an_unknown_label_names_its_tweet_and_the_others_are_kept(corpus, lines):
    corpus.ingest(lines(*many(3)))
    with pytest.raises(CorpusError, match="gave tweet 2 the label 'happy'"):
        corpus.label("kw", function=lambda tweets: ["positive", "happy", "neutral"])
    assert labels(corpus) == {1: "positive", 3: "neutral"}


@pytest.mark.parametrize(
    "function",
    [
        lambda tweets: pd.Series([float("nan"), "joy"], index=[1, 0]),
        lambda tweets: pd.Series(["joy", pd.NA], index=tweets["id"]),
        lambda tweets: pd.Series([None, "joy"], index=tweets["id"][::-1]),
        lambda tweets: (label for label in ["joy", None]),
        lambda tweets: tweets.pop("id").map({1: "joy"}).to_numpy(),
    ],
)
def test_answers_may_come_in_any_sequence(lite, lines, function):
    lite.ingest(lines(*many(2)))
    counts = lite.label("kw", function=function, classes="joy,anger", origin="model")
    assert labels(lite) == {1: "joy"}
    assert counts[["origin", "own_classes"]].iloc[0].tolist() == ["model", "1 joy, 0 anger"]


@pytest.mark.parametrize(
    "returned", [None, "ab", {1: "neutral", 2: "neutral"}, ["neutral"], pd.DataFrame({"a": [1, 2]})]
)
def test_other_returns_are_refused(lite, lines, returned):
    lite.ingest(lines(*many(2)))
    with pytest.raises(CorpusError, match=r"must (return|answer)"):
        lite.label("kw", function=lambda tweets: returned)


def test_a_series_that_does_not_say_whose_its_answers_are_is_refused(lite):
    lite.ingest(many(3))
    with pytest.raises(CorpusError, match="index does not say"):
        lite.label("kw", function=lambda tweets: tweets.groupby("text")["id"].first().map({1: "positive"}))


def test_a_function_of_one_text_is_told_what_it_gets(lite):
    lite.ingest(many(1))
    with pytest.raises(CorpusError, match="given a DataFrame of many tweets"):
        lite.label("kw", function=lambda text: text.lower())


def test_counts_are_numbers_even_where_a_batch_has_none(lite):
    lite.ingest([{"text": "без чисел"}])
    lite.label("kw", function=lambda tweets: ["neutral" if tweets["retweets"].dtype == "Int64" else None])
    assert labels(lite) == {1: "neutral"}


def test_a_new_version_that_gives_no_label_before_it_fails_costs_nothing(corpus):
    corpus.ingest(many(3))
    corpus.label("kw", function=Keywords())
    with pytest.raises(CorpusError, match="'pos'"):
        corpus.label("kw", function=lambda tweets: [None, "pos", None], version="2", replace_labels=True)
    assert labels(corpus) == {1: "positive", 2: "negative"}


def test_a_dry_run_waits_for_no_writer(corpus, db):
    def refuse(message):
        raise AssertionError(message)

    corpus.ingest(many(3))
    with corpus._store.writing(), Corpus(db, workers=1, say=refuse) as other:
        assert other.label("kw", function=Keywords(), dry_run=True)["tweets"].tolist() == [3]


def test_another_version_neither_mixes_nor_deletes_unasked(corpus, lines):
    corpus.ingest(lines(*many(6)))
    corpus.label("kw", function=Keywords())
    before = labels(corpus)
    for change in ({"version": "2"}, {"classes": "joy,anger"}, {"function": lambda tweets: []}):
        with pytest.raises(CorpusError, match=r"6 tweets .* --replace-labels"):
            corpus.label("kw", **{"function": Keywords()} | change)
    with pytest.raises(CorpusError, match="labeller set kw --origin model"):
        corpus.label("kw", function=Keywords(), origin="model")
    with pytest.raises(CorpusError, match="no luck"):
        corpus.label("kw", function=Keywords(fails_on=1), version="2", replace_labels=True)
    assert labels(corpus) == before

    second = Keywords()
    corpus.label("kw", function=second, version="2", replace_labels=True, limit=1)
    assert labels(corpus) == {1: "positive"}
    corpus.label("kw", function=second, version="2", replace_labels=True)
    assert second.seen == [1, 2, 3, 4, 5, 6]


def test_forgetting_and_dropping_reach_what_was_passed_over(corpus, lines):
    corpus.ingest(lines(*many(6)))
    corpus.label("kw", function=Keywords())
    corpus.forget([id_of(0), id_of(2)])
    assert rows(corpus, "SELECT tweet FROM _passed_over") == [(6,)]
    assert corpus.label("kw", function=Keywords())["newly_read"].item() == 0
    corpus.labellers.drop("kw")
    assert value(corpus, "SELECT count(*) FROM _passed_over") == 0


def test_a_recipe_holds_its_name_version_and_labels(corpus, lines):
    posts = lines(*many(30))
    corpus.ingest(posts)
    corpus.label("kw", function=Keywords(), version="2027a")
    frozen = corpus.snapshots.create("s", labels="kw", tagger="pymorphy")
    corpus.export("s", "out")
    assert 'function = "Keywords"\nversion = "2027a"' in Path("out/recipe.toml").read_text()
    with Corpus("other.db", workers=1) as other:
        assert other.build(posts, "s", recipe="out/recipe.toml", experiment=False).matches_recipe
        assert other.snapshots.show("s").description["labels"] == frozen.description["labels"]


def test_the_command_runs_the_docs_keyword_rule_and_notices_an_edit(cli, lines, root):
    code = re.search(r"```python\n(.*?)```", (root / "docs" / "labellers.md").read_text(), re.DOTALL)[1]
    Path("keywords.py").write_text(code)
    cli("ingest", lines(*many(6)))
    command = "label", "--name", "kw", "--function", "keywords.py:by_keyword", "--format", "json"
    [counts] = cli(*command).json()
    assert (counts["positive"], counts["negative"], counts["passed_over"]) == (2, 2, 2)
    assert "has changed" not in cli(*command).err
    Path("keywords.py").write_text(code.replace("отлично", "славно"))
    assert "has changed, but its version is still 1" in cli(*command).err
    assert "needs its --function each time" in cli("label", "--name", "kw").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--name kw --function f.py", "FILE.py:NAME"),
        ("--name kw --function none.py:f", "there is no file none.py"),
        ("--name kw --function f.py:g", "has no function 'g'"),
        ("--name kw --function broken.py:f", "could not be loaded: SyntaxError"),
        ("--name kw --function f.py:f", "failed on tweet 1: SystemExit: 3 (f.py, line 2)"),
        ("--function f.py:f", "--name NAME"),
        ("--name distant --function f.py:f", "taken by distant"),
        ("--name kw --function f.py:f --kind quiet", "--kind goes only with"),
        ("--name kw --function f.py:f --llm-model m", "--llm-model goes only with --llm"),
        ("--name kw --function f.py:f --limit 0", "--limit must be"),
        ("--name kw --function f.py:f --where nonsense", "the condition on tweets"),
        ("--limit 5", "--limit goes only with --function or --llm"),
    ],
)
def test_bad_input(cli, lines, arguments, message):
    Path("f.py").write_text("def f(tweets):\n    raise SystemExit(3)\n")
    Path("broken.py").write_text("def f(:\n")
    cli("ingest", lines(*many(2)))
    result = cli("label", *arguments.split())
    assert result.code == 1
    assert message in result.err
