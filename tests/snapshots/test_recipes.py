import tomllib
from pathlib import Path

import pytest

from corpus import Corpus, CorpusError
from corpus.identity.export_keys import key_of
from tests.support import moods
from tests.support.tweets import id_of, many, rows, status, value, write_lines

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


def exported_recipe(corpus, name):
    """Exports a snapshot to out/, and returns its recipe."""
    corpus.export(name, "out", overwrite=True)
    return Path("out/recipe.toml").read_bytes()


def rebuilt_elsewhere(*files):
    """Builds the recipe in out/ in a new database. Returns whether the hash matches, and the recipe that this gives."""
    Path("elsewhere.db").unlink(missing_ok=True)
    name = tomllib.loads(Path("out/recipe.toml").read_text())["name"]
    with Corpus("elsewhere.db", workers=1) as other:
        built = other.build(files, name, recipe="out/recipe.toml", experiment=False)
        return built.matches_recipe, exported_recipe(other, name)


def test_a_recipe_stays_as_it_was_frozen_and_rebuilds(corpus):
    file = write_lines(Path("posts.jsonl"), many(30))
    corpus.ingest(file)
    corpus.tasks.create("task", "anna", size=20, hide_cues=True)
    tweets = [item.tweet for item in corpus.tasks.items("task", "anna")[0]]
    for tweet in tweets[:10]:
        corpus.tasks.annotate("task", "anna", tweet, ("positive", "negative", "skip")[tweet % 3])
    for name, labels in {"gold": "task", "distant": "distant", "mix": ["task", "distant"]}.items():
        corpus.snapshots.create(name, labels=labels, tagger="pymorphy")
    frozen = {name: exported_recipe(corpus, name) for name in ("gold", "distant", "mix")}

    later = [
        lambda: [corpus.tasks.annotate("task", "anna", tweet, "neutral") for tweet in tweets[5:]],
        lambda: corpus.ingest([record | {"label": "neutral"} for record in many(30)], labels="others"),
        lambda: corpus.ingest(file, labels="renamed", keep="lang"),
        lambda: corpus.labellers.set("task", origin="model"),
        lambda: corpus.tasks.drop("task", discard_labels=True),
        corpus.prune,
    ]
    for change in later:
        change()
        assert {name: exported_recipe(corpus, name) for name in frozen} == frozen
    for name, recipe in frozen.items():
        exported_recipe(corpus, name)
        assert rebuilt_elsewhere(file) == (True, recipe)


def test_a_recipe_carries_what_was_withdrawn_and_labels_that_its_files_do_not_give(lite, lines):
    file = write_lines(Path("posts.jsonl"), [record | {"label": "positive"} for record in many(9)])
    lite.ingest(file, labels="gpt", origin="model")
    lite.snapshots.create("plain", labels="gpt", collections="posts", tagger="pymorphy")
    plain = exported_recipe(lite, "plain")
    assert tomllib.loads(plain.decode())["labellers"] == [{"name": "gpt", "kind": "imported", "origin": "model"}]
    assert rebuilt_elsewhere(file) == (True, plain)

    lite.ingest(lines({"delete": {"status": {"id_str": str(id_of(0))}}}))
    lite.forget(id_of(1))
    lite.ingest([many(3)[2] | {"label": "negative"}], labels="gpt", replace_labels=True)
    assert lite.snapshots.create("mended", like="plain").classes["all"].tolist() == [6, 1]
    exported_recipe(lite, "mended")
    assert rebuilt_elsewhere(file)[0]


def test_a_rebuild_holds_out_what_people_labelled_here_unless_told_not_to(lite):
    file = write_lines(Path("posts.jsonl"), many(30))
    lite.ingest(file)
    lite.labellers.annotate("me", {1: "neutral"})
    lite.snapshots.create("v1", tagger="pymorphy")
    exported_recipe(lite, "v1")
    lite.labellers.annotate("me", {2: "neutral"})
    built = lite.build(file, "v2", recipe="out/recipe.toml", experiment=False)
    assert not built.matches_recipe and "1 more tweets were held out" in built.warnings[-1]
    assert lite.build(file, "v3", recipe="out/recipe.toml", experiment=False, held_out=False).matches_recipe


