import csv
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from typer.main import get_command

from corpus import Corpus
from corpus.cli import app
from tests.support.tweets import NEWS_ACCOUNTS, SAMPLE, id_of, status


def test_the_main_job_and_its_advice(cli, db, monkeypatch):
    monkeypatch.setenv("CORPUS_DB", db)
    command = "build", SAMPLE, "--news-accounts", NEWS_ACCOUNTS, "--name", "ru"
    first = cli(*command)
    for part in ("rejected", "too_short", "Top terms", "спасибо", "macro-F1 0."):
        assert part in first.out
    assert "Tagging" in first.err
    again = cli(*command)
    assert ("Nothing changed" in first.err, "Nothing changed" in again.err) == (False, True)
    advice = [shlex.split(line)[1:] for line in first.out.partition("Next\n")[2].splitlines()]
    assert [cli(*arguments).code for arguments in advice] == [0] * 5
    counts = cli(
        "sql",
        "select label, count(*) as n from snapshot_tweets where snapshot = 'ru' group by label order by 1",
        "--format",
        "json",
    )
    assert counts.json() == [
        {"label": "negative", "n": 120},
        {"label": "neutral", "n": 80},
        {"label": "positive", "n": 120},
    ]


def test_every_command_that_prints_rows_has_three_formats(cli):
    Path("words.csv").write_text("спасибо,1\nгрустно,-1\n")
    setup = [
        "demo",
        "snapshot create late --where id>170",
        "snapshot create early --where id<171",
        "experiment run --train demo --method bow,tfidf --keep m",
    ]
    assert [cli(*line.split()).code for line in setup] == [0] * len(setup)
    commands = [
        *(f"ingest {SAMPLE}", "label", "filter", "tag", "explain ура)", "cues", "labeller list", "snapshot list"),
        *(
            "snapshot show demo",
            "snapshot diff demo late",
            "snapshot verify demo",
            "snapshot create demo --collection demo",
        ),
        *(
            "vocab demo -n 2 --rank rf",
            "vocab demo --unit lemma --pos ADJ,NOUN --min-authors 1",
            "stats demo",
            "stats demo --show emotion-tags",
            "trends demo кот",
            "trends early --against late",
        ),
        *(
            "concordance demo lemma=кот",
            "audit demo",
            "agreement distant distant",
            "lexicon add words.csv --name words",
        ),
        *(
            "lexicon list",
            "experiment list",
            "experiment show 2",
            "experiment compare 2",
            "experiment drift demo --by year",
        ),
        *(
            "predict спасибо --model m-bow",
            "export demo out --overwrite",
            "db info",
            "forget 5 --ban",
            "search кот",
            "db prune",
        ),
    ]
    for command in commands:
        records = cli(*command.split(), "--format", "json").json()
        assert records, command
        header, *rows = csv.reader(io.StringIO(cli(*command.split(), "--format", "csv").out))
        assert (header[0], len(rows)) == (next(iter(records[0])), len(records)), command
        assert cli(*command.split()).out.strip(), command
    drops = ["lexicon drop words", "experiment drop 2", "labeller drop distant", "snapshot drop late", "db upgrade"]
    assert [cli(*line.split()).code for line in drops] == [0] * 5
    assert cli("sql", "select * from predictions where score in (2, 3)", "--format", "json").json() == []


def test_explain(cli):
    [found] = cli("explain", "-_- опять дождь (сильный)", "--format", "json").json()
    assert (found["label"], found["evidence"], found["clean_text"]) == ("negative", "-_-", "опять дождь сильный")
    assert {"rule": "too_short", "verdict": "drop"} in found["verdicts"]
    assert found["tokens"][2]["pos"] == "NOUN"


