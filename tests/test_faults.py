"""Real processes, really killed."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from corpus import Corpus
from tests.support.postgres import PASSWORD
from tests.support.tweets import many, rows, run_sql, value, write_lines

CORPUS = [sys.executable, "-m", "corpus"]
VOCABULARY = "SELECT unit, n, term, label, a, c FROM vocabulary"

# The command line, stopped just after its Nth insert into a table, before the commit.
STOPPED = """
import os, sys
from signal import SIGINT, default_int_handler, signal as handle
from corpus.cli import main
from corpus.exports import folder
from corpus.store.engine import Database

table, count, signal = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
del sys.argv[1:4]
handle(SIGINT, default_int_handler)  # a shell's background jobs start with it ignored
insert, add = Database.insert, Database.add

def stop(*_):
    os.kill(os.getpid(), signal)
    print("stopped", flush=True)
    sys.stdin.readline()

def counted(write):
    def call(db, target, *columns, **constants):
        global count
        result = write(db, target, *columns, **constants)
        if target.name.lstrip("_") == table:
            count -= 1
            if count == 0:
                stop()
        return result
    return call

Database.insert, Database.add = counted(insert), counted(add)
if table == "export":
    folder.dataset_card = stop
main()
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_lines(tmp_path_factory.mktemp("faults") / "tweets.jsonl", many(13_000))


@pytest.fixture(scope="module")
def clean(source):
    """The hash and the vocabulary of a build that nothing disturbed."""
    with Corpus(source.with_name("clean.db"), workers=1) as corpus:
        built = corpus.build(source, "all", tagger="pymorphy", experiment=False)
        return built.content_hash, set(rows(corpus, VOCABULARY))


def build(source, db, *options):
    return ["build", str(source), "--name", "all", "--tagger", "pymorphy", "--db", db, *options]


def stopped(table, count, signal_number, arguments):
    command = [sys.executable, "-c", STOPPED, table, str(count), str(int(signal_number)), *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def paused(table, count, arguments):
    """Starts a command that waits in mid-transaction for a line of input, since signal 0 does nothing."""
    process = stopped(table, count, 0, arguments)
    assert process.stdout.readline() == "stopped\n"
    return process


def assert_finishes_clean(source, db, clean):
    with Corpus(db, workers=1) as corpus:
        built = corpus.build(source, "all", tagger="pymorphy", experiment=False)
        assert (built.content_hash, set(rows(corpus, VOCABULARY))) == clean
        assert rows(corpus, "SELECT count(*), max(id) FROM tweets") == [(13_000, 13_000)]


def assert_one_message(code, errors):
    assert code != 0
    assert "Traceback" not in errors
    assert PASSWORD not in errors
    assert errors.count("error:") + errors.count("Interrupted") == 1


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT])
def test_a_stop_in_every_stage_leaves_nothing_half_made(db, source, clean, signal_number):
    whole = build(source, db, "--workers", "1")
    stages = [
        ("tweets", 2, whole, "labels"),
        ("labels", 2, whole, "passes"),
        ("funnels", 1, ["filter", "--db", db, "--workers", "1"], "passes"),
        ("tagged_tweets", 2, whole, "snapshots"),
        ("members", 1, whole, "_members"),
        ("snapshots", 1, whole, "passes"),
        ("terms", 2, whole, "vocabulary"),
        ("predictions", 1, whole, "scores"),
        ("export", 1, ["export", "all", "out", "--db", db], "scores"),
    ]
    for table, count, arguments, still_empty in stages:
        process = stopped(table, count, signal_number, arguments)
        _, errors = process.communicate()
        assert process.returncode == (130 if signal_number == signal.SIGINT else -9), errors
        if signal_number == signal.SIGINT:
            assert_one_message(process.returncode, errors)
        with Corpus(db) as corpus:
            assert value(corpus, f"SELECT count(*) FROM {still_empty}") == 0
    assert not Path("out").exists()
    assert_finishes_clean(source, db, clean)
    with Corpus(db) as corpus:
        corpus.export("all", "out")
    assert not list(Path().glob(".out*"))


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT])
def test_workers_do_not_outlive_their_command(source, signal_number):
    process = paused("tweets", 2, build(source, "corpus.db", "--workers", "2"))
    workers = psutil.Process(process.pid).children(recursive=True)
    assert len(workers) >= 2
    process.send_signal(signal_number)
    assert "Traceback" not in process.communicate(timeout=60)[1]  # returns once every holder of its pipes is gone


