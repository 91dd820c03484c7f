"""The ORM, targets, rights, copies and pruning."""

import os
import shutil
import subprocess
import sys
import tempfile
from datetime import datetime
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import psycopg
import pytest
from sqlalchemy import func, inspect, select

from corpus import Corpus, CorpusError, orm
from corpus.identity.tweets import METADATA as READ_METADATA
from corpus.store import Store
from corpus.store.tables import METADATA
from tests.support.postgres import PASSWORD
from tests.support.tweets import filler, id_of, many, rows, run_sql, status, value

LOOKING = [
    "vocab all",
    "vocab all --min-count 1",
    "report all",
    "stats all",
    "audit all",
    "trends all отлично",
    "concordance all отлично",
    "search отлично",
    "snapshot show all",
    "export all out",
    "agreement distant distant",
]


def test_every_mapped_class_matches_its_relation(demo):
    classes = [getattr(orm, name) for name in orm.__all__ if name != "Base"]
    with demo.session() as session:
        for mapped in classes:
            stored = {column["name"] for column in inspect(demo.engine).get_columns(mapped.__tablename__)}
            assert set(mapped.__table__.c.keys()) == stored, mapped
            session.scalars(select(mapped).limit(1)).all()
    assert set(METADATA) == set(READ_METADATA)


def test_the_orm_follows_relationships_and_gives_dates(corpus, lines):
    reply = status(2, f"@Anna {filler(2)} #Ёлки :(", "boris", in_reply_to_status_id_str=str(id_of(1)), geo="здесь")
    corpus.build(lines(status(1, f"{filler(1)} :)"), reply), "two", experiment=False, keep="geo")
    with corpus.session() as session:
        member = session.scalars(select(orm.SnapshotTweet).filter_by(label="negative")).one()
        assert (member.created_at, member.post.extra) == (datetime(2020, 6, 1, 12), {"geo": "здесь"})
        assert [label.label for label in member.post.parent.labels] == ["positive"]
        assert member.post.parent.answers == [member.post]
        assert (member.post.hashtags[0].hashtag, member.post.mentions[0].mention) == ("елки", "anna")
        assert (member.tokens[-2].form, member.tokens[-2].folded_lemma) == ("#Ёлки", "#елки")
        assert session.scalars(select(orm.Snapshot)).one().recipe["filters"]["min_length"] == 40
        assert session.scalar(select(func.count()).where(orm.Tweet.created_at >= datetime(2020, 6, 1, 12))) == 2
    assert len(pd.read_sql("SELECT * FROM snapshot_tweets", corpus.engine)) == 2


def test_every_stored_term_joins_to_its_tokens(demo):
    orphans = """SELECT count(*) FROM vocabulary WHERE unit = 'lemma' AND n = 1
        AND term NOT IN (SELECT folded_lemma FROM snapshot_tokens)"""
    assert value(demo, orphans) == 0
    assert value(demo, orphans.replace("folded_", "")) > 0


def test_parameters_are_bound_and_lower_knows_cyrillic(corpus, lines):
    corpus.ingest(lines(status(1, "В МОСКВЕ :D 100%"), status(2, "'; drop table tweets; --")))
    query = "SELECT id FROM tweets WHERE lower(text) LIKE :word AND text LIKE '%:D%' AND created_at > :day AND tweet_id IN :ids"
    assert corpus.sql(query, {"word": "%москв%"}, day=datetime(2020, 1, 1), ids=[id_of(1), 5])["id"].tolist() == [1]
    assert corpus.sql("SELECT id FROM tweets WHERE text = :text", text="'; drop table tweets; --")["id"].tolist() == [2]
    with pytest.raises(CorpusError, match=":other"):
        corpus.sql("SELECT :one, :other", one=1)


def test_an_old_file_fills_in_new_fields_and_adds_no_row(corpus, db, lines):
    path = lines(status(1, "да", in_reply_to_status_id_str="5", source='<a href="x">Web</a>', quote_count=3))
    corpus.ingest(path)
    run_sql(db, "UPDATE tweets SET reply_to = NULL, client = NULL, quotes = NULL")
    assert corpus.ingest(path)["stored"][0] == 0
    assert rows(corpus, "SELECT reply_to, client, quotes FROM tweets") == [("5", "Web", 3)]


def test_targets_are_read_as_libpq_reads_them(own_server):
    url = urlsplit(own_server.url)
    address = f"{url.netloc}/named"
    spellings = [
        f"  postgresql://{address}?client_encoding=utf8",
        f"postgres://{address}?application_name=me@home",
        f"host=127.0.0.1 port={url.port} user=tester password={PASSWORD} dbname=named",
    ]
    for target in spellings:
        with Corpus(target) as corpus:
            assert corpus.info()["database"][0] == f"postgresql://tester@127.0.0.1:{url.port}/named"
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    "target",
    [
        "postgres:/me:hunter2@/db",
        "jdbc:postgresql:db?password=hunter2",
        "postgresql://me:a@hunter2@/db",
        "me:hunter2@/db",
    ],
)
def test_a_mistyped_target_is_refused_and_never_echoed(cli, target):
    result = cli("demo", "--db", target)
    assert (result.code, "hunter2" in result.out + result.err, list(Path().iterdir())) == (1, False, [])


