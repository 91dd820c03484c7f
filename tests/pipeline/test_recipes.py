import tomllib
from pathlib import Path

import pytest

from corpus import Corpus, CorpusError
from tests.support import moods
from tests.support.tweets import value, write_lines

QUICK = {"tagger": "pymorphy", "experiment": False}


@pytest.fixture
def published(lite, tmp_path):
    """A corpus with its own cues, accounts, filters and reading options."""
    write_lines(tmp_path / "a.jsonl", moods.with_cues(150))
    Path("b.csv").write_text("что,как\n" + "".join(f"{moods.said(n)} кошмар,0\n" for n in range(900, 910)))
    Path("cues.tsv").write_text(":)\tpositive\n:(\tnegative\nавтобус\tnegative\n")
    lite.ingest(tmp_path / "a.jsonl")
    lite.ingest("b.csv", columns={"text": "что", "label": "как"}, label_map={"0": "negative"})
    lite.label(cues="cues.tsv", news_accounts=["user2", "user5"])
    lite.labellers.annotate("fixes", {1: "negative", 4: "skip"})
    options = {"min_length": 30, "max_per_author": 3, "where": "author IS NULL OR author <> 'user7'"}
    made = lite.snapshots.create("v1", labels=["fixes", "imported", "distant"], tagger="pymorphy", **options)
    lite.export("v1", "out")
    return made


def test_a_recipe_rebuilds_the_same_hash_and_leaves_other_labellers_alone(published, db, tmp_path):
    assert str(tmp_path) not in Path("out/recipe.toml").read_text()
    with Corpus(db if "://" in str(db) else "other.db", workers=1) as other:
        other.build(moods.with_cues(30, 5000), "unrelated", **QUICK)
        before = other.labellers.cues("distant")
        for files in (["b.csv", "a.jsonl"], []):
            built = other.build(files, "again", recipe="out/recipe.toml", experiment=False)
            assert built.matches_recipe and built.content_hash == published.content_hash
        assert other.labellers.cues("distant").equals(before) and len(other.labellers.list()) == 4


def test_a_rebuild_names_the_input_that_differs_and_fails(published, cli):
    write_lines(Path("a.jsonl"), moods.with_cues(140))
    result = cli("build", "a.jsonl", "--recipe", "out/recipe.toml", "--name", "x", "--db", "new.db", "--no-experiment")
    assert result.code == 1
    assert "a.jsonl differs from the recipe's a.jsonl" in result.out and "b.csv was not given" in result.out
    for option in ("--balance", "--tagger=pymorphy"):
        assert "takes no such option" in cli("build", "--recipe", "out/recipe.toml", "--name", "y", option).err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("author IS NULL OR", "1=1); DELETE FROM labels; SELECT (1 OR", "condition"),
        ("min_length = 30", 'min_length = "long"', "Expected `int"),
        ("min_length", "min_lenght", "no option 'min_lenght'"),
        ("format = 2", "format = [", "cannot be read as a recipe"),
        ('tagger = "pymorphy"', 'tagger = "os.system"', "tagger"),
    ],
)
def test_a_recipe_is_only_data(published, lite, old, new, message):
    Path("bad.toml").write_text(Path("out/recipe.toml").read_text().replace(old, new, 1))
    labels = value(lite, "SELECT count(*) FROM labels")
    with pytest.raises(CorpusError, match=message):
        lite.build([], "bad", recipe="bad.toml")
    assert value(lite, "SELECT count(*) FROM labels") == labels


def test_like_follows_the_old_recipe_on_what_is_stored_now(published, lite):
    lite.label(ignore_cues=[":("])
    assert lite.snapshots.create("same", like="v1").content_hash == published.content_hash
    lite.ingest([{"text": f"{moods.said(3000)} :("}])
    grown = lite.snapshots.create("v2", like="v1")
    assert grown.recipe["filters"] == published.recipe["filters"] and grown.recipe["tagging"]["tagger"] == "pymorphy"
    assert lite.snapshots.diff("v1", "v2").groupby("change")["tweets"].sum()["added"] == 1
    assert lite.snapshots.create("v3", like="v1", tagger="context").recipe["tagging"]["tagger"] == "context"
    lite.export("v2", "out2")
    assert tomllib.loads(Path("out2/recipe.toml").read_text())["content_hash"] == grown.content_hash
