import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus import CorpusError
from corpus.text.cues import CueTable
from corpus.text.folding import duplicate_key, split_of
from corpus.text.truncation import looks_cut
from tests.support.one_text import clean_of, label_of, spans_of

POSITIVE = [
    "наконец-то пятница)",
    "ура)))",
    "ура)0)0",
    "ура :-)",
    "лучше:D",
    "лучше :Д",
    "смешнохD",
    "смешно xDD",
    "мило С:",
    "мило ^_^",
    "люблю <3",
    "люблю &amp;lt;3",
    "люблю ❤️",
    "класс 👍🏽",
    "мне уже 18)",
    "в 18:00)",
    "хлеб (чёрный))",
    "смотри http://t.co/abc:)",
    "смотри http://t.co/abc)))",
    "(это шутка :)",
    "@kot_)",
]
NEGATIVE = ["опять(", "опять((9(9", "не могу(а ты", ">:(", "жаль :'(", "устал -_-", "эх T_T", "эх D:", "эх :с", "💔"]
NONE = [
    "купил хлеб (чёрный)",
    "план: 1) спать 2) есть",
    "д) спать е) есть",
    "в 12:30 и в 9:03",
    "счёт 2:3",
    "(скобки (в скобках) тоже)",
    "https://ru.wikipedia.org/wiki/Кот_(значения)",
    "http://a.ru/x:D/y",
    "@xD_o_O привет",
    "смотри (подробности ниж…",
    "ответ:Да",
    "скидка (50%)",
    "😂 🤣 😹 😅 😭 🥺 о_О",
    "&quot;цитата&quot;",
    "x<3.5",
]


@pytest.mark.parametrize(
    ("text", "label"),
    [
        *((text, "positive") for text in POSITIVE),
        *((text, "negative") for text in NEGATIVE),
        *((text, None) for text in NONE),
    ],
)
def test_label(text, label):
    assert label_of(text)[0] == label


def test_cues_of_both_signs_are_mixed_with_both_as_evidence():
    assert label_of("сдал))) но на тройку :(") == ("mixed", ":( )))")


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("RT @kot: привет, мир! http://t.co/a1", "привет, мир!"),
        ("хорошо), но мало", "хорошо, но мало"),
        ("хорошо :) , но мало", "хорошо, но мало"),
        ("хлеб (чёрный) [и] {белый}", "хлеб чёрный и белый"),
        ("ура)0)0)00 конец", "ура конец"),
        ("смешнохDD конец", "смешно конец"),
        ("так-) конец", "так конец"),
        ('люблю <3<3<3 ура :3:3 вот х( ок B-) мда -___-"', "люблю ура вот ок мда"),
        ("что 😂 о_О ¯\\_(ツ)_/¯ это", "что это"),
        ("читайте: https://example.com/a?b=1&copy=2", "читайте"),
        ("@a, @b привет\n\n мир htt…", "привет мир"),
        ("в 12:30 скидка 50% на кто-то #тег", "в 12:30 скидка 50% на кто-то #тег"),
        ("витамин D и 3D", "витамин D и 3D"),
    ],
)
def test_clean(text, clean):
    assert clean_of(text) == clean


PIECES = st.sampled_from(
    [*":;=-()[]^_*<>3'.,!0 9DxXхХДдСсоОтТ@#&/\\…", "привет", "ТАК", "word", "RT", "http://t.co/a", "@kot", "😊", "&lt;"]
) | st.sampled_from(["@a.bc", "@почта.рф", "8 900 555", "0123"])
TEXTS = st.lists(PIECES | st.characters(), max_size=12).map("".join)


@given(TEXTS)
def test_no_cue_bracket_link_or_mention_survives_cleaning(text):
    assert {span.kind for span in spans_of(clean_of(text))} <= {"word", "number", "hashtag", "punctuation"}


@given(
    st.sampled_from([":)", ":-(", ")))", "((", ":D", "хD", "^_^", "😢", ":3", "С:", ")0)0"]), st.sampled_from(["", " "])
)
def test_a_cue_leaves_no_trace(cue, gap):
    assert clean_of(f"первое слово{gap}{cue} второе{gap}{cue}") == "первое слово второе"


def test_a_users_table_adds_cues_and_respells_known_ones():
    table = CueTable.of([("#сарказм", "negative"), (":-)))", "positive")])
    assert label_of("отлично #Сарказм", table) == ("negative", "#Сарказм")
    assert label_of("ну :)", table)[0] == "positive"
    assert label_of("ну :(", table)[0] is None
    assert clean_of("отлично #сарказм :(", table.scanner) == "отлично"


def test_a_table_that_contradicts_itself_is_refused():
    with pytest.raises(CorpusError, match="spelling of"):
        CueTable.of([(":)", "positive"), (":-)", "negative")])


def test_duplicate_key():
    start = "Сегодня весь день шёл дождь и мы сидели дома без дела"
    assert duplicate_key(f"{start}, вот") == duplicate_key(f"{start.upper().replace('Ё', 'Е')} иначе")
    assert duplicate_key("hello world да") != duplicate_key("good night да")


def test_splits_are_80_10_10():
    assert [split_of(key) for key in range(-10, 0)] == ["train"] * 8 + ["validation", "test"]


@pytest.mark.parametrize(
    ("text", "cut"),
    [
        ("а" * 139 + "…", True),
        ("а" * 115 + "… https://t.co/abcdefghij", True),
        ("ну вот…", False),
        ("нет\\", True),
        ("эх :\\", False),
    ],
)
def test_looks_cut(text, cut):
    assert looks_cut(text) is cut
