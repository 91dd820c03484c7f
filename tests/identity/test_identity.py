"""Which post a record is, and whose."""

import json

import pytest

from corpus import Corpus, CorpusError
from tests.support.platforms import (
    DID,
    NOON,
    chat,
    comment,
    commit,
    event,
    member_texts,
    message,
    shown_texts,
    stored_texts,
    written,
)
from tests.support.tweets import filler, id_of, rows, status, value

QUICK = {"tagger": "pymorphy", "experiment": False}
GLAD, SAD, CALM = f"{filler(1)} :)", f"{filler(2)} :(", f"{filler(3)} :)"


def two_chats():
    return [written("chats.csv", f"message_id,chat_id,author,text\n7,100,anna,{GLAD}\n7,200,boris,{SAD}\n")]


def two_tables():
    return [
        written(f"forum_{author}.csv", f"comment_id,author,text\n7,{author},{text}\n")
        for author, text in (("anna", GLAD), ("boris", SAD))
    ]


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


@pytest.mark.parametrize(("column", "author"), [("author", "Анна К"), ("user_id", "5")])
def test_a_tables_own_names_and_ids_count_within_their_file(lite, column, author):
    files = [written(f"{name}.csv", f"{column},text\n{author},{text}\n") for name, text in (("a", GLAD), ("b", SAD))]
    lite.ingest(files)
    naming = {"authors" if column == "author" else "author_ids": author}
    with pytest.raises(CorpusError, match="--collection"):
        lite.forget(**naming)
    lite.forget(**naming, collections="a")
    lite.ingest(written("c.csv", f"{column},text\n{author},{CALM}\n"))
    assert stored_texts(lite) == sorted([SAD, CALM])
    lite.forget(**naming, collections=["b", "c"])
    assert stored_texts(lite) == []


def test_an_id_and_a_name_together_are_one_person_in_every_table(lite):
    def month(name, *lines):
        return written(f"{name}.csv", "\n".join(["user_id,author,text", *lines]))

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


def youtube(text, updated):
    snippet = {"textOriginal": text, "publishedAt": "2025-03-01T12:00:00Z", "updatedAt": updated}
    return {"id": "UgMadeUp", "snippet": snippet}


LONG = f"{filler(4)}, живу в доме пять на улице Лесной :)"
EDITS = {
    "telegram": lambda text: (chat(message(1, LONG)), chat(message(1, text, edited_unixtime=str(NOON + 5)))),
    "vk": lambda text: (comment(1, LONG, owner_id=-1), comment(1, text, owner_id=-1, edited=NOON + 5)),
    "youtube": lambda text: (youtube(LONG, "2025-03-01T12:00:00Z"), youtube(text, "2025-03-02T12:00:00Z")),
    "bluesky": lambda text: (commit(1, "create", "a", LONG), commit(2, "update", "a", text)),
    "x": lambda text: tuple(
        {"id": str(id_of(last)), "text": words, "edit_history_tweet_ids": [str(id_of(n)) for n in range(last + 1)]}
        for last, words in enumerate((LONG, text))
    ),
}


@pytest.mark.parametrize("platform", EDITS)
@pytest.mark.parametrize(("latest", "is_member"), [(SAD, True), (filler(2), False), ("Удалила :(", False)])
def test_the_latest_edit_wins_even_if_it_is_no_member_itself(lite, lines, platform, latest, is_member):
    before, after = EDITS[platform](latest)
    lite.build([lines(after), lines(before), lines(status(9, GLAD))], "s", **QUICK)
    assert member_texts(lite, "s") == sorted([GLAD, latest] if is_member else [GLAD])


def test_an_edit_in_a_file_that_is_not_selected_changes_nothing(corpus, lines):
    before, after = EDITS["telegram"](SAD)
    corpus.ingest(lines(after))
    corpus.build(lines(before), "s", **QUICK)
    assert member_texts(corpus, "s") == [LONG]


def test_a_deletion_without_its_wall_says_that_it_withdraws_nothing(lite, said):
    live = comment(15, GLAD, owner_id=-1, post_id=3)
    deleted = {"id": 15, "date": NOON, "parents_stack": [], "deleted": True}
    lite.ingest([written("live.json", {"items": [live]}), written("deleted.json", {"items": [deleted]})])
    assert "their wall is unknown" in said[-1] and shown_texts(lite) == [GLAD]
    lite.ingest(written("deleted.json", {"items": [deleted | {"owner_id": -1}]}))
    assert shown_texts(lite) == []


@pytest.mark.parametrize(
    "private",
    [
        {"items": [{"id": 5, "date": NOON, "from_id": 1, "peer_id": 1, "conversation_message_id": 2, "text": GLAD}]},
        chat(message(-999_999_990, GLAD)),
    ],
)
def test_private_messages_need_the_users_word(lite, said, private):
    assert lite.ingest(written("private.json", private))["stored"][0] == 0 and "--private-chats" in said[-1]
    assert lite.ingest("private.json", private_chats=True)["stored"][0] == 1


