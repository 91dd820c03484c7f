"""What is peculiar to SQLite: paths, the sqlite3 module, and a file that only its owner may write."""

import json
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest

from corpus import Corpus
from corpus.store.sqlite import file_uri
from tests.support.tweets import id_of, rows, status

# Evaluates each line of its input, on a database that it may not write.
READER = """
import json, os, sys
import pandas as pd
from sqlalchemy import select, text
from corpus import Corpus, CorpusError, orm

QUERY = "SELECT text FROM tweets WHERE text IS NOT NULL ORDER BY id"
MATCHING = select(orm.Tweet.text).where(orm.Tweet.text.regexp_match("кот")).order_by(orm.Tweet.id)

def look(corpus):
    with corpus.session() as session:
        return [
            corpus.sql(QUERY)["text"].tolist(),
            corpus.search("кот")["text"].tolist(),
            pd.read_sql(QUERY, corpus.engine)["text"].tolist(),
            session.scalars(MATCHING).all(),
        ]

with Corpus("own.db") as own:  # loads what it needs while it may still read everywhere
    own.ingest([{"text": "кот"}])
    look(own)
if os.geteuid() == 0:
    os.seteuid(65534)
corpus = Corpus(sys.argv[1])
held_session = corpus.session()
held_connection = corpus.engine.connect()
for line in sys.stdin:
    try:
        answer = eval(line)
    except CorpusError as error:
        answer = str(error)
    print(json.dumps(answer, default=str), flush=True)
"""


class SharedFile:
    """A database that this process owns and another process reads."""

    def __init__(self, folder):
        self._folder = folder
        self._path = folder / "corpus.db"
        with self.owner() as corpus:
            corpus.ingest([status(1, "первый кот"), status(2, "второй кот")])
            corpus.search("кот")
        command = [sys.executable, "-c", READER, self._path]
        self.reader = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    @contextmanager
    def owner(self):
        self._folder.chmod(0o755)
        with Corpus(self._path, workers=1) as corpus:
            yield corpus

    def read(self, expression):
        self._folder.chmod(0o555)
        try:
            print(expression, file=self.reader.stdin, flush=True)
            return json.loads(self.reader.stdout.readline())
        finally:
            self._folder.chmod(0o755)


@pytest.fixture
def shared():
    with tempfile.TemporaryDirectory() as folder:
        file = SharedFile(Path(folder))
        with file.reader:
            yield file


def test_a_reader_follows_the_owner_of_a_read_only_file(shared):
    everywhere = "[*look(corpus), held_session.scalars(MATCHING).all(), held_connection.scalars(text(QUERY)).all()]"
    assert shared.read(everywhere) == [["первый кот", "второй кот"]] * 6
    with shared.owner() as corpus:
        corpus.forget(id_of(1))
        corpus.ingest([status(3, "третий кот"), status(4, "пёс")])
        corpus.forget(id_of(4))
    assert shared.read(everywhere) == [["второй кот", "третий кот"]] * 6
    with shared.owner() as corpus:
        corpus.ingest([status(5, "пятый кот")])
        assert shared.read(everywhere) == [["второй кот", "третий кот", "пятый кот"]] * 6
        corpus.forget(id_of(2))
        assert shared.read(everywhere) == [["третий кот", "пятый кот"]] * 6
    assert shared.read(everywhere) == [["третий кот", "пятый кот"]] * 6
    assert "read-only" in shared.read(f"corpus.forget({id_of(3)})")


def test_a_reader_does_not_wait_for_a_writer_nor_see_its_unfinished_work(shared):
    shared.read("look(corpus)")
    with shared.owner() as corpus, corpus._store.transaction():
        corpus.ingest([status(3, "третий кот")])
        assert shared.read("look(corpus)") == [["первый кот", "второй кот"]] * 4


@pytest.mark.parametrize("reading", ["corpus._store.reading()", "corpus.stream(QUERY)"])
def test_a_read_that_a_change_cuts_across_fails_rather_than_mix_two_states(shared, reading):
    shared.read(f"(reading := {reading}).__enter__()")
    with shared.owner() as corpus:
        corpus.forget(id_of(1))
    assert "changed it while it was being read" in shared.read("reading.__exit__(None, None, None)")
    assert shared.read("look(corpus)") == [["второй кот"]] * 4


def test_the_sqlite3_module_is_left_as_it_was():
    program = """
import sqlite3
before = dict(sqlite3.adapters), dict(sqlite3.converters)
from corpus import Corpus
with Corpus("corpus.db") as corpus:
    corpus.ingest([{"text": "кот"}])
print(before == (sqlite3.adapters, sqlite3.converters))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True\n"


def test_an_unknown_value_is_stored_as_null(lite):
    lite.ingest([status(1, "раз", lang="ru", retweet_count=3), status(2, "два")])
    types = rows(lite, "SELECT typeof(lang), typeof(retweets) FROM tweets ORDER BY id")
    assert types == [("text", "integer"), ("null", "null")]


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\server\share\my data\corpus.db"), "file:////server/share/my%20data/corpus.db"),
        (PureWindowsPath(r"C:\data\corpus.db"), "file:///C:/data/corpus.db"),
        (PurePosixPath("/data/100%?#я.db"), "file:///data/100%25%3F%23%D1%8F.db"),
    ],
)
def test_a_path_becomes_a_uri_without_a_host(path, uri):
    assert file_uri(path) == uri


def test_sqlite_opens_the_uri_of_a_share(tmp_path):
    """Here //tmp/folder is the local /tmp/folder."""
    share = PureWindowsPath(f"/{tmp_path}/shared.db")
    with closing(sqlite3.connect(file_uri(share), uri=True)) as connection:
        connection.execute("CREATE TABLE one (id)")
    assert (tmp_path / "shared.db").exists()