def test_printed_text_stays_text(cli, lines):
    cli("ingest", lines(status(1, "=1+1 \x1b[31m[red]\nвниз")))
    query = "select tweet_id, text from tweets"
    assert cli("sql", query).out.splitlines()[2] == f"{id_of(1)}  =1+1  [31m[red] вниз"
    assert f"{id_of(1)},\"'=1+1" in cli("sql", query, "--format", "csv").out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("ingest missing.csv", "no such file"),
        ("vocab demo --rank idf", "polarity"),
        ("vocab nothing", "no snapshot 'nothing'"),
        ("sql selekt", "syntax error"),
        ("snapshot create a --labels nobody", "no labeller 'nobody'"),
        ("snapshot create a --collection none", "no collection"),
        ("snapshot create a/b", "name"),
        ("filter --filters strict", "default, paper, none"),
        (f"ingest {SAMPLE} --column body=x", "no field 'body'"),
        (f"ingest {SAMPLE} --label-map 0", "NAME=VALUE"),
        (f"ingest {SAMPLE} --encoding klingon", "no encoding"),
        ("label --news-accounts missing.txt", "missing.txt"),
        ("vectors add missing.bin --name v", "missing.bin"),
        ("experiment show 99999999999999999999", "no experiment"),
        ("predict текст", "model train"),
        (f"ingest {SAMPLE} --db no/such/folder.db", "cannot open"),
        ("sql 1 --db mysql://user:word@/db", "not supported"),
    ],
)
def test_bad_input_is_one_clear_error(cli, command, message):
    Corpus().close()
    result = cli(*command.split())
    assert (result.code, result.out) == (1, "")
    assert message in result.err.partition("error: ")[2]


@pytest.mark.parametrize("arguments", [["--help"], ["sql", "select 1"]])
def test_light_commands_load_nothing_heavy(arguments):
    Corpus().close()
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "corpus", *arguments], capture_output=True, text=True, check=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in loaded
    assert ("sqlalchemy" in loaded) == ("sql" in arguments)
    assert not loaded & {"pandas", "sklearn", "numpy", "rumorph", "pymorphy3"}


def test_the_wheel_works_outside_the_checkout(root, tmp_path):
    for name in ("corpus", "migrations"):
        shutil.copytree(root / name, tmp_path / "source" / name)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(root / name, tmp_path / "source")
    building = "from setuptools import build_meta; build_meta.build_wheel('..')"
    subprocess.run([sys.executable, "-c", building], cwd="source", check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall("installed")
    # An editable install would lend the program below any package that the wheel lacks.
    modules = [path.relative_to(root) for path in (root / "corpus").rglob("*.py")]
    assert [module for module in modules if not Path("installed", module).exists()] == []
    program = "import corpus, corpus.migrations as m; c = corpus.Corpus(); c.demo(); c.report('demo'); print(corpus.__file__, m.__file__)"
    result = subprocess.run(
        [sys.executable, "-c", program], cwd="installed", check=True, capture_output=True, text=True
    )
    assert [Path(path).is_relative_to(tmp_path) for path in result.stdout.split()] == [True, True]


@pytest.mark.parametrize("format", ["csv", "json"])
def test_no_control_character_reaches_a_terminal_or_a_card(cli, lines, monkeypatch, format):
    path = lines({"text": "а\x1b[2J\x9b\u202eб", "label": "pos"}).rename("a\x1bb.jsonl")
    cli("build", path, "--name", "one", "--labels", "imported")
    cli("export", "one", "out")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    printed = cli("sql", "select text from tweets", "--format", format).out
    assert "а\\u001b[2J\\u009b\\u202eб" in printed
    assert "\x1b" not in Path("out/README.md").read_text()


@pytest.mark.parametrize("command", [[], ["snapshot"], ["build"], ["forget"], ["experiment", "run"]])
def test_help_shows_no_python_types(cli, command):
    shown = cli(*command, "--help").out
    assert "--help" in shown and "<bool>" not in shown and "<list" not in shown


def test_the_overview_gives_every_command_one_line_of_80_columns():
    narrow = os.environ | {"COLUMNS": "80", "TERMINAL_WIDTH": "80"}
    run = subprocess.run([sys.executable, "-m", "corpus", "--help"], env=narrow, capture_output=True, text=True)
    listed = re.findall(r"^│ (\w+) ", run.stdout, re.MULTILINE)
    assert sorted(listed) == sorted(get_command(app).commands)
    assert not re.search(r"^│  ", run.stdout, re.MULTILINE), "a line is wrapped"
    assert len(run.stdout.splitlines()) <= 52


def test_why_says_when_no_term_stands_out(cli):
    cli("ingest", SAMPLE)
    cli("label")
    result = cli("shares", "--by", "month", "--why", "2014-01", "--label", "negative")
    assert "No term sets the negative posts of 2014-01 apart" in result.err
