"""A scraper's own database."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from corpus import CorpusError
from tests.support.tweets import filler, rows

SCRAPED = f'''
    CREATE TABLE users (id integer, about text);
    INSERT INTO users VALUES (1, '{filler(0)}');
    CREATE TABLE posts (post_id integer, text text, post_date text, photo blob);
    INSERT INTO posts VALUES (7, '{filler(1)}', '2024-02-01 10:00:00', x'ffd8');
    CREATE TABLE "their ""comments""" (message text, created_at integer);
    INSERT INTO "their ""comments""" VALUES ('{filler(2)}', 1700000000);
    CREATE VIEW latest AS SELECT text FROM posts;
    CREATE VIRTUAL TABLE found USING fts5(text);
    INSERT INTO found SELECT text FROM posts;
'''


@pytest.fixture
def scraped():
    with closing(sqlite3.connect("scraped.db")) as database:
        database.executescript(SCRAPED)
    return Path("scraped.db")


def test_every_table_of_texts_is_read_and_other_prose_is_named(lite, said, scraped):
    before = scraped.read_bytes()
    Path("scraped.gz").write_bytes(gzip.compress(before))
    assert lite.ingest([scraped, "scraped.gz"])[["read", "stored"]].to_numpy().tolist() == [[2, 2], [2, 0]]
    stored = rows(lite, "SELECT text, cast(created_at AS text) FROM tweets ORDER BY id")
    assert stored == [(filler(1), "2024-02-01 10:00:00"), (filler(2), "2023-11-14 22:13:20")]
    assert "the table 'users' holds texts, but was not read" in said[-1]
    assert scraped.read_bytes() == before
    assert rows(lite, "SELECT count(extra) FROM tweets") == [(0,)]
    assert lite.ingest(scraped, columns={"text": "about"})["stored"][0] == 1


def test_changes_that_are_still_in_the_log_are_named(lite, said, scraped):
    with closing(sqlite3.connect(scraped)) as database:
        database.executescript("PRAGMA journal_mode = wal; INSERT INTO posts VALUES (8, 'ещё', NULL, NULL)")
        assert lite.ingest(scraped)["stored"][0] == 2
    assert "-wal file" in said[-1]


def test_a_cut_file_and_our_own_database_are_refused(lite, scraped):
    lite.ingest(scraped)
    scraped.write_bytes(scraped.read_bytes()[:5000])
    with pytest.raises(CorpusError, match="damaged or cut off"):
        lite.ingest(scraped)
    with closing(sqlite3.connect("corpus.db")) as database:
        database.execute("VACUUM INTO 'copy.db'")
    with pytest.raises(CorpusError, match="own database"):
        lite.ingest("copy.db")
