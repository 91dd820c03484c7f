"""Finds phone and card numbers, and tells them from prices, dates and other numbers."""

import re
from collections.abc import Callable
from functools import cache

from corpus.text.shapes import HIDDEN_NUMBER, link_or_mention_pattern

Extent = tuple[int, int]  # where a number starts and ends in its text

_SPACES = r" \t\u00a0\u2009\u202f\u200b\u2060"
_DASHES = r"\u2010-\u2015\u2212\-"
_GAP = rf"[{_SPACES}{_DASHES}._]{{0,3}}"
_GAP_OR_BRACKET = rf"[{_SPACES}{_DASHES}._()]{{0,3}}"

_START = r"(?<!\d)(?<!\d[.:])(?<!\b\d,)"  # not the end of 10:30 or 3,14
_END = r"(?!\d|[.:]\d)"
# A number with no prefix to mark its start must not be a piece of a longer one: ISBN 978-5-699-12-34
_ALONE_START = rf"{_START}(?<!\d[{_DASHES}])"
_ALONE_END = rf"{_END}(?![{_DASHES}]\d)"
_CODE_BRACKET = rf"(?:\((?=[+\d{_SPACES}{_DASHES}]{{1,8}}\){_GAP}\d))?"  # the first character of (8 916) 123-45-67

# Five digits close together. It begins with a class, which is quickly sought, and few texts get past it.
_MANY_DIGITS = re.compile(r"[0-9](?:[\W_]{0,3}+[0-9]){4}")
MAY_HAVE_MANY_DIGITS = "[0-9](?:[^0-9A-Za-zА-Яа-я]{0,3}[0-9]){4}"  # matches all that that does, in RE2's syntax
_MORE_DIGITS = re.compile(r"[0-9](?:[\W_]{0,3}+[0-9]){6}")  # a number with fewer than seven needs a word before it

_LOOK_BACK = 40  # characters
_PHONE_WORD = re.compile(
    r"\b(?:тел|тлф|моб|сот|факс|tel|phone|whatsapp|viber|(?:телефон|вайбер|в[ао][тц]{1,2}с?ап)[а-я]{0,3}"
    r"|[а-я]{0,4}звони(?:те|ть)?|(?<!\.)т\.)",
    re.IGNORECASE,
)
_AFTER_PHONE_WORD = re.compile(rf"{_PHONE_WORD.pattern}[\s.:№—–-]{{0,4}}$", re.IGNORECASE)
_AFTER_CARD_WORD = re.compile(r"\b(?:карт|сбер|card|visa|mastercard|maestro)\D*$", re.IGNORECASE)
_BEFORE_UNIT = re.compile(
    r" ?(?:[%$€₽£]|(?:р|руб|рубл[а-я]+|тыс|тысяч[а-я]?|млн|млрд|долл[а-я]*|евро|грн|тенге|usd|eur|rub"
    r"|км|кг|шт|штук|лет|раза?|человек|байт)(?![\w-]))",
    re.IGNORECASE,
)
_CURRENCIES = ("$", "€", "₽", "£")

_DAY = r"(?:[0-2]?\d|3[01])"
_MONTH = r"(?:0?\d|1[0-2])"
_YEAR = r"(?:1[6-9]|20)\d\d"
_TIME = r"(?:[01]?\d|2[0-4])\.[0-5]\d"
_MOMENT = rf"(?:{_DAY}[. -]{_MONTH}[. -]{_YEAR}|{_DAY}\.{_MONTH}\.\d\d|{_YEAR}[.-]{_MONTH}[.-]{_DAY}|{_YEAR}|{_TIME})"
_MOMENTS = re.compile(rf"{_MOMENT}(?:\D+{_MOMENT})*")  # 8.30-17.00, 2013 2014 2015 2016
_DATE = re.compile(rf"\b\d\d\.\d\d\.{_YEAR}\b")
_RANGE = re.compile(rf"[1-9]\d{{4,}} ?[{_DASHES}] ?[1-9]\d{{4,}}")  # 79999-129999
_THOUSANDS = rf"[1-9]\d{{0,2}}(?:[{_SPACES}.]\d{{3}})+"
_AMOUNTS = re.compile(rf"{_THOUSANDS}(?: ?[{_DASHES}] ?{_THOUSANDS})?")  # 89 500 120 000, 7 500-9 900
_ROUND_NUMBERS = re.compile(r"[1-9]\d*0(?:\D+[1-9]\d*0)+|[1-9]\d{0,3}0{5,}")  # 120-60-90, 84000-120000, 9000000000


def _digits(fewest: int, most: int | None = None) -> str:
    """A pattern for that many digits in any groups. The last three have no bracket: one there is a smiley."""
    return rf"(?:{_GAP_OR_BRACKET}\d){{{fewest - 3},{(most or fewest) - 3}}}(?:{_GAP}\d){{3}}"


def _digits_of(number: str) -> str:
    return "".join(filter(str.isdecimal, number))