def test_whatever_is_given_with_like_replaces_the_recipes_value(cli, lite):
    lite.ingest(many(30) + many(30, 300)[::3])
    lite.labellers.annotate("me", {1: "neutral"})
    lite.snapshots.create("old", balance=True, held_out=False, near_copies=0.9, tagger="pymorphy")

    def filters(*options):
        name = f"new{len(lite.snapshots.list())}"
        [snapshot] = cli("snapshot", "create", name, "--like", "old", *options, "--format", "json").json()
        stored = snapshot["recipe"]["filters"]
        return stored["balance"], stored["held_out"], stored["near_copies"]

    assert filters() == (True, False, 0.9)
    assert filters("--held-out") == (True, True, 0.9)
    assert filters("--no-balance", "--near-copies", "0.7") == (False, False, 0.7)
    assert lite.snapshots.create("api", like="old", balance=False).classes["all"].tolist() == [20, 10]


@pytest.mark.parametrize(("correction", "expected"), [("neutral", [20, 20, 5]), ("positive", [20, 20])])
def test_balancing_keeps_peoples_corrections_and_no_stray_class_sets_the_size(lite, correction, expected):
    lite.ingest(many(60) + many(180, 300)[::3])
    lite.snapshots.create("v1", balance=True, tagger="pymorphy")
    corrected = dict.fromkeys(range(61, 66), correction)
    lite.labellers.annotate("review", corrected)
    sizes = lite.snapshots.create("v2", like="v1", labels=["review", "distant"]).classes["all"].tolist()
    assert sizes == expected
    assert dict(rows(lite, "SELECT tweet, label FROM snapshot_tweets WHERE origin = 'people'")) == corrected


def test_a_dropped_labellers_labels_hold_nothing_out_in_a_rebuild(lite):
    Path("a.csv").write_text("text,label\n" + "".join(f"{moods.said(n)} :),positive\n" for n in range(20)))
    lite.ingest("a.csv", labels="gpt", origin="model")
    lite.labellers.drop("gpt")
    lite.snapshots.create("s", tagger="pymorphy")
    exported_recipe(lite, "s")
    assert rebuilt_elsewhere()[0]


def test_labels_that_came_back_by_key_are_read_after_their_tweets(lite):
    Path("posts.csv").write_text("text\n" + "".join(f"{moods.said(n)} :)\n" for n in range(20)))
    lite.build("posts.csv", "s", **QUICK)
    members = rows(lite, "SELECT t.digest, s.clean_text FROM snapshot_tweets s JOIN tweets t ON t.text = s.text")
    answers = "".join(f"{key_of(digest)},{text},negative\n" for digest, text in members)
    Path("answers.csv").write_text(f"key,text,label\n{answers}")
    lite.ingest("answers.csv", labels="gold")
    lite.snapshots.create("g", labels="gold", tagger="pymorphy")
    exported_recipe(lite, "g")
    assert rebuilt_elsewhere()[0]


def test_a_snapshot_like_a_rebuilt_one_keeps_out_what_the_recipe_did(lite, db):
    write_lines(Path("a.jsonl"), many(12))
    lite.ingest("a.jsonl")
    lite.labellers.annotate("reader", {1: "neutral"})
    lite.forget(numbers=2)
    published = lite.snapshots.create("v1", tagger="pymorphy")
    lite.export("v1", "out")

    with Corpus(db if "://" in str(db) else "other.db", workers=1) as other:

        def first_members(name, **options):
            other.snapshots.create(name, **options)
            members = rows(other, f"SELECT tweet FROM snapshot_tweets WHERE snapshot = '{name}' AND tweet < 5")
            return sorted(tweet for (tweet,) in members)

        other.build("a.jsonl", "again", recipe="out/recipe.toml", experiment=False)
        assert other.snapshots.create("same", like="again").content_hash == published.content_hash
        assert first_members("narrow", like="again", where="id > 2") == [4]
        assert first_members("wide", like="narrow", where="id > 0") == [4]
        assert first_members("unguarded", like="again", held_out=False) == [1, 4]
        other.labellers.annotate("mine", {1: "neutral", 2: "neutral"})
        assert first_members("corrected", like="again", labels=["mine", "distant"]) == [1, 4]

        other.ingest([status(77, f"RT @kot: {many(12)[0]['text']}")])
        other.snapshots.create("later", like="again")
        assert rows(other, "SELECT count(*) FROM snapshot_tweets WHERE snapshot = 'later' AND tweet > 12") == [(0,)]
