import io
import os
import re
import shlex
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest

from corpus import Corpus
from measuring.cookbook import cookbook_queries
from tests.support.tweets import NEWS_ACCOUNTS, SAMPLE, filler, rows, status, write_lines


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.fixture
def c_locale_db(postgres_db):
    """A PostgreSQL database in which lower() leaves Russian letters as they are."""
    url = urlsplit(postgres_db.replace("+psycopg", ""))
    with psycopg.connect(url._replace(path="/postgres").geturl(), autocommit=True) as server:
        server.execute(f"CREATE DATABASE {url.path[1:]} ENCODING 'UTF8' LOCALE 'C' TEMPLATE template0")
    return postgres_db


def test_the_cookbooks_conditions_ignore_case_in_any_locale(c_locale_db, root):
    texts = ["В МОСКВЕ снег", "Москва стоит", "люблю москву", "В Казани дождь"]
    page = (root / "docs" / "cookbook.md").read_text()
    for db, name in (("corpus.db", "SQLite"), (c_locale_db, "PostgreSQL")):
        conditions = re.findall(rf"^\| {name} \| `(.+)` \|$", page, re.MULTILINE)
        with Corpus(db, workers=1) as corpus:
            corpus.ingest([{"text": text} for text in texts])
            found = {
                tuple(corpus.sql(f"SELECT text FROM tweets WHERE {one} ORDER BY id")["text"]) for one in conditions
            }
            assert found == {tuple(texts[:3])}
            assert corpus.search("москва")["text"].tolist() == texts[:3]
            assert rows(corpus, "SELECT lower('МОСКВА')") == [("москва" if name == "SQLite" else "МОСКВА",)]


@pytest.mark.parametrize("fixture", ["postgres_db", "c_locale_db"])
def test_the_cookbook_gives_the_same_answers_on_both_databases(fixture, request, root):
    postgres_db = request.getfixturevalue(fixture)
    Path("broken.csv").write_text("text,date\nдата в порядке,2020-01-01\nа здесь лишнее,2020-01-01,вчера\n")
    parent = status(0, f"{filler(0)} #ёлки https://example.org/a :)")
    reply = status(1, f"@anna {filler(1)} :(", "boris", in_reply_to_status_id_str=parent["id_str"])
    write_lines(
        Path("thread.jsonl"), [parent, reply, status(2, f"RT @anna: {parent['text']}", "vera", retweeted_status=parent)]
    )
    cells = {"text": "банк снова подвёл", "sberbank": "-1", "vtb": "NULL"}
    table = "".join(f'<column name="{name}">{cell}</column>' for name, cell in cells.items())
    Path("banks.xml").write_text(
        f'<pma_xml_export><database><table name="bank">{table}</table></database></pma_xml_export>'
    )
    queries = [*cookbook_queries().values(), *blocks(root / "docs" / "schema.md", "sql")]
    answers = []
    for db in ("corpus.db", postgres_db):
        with Corpus(db) as corpus:
            corpus.build([SAMPLE, "broken.csv", "thread.jsonl", "banks.xml"], "ru", news_accounts=NEWS_ACCOUNTS)
            answers.append({query: rows(corpus, query) for query in queries})
            hits = [(text,) for text in corpus.search("хорош*", limit=None)["text"]]
            [search] = blocks(root / "docs" / "cookbook.md", corpus.engine.name)
            assert rows(corpus, search) == hits != []
    assert len(cookbook_queries()) >= 15
    assert [query for query, found in answers[0].items() if not found] == []
    assert answers[0] == answers[1]


def test_the_python_examples_run(root):
    Path("posts.tsv").write_bytes(SAMPLE.read_bytes())
    Path("accounts.txt").write_bytes(NEWS_ACCOUNTS.read_bytes())
    names = {}
    for page in ("python.md", "cookbook.md"):
        for example in blocks(root / "docs" / page, "python"):
            exec(example, names)
    assert len(names["tweets"]) == 340
    assert Path("out/train.parquet").exists()


@pytest.fixture
def shell(cli, monkeypatch):
    """Runs a line of a page and returns its output. `corpus` runs in this process, which saves its start."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")

    def run(line):
        command = re.fullmatch(r"(?:echo (\w+) \| )?corpus (.+)", line)
        if not command:
            return subprocess.run(line, shell=True, check=True, capture_output=True, text=True).stdout
        monkeypatch.setattr(sys, "stdin", io.StringIO(command[1]))
        result = cli(*shlex.split(command[2]))
        assert result.code == 0, f"{line}\n{result.err}"
        return result.out

    return run


def test_the_tutorial_runs_as_written(root, shell, cli):
    page = root / "docs" / "tutorial.md"
    printed = "".join(map(shell, "".join(blocks(page, "sh")).splitlines()))
    [shown] = re.findall(r"\n\n```\n(.*?)```", page.read_text(), re.DOTALL)
    assert shown in printed
    assert "The content hash matches the recipe's." in printed
    assert re.search(r"^positive .* Спасибо, отличный вечер\nnegative .* Опять болит голова$", printed, re.MULTILINE)
    assert [cli("audit", name).code for name in ("v1", "v2")] == [1, 0]

    # The keys are piped in blindly, so each must have met the post that the page gives it to.
    table = re.findall(r"^\| (.+) \| (\w+) \| (\w+) \| (\w+) \|$", page.read_text(), re.MULTILINE)
    answers = """
        SELECT m.text, m.label, a.label, b.label FROM task_tweets t
        JOIN snapshot_tweets m ON m.tweet = t.tweet AND m.snapshot = 'v1'
        JOIN annotations a ON a.tweet = t.tweet AND a.annotator = 'first'
        JOIN annotations b ON b.tweet = t.tweet AND b.annotator = 'second'
        ORDER BY t.place
    """
    with Corpus("corpus.db") as corpus:
        answered = rows(corpus, answers)
        assert {text for text, *_ in answered} == {text for text, *_ in table}
        is_pinned = f"scikit-learn=={version('scikit-learn')}\n" in (root / "constraints.txt").read_text()
        if is_pinned:  # two of the posts are nearly tied
            assert answered == table
        assert rows(corpus, "SELECT ruling FROM task_tweets WHERE ruling IS NOT NULL") == [("neutral",)]


def test_the_command_reference_is_current(root):
    written = subprocess.run(
        [sys.executable, root / "scripts" / "write-reference"], capture_output=True, text=True, check=True
    )
    assert written.stdout == (root / "docs" / "commands.md").read_text(), (
        "run: scripts/write-reference > docs/commands.md"
    )


def test_the_docs_name_only_commands_and_options_that_exist(root):
    reference = (root / "docs" / "commands.md").read_text()
    options = {
        name: {"--db", "--help", *re.findall(r"--[\w-]+", body)}
        for name, body in re.findall(r"## (.+)\n([^#]*)", reference)
    }
    for page in [root / "README.md", *(root / "docs").glob("*.md")]:
        for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
            if line.startswith("corpus "):
                [command] = [name for name in options if f"{line} ".startswith(f"{name} ")]
                assert set(re.findall(r"--[\w-]+", line)) <= options[command], line


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_pages_and_headings_that_exist(root):
    for page in [root / "README.md", root / "CHANGELOG.md", *(root / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"
