"""Telling Russian from other languages that are written in Cyrillic, by their letters and commonest words."""

import re

from corpus.russian.dictionary import russian_dictionary

_FOREIGN_LETTER = re.compile("[\u0400\u0402-\u040f\u0450\u0452-\u052f]")
_RUSSIAN_LETTER = re.compile("[ыэёЫЭЁ]")
_CYRILLIC = re.compile("[\u0400-\u052f]")
_CYRILLIC_WORD = re.compile("[\u0400-\u052f]{2,}")
_HARD_VOWEL = re.compile("ъ[бвгджзклмнпрстфхцчшщ]")  # Bulgarian
_HASHTAG = re.compile(r"#\w+")
_WORD = re.compile(r"\w+")
CYRILLIC_LANGUAGES = frozenset({"uk", "be", "bg", "sr", "mk", "kk", "ky", "mn", "tg", "tt"})
_RUSSIAN_WORDS = frozenset(
    (
        "что это как если только еще ещё очень меня когда был была было его сегодня нет есть "
        "чтобы тоже теперь сейчас почему можно надо вообще ничего спасибо здесь всегда хорошо который которые"
    ).split()
)
# None is a Russian word.
_FOREIGN_WORDS = frozenset(
    (
        "нь байна байсан байгаа байх юм гэж биш бол шиг надад чинь минь "
        "энэ тэр юу яах ингэж гэсэн дээ шдээ "  # Mongolian
        "съм ще това какво няма като защо беше днес който която ако във със трябва нещо "  # Bulgarian
        "що це дуже але мене вже якщо чому зараз треба немае буде щоб був було дякую "  # Ukrainian
        "гэта вельмі трэба цяпер "  # Belarusian
        "шта кад нисам зашто данас "  # Serbian
        "жана менен болуп эмес деген керек билан учун эмас деп жок барои"  # Kyrgyz, Uzbek, Kazakh and Tajik
    ).split()
)
# Without a foreign tag, a text in another language has a match of this, which RE2 can read.
MAY_BE_FOREIGN = f"{_FOREIGN_LETTER.pattern}|(?i:(?:^|[^а-я])(?:{'|'.join(sorted(_FOREIGN_WORDS))})(?:[^а-я]|$))"


def is_other_language(clean_text: str, tag: str | None) -> bool:
    """Whether a Cyrillic text is in another language than Russian. `tag` is the platform's guess, if any.

    Hashtags do not count: #євромайдан is a topic.

    >>> [is_other_language(text, None) for text in ("Що це таке", "Що це? Не знаю, что это", "Иду на #євромайдан")]
    [True, False, False]
    """
    text = (_HASHTAG.sub("", clean_text) if "#" in clean_text else clean_text).lower()
    if tag in CYRILLIC_LANGUAGES and _bears_out_its_tag(text):
        return True
    if _FOREIGN_WORDS.isdisjoint(text.split()) and not _FOREIGN_LETTER.search(text):
        return False
    words = set(_WORD.findall(text))
    # A word with a foreign letter counts twice.
    foreign = sum(2 if _FOREIGN_LETTER.search(word) else word in _FOREIGN_WORDS for word in words)
    return foreign >= 2 and foreign > len(words & _RUSSIAN_WORDS)


def _bears_out_its_tag(text: str) -> bool:
    """Whether the words support a foreign tag. X often tags short Russian as Ukrainian, Bulgarian or Serbian."""
    words = set(_CYRILLIC_WORD.findall(text))
    if _RUSSIAN_LETTER.search(text) or not _RUSSIAN_WORDS.isdisjoint(words):
        return False
    if _FOREIGN_LETTER.search(text) or _HARD_VOWEL.search(text) or not _FOREIGN_WORDS.isdisjoint(words):
        return True
    unknown = len(words) - sum(map(russian_dictionary().word_is_known, words))
    return unknown >= 2 and 3 * unknown >= len(words)


def looks_russian(text: str) -> bool:
    """Whether a post without a language tag is Russian: at least half Cyrillic, links and handles aside."""
    if text.isascii():
        return False
    cyrillic = len(_CYRILLIC.findall(text))
    if not cyrillic:
        return False
    words = " ".join(word for word in text.split() if not (word.isascii() and ("/" in word or word[0] == "@")))
    return 2 * cyrillic >= sum(map(str.isalpha, words)) and not is_other_language(words, None)
