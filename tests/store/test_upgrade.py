"""Databases that the release with the format senticorpus_1 made from the bundled sample."""

import json
import lzma
import os
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest

from corpus import Corpus, CorpusError
from corpus.store import Store
from tests.support.released import facts, write_sample_with_ids
from tests.support.tweets import rows, run_sql, status, value

RELEASED = Path(__file__).parent / "released"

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
    """Puts the old database in place."""
    if "://" in db:
        Store(db).db.backend.ensure_exists(create=True)
        with psycopg.connect(db, autocommit=True) as connection:
            connection.execute(lzma.decompress((RELEASED / "senticorpus_1.sql.xz").read_bytes()))
    else:
        Path(db).write_bytes(lzma.decompress((RELEASED / "senticorpus_1.db.xz").read_bytes()))
    return json.loads((RELEASED / "senticorpus_1.json").read_text())["postgres" if "://" in db else "sqlite"]


def alembic(root, db, *arguments):
    command = [sys.executable, "-m", "alembic", *arguments]
    return subprocess.run(command, cwd=root, env=os.environ | {"CORPUS_DB": db}, capture_output=True, text=True)


def test_an_upgrade_that_is_killed_leaves_it_old_and_the_next_makes_it_whole(db, expected, lines):
    assert subprocess.run([sys.executable, "-c", KILLED, db]).returncode == -9
    with pytest.raises(CorpusError, match="corpus db upgrade"):
        Corpus(db)
    assert run_sql(db, "SELECT count(*) FROM members")[0][0] > 320
    assert Corpus.upgrade(db) == ("senticorpus_1", "senticorpus_2")
    with Corpus(db, workers=1) as corpus:
        assert facts(corpus) == expected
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
        assert corpus.forget(value(corpus, f"SELECT tweet_id FROM tweets WHERE id = {first}"))["models"][0] == 2
        corpus.prune()
        assert value(corpus, "SELECT count(*) FROM tweets WHERE text IS NULL AND tweet_id IS NOT NULL") == 0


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
