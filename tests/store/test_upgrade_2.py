"""The databases, model file and recipes that the release with the format senticorpus_2 made."""

import tomllib
from pathlib import Path

import pytest

from corpus import Corpus, CorpusError
from corpus.text.folding import wording
from tests.support import platform_files, released_2
from tests.support.old_databases import RELEASED, put_in_place
from tests.support.platform_files import post
from tests.support.platforms import files_holding, stored_texts, written
from tests.support.released import verdicts
from tests.support.tweets import rows, run_sql, value


@pytest.fixture
def expected(db):
    released_2.write_inputs()
    platform_files.write_sound_files()
    platform_files.write_misread_files()
    return put_in_place(db, "senticorpus_2")


@pytest.fixture
def upgraded(db, expected, said):
    assert Corpus.upgrade(db) == ("senticorpus_2", "senticorpus_3")
    with Corpus(db, workers=1, say=said.append) as corpus:
        yield corpus


def test_all_that_was_stored_reads_the_same_and_has_its_origin(upgraded, expected):
    assert released_2.facts(upgraded) == expected
    assert all(upgraded.snapshots.verify(name)["intact"][0] for name in upgraded.snapshots.list()["name"])
    origins = {"distant": "rule", "checked": "people", "imported": "unknown", "round": "people", "guessed": "model"}
    assert dict(rows(upgraded, "SELECT name, origin FROM labellers")) == origins
    peoples = "SELECT snapshot, count(*) FROM snapshot_tweets WHERE origin = 'people' GROUP BY 1"
    assert dict(rows(upgraded, peoples)) == {"gold": 11, "mix": 11}
    assert rows(upgraded, "SELECT test, against FROM scores ORDER BY id") == [
        ("ru", "rule"),
        ("ru", "rule"),
        ("gold", "people"),
    ]


def test_a_file_that_it_ingested_adds_no_second_copy_and_nobody_who_was_forgotten(upgraded):
    before = stored_texts(upgraded)
    files = [
        "posts.tsv",
        *platform_files.write_sound_files(),
        *platform_files.write_misread_files(),
        *platform_files.write_files_of_the_forgotten(),
    ]
    for _ in range(2):
        tallies = upgraded.ingest(files)
        upgraded.ingest(platform_files.write_private_chat(), private_chats=True)
        assert tallies["rejected"].sum() == 2 and stored_texts(upgraded) == before
    grown = Path("forum.csv").read_text() + "43,gone,Пишу снова\n44,pavel,Новая запись\n"
    upgraded.ingest(written("forum.csv", grown))
    assert stored_texts(upgraded) == sorted([*before, "Новая запись"])
    assert all(upgraded.snapshots.verify(name)["intact"][0] for name in ("platforms", "misread"))


def test_forgetting_in_it_takes_forwards_and_no_one_elses_post(upgraded):
    before = stored_texts(upgraded)
    upgraded.forget(authors="olga", author_ids=["user5", "user6"])
    gone = [post(number) for number in (0, 9, 14, 14, 15)]
    assert sorted([*stored_texts(upgraded), *gone]) == before
    assert upgraded.ingest("chats.csv")[["stored", "known", "rejected"]].to_numpy().tolist() == [[0, 1, 1]]


def test_its_models_are_known_by_content_and_by_what_they_trained_on(upgraded):
    upgraded.predict(model="passed_on", where="id = 1", save="guessed")
    assert value(upgraded, "SELECT count(*) FROM labels WHERE labeller = 'guessed'") == 340
    with pytest.raises(CorpusError, match="another model's labels"):
        upgraded.predict(model="by_experiment", where="id = 1", save="guessed")
    trained = "SELECT min(author) FROM snapshot_tweets WHERE snapshot = 'ru' AND split = 'train' AND label = 'positive'"
    upgraded.forget(authors=value(upgraded, trained))
    assert upgraded.models.list().empty


@pytest.mark.parametrize("name", ["ru", "platforms", "gold", "mix", "held"])
def test_its_snapshots_give_recipes_that_rebuild_elsewhere(upgraded, name):
    upgraded.tasks.drop("round", discard_labels=True)
    upgraded.export(name, "out")
    with Corpus("elsewhere.db", workers=1) as other:
        assert other.build([], name, recipe="out/recipe.toml", experiment=False).matches_recipe


def test_a_second_version_gets_todays_defaults(upgraded):
    assert upgraded.snapshots.create("again", like="ru").recipe["filters"]["near_copies"] == 0.7


@pytest.mark.parametrize("name", ["ru", "platforms", "gold"])
def test_its_recipes_rebuild_their_hashes_and_give_recipes_that_do(lite, name):
    released_2.write_inputs()
    platform_files.write_sound_files()
    recipe = RELEASED / f"senticorpus_2.{name}.toml"
    built = lite.build([], name, recipe=recipe, experiment=False)
    assert built.content_hash == tomllib.loads(recipe.read_text())["content_hash"]
    assert lite.snapshots.verify(name)["intact"][0]
    lite.export(name, "out")
    with Corpus("elsewhere.db", workers=1) as other:
        assert other.build([], name, recipe="out/recipe.toml", experiment=False).matches_recipe


