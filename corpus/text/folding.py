"""Spellings made comparable."""

import codecs
import re
import unicodedata

from corpus.runtime.digests import digest
from corpus.scheme import SPLITS

STRESS = re.compile("[\u0300-\u036f]")
_NOT_RUSSIAN = bytes(range("а".encode("cp1251")[0]))  # in Windows-1251, а to я are the last bytes
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_SEARCHED = re.compile(r"(?<![^\W_])[^\W_]{1,100}(?![^\W_])")
_PIECE = 200
_PIECES = re.compile(rf".{{1,{_PIECE}}}[\u0300-\u036f]{{0,4}}", re.DOTALL)
_KEY_LETTERS = 40  # how many of a text's first letters make its duplicate key
_USUALLY_ENOUGH = 64  # characters, to hold that many letters
_CP1251 = codecs.lookup("cp1251")
_FEW_LETTERS = 10  # with fewer Russian letters, those of every script count
_NOT_CYRILLIC = re.compile("[^\u0400-\u04ff]+")
_WRAPPING = re.compile(r'<[^<>]*>|&#?\w+;|"\w+":|[\W_]')  # tags, entities, keys of JSON, and marks
_JSON_ESCAPE = re.compile(r"\\u([\da-fA-F]{4})|\\[nrt]")


def unstressed(word: str) -> str:
    """Removes stress marks from a word."""
    return word if word.isalpha() else STRESS.sub("", word)


def fold(word: str) -> str:
    """Makes a word comparable: lower case, е for ё, and no stress marks.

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
    """Normalises to NFC, in pieces: NFC takes quadratic time over a long run of combining marks."""
    if len(text) < _PIECE:
        return unicodedata.normalize("NFC", text)
    return "".join([unicodedata.normalize("NFC", piece) for piece in _PIECES.findall(text)])


def search_words(text: str) -> list[str]:
    """The folded words of a text, as the search index holds them.

    >>> search_words("Ёлки-палки, #Москва2020!")
    ['елки', 'палки', 'москва2020']
    """
    return _SEARCHED.findall(fold(composed(text)))


def duplicate_key(clean_text: str) -> int:
    """A hash that is equal for copies of a tweet that differ in case, punctuation or their tail.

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
    """A text's folded Russian letters in Windows-1251, which bytes.translate sifts far faster than a pattern."""
    return _CP1251.encode(text.casefold().replace("ё", "е"), "ignore")[0].translate(None, _NOT_RUSSIAN)


def split_of(key: int) -> str:
    """The split for a duplicate key, 80/10/10. Copies stay together, and a tweet stays put as the corpus grows."""
    # Remainders 0 to 7 give the first split, 8 the second and 9 the third.
    return SPLITS[max(key % 10 - 7, 0)]