def test_a_chat_with_a_user_is_not_the_channel_of_that_number(lite):
    files = [written("user.json", chat(message(1, GLAD), number=5, kind="personal_chat"))]
    files.append(written("channel.json", chat(message(1, SAD, "Вести", "channel5"), number=5)))
    lite.ingest(files, private_chats=True)
    lite.forget("5/1")
    assert stored_texts(lite) == [GLAD]


def account(microsecond, **status):
    return event(microsecond, "account", account={"did": DID, **status})


@pytest.mark.parametrize(
    ("events", "shown", "erased"),
    [
        ([commit(2, "delete", "a"), commit(3, "create", "a", SAD)], [SAD], [GLAD]),
        ([commit(2, "delete", "a"), commit(3, "create", "a", GLAD)], [GLAD], []),
        ([commit(2, "delete", "a"), commit(3, "create", "a", SAD), commit(4, "delete", "a")], [], [GLAD, SAD]),
        ([commit(2, "create", "b", SAD), event(3, "sync", sync={}), commit(3, "create", "b", SAD)], [SAD], []),
        (
            [account(2, active=False, status="deleted"), account(3, active=True), commit(4, "create", "b", SAD)],
            [SAD],
            [GLAD],
        ),
        ([account(2, active=False, status="deactivated"), account(3, active=True)], [GLAD], []),
    ],
)
def test_a_jetstream_marker_takes_only_what_came_before_it(corpus, lines, events, shown, erased):
    for one in (commit(1, "create", "a", GLAD), *events):
        corpus.ingest(lines(one))
    assert shown_texts(corpus) == sorted(shown)
    before = stored_texts(corpus)
    corpus.forget(noticed=True)
    assert sorted(set(before) - set(stored_texts(corpus))) == sorted(erased)
    assert shown_texts(corpus) == sorted(shown)
    assert corpus.ingest(lines(commit(9, "create", "c", CALM)))["stored"][0] == 1


def test_a_news_channels_namesake_is_no_news_account(lite):
    messages = message(1, filler(1), "Вести", "channel5"), message(2, filler(2), "Вести", "user5")
    lite.ingest([chat(*messages)])
    for listed in ("Вести", "5", "channel5"):
        lite.label(news_accounts=[listed])
        assert rows(lite, "SELECT tweet, label FROM labels") == [(1, "neutral")]
    assert rows(lite, "SELECT account FROM authors ORDER BY 1") == [("channel5",), ("user5",)]


def test_a_reply_is_shown_with_the_latest_text_of_what_it_answers(lite):
    reply = message(2, GLAD, reply_to_message_id=1)
    lite.ingest([chat(reply), *EDITS["telegram"](SAD)])
    assert lite.tweet(1).thread["text"].tolist() == [SAD, GLAD]
    lite.tasks.create("t", "anna", where="id = 1")
    assert lite.tasks.items("t", "anna")[0][0].context == SAD


def table(name, header, *lines):
    return written(name, "\n".join([header, *lines, ""]))


@pytest.mark.parametrize("who", [{"authors": "user1"}, {"author_ids": 5}, {"authors": "anna"}])
def test_a_collection_is_never_widened_to_authors_outside_it(lite, who):
    lite.ingest([table(f"{name}.csv", "author,text", f"anna,{text}") for name, text in (("a", GLAD), ("b", SAD))])
    lite.ingest(table("x.csv", "tweet_id,user_id,screen_name,text", f"{id_of(1)},5,user1,{CALM}"))
    with pytest.raises(CorpusError, match="nothing was changed"):
        lite.forget(**who, collections="a")
    assert len(stored_texts(lite)) == 3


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


@pytest.mark.parametrize("order", [1, -1])
def test_an_edit_in_a_later_table_belongs_to_its_post(corpus, order):
    before = "message_id,author,date,text,edited_at", f"7,Анна,2024-01-01,{GLAD},"
    files = [table("v1.csv", *before), table("v2.csv", *before, f"7,Анна,2024-01-01,{SAD},2024-02-01")]
    namesake = table("other.csv", before[0], f"7,Анна,2023-05-05,{CALM},")
    corpus.build([*files[::order], namesake], "s", **QUICK)
    assert member_texts(corpus, "s") == sorted([SAD, CALM])
    corpus.forget(value(corpus, f"SELECT post_id FROM tweets WHERE text = '{SAD}'"))
    assert stored_texts(corpus) == [CALM]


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


def test_comments_that_carry_their_posts_id_are_no_versions_of_it(lite):
    lite.build(table("c.csv", "post_id,author,comment_text", f"3,anna,{GLAD}", f"3,anna,{SAD}"), "s", **QUICK)
    assert member_texts(lite, "s") == sorted([GLAD, SAD])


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