def _follows(words: re.Pattern[str], match: re.Match[str]) -> bool:
    """Whether one of the words comes shortly before the match."""
    return words.search(match.string, max(match.start() - _LOOK_BACK, 0), match.start()) is not None


def _has_unit(match: re.Match[str]) -> bool:
    """Whether a unit or a currency stands beside the number: 89161234567 рублей, $9161234567"""
    if match.string.endswith(_CURRENCIES, 0, match.start()):
        return True
    return _BEFORE_UNIT.match(match.string, match.end()) is not None


def _is_ordinary(match: re.Match[str]) -> bool:
    """Whether the digits read as a quantity, as dates or times, or as a key held down."""
    number = match[0]
    if any(shape.fullmatch(number) for shape in (_MOMENTS, _RANGE, _AMOUNTS, _ROUND_NUMBERS)):
        return True
    if number.isdecimal() and len(set(number)) == 1:
        return True
    # Nobody writes a sum in the groups of 8 916 123-45-67, whatever word comes next.
    return len(re.findall(r"\d+", number)) <= 2 and _has_unit(match)


def _passes_luhn(digits: str) -> bool:
    """Checks a card's last digit: with every second digit from the right doubled, all digits sum to a round number."""
    total = 0
    for position, digit in enumerate(reversed(digits)):
        value = int(digit) * 2 if position % 2 else int(digit)
        total += value // 10 + value % 10
    return total % 10 == 0


def _is_not_ordinary(match: re.Match[str]) -> bool:
    """The test for a shape that says enough by itself. People mistype cards, so it asks for no check digit."""
    return not _is_ordinary(match)


def _is_long_card_in_fours(match: re.Match[str]) -> bool:
    """Whether five groups are one card. A short fifth may be a sum after a card: 4111 1111 1111 1111 500"""
    digits = _digits_of(match[0])
    if _is_ordinary(match) or _has_unit(match):
        return False
    return _passes_luhn(digits) or not _passes_luhn(digits[:16])


def _is_card(match: re.Match[str]) -> bool:
    """Whether digits not in fours are a card, by a word before them, their first digits or their check digit."""
    digits = _digits_of(match[0])
    if _is_ordinary(match):
        return False
    if _follows(_AFTER_CARD_WORD, match):
        return True
    if not match[0].isdecimal():
        is_in_pairs = all(len(group) % 2 == 0 for group in re.findall(r"\d+", match[0]))
        return is_in_pairs and digits[0] in "23456" and _passes_luhn(digits)
    if len(digits) == 16 and digits[0] in "23456":
        return True
    # Mir, UnionPay and Maestro issue the longer ones. A post's id is as long.
    return digits.startswith(("220", "62", "639", "67")) or (digits[0] not in "01" and _passes_luhn(digits))


def _is_international_phone(match: re.Match[str]) -> bool:
    """Whether a number after a plus is a phone: +48 601 234 567 is, but +1 500 000 000 is a sum."""
    number = match[0].lstrip("+ ")
    is_plain_sum = number.isdecimal() or _AMOUNTS.fullmatch(number)
    if (is_plain_sum and _has_unit(match)) or _DATE.search(number):
        return False
    if number.startswith("7") and number.isdecimal():
        return True
    return not (number.endswith("000") and (_AMOUNTS.fullmatch(number) or _ROUND_NUMBERS.fullmatch(number)))


def _is_announced_phone(match: re.Match[str]) -> bool:
    """Whether a number is a phone by a word like тел. before it. A phone also has a price: телефон 120000"""
    if not _follows(_AFTER_PHONE_WORD, match):
        return False
    digits = _digits_of(match[0])
    if len(digits) == 11 and digits.startswith("89"):
        return not _has_unit(match)
    return not _is_ordinary(match) and not (match[0].isdecimal() and digits.endswith(("000", "990", "999")))


_OF_KNOWN_LENGTH = f"[17]{_digits(10)}|(?:375|380|99[24568]){_digits(9)}"  # a country's code, and the rest
_SEPARATOR = rf"[{_SPACES}{_DASHES}._]"
_FOURS = rf"\d{{4}}(?:{_SEPARATOR}{{1,3}}\d{{4}}){{3}}"

