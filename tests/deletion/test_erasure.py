"""How far forgetting reaches, and what happens when it is cut short."""

import json
import subprocess
import sys
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from corpus import Corpus, CorpusError
from corpus.text.scanner import scanner_for
from tests.support.platforms import chat, files_holding, forward, member_texts, message, stored_texts, written
from tests.support.tweets import filler, id_of, many, rows, run_sql, status, value

QUICK = {"tagger": "pymorphy", "experiment": False}
SECRET = "У меня нашли зюзябрит, и теперь придётся долго лечиться :("
OTHER = f"{filler(1)} :)"


@pytest.mark.parametrize("named", [{"author_ids": "user111"}, {"tweet_ids": "1001/1"}, {"author_ids": 111}])
@pytest.mark.parametrize("sender", [("Анна", "user111"), ("Анна", None), (None, None)])
def test_a_forward_goes_with_its_post_and_does_not_come_back(lite, named, sender):
    kept = [message(3, OTHER, "Борис", "user222"), message(4, SECRET, "Вера", "user333")]
    lite.ingest(written("chat.json", chat(message(1, SECRET), forward(2, SECRET, *sender), *kept)))
    lite.forget(**named)
    lite.ingest(["chat.json", written("elsewhere.json", chat(forward(9, SECRET, *sender), number=7))])
    assert rows(lite, "SELECT post_id FROM tweets WHERE text IS NOT NULL ORDER BY 1") == [("1001/3",), ("1001/4",)]


def test_a_forward_is_its_senders_by_her_account_and_never_by_her_name(corpus):
    hers = forward(2, "Чего нет в этом чате", "Анна", "user111")
    a_namesakes = forward(3, OTHER, "Анна")
    a_channels = forward(4, "Новость канала", "Вести", "channel111")
    corpus.ingest(written("chat.json", chat(message(1, SECRET), hers, a_namesakes, a_channels)))
    corpus.forget(author_ids="user111")
    assert stored_texts(corpus) == sorted([OTHER, "Новость канала"])


def test_forgetting_a_forwarder_spares_the_post_and_its_other_forwards(lite):
    another = forward(3, SECRET) | {"from": "Вера", "from_id": "user333"}
    lite.ingest(written("chat.json", chat(message(1, SECRET), forward(2, SECRET), another)))
    lite.forget(author_ids="user222")
    assert lite.ingest("chat.json")[["known", "rejected"]].to_numpy().tolist() == [[2, 1]]


def test_a_forward_is_a_retweet_to_the_filters(lite):
    funnel = lite.build([chat(forward(1, SECRET), message(2, SECRET))], "s", **QUICK).funnel
    assert funnel.set_index("step")["all"]["retweet"] == 1
    assert value(lite, "SELECT post_id FROM tweets JOIN snapshot_tweets ON tweet = id") == "1001/2"


def quoting_table():
    header = "status_id,screen_name,text,quoted_status_id,quoted_text,quoted_name,note,seen_at,mood"
    return written(
        "quotes.csv",
        f'{header}\n{id_of(1)},secret_anna,"{SECRET}",,,,,,\n'
        f'{id_of(2)},boris,{OTHER},{id_of(1)},"{SECRET}",Анна Тайная,"Она писала: {SECRET}",x.com/secret_anna,ясно\n',
    )


def test_what_other_rows_and_names_hold_of_her_goes_and_stays_gone(corpus, db):
    files = [quoting_table(), written("secret_anna_2020.csv", f"author,text\nsecret_anna,{filler(5)} :)\n")]
    corpus.build(files, "s", **QUICK)
    # The snapshot then keeps the row's earlier metadata apart.
    corpus.ingest([{"tweet_id": str(id_of(2)), "text": OTHER, "retweets": 9}])
    corpus.forget(authors="secret_anna")
    corpus.export("s", "out")
    for _ in range(2):
        extras = rows(corpus, "SELECT extra FROM tweets WHERE extra IS NOT NULL")
        assert [json.loads(extra) for (extra,) in extras] == [{"mood": "ясно"}]
        for word in ("secret_anna", "зюзябрит", "Тайная"):
            assert files_holding(db, word) == []
        corpus.ingest(files)
    assert not any("secret_anna" in path.read_text() for path in Path("out").iterdir())
    assert len(corpus.collections()) == 3
    corpus.snapshots.create("again", like="s")
    assert member_texts(corpus, "again") == [OTHER]


def test_a_cell_that_only_looks_like_hers_stays(lite):
    cells = f'{id_of(2)},boris,"{SECRET}","{SECRET}",anna,1402\n'
    lite.ingest(
        [
            written("t.csv", f"tweet_id,screen_name,text,cleaned,city,views\n{cells}"),
            written("x.json", [status(1, SECRET)]),
        ]
    )
    before = value(lite, "SELECT extra FROM tweets WHERE author = 'boris'")
    lite.forget(authors="anna", author_ids=value(lite, "SELECT author_id FROM tweets WHERE author = 'anna'"))
    assert rows(lite, "SELECT extra FROM tweets WHERE text IS NOT NULL") == [(before,)]


def test_only_sources_that_are_named_for_her_are_renamed(lite):
    files = [written("kot.json", chat(message(1, OTHER))), written("kot_lovers.json", [status(2, OTHER, "pes")])]
    lite.ingest([*files, written("Kot-2020.json", [status(1, SECRET, "kot")])])
    lite.forget(authors="kot")
    names = [name for (name,) in rows(lite, "SELECT name FROM sources ORDER BY id")]
    assert names[:2] == files and names[2].startswith("forgotten-") and names[2].endswith("-2020.json")