@pytest.mark.parametrize(
    "command", ["forget 5", "vocab all", "label", "db upgrade", "db prune", "cues --save cues.csv"]
)
def test_only_commands_that_add_data_create_a_database(cli, db, command):
    assert cli(*command.split(), "--db", db).code == (0 if "cues" in command else 1)
    assert not Store(db).db.backend.ensure_exists(create=False)


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "WIN1251"])
def test_a_database_that_is_not_in_utf8_is_refused_untouched(own_server, encoding):
    with psycopg.connect(own_server.url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {encoding} ENCODING '{encoding}' TEMPLATE template0")
    with pytest.raises(CorpusError, match=f"is in {encoding}"):
        Corpus(own_server.url.removesuffix("postgres") + encoding.lower())


def test_no_setting_or_lock_outlives_a_transaction(postgres_db, lines):
    with Corpus(postgres_db, workers=1) as corpus:
        corpus.build(lines(*many(9)), "all", experiment=False)
        with corpus.engine.connect() as first, corpus.engine.connect() as second:
            for connection in (first, second):
                assert connection.exec_driver_sql("SELECT name FROM pg_settings WHERE source = 'session'").all() == []
        here = "database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        assert value(corpus, f"SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND {here}") == 0


def test_a_role_that_may_only_select_can_look(own_server, lines, cli):
    db = own_server.url.removesuffix("postgres") + "looked_at"
    with Corpus(db, workers=1) as corpus:
        corpus.ingest(lines(*many(60)))
        corpus.snapshots.create("all")
    run_sql(
        db, f"CREATE ROLE analyst LOGIN PASSWORD '{PASSWORD}'", "GRANT SELECT ON ALL TABLES IN SCHEMA public TO analyst"
    )
    results = {line: cli(*line.split(), "--db", db.replace("tester", "analyst")) for line in LOOKING}
    failures = {line: result.err for line, result in results.items() if result.code and "has a leak" not in result.err}
    assert failures == {}
    assert "отлично" in results["vocab all"].out
    assert "permission denied" in cli("snapshot", "drop", "all", "--db", db.replace("tester", "analyst")).err


def test_a_file_in_a_read_only_folder_can_be_looked_at(lines):
    program = """
import os, sys
from corpus import Corpus
def look(corpus):
    return len(corpus.vocab("all")), len(corpus.search("отлично")), len(corpus.analysis.concordance("all", "отлично"))
with Corpus("corpus.db") as corpus:  # loads what it needs while it may still read everywhere
    expected = look(corpus)
if os.geteuid() == 0:
    os.seteuid(65534)
with Corpus(sys.argv[1]) as corpus:
    assert look(corpus) == expected and all(expected)
    corpus.snapshots.drop("all")
"""
    with Corpus("corpus.db", workers=1) as corpus:
        corpus.ingest(lines(*many(60)))
        corpus.snapshots.create("all")
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copy("corpus.db", folder)
        Path(folder).chmod(0o555)
        result = subprocess.run([sys.executable, "-c", program, copy], capture_output=True, text=True)
        assert os.listdir(folder) == ["corpus.db"]  # noqa: PTH208
    assert "its folder is read-only" in result.stderr.splitlines()[-1]


def test_a_copy_goes_there_and_back_whole(lite, postgres_db, lines):
    lite.demo()
    lite.ingest(lines(status(1, "раз\\\t\n", geo={"x": [1]}), status(2, "два"), {"broken": 1}), keep="geo")
    lite.experiments.run("demo", keep="model")
    lite.forget(id_of(2))
    lite.search("кот")
    lite.copy(postgres_db)
    with pytest.raises(CorpusError, match="not empty"):
        lite.copy(postgres_db)
    with Corpus(postgres_db) as there:
        there.copy("back.db")
        assert there.search("кот").equals(lite.search("кот"))
        tally = there.ingest(lines(status(2, "два"), status(3, "три"))).iloc[0]
        assert (tally["stored"], tally["rejected"]) == (1, 1)
    with Corpus("back.db") as back:
        for table in orm.Base.metadata.tables:
            query = f"SELECT * FROM {table}"
            assert sorted(map(repr, rows(back, query))) == sorted(map(repr, rows(lite, query)))
        assert back.predict("спасибо").equals(lite.predict("спасибо"))


def test_a_copy_that_reads_differently_is_undone(lite, postgres_db, lines):
    lite.ingest(lines(*many(3)))
    run_sql("corpus.db", "UPDATE tweets SET created_at = '2020-01-01' WHERE id = 2")  # PostgreSQL adds a time
    with pytest.raises(CorpusError, match="tweets reads differently"):
        lite.copy(postgres_db)
    assert run_sql(postgres_db, "SELECT count(*) FROM tweets") == [(0,)]


def test_prune_frees_what_nothing_refers_to(corpus, lines):
    corpus.ingest(lines(*many(3000)))
    corpus.snapshots.create("kept", where="id < 10")
    corpus.tag("pymorphy", where="id < 5")
    start = corpus.prune()["megabytes"][0]
    corpus.snapshots.create("gone")
    corpus.vocab("gone")
    corpus.snapshots.drop("gone")
    freed = corpus.prune().iloc[0]
    assert (freed["passes"], freed["tagged_tweets"]) == (1, 1994)
    assert freed["megabytes"] <= start + 0.1 < freed["megabytes_before"] - 0.5
    assert rows(corpus, "SELECT tagger, count(DISTINCT tweet) FROM tweet_tokens GROUP BY 1 ORDER BY 1") == [
        ("context", 6),
        ("pymorphy", 4),
    ]
