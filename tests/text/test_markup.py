import pytest

from corpus.runtime.columns import text_column
from corpus.russian.languages import is_other_language
from corpus.text.cues import default_cues
from corpus.text.entities import entities_in
from corpus.text.scanner import scanner_for
from tests.support.one_text import clean_of, cues_of, label_of


@pytest.mark.parametrize(
    ("text", "label", "clean"),
    [
        ("ура<U+0001F60A><U+0001F60A>", "positive", "ура"),
        ("ура <ed><a0><bd><ed><b8><8a>", "positive", "ура"),
        ("<b>раз</b><br><i>два</i>", None, "раз два"),
        ("Витамин С: где искать", None, "Витамин С где искать"),
        ("цена:3 рубля", None, "цена: 3 рубля"),
        ("смотри C:\\Docs", None, "смотри"),
        ("отлично ❤️‍🩹", None, "отлично"),
        ("хороший рассказ :) Это было давно", "positive", "хороший рассказ. Это было давно"),
        ("грустный рассказ :( Это было давно", "negative", "грустный рассказ. Это было давно"),
        ("[id12345|Анна], привет @иван-петров7 @Anna.Smirnova", None, "привет"),
        ("словоpic.twitter.com/x1", None, "слово"),
        ("[olga.k_7|Ольга Ким], спасибо))", "positive", "спасибо"),
        ("это [@olga_k|Olga]сказала", None, "это сказала"),
        ("[https://m.vk.com/olga_k|Ольга Ким] и [vk.ru/club7|Наш двор] правы", None, "и правы"),
        ("вот [https://example.org/a|статья] о нём", None, "вот статья о нём"),
        ("режим [on|off] и [white|gray|black]", None, "режим on off и white gray black"),
        ("Тип Pair<K><V>", None, "Тип Pair K V"),
        ("Тип Map<K, List<V>><T> и </td><td>", None, "Тип Map K, List V T и td td"),
        ("опять List<T> не собрался ><", "negative", "опять List T не собрался"),
        ("всё бесит><а ты молчишь", "negative", "всё бесит а ты молчишь"),
        ("@olga@toot.example, привет @ivan@тут.рф @a_b@xn--80a.xn--p1ai)", "positive", "привет"),
        ("@<span>olga</span> привет", None, "привет"),
        ("пиши olga.k@firma.example или OLGA@MAIL.RU или ольга.к@почта.рф:)", "positive", "пиши или или"),
        ("пишитеolga@firma.example", None, "пишите"),
        ("привет@anna.smirnova", None, "привет"),
    ],
)
def test_markup_and_letters_are_no_faces_and_leave_no_trace(text, label, clean):
    assert (label_of(text)[0], clean_of(text)) == (label, clean)


def test_a_mastodon_handle_is_one_mention():
    assert entities_in(scanner_for().scan(["@Olga@toot.example привет"]), text_column([None]))["value"].to_pylist() == [
        "olga@toot.example"
    ]


@pytest.mark.parametrize(
    ("version", "text", "cues", "clean"),
    [
        (1, "тел:(900) 555-01-23", [":(", ")"], "тел 900 555-01-23"),
        (2, "тел:(900) 555-01-23", [":(", ")"], "тел 900 555-01-23"),
        (2, "[olga_k|Ольга] и olga@firma.example", [], "olga k Ольга и olga"),
        (2, "Тип Pair<K><V>", ["><"], "Тип Pair K V"),
    ],
)
def test_earlier_versions_read_as_they_did(version, text, cues, clean):
    scanner = scanner_for(version=version)
    assert ([cue.text for cue in cues_of(text, scanner)], clean_of(text, scanner)) == (cues, clean)


def test_the_built_in_table_has_only_cues_that_the_scanner_knows():
    assert default_cues().extra_cues == ()  # one more would turn the scanner's short way off for everyone


def test_only_unicodes_emoji_are_cues():
    assert [cue.cue for cue in cues_of("а → б ★ в ✓ ⩾ 🙂‍↔️ 👍🏽")] == ["🙂‍↔", "👍"]


def test_a_hashtag_does_not_make_a_text_foreign_and_russian_letters_do_not_make_it_russian():
    assert not is_other_language("Сегодня весь город вышел на площадь, и это надолго #євромайдан", None)
    assert is_other_language("Чи урьд нь бас надад ингэж хэлж байсан", None)


@pytest.mark.parametrize(
    ("text", "tag", "is_foreign"),
    [
        ("Простой пример работы алгоритма", "bg", False),
        ("А страховка на самокат нужна?", "uk", False),
        ("Новое кафе на углу, рекомендую", "sr", False),
        ("Опять деплой упал на сервере", "bg", False),  # one word of slang
        ("Времето навън е много приятно", "bg", True),
        ("Имам хубава книга за теб", "bg", True),
        ("Ваша робота дуже гарна", "uk", True),
        ("Он је добар друг", "sr", True),
    ],
)
def test_a_language_tag_counts_only_where_the_words_bear_it_out(text, tag, is_foreign):
    assert is_other_language(text, tag) == is_foreign


def test_handles_do_not_make_up_a_length(lite):
    verdicts = dict(lite.explain("@a_very_long_handle @another_one_here А я уже :)").verdicts.to_numpy())
    assert (verdicts["too_short"], verdicts["few_words"]) == ("keep", "drop")


def test_pymorphys_tags_are_valid_universal_dependencies(lite):
    tokens = lite.explain("счастье можно 5 % + ₽ №", tagger="pymorphy").tokens.set_index("form")
    assert tokens["lemma"]["счастье"] == "счастье" and "Tense" not in tokens["feats"]["можно"]
    assert set(tokens["pos"][["%", "+", "₽", "№"]]) == {"SYM"}