# Files may not grow, as on a full disk, from the moment when the rows are gone.
ON_A_FULL_DISK = """
import resource, signal, sys
from corpus.cli import main
from corpus.store.erasure import Erasure
compact = Erasure.compact
def without_space(self):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))
    return compact(self)
Erasure.compact = without_space
main()
"""


@pytest.mark.parametrize("finishing", [["forget", "--author", "anna"], ["db", "prune"]])
def test_an_erasure_that_is_cut_short_is_finished_by_the_next_run(cli, lines, tmp_path, finishing):
    db = str(tmp_path / "corpus.db")
    cli("build", lines(*many(300), status(999, SECRET)), "--name", "s", "--tagger", "pymorphy", "--no-experiment")
    failed = subprocess.run(
        [sys.executable, "-c", ON_A_FULL_DISK, "forget", "--author", "anna"], capture_output=True, text=True
    )
    assert failed.returncode == 1 and "That is recorded" in failed.stderr and "intact" not in failed.stderr
    assert files_holding(db, "зюзябрит")
    assert cli(*finishing).code == 0
    assert files_holding(db, "зюзябрит") == []
    assert "no stored tweet matches" in cli("forget", "--author", "anna").err


@pytest.fixture
def colleague(postgres_db):
    """Yields the URL of a role that may read and write every table, and owns none."""
    role = f"colleague_{uuid.uuid4().hex}"
    Corpus(postgres_db).close()
    run_sql(
        postgres_db, f"CREATE ROLE {role} LOGIN PASSWORD 'word'", f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}"
    )
    url = urlsplit(postgres_db)
    yield url._replace(netloc=f"{role}:word@{url.netloc.rpartition('@')[2]}").geturl()
    run_sql(postgres_db, f"DROP OWNED BY {role}", f"DROP ROLE {role}")


def test_a_role_that_owns_nothing_can_search_and_forget_and_the_owner_finishes(postgres_db, colleague, lines, said):
    with Corpus(colleague, workers=1, say=said.append) as corpus:
        corpus.ingest(lines(*many(2500), status(9999, SECRET)))
        assert len(corpus.search("зюзябрит")) == 1
        for _ in range(2):
            corpus.forget(authors="anna")
            assert "the role that owns the tables" in said[-1]
        assert corpus.search("зюзябрит").empty
    assert files_holding(postgres_db, "зюзябрит")
    with Corpus(postgres_db, workers=1) as corpus:
        corpus.forget(authors="anna")
        assert files_holding(postgres_db, "зюзябрит") == []
        with pytest.raises(CorpusError, match="no stored tweet matches"):
            corpus.forget(authors="anna")


def test_postgres_samples_nobodys_words(postgres_db, lines):
    text = "#зюзябрит у @zuzabrit https://zuzabrit.example/a и снова зюзябрит, что же теперь делать :("
    hers = [status(number, f"{filler(number)} {text}", "zuzabrit") for number in range(5)]
    with Corpus(postgres_db, workers=1) as corpus:
        corpus.build(lines(*hers), "s", **QUICK)
        corpus.search("снова")
        run_sql(postgres_db, "ANALYZE")
        sampled = "SELECT tablename, attname FROM pg_stats s WHERE s::text ~ 'zuzabrit|зюзябрит'"
        assert rows(corpus, sampled) == []
        corpus.forget(authors="zuzabrit")
    assert files_holding(postgres_db, "zuzabrit") == files_holding(postgres_db, "зюзябрит") == []


def test_a_snapshot_that_an_earlier_scanner_cleaned_exports_no_phone_number(lite, monkeypatch):
    monkeypatch.setattr("corpus.russian.tagging.SCANNER_VERSION", 2)
    monkeypatch.setattr("corpus.text.cues.CueTable.scanner", scanner_for((), 2))
    lite.build([{"text": "Отдам котёнка в добрые руки, звоните вечером +7 900 555-01-23 и приезжайте))"}], "s", **QUICK)
    assert "555" in value(lite, "SELECT clean_text FROM snapshot_tweets")
    for format in ("jsonl", "conllu"):
        lite.export("s", format, format)
        exported = "".join(path.read_text() for path in Path(format).glob(f"*.{format}"))
        assert "приезжайте" in exported and "555" not in exported


def test_phone_numbers_and_names_in_links_are_not_exported(lite):
    text = "[https://vk.com/tajna|Иван Тайный] звоните +7 900 555-01-23 до 18:30, отдам за 1 500 рублей))"
    lite.build([{"text": text}], "s", **QUICK)
    for format in ("jsonl", "conllu"):
        lite.export("s", format, format)
        exported = "".join(path.read_text() for path in Path(format).glob(f"*.{format}"))
        assert "рублей" in exported and "500" in exported
        assert "555" not in exported and "Тайный" not in exported and "tajna" not in exported


@pytest.mark.parametrize("handle", ["anna_k", "anna.k", "anna-k.bsky.social"])
def test_a_broken_line_goes_with_its_author_however_the_handle_is_punctuated(lite, handle):
    Path("posts.csv").write_text(
        f"author,text\n{handle},целая строка\nboris,другая строка\n{handle},тайное слово,лишнее\n"
    )
    lite.ingest("posts.csv")
    assert len(lite.sql("SELECT raw FROM rejects WHERE raw LIKE '%тайное%'")) == 1
    lite.forget(authors=handle)
    assert lite.sql("SELECT raw FROM rejects WHERE raw IS NOT NULL").empty
