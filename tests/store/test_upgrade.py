"""Databases that the release with the format senticorpus_1 made from the bundled sample."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from corpus import Corpus, CorpusError
from tests.support.old_databases import put_in_place
from tests.support.released import QUERIES, facts, write_sample_with_ids
from tests.support.tweets import rows, run_sql, status, value

# Killed when the upgrade has changed the tables, and has yet to make the views.
KILLED = """
import os, sys
from corpus import Corpus
from corpus.migrations import relations_2
relations_2.create_views = lambda: os.kill(os.getpid(), 9)
Corpus.upgrade(sys.argv[1])
"""


@pytest.fixture
def expected(db):
    return put_in_place(db, "senticorpus_1")


def alembic(root, db, *arguments):
    command = [sys.executable, "-m", "alembic", *arguments]
    return subprocess.run(command, cwd=root, env=os.environ | {"CORPUS_DB": db}, capture_output=True, text=True)


def test_an_upgrade_that_is_killed_leaves_it_old_and_the_next_makes_it_whole(db, expected, lines):
    assert subprocess.run([sys.executable, "-c", KILLED, db]).returncode == -9
    with pytest.raises(CorpusError, match="corpus db upgrade"):
        Corpus(db)
    assert run_sql(db, "SELECT count(*) FROM members")[0][0] > 320
    not_forgotten = f"{QUERIES['tweets']} WHERE text IS NOT NULL ORDER BY id"
    before = run_sql(db, not_forgotten)
    assert Corpus.upgrade(db) == ("senticorpus_1", "senticorpus_3")
    assert run_sql(db, not_forgotten) == before
    with Corpus(db, workers=1) as corpus:
        # That release left a forgotten tweet's id in its row, and the upgrade takes it away.
        assert value(corpus, "SELECT count(*) FROM tweets WHERE text IS NULL AND tweet_id IS NULL") == 1
        assert facts(corpus) | {"tweets": None} == expected | {"tweets": None}
        assert corpus.snapshots.verify("ru")[["intact", "erased", "deleted"]].to_numpy().tolist() == [[True, 1, 1]]
        assert value(corpus, "SELECT count(*) FROM snapshot_tweets WHERE snapshot = 'ru'") == 318
        assert value(corpus, "SELECT count(*) FROM tweets WHERE post_id = cast(tweet_id AS text)") == 349
        assert value(corpus, "SELECT min(majority_f1) FROM scores") > 0.15
        # The bans hold, and an old file adds no row.
        again = corpus.ingest([write_sample_with_ids(), lines(status(1, "новое", "banned_author"))])
        assert again[["stored", "rejected"]].to_numpy().tolist() == [[0, 1], [0, 1]]
        assert rows(corpus, "SELECT count(*) FROM sources WHERE name LIKE '%posts.tsv'") == [(1,)]
        assert not corpus.search("спасибо").empty
        first = value(corpus, "SELECT min(tweet) FROM snapshot_tweets WHERE snapshot = 'early'")
        assert corpus.forget(value(corpus, f"SELECT tweet_id FROM tweets WHERE id = {first}"))["models"][0] == 3
        assert value(corpus, "SELECT count(*) FROM tweets WHERE text IS NULL AND tweet_id IS NOT NULL") == 0


def test_pruning_spares_what_was_tagged_on_request(db, expected):
    Corpus.upgrade(db)
    with Corpus(db) as corpus:
        tagged = "SELECT count(DISTINCT tweet) FROM tweet_tokens WHERE tagger = 'pymorphy'"
        assert (before := value(corpus, tagged)) > value(corpus, "SELECT tweets FROM snapshots WHERE name = 'quick'")
        corpus.prune()
        assert value(corpus, tagged) == before


def test_a_model_of_that_release_goes_only_with_a_tweet_that_it_trained_on(db, expected):
    Corpus.upgrade(db)
    with Corpus(db, workers=1) as corpus:
        trained = "SELECT train_size FROM scores WHERE protocol = '{}'"
        for model, protocol in (("on_splits", "splits"), ("across", "across")):
            size = corpus.models.test(model, "ru")["train_size"][0]
            assert size == value(corpus, trained.format(protocol)) + 1  # nothing says that a notice came before it
        late = """SELECT min(tweet_id) FROM snapshot_tweets m JOIN tweets t ON t.id = m.tweet
            WHERE snapshot = 'ru' AND split = 'test' AND m.created_at > '2015-01-01'"""
        corpus.forget(value(corpus, late))
        assert set(corpus.models.list()["name"]) == {"context", "pymorphy", "on_splits"}


def test_a_second_version_of_an_old_snapshot_keeps_its_labeller(db, expected):
    Corpus.upgrade(db)
    with Corpus(db, workers=1) as corpus:
        corpus.snapshots.create("again", like="quick")
        assert rows(corpus, "SELECT name FROM labellers WHERE kind = 'distant'") == [("distant",)]


def test_an_analysts_view_of_notices_goes_on_working(db, expected, lines):
    run_sql(db, "CREATE VIEW mine AS SELECT tweet_id, ':kept' AS mark FROM notices WHERE reason LIKE 'del%'")
    Corpus.upgrade(db)
    with Corpus(db, workers=1) as corpus:
        corpus.ingest(lines({"delete": {"status": {"id_str": "77"}}}))
        assert rows(corpus, "SELECT mark FROM mine") == [(":kept",)] * 2


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_a_view_that_cannot_be_kept_is_named(db, expected):
    run_sql(db, "CREATE VIEW mine AS SELECT * FROM tokens")
    with pytest.raises(CorpusError, match="view mine depends on table tokens"):
        Corpus.upgrade(db)


def test_alembic_upgrades_checks_and_generates(db, expected, root, tmp_path):
    assert alembic(root, db, "upgrade", "head").returncode == 0
    assert "No new upgrade operations" in alembic(root, db, "check").stdout
    with Corpus(db) as corpus:
        assert value(corpus, "SELECT count(*) FROM withdrawn_tweets") == 2
    run_sql(db, "ALTER TABLE gaps DROP COLUMN until")
    assert alembic(root, db, "check").returncode != 0
    (tmp_path / "versions").mkdir()
    settings = (root / "alembic.ini").read_text().replace("%(here)s", str(root))
    places = os.pathsep.join([str(root / "migrations" / "versions"), str(tmp_path / "versions")])
    Path("alembic.ini").write_text(f"{settings}version_locations = {places}\n")
    made = alembic(tmp_path, db, "revision", "--autogenerate", "-m", "until", "--version-path", "versions")
    assert made.returncode == 0, made.stderr
    assert "op.add_column('gaps', sa.Column('until', sa.DateTime()" in Path("versions/until.py").read_text()


def test_an_export_of_that_release_can_be_overwritten_but_not_with_a_stranger_in_it(demo):
    Path("out").mkdir()
    Path("out/README.md").write_text("---\n  - {split: train, path: train.jsonl}\n---\nExported by senticorpus.\n")
    for name in ("train.jsonl", "validation.jsonl", "test.jsonl", "train.csv"):
        Path("out", name).write_text("")
    with pytest.raises(CorpusError, match=r"train\.csv"):
        demo.export("demo", "out", overwrite=True)
    Path("out/train.csv").unlink()
    assert demo.export("demo", "out", overwrite=True)["tweets"].sum() == 320
