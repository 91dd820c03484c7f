"""What notices withdraw, what `forget` erases and spares, and what its bans refuse."""

import io
import json
import re
import sys
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import select

from corpus import Corpus, CorpusError
from corpus.orm import Base, Tweet
from corpus.store import postgres, sqlite
from tests.support.tweets import filler, id_of, many, rows, status, value

SECRET = (
    "Тайнословие первой строки достаточно длинное\nи вторая строка, которая тоже довольно длинна, и ещё немного слов :)"
)


def everything(corpus):
    return "".join(str(rows(corpus, f"SELECT * FROM {table}")) for table in Base.metadata.tables).lower()


def exported(corpus, snapshot):
    corpus.export(snapshot, "out", overwrite=True)
    return "".join(path.read_text() for path in Path("out").iterdir())


@pytest.mark.parametrize("step", [1, -1])
def test_a_notice_works_whichever_arrives_first(corpus, lines, step):
    tweets = lines(*many(6), status(100, SECRET), {"text": SECRET}, status(101, f"RT @anna: {SECRET}", "boris"))
    for path in [tweets, lines({"id": str(id_of(100)), "action": "delete", "reason": "deleted"})][::step]:
        corpus.ingest(path)
    assert corpus.snapshots.create("new").classes["all"].sum() == 4


def test_a_later_notice_keeps_a_member_out_of_exports(corpus, lines):
    corpus.build(lines(*many(6), status(100, SECRET)), "old", experiment=False)
    assert "Тайнословие" in exported(corpus, "old")
    corpus.ingest(lines({"delete": {"status": {"id_str": str(id_of(100))}}}))
    assert "Тайнословие" not in exported(corpus, "old")
    assert "deleted: 1." in exported(corpus, "old")
    assert corpus.forget(noticed=True)["named"][0] == 1


def test_forgetting_leaves_no_trace_and_holds(corpus, db, lines, tmp_path):
    copies = [
        status(100, SECRET, "secretive"),
        {"text": SECRET, "label": "pos"},
        {"text": SECRET.partition("\n")[0] + "\\"},
        status(101, f"RT @secretive: {SECRET * 2}"[:139] + "…", "boris"),
        status(102, "RT @secretive: …", "vera", retweeted_status=status(100, SECRET, "secretive")),
    ]
    path = lines(*many(60), *copies)
    path.write_text(path.read_text() + json.dumps(status(103, SECRET), ensure_ascii=False)[:-5] + "\n")
    built = corpus.build(path, "all", filters="none", experiment=False)
    corpus.vectors.train("own", size=4, epochs=1, min_count=1)
    corpus.experiments.run("all", methods="best", vectors="own", keep="model", folds=2)
    assert "тайнословие" in corpus.vocab("all", top=None)["term"].tolist()

    result = corpus.forget(id_of(100))
    assert result[["named", "copies", "snapshots", "models"]].to_numpy().tolist() == [[1, 4, 1, 1]]
    assert "тайнослов" not in everything(corpus)
    assert "secretive" not in everything(corpus)
    if "://" not in db:
        assert not any("айнословие".encode() in file.read_bytes() for file in tmp_path.glob("corpus.db*"))
    assert corpus.snapshots.verify("all")[["intact", "erased"]].to_numpy().tolist() == [[True, 4]]
    assert corpus.snapshots.show("all").content_hash == built.content_hash

    again = corpus.ingest([path, lines({"text": SECRET, "author": "other"}, status(104, f"RT @secretive: {SECRET}"))])
    assert again[["stored", "rejected"]].to_numpy().tolist() == [[0, 6], [0, 2]]
    assert "тайнослов" not in everything(corpus)


def test_other_peoples_tweets_stay(corpus, lines):
    corpus.ingest(lines(status(1, "спасибо"), status(2, "спасибо", "boris"), status(3, "RT @boris: спасибо", "vera")))
    result = corpus.forget(f"https://x.com/anna/status/{id_of(1)}")
    assert result[["named", "copies", "same_text"]].to_numpy().tolist() == [[1, 0, 1]]


