"""Spellings made comparable."""

import codecs
import re
import unicodedata

from corpus.runtime.digests import digest
from corpus.scheme import SPLITS

STRESS = re.compile("[\u0300-\u036f]")
_NOT_RUSSIAN = bytes(range("а".encode("cp1251")[0]))
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_SEARCHED = re.compile(r"(?<![^\W_])[^\W_]{1,100}(?![^\W_])")
_PIECE = 200
_PIECES = re.compile(rf".{{1,{_PIECE}}}[\u0300-\u036f]{{0,4}}", re.DOTALL)
# letters, and the characters that hold them
_KEY_LETTERS = 40
_USUALLY_ENOUGH = 64
_CP1251 = codecs.lookup("cp1251")
_FEW_LETTERS = 10
_NOT_CYRILLIC = re.compile("[^\u0400-\u04ff]+")
_WRAPPING = re.compile(r'<[^<>]*>|&#?\w+;|"\w+":|[\W_]')  # tags, entities, keys of JSON, and marks
_JSON_ESCAPE = re.compile(r"\\u([\da-fA-F]{4})|\\[nrt]")


def unstressed(word: str) -> str:
    return word if word.isalpha() else STRESS.sub("", word)


def fold(word: str) -> str:
    """
    >>> fold("Ещё"), fold("за\u0301мок")
    ('еще', 'замок')
    """
    return unstressed(word.casefold().replace("ё", "е"))


def unescaped(text: str) -> str:
    r"""Spells out JSON's escapes in a line that may be no valid JSON.

    >>> unescaped(r'{"text": "\u0434\u0430\nнет')
    '{"text": "да нет'
    """
    return _JSON_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", text)


def wording(text: str) -> str:
    """What is left of a text whichever way it was read, with its HTML or JSON or without."""
    text = unescaped(text)
    return _NOT_CYRILLIC.sub("", text) or _WRAPPING.sub("", text)


def composed(text: str) -> str:
    """NFC, in pieces: it takes quadratic time over a long run of combining marks."""
    if len(text) < _PIECE:
        return unicodedata.normalize("NFC", text)
    return "".join([unicodedata.normalize("NFC", piece) for piece in _PIECES.findall(text)])


def search_words(text: str) -> list[str]:
    """
    >>> search_words("Ёлки-палки, #Москва2020!")
    ['елки', 'палки', 'москва2020']
    """
    return _SEARCHED.findall(fold(composed(text)))


def duplicate_key(clean_text: str) -> int:
    """Equal for copies of a tweet that differ in case, punctuation or their tail.

    >>> duplicate_key("Ёлки, опять понедельник!") == duplicate_key("елки опять понедельник")
    True
    """
    letters = _russian_letters(clean_text[:_USUALLY_ENOUGH])
    if len(letters) < _KEY_LETTERS and len(clean_text) > _USUALLY_ENOUGH:
        letters = _russian_letters(clean_text)
    if len(letters) >= _FEW_LETTERS:
        return digest(_CP1251.decode(letters[:_KEY_LETTERS])[0])
    return digest(_NOT_LETTERS.sub("", clean_text.casefold().replace("ё", "е")))


def _russian_letters(text: str) -> bytes:
    """In Windows-1251 each is one byte, which bytes.translate sifts far faster than a pattern."""
    return _CP1251.encode(text.casefold().replace("ё", "е"), "ignore")[0].translate(None, _NOT_RUSSIAN)


def split_of(key: int) -> str:
    """80/10/10 by duplicate key, so copies stay together and a tweet stays put as the corpus grows."""
    return SPLITS[max(key % 10 - 7, 0)]
