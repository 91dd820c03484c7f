"""Ids, counts and texts as files spell them. Each function raises ValueError for what it cannot read."""

import codecs
import json
import re
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache

from corpus.readers.records import Remark

DAMAGED_ID = Remark("had an id that a spreadsheet has rounded (like 9.06E+17), and are stored without one")

_MISSING = frozenset({"", "null", "none", "nan", "na", "n/a", "#n/a", "#н/д", "<na>", "nat", "-", "–", "—", "\\n"})
_ROUNDED = re.compile(r"\d+(?:[.,]\d*)?[eE]\+?\d+|\d{16,}[.,]0*")
_WHOLE = re.compile(r"""(?:['x]|=")?(\d{1,19}|\d{1,3}(?:[\s,.'’]\d{3}){1,6})(?:[.,]0{1,2})?["+]?""", re.ASCII)
_STATUS_LINK = re.compile(r"https?://[\w.]*(?:twitter|x)\.com/.*status(?:es)?/(\d{1,19})\b.*")
_ABBREVIATED = re.compile(r"(\d{1,3}(?:[.,]\d{1,2})?)\s?(k|к|тыс|m|млн)\.?")
_PRINTED_USER = re.compile(r"\{.*?['\"](?:screen_name|username)['\"]: ['\"](\w+)")  # pandas saves a dict so
_PRINTED_BYTES = re.compile(r"""b(['"])(?:[ -\[\]-~]|\\(?:x[\da-f]{2}|[nrt\\'"]))*+(?<=\1)""")
_WORD = re.compile(r"[^\W\d_]+")
_LARGEST = 2**63 - 1
_EXACT_IN_SPREADSHEETS = 10**15


def is_missing(cell: object) -> bool:
    """Whether a cell is empty, NaN, or a word for nothing, such as NULL."""
    return cell is None or cell != cell or (isinstance(cell, str) and cell.strip().lower() in _MISSING)


def is_prose(cell: object) -> bool:
    """Whether a cell has three words or more."""
    return isinstance(cell, str) and " " in cell and len(_WORD.findall(cell[:200])) >= 3


def is_rounded_id(cell: object) -> bool:
    """Whether an id has passed through a float, and lost its last digits.

    >>> is_rounded_id("9.06E+17"), is_rounded_id(9.06e17), is_rounded_id("906000000000000001")
    (True, True, False)
    """
    if isinstance(cell, float):
        return cell >= _EXACT_IN_SPREADSHEETS
    return isinstance(cell, str) and _ROUNDED.fullmatch(cell.strip()) is not None


def parse_id(cell: object) -> int | None:
    """Reads an id of X, or a link to a post. A missing, zero or rounded one gives None."""
    if type(cell) is str and len(cell) < 20 and cell.isdecimal():
        number = int(cell)
        if number <= _LARGEST:
            return number or None
    if is_missing(cell) or is_rounded_id(cell):
        return None
    link = _STATUS_LINK.fullmatch(str(cell).strip())
    return _whole(link[1] if link else cell, "an id") or None


@lru_cache(maxsize=65_536)
def parse_count(cell: object) -> int | None:
    """Reads a count, with any grouping of its digits or an abbreviation.

    >>> parse_count("1 200"), parse_count("1,200"), parse_count("1,2 тыс."), parse_count("12.0"), parse_count("")
    (1200, 1200, 1200, 12, None)
    """
    if isinstance(cell, str):
        if abbreviated := _ABBREVIATED.fullmatch(cell.strip().lower()):
            number, unit = abbreviated.groups()
            scale = 10**6 if unit in ("m", "млн") else 1000
            return round(float(number.replace(",", ".")) * scale)
        if re.fullmatch(r"\d[.,]?\d{0,15}[eE]\+?[01]?\d", cell):  # a spreadsheet's 1.2E+03
            cell = Decimal(cell.replace(",", "."))
    # Scrapers and X itself write -1 for a count that they do not know.
    return None if is_missing(cell) or cell in (-1, "-1") else _whole(cell, "a count")


def _whole(cell: object, what: str) -> int:
    """Reads a whole number that fits 64 bits. `what` names it in the error."""
    match = _WHOLE.fullmatch(" ".join(cell_text(cell).split()))
    if match is None or (isinstance(cell, Decimal | float) and cell % 1):
        raise ValueError(f"not {what}")
    number = int(re.sub(r"\D", "", match[1]))
    if number > _LARGEST:
        raise ValueError(f"not {what}")
    return number


@lru_cache(maxsize=65_536)
def parse_handle(cell: object) -> str | None:
    # Not is_missing: None and nan are real handles.
    handle = "" if cell is None or cell != cell else cell_text(cell).strip().removeprefix("@")
    if handle.startswith("{"):
        user = _PRINTED_USER.match(handle)
        return user[1] if user else None
    return None if handle in ("", "NULL", "\\N", "-", "—", "N/A", "#N/A") else handle


@lru_cache(maxsize=1024)
def parse_language(cell: object) -> str | None:
    return None if is_missing(cell) else str(cell).strip().lower()


def cell_text(cell: object) -> str:
    """Writes a cell as text, and a whole number without its fraction: spreadsheets hold 1 as 1.0."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, Decimal) and cell == cell.to_integral():
        return str(int(cell))
    return str(cell)


def parse_text(cell: object) -> str:
    """Reads a text, and undoes X's escaping once. X escapes only three characters, so `&copy=2` in a link stays.

    >>> parse_text("&gt;:( &amp;lt;3 a.ru?x=1&copy=2")
    '>:( &lt;3 a.ru?x=1&copy=2'
    """
    if type(cell) is not str:
        if isinstance(cell, list | dict | bytes):
            raise ValueError("the text is not a string")
        return "" if is_missing(cell) else cell_text(cell)
    if "\\" in cell:
        cell = _unprinted(cell)
    return cell.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&") if "&" in cell else cell


def _unprinted(cell: str) -> str:
    r"""Decodes a text that a script has saved as Python's bytes or as a JSON string.

    >>> _unprinted(r"b'\xd0\xb4\xd0\xb0 :)'"), _unprinted(r'"\u0434\u0430 :)"')
    ('да :)', 'да :)')
    """
    with suppress(ValueError):
        if _PRINTED_BYTES.fullmatch(cell):
            return bytes(codecs.decode(cell[2:-1], "unicode_escape"), "latin-1").decode()
        if cell.isascii() and cell[0] == cell[-1] == '"' and "\\u" in cell:
            return str(json.loads(cell))
    return cell