def test_an_author_is_forgotten_under_handle_and_id(corpus, lines):
    anonymous = status(2, filler(2), user={"id_str": status(1, "")["user"]["id_str"]})
    corpus.ingest(
        lines(status(1, filler(1)), anonymous, status(3, "RT @Anna: что-то", "boris"), status(4, "иное", "boris"))
    )
    corpus.forget(authors="@ANNA")
    assert rows(corpus, "SELECT text FROM tweets WHERE text IS NOT NULL OR author IS NOT NULL") == [("иное",)]
    assert corpus.ingest(lines(status(5, "новое")))["rejected"][0] == 1


def test_one_version_of_an_edited_post_takes_the_chain(corpus, lines):
    versions = [
        {"id": str(number), "text": f"версия {number}", "edit_history_tweet_ids": ["11", str(number)][: number - 10]}
        for number in (11, 12, 13)
    ]
    corpus.ingest(lines(*versions))
    corpus.forget(12)
    assert value(corpus, "SELECT count(text) FROM tweets") == 0


def test_it_must_be_told_what_to_forget(lite):
    with pytest.raises(CorpusError, match="say what"):
        lite.forget()
    with pytest.raises(CorpusError, match="rounded"):
        lite.forget("9.06E+17")


def test_a_real_tweet_in_two_files_leaves_the_files_bytes(data, tmp_path):
    files = [data / "rutweetcorp" / name for name in ("positive.csv", "tweets.csv")]
    with Corpus("real.db") as corpus:
        corpus.build(files, "ru", where="id < 200 OR id > 17000", experiment=False)
        [(tweet_id, text)] = rows(corpus, "SELECT tweet_id, text FROM tweets WHERE id = 2")
        assert corpus.forget(tweet_id)["copies"][0] == 1
        assert not any(text[5:40].encode() in file.read_bytes() for file in tmp_path.glob("real.db*"))


def test_a_common_phrase_under_another_name_is_no_copy(corpus, lines):
    corpus.ingest(lines(*({"text": "Доброе утро :)", "author": author} for author in ("anna", "boris", None))))
    corpus.forget(authors="anna")
    assert rows(corpus, "SELECT author FROM tweets WHERE text IS NOT NULL") == [("boris",)]


def test_a_handle_that_changed_hands_spares_its_other_holder(lite, lines):
    lite.ingest(
        lines(*(status(number, filler(number), user={"id": number, "screen_name": "anna"}) for number in (1, 2)))
    )
    lite.forget(author_ids=1)
    assert rows(lite, "SELECT author_id FROM tweets WHERE text IS NOT NULL") == [(2,)]


@pytest.mark.parametrize(
    "order", ["copies original forget", "forget copies original", "forget original copies", "copies forget original"]
)
def test_copies_and_nested_retweets_go_in_any_order(corpus, lines, order):
    copies = (
        {"text": SECRET},
        status(2, f"RT @boris: RT @anna: {SECRET}", "vera"),
        status(3, f"ого RT @anna: {SECRET}", "gleb"),
    )
    steps = {
        "copies": lambda: corpus.ingest(lines(*copies)),
        "original": lambda: corpus.ingest(lines(status(1, SECRET))),
        "forget": lambda: corpus.forget(id_of(1), ban=True),
    }
    for step in order.split():
        steps[step]()
    assert "тайнослов" not in everything(corpus)


def test_lemma_vectors_lose_a_word_that_only_the_tweet_had(lite, lines):
    lite.ingest(lines(status(1, "кошки с бегемотами"), status(2, "кошка")))
    lite.vectors.train("own", unit="lemma", size=4, min_count=1)
    lite.forget(id_of(1))
    assert rows(lite, "SELECT word FROM _word_vectors") == [("кошка",)]


def test_a_noticed_member_trains_no_new_model(lite, lines):
    lite.build(lines(*many(30), status(100, SECRET)), "old", experiment=False)
    lite.ingest(lines({"delete": {"status": {"id_str": str(id_of(100))}}}))
    lite.experiments.run("old", keep="model")
    assert "тайнословие" not in value(lite, "SELECT description FROM _models")


