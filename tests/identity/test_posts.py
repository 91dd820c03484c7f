"""Which post a record is."""

import pytest

from corpus import Corpus, CorpusError
from tests.identity.samples import GLAD, QUICK, SAD, table, two_tables
from tests.support.platforms import (
    NOON,
    chat,
    comment,
    member_texts,
    message,
    stored_texts,
    written,
)
from tests.support.tweets import id_of, rows, status, value


def two_chats():
    return [written("chats.csv", f"message_id,chat_id,author,text\n7,100,anna,{GLAD}\n7,200,boris,{SAD}\n")]


def two_rooms_in_a_column_that_we_do_not_know():
    return [written("rooms.csv", f"message_id,room,author,text\n7,a,anna,{GLAD}\n7,b,boris,{SAD}\n")]


def a_table_and_a_tweet():
    return [two_tables()[0], written("x.json", [status(0, SAD, "boris", id_str="7")])]


def rounded_ids():
    rounded = id_of(0) // 1000 * 1000
    return [written("rounded.csv", f"tweet_id,author,text\n{rounded},anna,{GLAD}\n{rounded},boris,{SAD}\n")]


@pytest.mark.parametrize(
    "files", [two_chats, two_tables, two_rooms_in_a_column_that_we_do_not_know, a_table_and_a_tweet, rounded_ids]
)
def test_posts_that_share_a_number_are_two_and_forgetting_one_spares_the_other(corpus, files):
    corpus.build(files(), "both", **QUICK)
    assert member_texts(corpus, "both") == sorted([GLAD, SAD])
    corpus.forget(authors="anna")
    assert stored_texts(corpus) == [SAD]
    again = corpus.ingest(files())
    assert (again["known"].sum(), again["rejected"].sum(), stored_texts(corpus)) == (1, 1, [SAD])


def test_comments_without_their_wall_are_told_apart_even_with_the_same_text(corpus):
    walls = [written(f"wall{author}.json", {"items": [comment(15, "Спасибо!", author)]}) for author in (111, 222)]
    assert corpus.ingest(walls)["stored"].tolist() == [1, 1]
    corpus.forget(author_ids=111)
    assert rows(corpus, "SELECT account FROM tweets WHERE text IS NOT NULL") == [("id222",)]


def test_a_table_that_has_grown_adds_only_its_new_rows(lite):
    head = f"post_id,user_id,text\n1,5,{GLAD}\n"
    lite.ingest(written("posts.csv", head))
    assert lite.ingest(written("posts.csv", f"{head}2,5,{SAD}\n"))[["stored", "known"]].to_numpy().tolist() == [[1, 1]]


def test_the_hash_does_not_depend_on_the_order_of_files_whose_ids_collide():
    files = [written(f"{author}.csv", f"comment_id,author,text\n7,{author},{GLAD}\n") for author in ("anna", "boris")]
    hashes = set()
    for name, order in (("one.db", files), ("other.db", files[::-1])):
        with Corpus(name, workers=1) as corpus:
            hashes.add(corpus.build(order, "all", filters="none", **QUICK).content_hash)
            assert len(member_texts(corpus, "all")) == 2
    assert len(hashes) == 1


def test_a_number_names_a_tables_post_only_if_there_is_one(lite):
    lite.ingest(two_tables())
    with pytest.raises(CorpusError, match="2 posts have the number 7"):
        lite.forget(7)
    lite.forget(7, collections="forum_anna")
    assert stored_texts(lite) == [SAD]
    lite.forget(value(lite, "SELECT max(post_id) FROM tweets"))
    assert stored_texts(lite) == []
    lite.unban(7)
    assert lite.ingest(two_tables())["stored"].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("table", "platform", "tweet_id"),
    [
        ("text,label\n{text},positive", "unknown", None),
        ("post_id,text\n7,{text}", "unknown", None),
        ("id,text\n5000000007,{text}", "unknown", None),
        ("message_id,text\n{id},{text}", "unknown", None),
        ("id,date,text\n{id},2024-08-01,{text}", "unknown", None),
        ("post_id,tweet\n7,{text}", "unknown", None),
        ("id,text\n{id},{text}", "x", id_of(0)),
        ("message_id,date,text\n{id},2020-06-01,{text}", "x", id_of(0)),
        ("tweet_id,text\n7,{text}", "x", 7),
        ("post_id,url,text\n7,https://x.com/kot/status/7,{text}", "x", 7),
        ("screen_name,text\nkot,{text}", "x", None),
        ("platform,post_id,text\nVK,-1_7,{text}", "vk", None),
        ("platform,id,text\nAndroid,{id},{text}", "x", id_of(0)),
    ],
)
def test_a_table_is_a_platforms_only_where_something_says_so(lite, table, platform, tweet_id):
    lite.ingest(written("table.csv", table.format(text=GLAD, id=id_of(0))))
    assert rows(lite, "SELECT platform, tweet_id FROM tweets") == [(platform, tweet_id)]