# Each shape with the test that its matches must pass. What one shape has matched, the later ones do not see.
_SHAPES: tuple[tuple[str, Callable[[re.Match[str]], bool]], ...] = (
    # +7 (916) 123-45-67, +1 202 555 0143, +380 67 123 45 67. With its length known, a number after it stays.
    (
        rf"{_CODE_BRACKET}(?<!\d)\+ ?(?:{_OF_KNOWN_LENGTH})(?!\d)",
        _is_international_phone,
    ),
    # +49 30 1234 5678
    (rf"{_CODE_BRACKET}(?<!\d)\+[2-9](?:\d{{9,14}}|{_digits(9, 12)}){_END}", _is_international_phone),
    # 2200 1234 5678 9012 345
    (rf"{_ALONE_START}{_FOURS}{_SEPARATOR}\d{{1,3}}{_END}(?!{_SEPARATOR}?\(?\d)", _is_long_card_in_fours),
    # 4276 1234 5678 9012
    (rf"{_ALONE_START}{_FOURS}{_ALONE_END}", _is_not_ordinary),
    # 4276123456789012
    (rf"{_ALONE_START}\d{{16,19}}{_END}", _is_card),
    # 8 (916) 123-45-67, 89161234567, 7.495.123.45.67. Codes begin with 3, 4, 8 or 9, and in Kazakhstan with 7.
    (rf"{_START}{_CODE_BRACKET}[78]{_GAP_OR_BRACKET}[34789]\d\d{_digits(7)}{_END}", _is_not_ordinary),
    # 8 (34-22) 12-34-56, 8 (029) 123-45-67
    (rf"{_START}8{_GAP}\((?=[\d-]{{3,6}}\))\d{_digits(9)}{_END}", _is_not_ordinary),
    # 380671234567, 067 123 45 67, 8 029 123-45-67: Ukraine and Belarus
    (rf"{_ALONE_START}{_CODE_BRACKET}(?:375\d\d|(?:3?8{_GAP})?0[1-9]\d){_digits(7)}{_ALONE_END}", _is_not_ordinary),
    # (495) 123-45-67, (3952) 12-34-56
    (rf"(?<!\d)\((?=\d{{3,5}}\)){_digits(10)}{_ALONE_END}", _is_not_ordinary),
    # 916 1234567, 9161234567, 495-123-4567
    (rf"{_ALONE_START}(?:9\d\d|49[59]|812){_GAP}\d{{3}}{_GAP}\d\d{_GAP}\d\d{_ALONE_END}", _is_not_ordinary),
    # 343 123 45 67, 343 123-45-67, but not 192.168.10.25 or the scores 101-100 95-90
    (rf"{_ALONE_START}\d{{3}}[ -]\d{{3}}(?: \d\d \d\d|-\d\d-\d\d){_ALONE_END}", _is_not_ordinary),
    # 67619600 0123456789
    (rf"{_ALONE_START}\d\d(?:[{_SPACES}{_DASHES}]?\d){{14,17}}{_END}(?!{_SEPARATOR}\d)", _is_card),
    # тел. 12-34-56
    (rf"{_ALONE_START}{_CODE_BRACKET}\d{_digits(5, 11)}{_ALONE_END}", _is_announced_phone),
    # 253-08-17
    (rf"{_ALONE_START}[1-9]\d\d[{_DASHES}]\d\d[{_DASHES}]\d\d{_ALONE_END}", _is_not_ordinary),
)


@cache
def _compiled_shapes() -> list[tuple[re.Pattern[str], Callable[[re.Match[str]], bool]]]:
    return [(re.compile(rf"(?=[\d(+]){shape}"), is_personal) for shape, is_personal in _SHAPES]


def has_many_digits(text: str) -> bool:
    """A quick test that every text with a phone or card number passes."""
    return _MANY_DIGITS.search(text) is not None


def _blank(match: re.Match[str]) -> str:
    return HIDDEN_NUMBER * len(match[0])


def _find_extents(text: str) -> list[Extent]:
    """Where the phone and card numbers are, in order. Digits in a link or a handle are part of that."""
    unread = link_or_mention_pattern().sub(_blank, text)
    digits = _MANY_DIGITS.search(unread)
    if digits is None:
        return []
    if not _MORE_DIGITS.search(unread, digits.start()) and not _PHONE_WORD.search(unread):
        return []  # most are prices
    start = max(digits.start() - len("(+ "), 0)  # the shapes are slow to pass over words
    extents: list[Extent] = []
    for shape, is_personal in _compiled_shapes():
        matched = [match.span() for match in shape.finditer(unread, start) if is_personal(match)]
        if matched:
            extents += matched
            unread = _replaced(unread, matched, lambda number: HIDDEN_NUMBER * len(number))
    return sorted(extents)


def _replaced(text: str, extents: list[Extent], replacement: Callable[[str], str]) -> str:
    pieces = []
    position = 0
    for start, end in extents:
        pieces += [text[position:start], replacement(text[start:end])]
        position = end
    return "".join(pieces) + text[position:]


def personal_numbers(text: str) -> list[str]:
    """The phone and card numbers of a text, as they are written.

    >>> personal_numbers("с 8.30 до 17.00 по 8 (900) 555-01-23, цена 1 500 000")
    ['8 (900) 555-01-23']
    """
    return [text[start:end] for start, end in _find_extents(text)]


def hide_personal_numbers(text: str) -> str:
    """Puts HIDDEN_NUMBER in place of each phone and card number, and of a pair of brackets around one."""
    hidden = _replaced(text, _find_extents(text), lambda number: HIDDEN_NUMBER)
    return hidden.replace(f"({HIDDEN_NUMBER})", HIDDEN_NUMBER)


def without_personal_numbers(text: str) -> str:
    """Removes phone and card numbers from a clean text, where cuts may have joined their pieces: 8 [900] 555 01 23"""
    if not has_many_digits(text):
        return text
    return " ".join(hide_personal_numbers(text).replace(HIDDEN_NUMBER, " ").split())