def test_a_cyrillic_name_in_any_case(corpus, lines):
    corpus.ingest(lines({"text": "раз", "author": "Иван"}))
    assert corpus.forget(authors="ИВАН")["named"][0] == 1


def test_without_notices_nothing_is_touched(lite, lines):
    lite.ingest(lines(status(1, "раз"), {"broken": 1}))
    assert lite.forget(noticed=True)["named"][0] == 0
    assert value(lite, "SELECT raw FROM rejects") == '{"broken": 1}'


GREETING = "Поздравляю всех с наступающим Новым годом и Рождеством, дорогие друзья!"


def texts_left(corpus):
    return [text for (text,) in rows(corpus, "SELECT text FROM tweets WHERE text IS NOT NULL ORDER BY id")]


@pytest.mark.parametrize("named", [{"tweet_ids": id_of(1)}, {"authors": "anna"}])
def test_only_a_tweets_own_copies_go(corpus, lines, named):
    longer = f"{GREETING} А у меня в метро украли кошелёк, и я теперь сижу без денег и без документов :("
    others = [
        status(2, longer, "boris"),
        status(3, f"RT @boris: {longer}"[:139] + "…", "vera"),
        status(4, f"RT @boris: {GREETING} Счастья :)", "gleb"),
        status(5, "Не согласен, и вот мои доводы :( RT @anna: другое мнение", "dima"),
        {"text": f"{GREETING} Счастья :)", "author": "elena"},
    ]
    corpus.ingest(
        lines(status(1, f"{GREETING} Счастья :)"), *others, status(6, f"RT @anna: {GREETING} Счастья :)", "zoya"))
    )
    listed = corpus.forget(**named, dry_run=True)
    assert [why.split()[0] for why in listed["why"]] == ["is", "retweets"]
    assert len(texts_left(corpus)) == 7
    corpus.forget(**named)
    assert texts_left(corpus) == [tweet["text"] for tweet in others]
    under_new_ids = [tweet | {"id_str": tweet["id_str"][:-1]} for tweet in others[:4]]
    assert corpus.ingest(lines(*under_new_ids))["stored"][0] == 4


def test_a_slip_changes_nothing_and_a_ban_is_asked_for_and_lifted(corpus, lines):
    corpus.ingest(lines(status(1, "раз"), {"broken": 1}))
    before = everything(corpus)
    with pytest.raises(CorpusError, match="no stored tweet matches @annna"):
        corpus.forget(authors="annna")
    with pytest.raises(CorpusError, match="nothing was erased"):
        corpus.forget(authors="anna", confirm=lambda listing: False)
    assert everything(corpus) == before
    corpus.forget(authors=["annna", "anna"], ban=True)
    assert value(corpus, "SELECT raw FROM rejects") == '{"broken": 1}'
    both = lines(status(1, "раз"), status(2, "два", "annna"))
    assert corpus.ingest(both)["rejected"][0] == 2
    corpus.unban(authors=["anna", "annna"])
    assert corpus.ingest(both)["stored"][0] == 2
    with pytest.raises(CorpusError, match="not banned"):
        corpus.unban(authors="anna")


def test_a_terminal_is_asked_and_a_script_is_not(cli, lines, monkeypatch):
    cli("ingest", lines(status(1, "раз"), status(2, "два")))
    typed = io.StringIO("n\n")
    monkeypatch.setattr(sys, "stdin", typed)
    typed.isatty = lambda: True
    refused = cli("forget", id_of(1))
    assert refused.code == 1
    assert "Erase 1 tweets for good?" in refused.err
    assert cli("forget", id_of(1), "--yes", "--format", "json").json()[0]["named"] == 1
    typed.isatty = lambda: False
    assert cli("forget", id_of(2), "--format", "json").json()[0]["named"] == 1