def test_a_dead_worker_is_one_message(source, clean):
    process = paused("tweets", 1, build(source, "corpus.db", "--workers", "2"))
    workers = [child for child in psutil.Process(process.pid).children() if "popen_loky" in " ".join(child.cmdline())]
    workers[0].kill()
    errors = process.communicate("\n")[1]
    assert_one_message(process.returncode, errors)
    assert_finishes_clean(source, "corpus.db", clean)


def with_small_disk(size, *arguments):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return subprocess.run([*CORPUS, *arguments], preexec_fn=limit, capture_output=True, text=True)


def test_a_full_disk_under_sqlite_and_under_an_export(source, clean):
    result = with_small_disk(2_000_000, *build(source, "corpus.db", "--workers", "1"))
    assert_one_message(result.returncode, result.stderr)
    assert "disk is full" in result.stderr
    assert_finishes_clean(source, "corpus.db", clean)
    result = with_small_disk(300_000, "export", "all", "out")
    assert_one_message(result.returncode, result.stderr)
    assert not list(Path().glob("*out*"))


def test_a_full_disk_under_postgres(postgres_db, source, clean, cli):
    Corpus(postgres_db).close()
    run_sql(postgres_db, "CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'")
    run_sql(
        postgres_db,
        "CREATE TRIGGER no_space BEFORE INSERT ON tweets FOR EACH ROW WHEN (NEW.id > 9000) EXECUTE FUNCTION no_space()",
    )
    result = cli(*build(source, postgres_db, "--workers", "1"))
    assert_one_message(result.code, result.err)
    assert "disk is full" in result.err
    run_sql(postgres_db, "DROP TRIGGER no_space ON tweets")
    assert_finishes_clean(source, postgres_db, clean)


def test_postgres_restarts_in_mid_ingest(own_server, source, clean):
    db = own_server.url.removesuffix("postgres") + "restarted"
    process = paused("tweets", 2, build(source, db, "--workers", "1"))
    own_server.control("restart")
    errors = process.communicate("\n")[1]
    assert_one_message(process.returncode, errors)
    assert_finishes_clean(source, db, clean)


def test_a_second_writer_waits_while_an_analyst_reads(db, source, clean):
    arguments = build(source, db, "--workers", "1", "--no-experiment")
    first = paused("members", 1, arguments)
    second = subprocess.Popen([*CORPUS, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    assert any("Waiting for another command" in line for line in second.stderr)
    with Corpus(db) as analyst:
        assert rows(analyst, "SELECT (SELECT count(*) FROM tweets), (SELECT count(*) FROM _members)") == [(13_000, 0)]
    first.communicate("\n")
    assert "Nothing changed" in second.communicate()[1]
    assert (first.returncode, second.returncode) == (0, 0)
    assert_finishes_clean(source, db, clean)


def test_two_commands_create_one_database_at_once(db, source):
    racers = [subprocess.Popen([*CORPUS, "ingest", source, "--db", db, "--workers", "1"]) for _ in range(2)]
    assert [racer.wait() for racer in racers] == [0, 0]
    with Corpus(db) as corpus:
        assert value(corpus, "SELECT count(*) FROM tweets") == 13_000


def test_a_cluster_gives_the_local_result_though_a_worker_dies(source, clean, tmp_path):
    dask = [sys.executable, "-m", "dask"]
    shared = [
        "--scheduler-file",
        tmp_path / "scheduler.json",
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    processes = [subprocess.Popen([*dask, "scheduler", "--port", "0", *shared], stderr=subprocess.DEVNULL)]
    processes += [
        subprocess.Popen([*dask, "worker", "--nthreads", "1", "--no-nanny", *shared], stderr=subprocess.DEVNULL)
        for _ in range(2)
    ]
    try:
        from distributed import Client

        with Client(scheduler_file=tmp_path / "scheduler.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            options = "--scheduler", client.scheduler.address, "--no-experiment"
            process = paused("tweets", 1, build(source, "corpus.db", *options))
            time.sleep(0.2)  # so that the worker dies holding results
            os.kill(processes[1].pid, signal.SIGKILL)
            errors = process.communicate("\n", timeout=200)[1]
            assert process.returncode == 0, errors
            assert all(client.run(lambda: "pymorphy3" in sys.modules).values())
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert_finishes_clean(source, "corpus.db", clean)
