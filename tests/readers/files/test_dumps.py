import gzip
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus import CorpusError
from corpus.ingest.batches import make_batch
from tests.support.reading import records, rejects, tweets
from tests.support.tweets import status

DUMP = r"""-- MySQL dump 10.13
CREATE TABLE `sentiment` (
  `id` bigint(32) NOT NULL
);
INSERT INTO `sentiment` VALUES (408906695721877504,'1386325928','kot','Д\'Артаньян\nсказал: \"да\"),(1,\'\\',2,0,0,0,1,2,3,4),(5,'мало'),(6,NULL,NULL,'Ещё',-1,NULL,0,0,1,2,3,4);
"""


def xml(*verdicts):
    tables = "".join(
        f'<table name="t"><column name="id">1</column><column name="twitid">{number}</column>'
        f'<column name="text">&quot;Банк&quot; &amp;gt;</column><column name="vtb">{vtb}</column>'
        f'<column name="rshb">{rshb}</column></table>\n'
        for number, (vtb, rshb) in enumerate(verdicts, 100)
    )
    return f'<?xml version="1.0"?>\n<pma_xml_export><database>\n{tables}</database></pma_xml_export>'


def test_mysql_dump():
    first, second = tweets(DUMP)
    assert (first.text, first.label, first.listed) == ("Д'Артаньян\nсказал: \"да\"),(1,'\\", None, 4)
    assert (second.label, second.author, second.replies, second.created_at) == ("negative", None, None, None)
    assert [line for line, _ in rejects(DUMP)] == [5]


def dumped_row(number, text):
    return f"({number},'1386325928','kot','{text}',1,0,0,0,1,2,3,4)"


def test_a_dump_may_indent_its_rows():
    dump = f"INSERT INTO `sentiment` VALUES\n\t{dumped_row(1, 'раз')},\n\t{dumped_row(2, 'два')};\n"
    assert [tweet.text for tweet in tweets(dump)] == ["раз", "два"]


def test_a_bare_line_break_in_a_dump_costs_only_its_row():
    rows = ",".join(map(dumped_row, range(1, 5), ["раз", "две\nстроки", "три", "четыре"]))
    commented = f"-- INSERT INTO `sentiment` VALUES {dumped_row(5, 'пять')},{dumped_row(6, 'шесть')};"
    dump = f"INSERT INTO `sentiment` VALUES {rows};\n{commented}\n"
    assert [tweet.text for tweet in tweets(dump)] == ["раз", "три", "четыре"]
    assert [line for line, _ in rejects(dump)] == [1, 2]


def test_sentirueval_takes_the_label_that_the_companies_agree_on():
    parsed = tweets(xml(("1", "NULL"), ("-1", "-1"), ("0", "NULL"), ("1", "0"), ("+-", "NULL"), ("NULL", "NULL")))
    assert [tweet.label for tweet in parsed] == ["positive", "negative", "neutral", "mixed", "mixed", None]
    assert (parsed[0].tweet_id, parsed[0].text, parsed[0].line) == (100, '"Банк" >', 3)


def test_xml_entities_are_refused():
    with pytest.raises(CorpusError, match="entities"):
        tweets('<!DOCTYPE x [<!ENTITY a "aaaa">]><pma_xml_export>&a;</pma_xml_export>')


SEEDS = [
    DUMP.encode(),
    xml(("1", "0")).encode(),
    'text;date;label;id\n"раз";31.12.2020;pos;906000000000000001\n'.encode(),
    json.dumps([status(1, "раз")]).encode(),
    gzip.compress((json.dumps(status(1, "раз")) + "\n").encode() * 2, mtime=0),
    b"PK\x03\x04" + bytes(40),
    b"PAR1" + bytes(20) + b"PAR1",
    b"\xd0\xcf\x11\xe0" + bytes(600),
]
KEYS = st.sampled_from(
    "text id id_str user data includes users errors delete status statuses tweet created_at label author action "
    "retweeted_status public_metrics referenced_tweets like_count retweet_count edit_info edit_history_tweet_ids lang".split()
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


def survives(content):
    """Reads a file, and fails on anything but our own error."""
    with suppress(CorpusError):
        batch = make_batch(list(records(content)))
        assert all(isinstance(text, str) and text.strip() for text in batch.column("text"))
        assert all(number is None or 0 < number < 2**63 for number in batch.column("tweet_id"))


@given(st.sampled_from(SEEDS), st.integers(0, 400), st.integers(0, 30), st.binary(max_size=8))
def test_no_damage_crashes_a_reader(seed, start, length, patch):
    survives(seed[:start] + patch + seed[start + length :])


@given(st.lists(st.dictionaries(KEYS, VALUES, max_size=5), min_size=1, max_size=3))
def test_no_json_crashes_a_reader(values):
    survives("\n".join(map(json.dumps, values)))


@given(st.text('text,;\t"\n\r да1/\0', max_size=40))
def test_no_table_crashes_a_reader(body):
    survives("text,date\n" + body)
    survives(body)