def test_the_user_can_say_a_tables_platform(lite):
    lite.ingest(two_chats(), platform="telegram")
    lite.ingest(written("export.json", chat(message(7, GLAD), number=100)))
    assert rows(lite, "SELECT platform, post_id FROM tweets ORDER BY id") == [
        ("telegram", "100/7"),
        ("telegram", "200/7"),
    ]


@pytest.mark.parametrize(
    "private",
    [
        {"items": [{"id": 5, "date": NOON, "from_id": 1, "peer_id": 1, "conversation_message_id": 2, "text": GLAD}]},
        chat(message(-999_999_990, GLAD)),
    ],
)
def test_private_messages_need_the_users_word(lite, said, private):
    assert lite.ingest(written("private.json", private))["stored"][0] == 0
    assert "--private-chats" in said[-1]
    assert lite.ingest("private.json", private_chats=True)["stored"][0] == 1


def test_a_chat_with_a_user_is_not_the_channel_of_that_number(lite):
    files = [written("user.json", chat(message(1, GLAD), number=5, kind="personal_chat"))]
    files.append(written("channel.json", chat(message(1, SAD, "Вести", "channel5"), number=5)))
    lite.ingest(files, private_chats=True)
    lite.forget("5/1")
    assert stored_texts(lite) == [GLAD]


@pytest.mark.parametrize(("text", "left"), [("Спасибо))", 2), (GLAD, 1)])
def test_rows_with_numbers_of_their_own_are_copies_only_by_a_telling_text_in_another_table(corpus, text, left):
    files = [
        table("a.csv", "message_id,text", f"1,{text}", f"2,{text}"),
        table("b.csv", "message_id,text", f"9,{text}"),
    ]
    corpus.ingest(files)
    corpus.forget(1)
    assert corpus.ingest(files)["known"].sum() == len(stored_texts(corpus)) == left


def test_an_id_of_no_platforms_shape_counts_within_its_file(lite):
    for platform, line in (("vk", f"c1,anna,{GLAD}"), ("youtube", f"c1,boris,{SAD}")):
        lite.ingest(table(f"{platform}.csv", "comment_id,author,text", line), platform=platform)
    lite.forget(authors="anna")
    assert stored_texts(lite) == [SAD]


def test_a_post_whose_id_others_have_is_given_with_its_author(corpus):
    chats = [
        written(f"{account}.json", chat(message(7, text, account=account), number=5, kind="personal_chat"))
        for account, text in (("user111", GLAD), ("user222", SAD))
    ]
    corpus.build(chats, "both", private_chats=True, **QUICK)
    assert member_texts(corpus, "both") == sorted([GLAD, SAD])
    with pytest.raises(CorpusError, match="Give one of: user5/7@user111, user5/7@user222"):
        corpus.forget("user5/7")
    corpus.forget("user5/7@user111")
    corpus.ingest(chats, private_chats=True)
    assert stored_texts(corpus) == [SAD]
    corpus.unban("user5/7@user111")
    assert corpus.ingest(chats, private_chats=True)["stored"].sum() == 1


@pytest.mark.parametrize("again", [{"platform": "x"}, {"platform": "telegram"}, {"columns": {"author": "who"}}])
def test_a_file_that_is_read_in_another_way_says_so_and_brings_back_nothing_forgotten(db, said, again):
    file = table("t.csv", "message_id,author,who,text", "1,anna,a,Спасибо))", f"2,boris,b,{SAD}")
    with Corpus(db, workers=1, say=said.append) as corpus:
        corpus.ingest(file)
        corpus.forget(1)
        corpus.ingest(file, **again)
        assert set(stored_texts(corpus)) == {SAD}
    assert any("beside those of an earlier reading" in line for line in said)


def test_a_forgotten_row_stays_out_when_its_table_has_grown_and_is_given_a_platform(lite):
    first = "message_id,author,text", "1,anna,Спасибо))"
    lite.ingest(table("t.csv", *first))
    lite.forget(1)
    lite.ingest(table("t.csv", *first, f"2,anna,{SAD}"), platform="telegram")
    assert stored_texts(lite) == [SAD]


def test_a_telegram_tables_ids_are_those_of_its_exports(lite):
    header = "id,chat_id,user_id,text"
    lite.ingest(table("jan.csv", header, f"7,-1000000001001,111,{GLAD}"), platform="telegram")
    assert lite.ingest(written("export.json", chat(message(7, GLAD))))["known"].tolist() == [1]
    lite.forget(author_ids=111)
    lite.ingest(table("feb.csv", header, f"8,-1000000001001,111,{SAD}"), platform="telegram")
    assert stored_texts(lite) == []


def test_a_groups_wall_on_vk_is_not_a_users(lite):
    lite.ingest(table("vk.csv", "comment_id,group_id,text", f"15,1,{GLAD}"), platform="vk")
    assert value(lite, "SELECT post_id FROM tweets") == "-1_15"
