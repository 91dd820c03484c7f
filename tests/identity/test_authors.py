"""Whose a post is, and whom a name or an id means."""

import json

import pytest

from corpus import Corpus, CorpusError
from tests.identity.samples import CALM, GLAD, QUICK, SAD, table, two_tables
from tests.support.platforms import (
    chat,
    comment,
    message,
    stored_texts,
    written,
)
from tests.support.tweets import filler, id_of, rows, status, value


def test_an_account_has_a_kind_and_a_display_name_identifies_nobody(corpus):
    corpus.ingest(written("one.json", chat(message(1, GLAD), message(2, SAD, "Вести", "channel111"))))
    with pytest.raises(CorpusError, match="channel111, user111"):
        corpus.forget(author_ids=111)
    corpus.forget(author_ids="user111")
    corpus.ingest(written("other.json", chat(message(1, CALM, account="user999"), message(3, "Опять я"), number=2002)))
    assert stored_texts(corpus) == sorted([SAD, CALM])


def test_a_display_name_is_not_taken_for_an_account(lite):
    lite.ingest(written("chat.json", chat(message(1, GLAD))))
    with pytest.raises(CorpusError, match=r"display name.*--author-id: user111"):
        lite.forget(authors="Анна")
    assert stored_texts(lite) == [GLAD]


def test_a_name_that_stands_for_an_account_in_its_file_does_not_reach_a_namesake(lite):
    lite.ingest(written("one.csv", f"author,text\nАнна К,{GLAD}\n"))
    lite.forget(authors="анна к")
    lite.ingest(written("other.csv", f"author,text\nАнна К,{SAD}\n"))
    with pytest.raises(CorpusError, match="display name"):
        lite.forget(authors="Анна К")
    assert stored_texts(lite) == [SAD]
    lite.unban(authors="Анна К")
    assert lite.ingest("one.csv")["stored"][0] == 1


@pytest.mark.parametrize(
    ("column", "option", "author"), [("author", "authors", "Анна К"), ("user_id", "author_ids", "5")]
)
def test_a_tables_own_names_and_ids_count_within_their_file(lite, column, option, author):
    files = [written(f"{name}.csv", f"{column},text\n{author},{text}\n") for name, text in (("a", GLAD), ("b", SAD))]
    lite.ingest(files)
    naming = {option: author}
    with pytest.raises(CorpusError, match="--collection"):
        lite.forget(**naming)
    lite.forget(**naming, collections="a")
    lite.ingest(written("c.csv", f"{column},text\n{author},{CALM}\n"))
    assert stored_texts(lite) == sorted([SAD, CALM])
    lite.forget(**naming, collections=["b", "c"])
    assert stored_texts(lite) == []


def test_an_id_and_a_name_together_are_one_person_in_every_table(lite):
    def month(name, *lines):
        return table(f"{name}.csv", "user_id,author,text", *lines)

    lite.ingest([month("may", f"5,anna,{GLAD}", f"6,anna,{CALM}"), month("june", f"5,anna,{SAD}")])
    with pytest.raises(CorpusError, match="any of"):
        lite.forget(authors="anna")
    lite.forget(author_ids=5)
    lite.ingest(month("july", "5,anna,Снова пишу", "5,boris,Другой форум"))
    assert stored_texts(lite) == sorted([CALM, "Другой форум"])


def test_forgetting_on_one_platform_leaves_the_others_untouched(corpus):
    reply = status(1, GLAD, "pes", in_reply_to_screen_name="kot", in_reply_to_user_id_str="12345")
    posts = [comment(7, SAD, 12345, owner_id=-1), comment(8, CALM, 5, owner_id=-1, reply_to_user=12345)]
    vk = {"items": posts, "profiles": [{"id": 12345, "screen_name": "kot"}]}
    corpus.ingest([written("x.json", [reply]), written("vk.json", vk), written("t.csv", "author,text\nkot,Из таблицы")])
    corpus.forget(authors="kot", platform="vk")
    query = "SELECT platform, reply_to_author, reply_to_author_id FROM tweets WHERE text IS NOT NULL ORDER BY id"
    assert rows(corpus, query) == [("x", "kot", 12345), ("vk", None, None), ("unknown", None, None)]