def test_where_a_mended_fault_changes_a_corpus_the_rebuild_says_so(lite):
    built = lite.build(
        platform_files.write_misread_files(),
        "misread",
        recipe=RELEASED / "senticorpus_2.misread.toml",
        experiment=False,
    )
    assert not built.matches_recipe and "faults that are mended since" in built.warnings[-1]
    assert {post(9), post(10)} <= {text for (text,) in rows(lite, "SELECT text FROM snapshot_tweets")}


def test_its_model_file_answers_as_it_did(upgraded, expected):
    upgraded.models.load(RELEASED / "senticorpus_2.model.zip", "from_file")
    assert verdicts(upgraded, "from_file") == expected["mood"]


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_the_upgrade_drops_postgres_samples_and_keeps_analysts_views(db, expected):
    view = "CREATE VIEW mine WITH (security_barrier) AS SELECT author, text FROM tweets WHERE text LIKE '%:)'"
    run_sql(db, view, "CREATE VIEW on_mine AS SELECT count(*) FROM mine", "ANALYZE")
    sampled = "SELECT count(*) FROM pg_stats s WHERE s::text LIKE '%olga%'"
    count = run_sql(db, "SELECT * FROM on_mine")
    assert run_sql(db, sampled) != [(0,)]
    Corpus.upgrade(db)
    assert run_sql(db, "ANALYZE", sampled) == [(0,)]
    assert run_sql(db, "SELECT * FROM on_mine") == count
    assert run_sql(db, "SELECT reloptions FROM pg_class WHERE relname = 'mine'") == [(["security_barrier=true"],)]
    with pytest.raises(CorpusError, match="immutable"):
        run_sql(db, "UPDATE tweets SET text = 'иное'")
    with Corpus(db, workers=1) as corpus:
        corpus.forget(authors="olga")
    assert files_holding(db, "olga") == []


@pytest.mark.parametrize(
    ("as_stored", "as_read_today"),
    [
        ("<p>Снова &amp; снова<br />дождь</p>", "Снова & снова\nдождь"),
        ('{"takeoutSegments":[{"text":"Nice one\\nthanks"}]}', "Nice one\nthanks"),
        ('["\\u0434\\u0430 :)"]', "да :)"),
    ],
)
def test_a_misread_text_is_known_by_its_wording(as_stored, as_read_today):
    assert wording(as_stored) == wording(as_read_today) != wording("Nice two")


def test_posts_that_it_stored_under_one_number_are_told_apart(upgraded):
    with pytest.raises(CorpusError, match="6@igor, 6@olga"):
        upgraded.forget(6)
    upgraded.forget("6@olga")
    assert {post(9), post(10)} & set(stored_texts(upgraded)) == {post(10)}


def test_its_files_keep_their_platform_and_what_is_forgotten_now_stays_out_of_a_changed_one(upgraded):
    assert upgraded.ingest("chats.csv", platform="telegram")["stored"].sum() == 0
    upgraded.forget(value(upgraded, f"SELECT post_id FROM tweets WHERE text LIKE '%{post(12)[:30]}%'"))
    upgraded.ingest(written("later.json", Path("mastodon.json").read_text() + "\n"))
    assert not any(post(12)[:30] in text for text in stored_texts(upgraded))


def test_a_table_that_has_grown_since_gives_a_recipe_that_rebuilds_elsewhere(upgraded):
    grown = written("grown.csv", Path("forum.csv").read_text() + f'44,pavel,"{post(3)} опять"\n')
    upgraded.build(grown, "grown", tagger="pymorphy", experiment=False)
    upgraded.export("grown", "out")
    with Corpus("elsewhere.db", workers=1) as other:
        assert other.build([], "grown", recipe="out/recipe.toml", experiment=False).matches_recipe


def test_its_recipe_asks_for_a_new_database_where_its_files_are_stored_as_they_are_read_today(lite):
    files = platform_files.write_sound_files()
    lite.ingest(files)
    built = lite.build(files, "platforms", recipe=RELEASED / "senticorpus_2.platforms.toml", experiment=False)
    assert not built.matches_recipe and any("in a new database" in warning for warning in built.warnings)


def test_its_recipe_rebuilds_from_a_folder_that_holds_other_files_too(lite):
    Path("inputs").mkdir()
    for name in [*platform_files.write_sound_files(), written("accounts.txt", "one\ntwo\n")]:
        Path(name).rename(Path("inputs", name))
    assert lite.build("inputs", "p", recipe=RELEASED / "senticorpus_2.platforms.toml", experiment=False).matches_recipe