def test_a_model_goes_only_with_a_tweet_that_it_was_trained_on(corpus, lines):
    corpus.build(lines(*many(30)), "old", experiment=False)
    corpus.experiments.run("old", keep="model", folds=2)
    corpus.snapshots.drop("old")
    assert corpus.forget(id_of(2))["models"][0] == 0
    assert corpus.predict("отлично")["label"][0] == "positive"
    assert corpus.forget(id_of(1))["models"][0] == 1


def test_nothing_leads_from_a_label_or_a_recipe_to_what_was_forgotten(corpus, lines):
    reply = status(40, filler(40), "boris", in_reply_to_screen_name="user1", in_reply_to_status_id_str="5")
    corpus.build(lines(*many(30), reply), "all", where="author <> 'user1' OR id > 0", news_accounts=["user1", "news"])
    corpus.search("отлично")
    corpus.forget(authors="user1")
    assert not re.search(rf"user1\b|{id_of(1)}", everything(corpus))
    assert value(corpus, "SELECT count(*) FROM predictions WHERE tweet = 2") == 0
    assert corpus.snapshots.verify("all")["intact"][0]
    assert len(corpus.search("отлично", limit=None)) == 10


def test_an_open_transaction_is_waited_for_briefly_and_prune_finishes(corpus, db, lines, said, monkeypatch):
    monkeypatch.setattr(postgres, "_READERS_WAIT", 0.3)
    monkeypatch.setattr(sqlite, "_READERS_WAIT_MS", 300)
    corpus.ingest(lines(*many(3)))
    with Corpus(db) as analyst, analyst.session() as session:
        assert len(session.scalars(select(Tweet)).all()) == 3
        corpus.forget(id_of(1))
        assert "corpus db prune" in said[-1]
        assert value(analyst, "SELECT count(text) FROM tweets") == 2
        with pytest.raises(CorpusError, match="open query"):
            corpus.prune()
    assert corpus.prune()["passes"][0] == 0


def test_a_writer_in_another_database_of_the_server_is_waited_for_too(postgres_db, lines, said, monkeypatch):
    monkeypatch.setattr(postgres, "_READERS_WAIT", 0.3)
    with Corpus(postgres_db, workers=1, say=said.append) as corpus:
        corpus.ingest(lines(*many(3)))
        with psycopg.connect(postgres_db, dbname="postgres") as stranger:
            stranger.execute("SELECT pg_current_xact_id()")
            corpus.forget(id_of(1))
        assert "corpus db prune" in said[-1]
        assert corpus.prune()["passes"][0] == 0


def event(name, day=1):
    subject = {"user": {"id": status(1, "")["user"]["id_str"]}} if "user" in name else {"tweet": {"id": str(id_of(1))}}
    return {"data": {name: subject | {"event_at": f"2022-01-0{day}T00:00:00.000Z"}}}


@pytest.mark.parametrize(
    ("events", "is_withdrawn"),
    [
        ([event("drop")], True),
        ([event("withheld")], True),
        ([event("user_delete")], True),
        ([event("user_protect")], True),
        ([event("user_suspend")], True),
        ([{"status_withheld": {"id": id_of(1), "user_id": 5, "withheld_in_countries": ["XY"]}}], True),
        ([event("drop"), event("undrop")], False),
        ([event("user_unprotect", 2), event("user_protect")], False),
        ([event("user_suspend"), event("user_protect"), event("user_unsuspend", 2)], True),
        ([event("delete"), event("undrop", 2)], True),
        ([event("tweet_edit")], False),
    ],
)
def test_compliance_events(corpus, lines, events, is_withdrawn):
    corpus.ingest(lines(status(1, SECRET), status(2, f"RT @anna: {SECRET}", "boris"), status(3, "иное", "vera")))
    for notice in events:
        assert corpus.ingest(lines(notice))["notices"][0] == 1
    withdrawn = rows(corpus, "SELECT tweet FROM withdrawn_tweets ORDER BY 1")
    assert withdrawn == ([(1,), (2,)] if is_withdrawn else [])
    is_deletion = is_withdrawn and "delete" in str(events)
    assert corpus.forget(noticed=True)["named"][0] == is_deletion
