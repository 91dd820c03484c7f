"""A function as a filter rule."""

import tomllib
from pathlib import Path

import pytest

from corpus import Corpus, CorpusError
from tests.support.tweets import filler, id_of, many, rows, status


def advert(tweets):
    return tweets["text"].str.contains("скидка")


advert.version = "3"


@pytest.fixture
def posts(lines):
    return lines(*many(30), *(status(number, f"{filler(number)} скидка :)") for number in (30, 31)))


def build(corpus, posts, **options):
    return corpus.build(posts, "s", tagger="pymorphy", experiment=False, **options)


def rebuild(corpus, posts, folder):
    """Returns the exported recipe, once it has given its hash in a new database."""
    corpus.export("s", folder)
    with Corpus(f"{folder}.db", workers=1) as other:
        assert other.build(posts, "s", recipe=f"{folder}/recipe.toml", experiment=False).matches_recipe
        other.export("s", f"{folder}-again")
    recipe, again = (tomllib.loads(Path(name, "recipe.toml").read_text()) for name in (folder, f"{folder}-again"))
    assert recipe["rules"] == again["rules"]
    return recipe


def test_it_has_a_line_in_the_funnel_and_its_recipe_needs_no_code(corpus, posts):
    funnel = build(corpus, posts, rules=advert).funnel.set_index("step")["all"]
    assert funnel[["advert", "kept"]].tolist() == [2, 20]
    assert rows(corpus, "SELECT tweet FROM dropped_tweets WHERE rule = 'advert' ORDER BY tweet") == [(31,), (32,)]
    [rule] = rebuild(corpus, posts, "out")["rules"]
    assert (rule["name"], rule["version"], len(rule["dropped"])) == ("advert", "3", 2)
    assert "own rules: advert (version 3)" in Path("out/README.md").read_text()


def test_a_forgotten_tweet_loses_its_verdict_and_stays_out(corpus, posts):
    build(corpus, posts, rules=advert)
    corpus.forget([id_of(30)])
    recipe = rebuild(corpus, posts, "out")
    assert (len(recipe["rules"][0]["dropped"]), len(recipe["deleted"])) == (1, 1)


def test_a_tweet_that_it_drops_displaces_no_copy(lite, lines):
    lite.ingest(lines(status(0, f"{filler(0)} :)", "bot"), status(1, f"{filler(0)} :)"), status(2, f"{filler(2)} :(")))
    rules = {"bot": lambda tweets: tweets["author"] == "bot", "sad": lambda tweets: tweets["label"] == "negative"}
    funnel = lite.filter(rules=rules).set_index("step")["all"]
    assert funnel[["bot", "sad", "duplicate", "kept"]].tolist() == [1, 1, 0, 1]


def test_like_never_loses_the_rule_silently(cli, posts):
    Path("rules.py").write_text("def advert(tweets):\n    return tweets['text'].str.contains('скидка')\n")
    assert (
        cli("build", posts, "--name", "s", "--rule", "rules.py:advert", "--tagger", "pymorphy", "--no-experiment").code
        == 0
    )
    like = "--like", "s", "--format", "json"
    assert "Give it again with --rule FILE.py:advert" in cli("snapshot", "create", "a", *like).err
    assert cli("snapshot", "create", "a", *like, "--rule", "rules.py:advert").json()[0]["tweets"] == 20
    assert cli("snapshot", "create", "b", *like, "--without-rule", "advert").json()[0]["tweets"] == 22
    assert "Choose from: advert" in cli("snapshot", "create", "c", *like, "--without-rule", "spam").err
    Path("rules.py").write_text("def advert(tweets):\n    return tweets['id'] == 1\n")
    assert "was filtered by version" in cli("snapshot", "create", "c", *like, "--rule", "rules.py:advert").err
    assert "advert" in cli("filter", "--rule", "rules.py:advert").out


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (lambda tweets: [], "needs a name"),
        ({"duplicate": advert}, "has a line 'duplicate' already"),
        ([advert, advert], "has a line 'advert' already"),
        (5, "give a function"),
        ({"f": lambda tweets: tweets["label"]}, "answered 'positive' for tweet 1"),
        ({"f": lambda tweets: [1 / (tweet - 4) > 0 for tweet in tweets["id"]]}, "on tweet 4: ZeroDivisionError"),
    ],
)
def test_a_faulty_rule_freezes_nothing(lite, posts, rules, message):
    lite.ingest(posts)
    with pytest.raises(CorpusError, match=message):
        lite.snapshots.create("s", rules=rules)
    assert lite.snapshots.list().empty
