"""Phone and card numbers, and the text that keeps its cues."""

from pathlib import Path

import pytest

from corpus.text.scanner import personal_numbers_in, scanner_for
from tests.support.one_text import clean_of, cues_of, label_of, spans_of, with_cues
from tests.support.tweets import filler

PHONES = [
    "+7 900 555-01-23",
    "+7(900)555-01-23",
    "+79005550123",
    "+7-900-555-0123",
    "+ 7 900 555 01 23",
    "+79000000000",
    "8 900 555 01 23",
    "89005550123",
    "8(900)5550123",
    "8-(900)-555-01-23",
    "8.900.555.01.23",
    "8-800-555-555-0",
    "79005550123",
    "8 (3952) 55-01-23",
    "8 (34-22) 55-01-23",
    "(8 900) 555-01-23",
    "(+7) 900 555 01 23",
    "8 900) 555-01-23",
    "8(900 555-01-23",
    "+7\u00a0900\u00a0555\u201101\u201123",
    "8 900 555 – 01 – 23",
    "(495) 555-01-23",
    "(3952) 55-01-23",
    "900 555-01-23",
    "9005550123",
    "343 555 01 23",
    "555-01-23",
    "+380 (67) 555-01-23",
    "380675550123",
    "067 555 01 23",
    "+375 29 555-01-23",
    "8 (029) 555-01-23",
    "8 701 555 01 23",
    "+7_900_555_01_23",
    "+1 (202) 555-0143",
    "+44 20 7946 0958",
    "+4930555012345",
    "+48 601 555 012",
]
CARDS = [
    "4000 1234 5678 9010",
    "4000-1234-5678-9010",
    "4000123456789010",
    "4111111111111111",
    "1234 5678 9012 3456",
    "2200 1234 5678 9012 345",
    "2200123456789012345",
    "639002123456789012",
    "41 11 1111 11 11 11 11",
]
ORDINARY = [
    "1 500 000 рублей",
    "89 500 120 000",
    "8 900 000 000",
    "89005550123 руб",
    "9000000000",
    "1.400.000",
    "84000-120000",
    "79999-129999",
    "900-1000000",
    "100 000 - 150 000",
    "+1 500 000 000",
    "+5000000000",
    "30.11.2013",
    "08.12.2013 14:15",
    "2010-01-03 19:16",
    "8.45-19.00 13.00",
    "+25 12.05.2020",
    "1941-1945",
    "2013 2014 2015 2016",
    "1000 2000 3000 4000",
    "3:2",
    "101-100 95-90",
    "7-9 6-4 6-3 7-5 6-2 1",
    "120-60-90",
    "1234567890",
    "12345678901",
    "7707083893",
    "1234567890123456789",
    "412345678901234567",
    "9999999999",
    "3,1415926535897932",
    "55.7558123, 37.6173456",
    "192.168.10.25",
    "978-5-699-12014-7",
    "30101810400000000225",
    "телефон 15000",
    "телефон 120000",
    "звоните 10.00-18.00",
    "телефон 2010-2011",
    "60341 101995 151733",
]


@pytest.mark.parametrize("number", PHONES + CARDS)
def test_a_personal_number_leaves_clean_text_and_tokens_and_is_no_cue(number):
    text = f"вот он {number} жду вестей"
    assert personal_numbers_in(text) == [number]
    assert clean_of(text) == with_cues(text) == "вот он жду вестей"
    assert [span.kind for span in spans_of(text)] == ["word", "word", "personal", "word", "word"]
    assert not any(map(str.isdigit, str(spans_of(text))))


@pytest.mark.parametrize("number", PHONES + CARDS)
@pytest.mark.parametrize("cue", [")", "))", "(", "((", ":)", " :("])
def test_a_smiley_after_a_personal_number_is_a_cue(number, cue):
    assert [span.text for span in cues_of(f"вот он {number}{cue} жду")] == [cue.strip()]


@pytest.mark.parametrize("number", ORDINARY)
def test_other_numbers_stay(number):
    text = f"вот {number} и всё"
    assert personal_numbers_in(text) == []
    assert clean_of(text) == clean_of(text, scanner_for(version=2))


@pytest.mark.parametrize(
    ("text", "label", "clean"),
    [
        ("тел:(900) 555-01-23", None, "тел"),
        ("тел:(8 900 555-01-23) с утра", None, "тел с утра"),
        ("Оля (тел. 55-01-23) ждёт", None, "Оля тел. ждёт"),
        ("звони89005550123Оле", None, "звони Оле"),
        ("вот 89005550123,89005550124 89005550125", None, "вот"),
        ("+7 900 555-01-23 10 раз звонил", None, "10 раз звонил"),
        ("+48 601 555 012) 5 лет тут", "positive", "5 лет тут"),
        ("на 4111 1111 1111 1111 500 кинь", None, "на 500 кинь"),
        ("8 900 555-01-23 человек ждёт", None, "человек ждёт"),
        ("на карту 1234567890123456", None, "на карту"),
        ("вот 8 [900] 555 01 23", None, "вот"),
    ],
)
def test_numbers_among_their_neighbours(text, label, clean):
    assert (label_of(text)[0], clean_of(text)) == (label, clean)


def test_digits_in_a_link_or_a_handle_stay_part_of_it():
    named = ["https://example.org/89005550123", "@kot89005550123", "89005550123@firma.example"]
    assert [span.text for span in spans_of(" ".join(named)) if span.kind in ("hashtag", "mention", "url")] == named
    assert personal_numbers_in(" ".join(named)) == []


@pytest.mark.parametrize(
    ("text", "judged"),
    [
        ("Работаю с 3((", "Работаю с 3(("),
        ("хлеб (чёрный) :-D [и] ❤️ *_* #тег", "хлеб (чёрный) :-D [и] ❤️ *_* #тег"),
        ("Витамин С: цена:3, List<A><B>", "Витамин С: цена:3, List<A><B>"),
        ("RT @kot: RT @pes: ну вот:(\nопять &lt;3", "ну вот:( опять <3"),
        ("ого RT @kot: смотрю RT", "ого смотрю RT"),
        ("@kot, @pes :) привет", ":) привет"),
        ("@kot:) привет", ":) привет"),
        ("спасибо @kot, @pes@toot.example!", "спасибо!"),
        ("[olga_k|Ольга], Иван (@ivan) прав", "Иван прав"),
        ("смотри http://t.co/abc))) и olga@firma.example", "смотри ))) и"),
        ("тел: 8 (900) 555-01-23)", "тел: )"),
    ],
)
def test_with_cues(text, judged):
    assert with_cues(text) == judged


def test_a_number_is_found_across_an_entity():
    assert personal_numbers_in("вот 8&#160;900 555-01-23") == ["8\u00a0900 555-01-23"]


def test_an_export_holds_no_phone_number(cli, lines):
    posts = lines(*({"text": f"{filler(n)} звоните 8 (900) 555-01-23 {(':)', ':(')[n % 2]}"} for n in range(20)))
    assert cli("build", posts, "--name", "ads").code == 0
    for suffix in ("csv", "conllu"):
        assert cli("export", "ads", suffix, "--as", suffix).code == 0
        exported = Path(suffix, f"train.{suffix}").read_text()
        assert "звоните" in exported and "555-01" not in exported
