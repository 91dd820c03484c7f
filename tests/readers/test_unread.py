"""Nothing that looks like posts, a label, an id, an author or a date is left in silence."""

import json
from pathlib import Path

import pandas as pd
import pytest

from tests.support.reading import texts
from tests.support.tweets import filler, many, status, value

ONE = filler(1)
TWO = filler(2)


def unread(said):
    return [message.partition(": not read: ")[2] for message in said if ": not read: " in message]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize(
    ("column", "cell", "kind"),
    [
        ("Эксперт", "негатив", "a label"),
        ("final_verdict", "7", "a label"),
        ("review_id", "r17", "an id"),
        ("id", "7", "an id"),
        ("sender", "kot", "an author"),
        ("postedOn", "2020-06-01 12:00", "a date"),
        ("text_original", TWO, "a text"),
        ("answers", [{"text": TWO}], "a list of posts"),
    ],
)
def test_a_column_that_is_left_is_named_once_and_is_not_said_to_be_taken(lite, said, suffix, column, cell, kind):
    frame = pd.DataFrame({"text": list(map(filler, range(3))), column: [cell] * 3, "colour": "red"})
    frame.to_csv("t.csv", index=False)
    frame.to_json("t.jsonl", orient="records", lines=True)
    frame.to_parquet("t.parquet")
    assert lite.ingest(f"t.{suffix}")["columns"][0] == "text"
    [message] = unread(said)
    assert message.startswith(f"{column!r} (like {kind}). To read one")


@pytest.mark.parametrize(
    ("record", "named"),
    [
        (status(1, ONE, polarity="positive"), "'polarity' (like a label)"),
        (status(1, ONE, answers=[status(2, TWO)]), "'answers' (like a list of posts)"),
        (status(1, ONE, review={"label": "neg"}), "'review.label' (like a label)"),
        ({"text": ONE, "truncated": False, "username": "kot"}, "'username' (like an author)"),
        ({"tweet": status(1, ONE), "label": 1}, "'label' (like a label)"),
        ({"tweets": [status(1, ONE)], "comments": [{"text": TWO}]}, "'comments' (like a list of posts)"),
        ({"posts": [{"text": ONE}], "notes": [TWO]}, "'notes' (like a list of posts)"),
        ({"posts": [{"text": ONE}], "mood": "negative"}, "'mood' (like a label)"),
        ({"id": 1, "from_id": 2, "date": 1, "text": ONE, "comments": {"items": [{"text": TWO}]}}, "'comments.items'"),
    ],
)
def test_what_is_added_to_a_record_is_named(lite, said, lines, record, named):
    lite.ingest(lines(status(7, TWO), record))
    [message] = unread(said)
    assert message.startswith(named)


def test_a_key_that_appears_late_in_a_long_file_is_named(lite, said, lines):
    lite.ingest(lines(*many(3000), *[record | {"polarity": "neg"} for record in many(6000, 3000)]))
    assert len(unread(said)) == 1


def test_the_advice_reads_the_list_inside_each_post():
    posts = [{"text": ONE, "comments": [{"text": TWO, "comments": []}]}, {"text": ONE, "comments": []}]
    assert texts(json.dumps(posts), columns={"text": "comments.text"}) == [TWO]


def test_two_columns_of_one_name_are_both_kept(lite, said):
    Path("t.csv").write_text(f"text,label,label,note,note\n{ONE},pos,neg,a,b\n")
    lite.ingest("t.csv")
    assert json.loads(value(lite, "SELECT extra FROM tweets")) == {"label (2)": "neg", "note": "a", "note (2)": "b"}
    assert unread(said) == ["'label (2)' (like a label). To read one, name it: --column label=3"]
    said.clear()
    lite.ingest("t.csv", columns={"label": "3"}, labels="second")
    assert value(lite, "SELECT label FROM labels WHERE labeller = 'second'") == "negative"
    assert not unread(said)


def test_a_sheet_of_texts_without_a_header_is_named(lite, said):
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"text": [ONE]}).to_excel(book, sheet_name="a", index=False)
        pd.DataFrame([ONE, TWO]).to_excel(book, sheet_name="b", index=False, header=False)
    lite.ingest("t.xlsx")
    assert "sheet 2 holds texts, but was not read" in said[-1]


def test_ordinary_files_have_nothing_unread(lite, said, data):
    files = ["formats", "platforms", "rusentitweet", "rutweetcorp/tweets.csv", "timeline/2022.jsonl.gz"]
    assert lite.ingest([data / file for file in files])["stored"].sum() > 10_000
    assert unread(said) == []