def test_a_news_channels_namesake_is_no_news_account(lite):
    messages = message(1, filler(1), "Вести", "channel5"), message(2, filler(2), "Вести", "user5")
    lite.ingest([chat(*messages)])
    for listed in ("Вести", "5", "channel5"):
        lite.label(news_accounts=[listed])
        assert rows(lite, "SELECT tweet, label FROM labels") == [(1, "neutral")]
    assert rows(lite, "SELECT account FROM authors ORDER BY 1") == [("channel5",), ("user5",)]


@pytest.mark.parametrize("who", [{"authors": "user1"}, {"author_ids": 5}, {"authors": "anna"}])
def test_a_collection_is_never_widened_to_authors_outside_it(lite, who):
    lite.ingest([table(f"{name}.csv", "author,text", f"anna,{text}") for name, text in (("a", GLAD), ("b", SAD))])
    lite.ingest(table("x.csv", "tweet_id,user_id,screen_name,text", f"{id_of(1)},5,user1,{CALM}"))
    with pytest.raises(CorpusError, match="nothing was changed"):
        lite.forget(**who, collections="a")
    assert len(stored_texts(lite)) == 3


@pytest.mark.parametrize(("column", "name"), [("screen_name", "anna"), ("author", "Анна")])
def test_a_name_that_two_ids_on_x_have_is_refused(lite, column, name):
    lines = f"{id_of(1)},11,{name},{GLAD}", f"{id_of(2)},22,{name},{SAD}"
    lite.ingest(table("x.csv", f"tweet_id,user_id,{column},text", *lines))
    with pytest.raises(CorpusError, match="11, 22"):
        lite.forget(authors=name)
    lite.forget(author_ids=11)
    assert stored_texts(lite) == [SAD]


def test_a_number_in_place_of_a_name_is_no_handle(lite):
    lite.ingest([table(f"{name}.csv", "user,text", f"1,{text}") for name, text in (("a", GLAD), ("b", SAD))])
    with pytest.raises(CorpusError, match="any of 2 accounts"):
        lite.forget(authors="1")


@pytest.mark.parametrize("platform", [None, "telegram"])
@pytest.mark.parametrize(
    ("columns", "anna", "boris"),
    [
        ("sender_id,sender_name,fwd_from_id,fwd_from_name", "111", "222"),
        ("from_id,from,forwarded_from_id,forwarded_from", "user111", "user222"),
    ],
)
def test_a_forward_in_a_table_is_its_senders(lite, platform, columns, anna, boris):
    lines = f"1,77,{GLAD},{anna},Анна,,", f"2,77,{CALM},{boris},Борис,{anna},Анна", f"3,77,{SAD},{boris},Борис,,"
    lite.ingest(table("chat.csv", f"message_id,chat_id,text,{columns}", *lines), platform=platform)
    lite.forget(author_ids=anna)
    assert stored_texts(lite) == [SAD]


def test_an_author_who_is_only_quoted_is_cleared_and_a_namesakes_own_cells_stay(corpus):
    header = "tweet_id,screen_name,name,user_location,quoted_username,quoted_text,text"
    corpus.ingest(table("t.csv", header, f"{id_of(1)},ivanova,Anna,Santa Anna,anna,{SAD},{GLAD}"))
    corpus.forget(authors="anna", ban=True)
    assert json.loads(value(corpus, "SELECT CAST(extra AS text) FROM tweets")) == {
        "name": "Anna",
        "user_location": "Santa Anna",
    }


def test_a_snapshot_that_is_named_for_a_forgotten_author_is_pointed_out(said):
    with Corpus("c.db", workers=1, say=said.append) as corpus:
        corpus.build(two_tables(), "anna_2024", **QUICK)
        corpus.forget(authors="anna")
    assert any(line.endswith("keep their names: anna_2024.") for line in said)
