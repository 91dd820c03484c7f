import shutil
import sqlite3
from importlib.resources import files
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory
from sqlalchemy import inspect

from corpus import Corpus, CorpusError
from corpus.orm import Base
from corpus.store import Store, migrate
from corpus.store.postgres import Postgres
from tests.support.postgres import PASSWORD
from tests.support.tweets import id_of, many, rows, run_sql, value

PUBLIC = {
    "tweets": "id, tweet_id, created_at, author, author_id, text, lang, retweets, favourites, replies, followers, friends, listed, statuses",
    "labels": "tweet, labeller, label, evidence",
    "rejects": "source, line, reason",
    "dropped_tweets": "pass, tweet, rule",
    "tweet_tokens": "tagger, tweet, position, form, lemma, pos, feats",
    "snapshots": "name, content_hash, recipe, created_at",
    "snapshot_tweets": "snapshot, tweet, label, split, text, clean_text",
    "vocabulary": "snapshot, unit, n, term, label, a, c, rf",
    "scores": "experiment, method, train, test, accuracy, precision, recall, macro_f1",
}


def test_models_and_migrations_agree(corpus, db):
    with corpus.engine.connect() as connection:
        for name, table in Base.metadata.tables.items():
            stored_key = inspect(connection).get_pk_constraint(name)["constrained_columns"]
            assert stored_key == table.primary_key.columns.keys()
    assert ScriptDirectory.from_config(migrate.alembic_config()).get_heads() == [migrate.CURRENT_FORMAT]


@pytest.mark.parametrize("relation", PUBLIC)
def test_public_relations(demo, relation):
    frame = demo.sql(f"SELECT {PUBLIC[relation]} FROM {relation} LIMIT 1")
    assert (", ".join(frame.columns), len(frame)) == (PUBLIC[relation], relation != "rejects")


def test_a_foreign_database_is_refused_and_left_alone(db):
    run_sql(db, "CREATE TABLE tweets (mine text)")
    for open_it in (Corpus, Corpus.upgrade):
        with pytest.raises(CorpusError, match="not a senticorpus database"):
            open_it(db)
    engine = Store(db).db.engine
    assert inspect(engine).get_table_names() == ["tweets"]
    engine.dispose()


def test_a_database_that_another_command_has_just_created_is_used(postgres_db, monkeypatch):
    create = Postgres._find_database
    monkeypatch.setattr(
        Postgres, "_find_database", lambda backend, wanted: create(backend, wanted) and create(backend, wanted)
    )
    with Corpus(postgres_db) as corpus:
        assert value(corpus, "SELECT count(*) FROM tweets") == 0


def test_a_file_that_is_no_database():
    Path("notes.db").write_text("мои заметки " * 100)
    with pytest.raises(CorpusError, match="not a senticorpus database"):
        Corpus("notes.db")


def test_a_newer_database_is_refused(corpus, db):
    run_sql(db, "UPDATE alembic_version SET version_num = 'senticorpus_999'")
    for open_it in (Corpus, Corpus.upgrade):
        with pytest.raises(CorpusError, match="newer senticorpus"):
            open_it(db)


def test_an_older_database_is_upgraded_whole_or_not_at_all(corpus, db, lines, tmp_path, monkeypatch):
    built = corpus.build(lines(*many(9)), "old", experiment=False)
    later = Path(shutil.copytree(str(files("corpus.migrations")), tmp_path / "migrations"))
    step = f"""from alembic import op\nrevision, down_revision = "senticorpus_next", "{migrate.CURRENT_FORMAT}"
def upgrade():\n    op.execute("ALTER TABLE tweets ADD COLUMN views integer")\n"""
    monkeypatch.setattr(migrate, "files", lambda package: later)
    monkeypatch.setattr(migrate, "CURRENT_FORMAT", "senticorpus_next")
    (later / "versions" / "next.py").write_text(step + '    op.execute("SELECT nothing_here")\n')
    with pytest.raises(CorpusError, match="nothing_here"):
        Corpus.upgrade(db)
    with pytest.raises(CorpusError, match="corpus db upgrade"):
        Corpus(db)
    (later / "versions" / "next.py").write_text(step)
    assert Corpus.upgrade(db)[1] == "senticorpus_next"
    with Corpus(db) as upgraded:
        assert value(upgraded, "SELECT count(*) FROM tweets WHERE views IS NULL") == 9
        assert upgraded.snapshots.show("old").content_hash == built.content_hash


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM labels",
        "DROP VIEW rejects",
        "SELECT 1; DELETE FROM labels",
        "COMMIT; DELETE FROM labels",
        "WITH gone AS (DELETE FROM labels RETURNING 1) SELECT * FROM gone",
        "CREATE TEMP TABLE copy AS SELECT 1",
        "ATTACH 'copy.db' AS copy",
        "VACUUM INTO 'copy.db'",
        "PRAGMA user_version = 5",
        "SELECT 1 INTO copy",
        "EXPLAIN ANALYZE DELETE FROM labels",
        "EXPLAIN SELECT 1; COMMIT; DELETE FROM labels",
    ],
)
def test_sql_cannot_write(demo, query):
    with pytest.raises(CorpusError):
        demo.sql(query)
    assert value(demo, "SELECT count(*) FROM labels WHERE labeller = 'distant'") == 332
    assert not Path("copy.db").exists()


def test_sql_gives_the_same_values_on_both_databases(demo):
    query = f"SELECT '%:a?' AS mark, sum(2) AS total, avg(1) AS mean, {id_of(1) + 1} AS big UNION ALL SELECT '', 1, 0.5, NULL;"
    frame = demo.sql(query)
    assert frame.iloc[0].tolist() == ["%:a?", 2, 1.0, id_of(1) + 1]
    assert str(frame["big"].dtype) == "Int64"
    assert rows(demo, "EXPLAIN SELECT 1")


def test_plain_sqlite_reads_the_views(lite, lines):
    lite.build(lines(*many(9)), "all", experiment=False)
    plain = sqlite3.connect("corpus.db")
    symbols = "SELECT count(*) FROM tweet_tokens WHERE tagger = 'context' AND pos = 'SYM'"
    assert plain.execute(symbols).fetchone() == (6,)
    assert plain.execute("SELECT count(*) FROM tweets WHERE created_at >= '2021'").fetchone() == (0,)
    plain.close()


@pytest.mark.parametrize("damage", [lambda url: url.replace("tester", "nobody"), lambda url: f"{url}?no such=1"])
def test_a_failed_connection_shows_no_password(own_server, damage):
    with pytest.raises(CorpusError) as failure:
        Corpus(damage(own_server.url))
    assert PASSWORD not in str(failure.value)
