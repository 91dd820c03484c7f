"""Which rows are versions of one post, and which of them stands."""

import pytest

from tests.identity.samples import CALM, GLAD, QUICK, SAD, table
from tests.support.platforms import (
    NOON,
    chat,
    comment,
    commit,
    member_texts,
    message,
    stored_texts,
)
from tests.support.tweets import filler, id_of, status, value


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


def test_a_reply_is_shown_with_the_latest_text_of_what_it_answers(lite):
    reply = message(2, GLAD, reply_to_message_id=1)
    lite.ingest([chat(reply), *EDITS["telegram"](SAD)])
    assert lite.tweet(1).thread["text"].tolist() == [SAD, GLAD]
    lite.tasks.create("t", "anna", where="id = 1")
    assert lite.tasks.items("t", "anna")[0][0].context == SAD


@pytest.mark.parametrize("order", [1, -1])
def test_an_edit_in_a_later_table_belongs_to_its_post(corpus, order):
    before = "message_id,author,date,text,edited_at", f"7,Анна,2024-01-01,{GLAD},"
    files = [table("v1.csv", *before), table("v2.csv", *before, f"7,Анна,2024-01-01,{SAD},2024-02-01")]
    namesake = table("other.csv", before[0], f"7,Анна,2023-05-05,{CALM},")
    corpus.build([*files[::order], namesake], "s", **QUICK)
    assert member_texts(corpus, "s") == sorted([SAD, CALM])
    corpus.forget(value(corpus, f"SELECT post_id FROM tweets WHERE text = '{SAD}'"))
    assert stored_texts(corpus) == [CALM]


def test_comments_that_carry_their_posts_id_are_no_versions_of_it(lite):
    lite.build(table("c.csv", "post_id,author,comment_text", f"3,anna,{GLAD}", f"3,anna,{SAD}"), "s", **QUICK)
    assert member_texts(lite, "s") == sorted([GLAD, SAD])
