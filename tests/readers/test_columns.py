"""What is done a column at a time gives what the rules for one cell, row or tweet give."""

import csv
import io
import json

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus.identity.digest_column import tweet_digests
from corpus.identity.tweets import tweet_digest
from corpus.readers.columns import WORTH_ARROW, any_is_blank, as_list, parse_column
from corpus.readers.dates import parse_date
from corpus.readers.fields import parse_post
from corpus.readers.files import delimited
from corpus.readers.platforms import statuses
from corpus.readers.records import Tweet, TweetTable, one_by_one
from corpus.readers.tweet_tables import in_one_table, table_of
from corpus.readers.values import parse_count, parse_handle, parse_id, parse_language, parse_text
from tests.support.reading import records, tweets
from tests.support.tweets import id_of, status

NUMBERS = st.from_regex(r"[0189]?[0-9]{0,19}", fullmatch=True) | st.text("019 -.,E+\n٣", max_size=6)
WORDS = st.sampled_from(["NULL", "None", "N/A", "@kot"]) | st.text("aZ_9@ я-{\n", max_size=5)
TEXTS = st.lists(st.sampled_from(["&lt;", "&amp;", "&", "\\", "u0434", '"', "b'", "'", "да", " "])).map("".join)
UNIX_TIMES = st.from_regex(r"[0-4][0-9]{9}", fullmatch=True)
STATUS_TIMES = st.from_regex(
    r"Fri (Jan|Feb|Dec|Xxx) [0-3][019] [0-2][034]:[056]9:[056]0 \+0[03]00 (19|20)1[56]", fullmatch=True
)


def outcome(parse, cell):
    try:
        return parse(cell), None
    except ValueError as error:
        return None, str(error)


@pytest.mark.parametrize(
    ("parse", "spellings"),
    [
        (parse_count, NUMBERS),
        (parse_id, NUMBERS),
        (parse_post, NUMBERS),
        (parse_handle, WORDS),
        (parse_language, WORDS),
        (parse_text, TEXTS),
        (parse_date, UNIX_TIMES | NUMBERS),
        (parse_date, STATUS_TIMES),
    ],
)
@settings(max_examples=100)
@given(data=st.data())
def test_a_column_is_parsed_as_its_cells_are(parse, spellings, data):
    cells = data.draw(st.lists(st.none() | spellings, min_size=1, max_size=4)) * WORTH_ARROW
    sliced = pa.array(["&", *cells], pa.string())[1:]
    values, errors = parse_column(parse, sliced)
    messages = [str(errors[index]) if index in errors else None for index in range(len(cells))]
    assert list(zip(as_list(values), messages, strict=True)) == [outcome(parse, cell) for cell in cells]


def test_arrow_and_python_take_the_same_characters_for_spaces():
    texts = ["", " я", *map(chr, range(0x3001))]
    assert [any_is_blank(pa.array([text])) for text in texts] == [any_is_blank([text]) for text in texts]


@given(st.lists(st.tuples(st.none() | st.integers(1, 2**63 - 1), st.sampled_from(["x", "vk"]), st.text()), min_size=1))
def test_a_table_gets_the_digests_of_its_tweets(posts):
    numbers, platforms, texts = zip(*posts, strict=True)
    post_ids = [number and str(number) for number in numbers]
    table = table_of({"tweet_id": numbers, "post_id": post_ids, "platform": platforms, "text": texts})
    expected = [tweet_digest(*identity, None, None, None) for identity in zip(texts, platforms, post_ids, strict=True)]
    assert tweet_digests(table).to_pylist() == expected


def test_single_tweets_and_tables_are_joined_in_their_order():
    first = table_of({"line": [1, 3, 6], "text": ["а", "в", "е"], "lang": ["ru", None, "uk"], "platform": ["x"] * 3})
    second = table_of({"line": [4], "text": ["г"], "retweets": [7], "platform": ["vk"]})
    parts = [
        TweetTable(first, range(1)),
        Tweet(2, "б", author="kot"),
        TweetTable(first, range(1, 2)),
        TweetTable(second, range(1)),
        Tweet(5, "д"),
        TweetTable(first, range(2, 3)),
    ]
    joined = list(one_by_one([TweetTable(in_one_table(parts), range(6))]))
    assert joined == list(one_by_one(parts))
    assert [tweet.line for tweet in joined] == [1, 2, 3, 4, 5, 6]


CELLS = st.text('да,"\n \0\ufeff', max_size=6)


@settings(max_examples=150)
@given(st.lists(st.tuples(CELLS, CELLS), max_size=4), st.text('да,"\n ', max_size=8))
def test_regular_csv_is_read_as_any_other(rows, tail):
    written = io.StringIO()
    csv.writer(written, lineterminator="\n").writerows(rows + [("обычный текст", "")] * WORTH_ARROW + rows)
    content = f"text,note\n{written.getvalue()}{tail}"
    by_arrow = list(records(content, encoding="utf-8"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "find_regular_rows", lambda block, separator: None)
        by_python = list(records(content, encoding="utf-8"))
    assert sorted(map(repr, by_arrow)) == sorted(map(repr, by_python))


@pytest.mark.parametrize(("cell", "text"), [("да\0", "да\0"), ('"да\0""нет"""', 'да\0"нет"')])
def test_a_nul_far_into_a_block_hides_no_quote_or_newline(cell, text):
    # Arrow begins to scan by words only after 32,768 cells.
    read = tweets("text\n" + "просто текст\n" * 33_000 + f"{cell}\nпросто текст\n" * 2)
    assert [tweet.text for tweet in read[33_000:]] == [text, "просто текст"] * 2


def test_a_quoted_cell_may_go_on_in_the_next_chunk():
    text = "первая строка\n" * 1000 + "конец"
    read = tweets("text,likes\n" + f'"{text}",5\n' * 100)
    assert [(tweet.line, tweet.text) for tweet in read] == [(2 + 1001 * row, text) for row in range(100)]


def test_odd_statuses_keep_their_places_among_regular_ones(monkeypatch):
    posts = [status(number, f"текст {number} &amp;") for number in range(2 * WORTH_ARROW)]
    posts[10]["created_at"] = "вчера"
    posts[11]["retweeted_status"] = posts[0]
    posts[40] = {"delete": {"status": {"id_str": str(id_of(1))}}}
    content = "\n".join(map(json.dumps, posts))
    quickly = list(records(content))
    monkeypatch.setattr(statuses, "_regular_status", lambda raw: None)
    assert quickly == list(records(content))
    assert len(quickly) == len(posts) + 1  # the remark on the date
