import json
import os
import sys
import uuid
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

# Tests run side by side, and BLAS threads that wait for a busy core make a small fit twenty times slower.
os.environ.setdefault("OMP_NUM_THREADS", "1")

from corpus import Corpus
from corpus.cli import main
from tests.support import postgres
from tests.support.postgres import database
from tests.support.tweets import write_lines

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=300, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if sys.version_info >= (3, 14):  # gensim has no wheel there, so a test that reaches it skips
        monkeypatch.setattr("corpus.terms.vectors.skip_gram.missing_extra", lambda *_: pytest.skip("no gensim"))
    for name in ("CORPUS_DB", "CORPUS_LLM_KEY", "CORPUS_PSEUDONYM_KEY", "X_BEARER_TOKEN", "X_API_URL", "JETSTREAM_URL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def data(pytestconfig):
    folder = pytestconfig.rootpath / os.environ.get("CORPUS_TEST_DATA", "../shared/data")
    if not folder.is_dir():
        pytest.skip(f"the data sets are not in {folder}; name their folder in CORPUS_TEST_DATA")
    return folder.resolve()


@pytest.fixture(scope="session")
def own_server():
    binaries = postgres.find_binaries()
    if binaries is None:
        must_exist = os.environ.get("CI") and not os.environ.get("CORPUS_TEST_POSTGRES_URL")
        (pytest.fail if must_exist else pytest.skip)("PostgreSQL's initdb is not installed")
    server = postgres.Server(binaries)
    yield server
    server.remove()


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    """A database that does not exist yet."""
    with database(request.param, request, tmp_path) as target:
        yield target


@pytest.fixture
def postgres_db(request):
    with database("postgres", request, None) as target:
        yield target


@pytest.fixture
def said():
    return []


@pytest.fixture
def corpus(db, said):
    with Corpus(db, workers=1, say=said.append) as opened:
        yield opened


@pytest.fixture
def lite(tmp_path, said):
    """For behaviour that does not depend on the database."""
    with Corpus(tmp_path / "corpus.db", workers=1, say=said.append) as opened:
        yield opened


@pytest.fixture(scope="session", params=["sqlite", "postgres"])
def demo(request, tmp_path_factory):
    """The bundled sample, built once. Tests may add to it but must change nothing."""
    with (
        database(request.param, request, tmp_path_factory.mktemp("demo")) as target,
        Corpus(target, workers=1) as opened,
    ):
        opened.demo()
        yield opened


@pytest.fixture
def lines(tmp_path):
    """Writes records to a new JSON Lines file."""
    return lambda *records: write_lines(tmp_path / f"{uuid.uuid4().hex}.jsonl", records)


class Result(NamedTuple):
    code: int
    out: str
    err: str

    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the real entry point. An exception that would be a traceback fails the test."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["corpus", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Result(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def root(pytestconfig) -> Path:
    return pytestconfig.rootpath
