"""Dates as files spell them, turned into UTC in one format."""

import re
import time
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Any

from corpus.errors import CorpusError
from corpus.readers.values import is_missing

_SNOWFLAKE_EPOCH_MS = 1_288_834_974_657
FIRST_TIMED_ID = 10**15  # three days after ids began to carry the time
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
MONTH_NUMBERS = {name: f"{number:02}" for number, name in enumerate(_MONTHS, 1)}
_RUSSIAN_MONTHS = ["янв", "фев", "мар", "апр", "ма[йя]", "июн", "июл", "авг", "сен", "окт", "ноя", "дек"]
# Hours east of UTC. Names that several zones share, such as CST and IST, are left out.
_ZONES = {
    "UTC": 0,
    "GMT": 0,
    "Z": 0,
    "WET": 0,
    "WEST": 1,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "MSD": 4,
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "JST": 9,
    "KST": 9,
}
_NUMBER = re.compile(r"\d{1,19}(?:[.,]\d+)?")
_DAY_AND_MONTH = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_FRACTION = re.compile(r"(?<=:\d\d\.)\d{1,6}|(?<=^\d{10})\d{6}$")  # of ISO, or of Unix time in microseconds
_EXCEL_EPOCH = datetime(1899, 12, 30)
_ASK_ORDER = "Say which: --dates day-first or --dates month-first"


def _from_unix(seconds: int) -> str:
    return f"{_day(seconds // 86_400)} {_clock(seconds % 86_400)}"


@lru_cache(maxsize=8192)
def _day(days: int) -> str:
    return str(date(1970, 1, 1) + timedelta(days))


@lru_cache(maxsize=86_400)
def _clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def date_from_id(tweet_id: int | None) -> str | None:
    """The time that an id of X carries. None for an id from before 2010, or one that gives a future time.

    >>> date_from_id(408906692374446080), date_from_id(17)
    ('2013-12-06 10:32:07', None)
    """
    if tweet_id is None or tweet_id < FIRST_TIMED_ID:
        return None
    seconds = ((tweet_id >> 22) + _SNOWFLAKE_EPOCH_MS) // 1000
    return _from_unix(seconds) if seconds < time.time() + 86_400 else None


def id_from_date(moment: str) -> int:
    """The lowest id that a post made at that moment can have."""
    milliseconds = int(datetime.fromisoformat(moment).replace(tzinfo=UTC).timestamp() * 1000)
    return (milliseconds - _SNOWFLAKE_EPOCH_MS) << 22


@lru_cache(maxsize=1024)  # in a stream, tweets come several a second
def parse_date(cell: object, day_first: bool | None = None) -> str | None:
    """Reads a date in any usual form, or raises ValueError. One without a zone is taken as UTC.

    >>> parse_date("31.12.2020 18:05"), parse_date("1609437900"), parse_date("31 декабря 2020 г., 21:05 МСК")
    ('2020-12-31 18:05:00', '2020-12-31 18:05:00', '2020-12-31 18:05:00')
    """
    try:
        if type(cell) is str:
            if len(cell) == 10 and cell.isdecimal() and "1" <= cell < "4":
                return _from_unix(int(cell))
            if len(cell) == 30 and cell[19:26] == " +0000 ":  # API v1.1
                iso = f"{cell[26:]}-{MONTH_NUMBERS[cell[4:7]]}-{cell[8:10]} {cell[11:19]}"
                datetime.fromisoformat(iso)
                return iso
        if is_missing(cell) or cell in (0, "0", "0000-00-00 00:00:00"):
            return None
        moment = _moment(str(cell).strip(), day_first)
        if moment.tzinfo:
            moment = moment.astimezone(UTC)
        if not 1970 <= moment.year < 2100:
            raise ValueError
    except (ValueError, ArithmeticError, KeyError, OSError):
        raise ValueError("not a date") from None
    except CorpusError as ambiguity:
        raise ValueError(str(ambiguity)) from None
    return moment.isoformat(" ", "seconds")[:19]


def parse_exact_date(cell: object, day_first: bool | None = None) -> str | None:
    """Reads a date with its microseconds, which order a stream's events. With or without them it sorts as text.

    >>> parse_exact_date("2025-03-01T10:00:00.25Z"), parse_exact_date(1740823200000017), parse_exact_date(1740823200)
    ('2025-03-01 10:00:00.250000', '2025-03-01 10:00:00.000017', '2025-03-01 10:00:00')
    """
    moment = parse_date(cell, day_first)
    fraction = _FRACTION.search(str(cell))
    if not moment or not fraction or not int(fraction[0]):
        return moment
    return f"{moment}.{fraction[0]:0<6}"


def parse_bound(given: object) -> str | None:
    """Reads the start or end of a period, as a user gives it: a date, or only its year or month."""
    if re.fullmatch(r"\d{4}(-\d\d)?", str(given)):
        given = f"{given}-01-01"[:10]
    try:
        return parse_date(given)
    except ValueError as error:
        raise CorpusError(f"{str(given)[:40]!r}: {error}. Write it as 2020-12-31.") from None


def parse_period(since: object, until: object) -> tuple[str | None, str | None]:
    start = parse_bound(since)
    end = parse_bound(until)
    if start and end and start >= end:
        raise CorpusError("--since must be earlier than --until, which is the first moment that is left out.")
    return start, end


def _moment(text: str, day_first: bool | None) -> datetime:
    is_compact = text.isdecimal() and len(text) in (8, 14)  # 20201231 and 20201231180500
    if _NUMBER.fullmatch(text) and not is_compact:
        return _from_number(float(text.replace(",", ".")))
    if len(text) != 14:  # fromisoformat would read 20201231180500 as 8:05
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    return _free_form(text, day_first)


def _from_number(number: float) -> datetime:
    """Reads Excel's count of days, or Unix time."""
    if 36_000 < number < 73_000:
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    if number < 1e8:
        raise ValueError
    while number > 1e11:  # milli-, micro- or nanoseconds
        number /= 1000
    return datetime.fromtimestamp(number, UTC)


def _free_form(text: str, day_first: bool | None) -> datetime:
    from dateutil import parser

    if len(text) > 80:
        raise ValueError
    text = _in_english(_with_iso_day(text, day_first))
    text = re.sub(r"(?:UTC|GMT)(?=[+-]\d)", "", text)  # dateutil reads GMT+3 as three hours west
    # A date that lacks its year, month or day comes out differently under two defaults.
    moment = parser.parse(text, default=datetime(1, 1, 1), tzinfos=_zone)
    if moment != parser.parse(text, default=datetime(3, 3, 3), tzinfos=_zone):
        raise ValueError
    return moment


def _with_iso_day(text: str, day_first: bool | None) -> str:
    """Rewrites 31.12.20 as 2020-12-31, so that dateutil has no order to guess."""
    numeric = _DAY_AND_MONTH.search(text)
    if not numeric or re.match(r"\d{4}", text):
        return text
    first, _, second, year = numeric.groups()
    if day_first is None:
        day_first = _order_shown(numeric)
    if day_first is None and int(first) != int(second):
        raise CorpusError(f"a date could have the day or the month first. {_ASK_ORDER}")
    day, month = (first, second) if day_first else (second, first)
    century = 2000 if len(year) == 2 else 0
    iso_day = date(century + int(year), int(month), int(day))
    return f"{iso_day} {text.replace(numeric[0], '')}"


def _in_english(text: str) -> str:
    """Translates a Russian date's month and zone, and drops its filler words."""
    for russian, english in zip(_RUSSIAN_MONTHS, _MONTHS, strict=True):
        text = re.sub(rf"(?i)\b{russian}[а-я]*\.?", english, text)
    return re.sub(r"(?i)г(?:ода)?\b\.?|\bв\b|·| - ", " ", text).replace("МСК", "MSK")


def _zone(name: str | None, offset: int | None) -> Any:
    from dateutil import tz

    if name == "MSK" and offset is None:  # it was UTC+4 from 2011 to 2014
        return tz.gettz("Europe/Moscow")
    return _ZONES[name] * 3600 if name and offset is None else offset


def in_utc(moment: str | None, tweet_id: int | None) -> str | None:
    """Takes the id's time where a date differs from it by a zone. A scraper may write local time, to the minute.

    >>> in_utc("2013-12-06 14:32:00", 408906692374446080), in_utc("2013-12-06 14:40:00", 408906692374446080)
    ('2013-12-06 10:32:07', '2013-12-06 14:40:00')
    """
    exact = date_from_id(tweet_id) if moment else None
    if not moment or not exact or moment[:16] == exact[:16]:
        return moment
    minutes = (datetime.fromisoformat(moment[:16]) - datetime.fromisoformat(exact[:16])).total_seconds() // 60
    differs_by_a_zone = abs(minutes) <= 14 * 60 and minutes % 15 == 0
    has_time = not moment.endswith("00:00:00")
    return exact if differs_by_a_zone and has_time else moment


def _order_shown(numeric: re.Match[str]) -> bool | None:
    """Whether a date shows its day to be first. None if it could be either."""
    first, mark, second, _ = numeric.groups()
    if int(second) > 12:
        return False
    return True if int(first) > 12 or mark == "." else None


def is_day_first(cells: Iterable[object], choice: str | None) -> bool | None:
    """Whether a column's dates, taken together, have the day first. `choice` is that of --dates."""
    if choice:
        return choice == "day-first"
    matches = (_DAY_AND_MONTH.match(cell.strip()) for cell in cells if isinstance(cell, str))
    dates = list(filter(None, matches))
    shown = {_order_shown(numeric) for numeric in dates} - {None}
    if len(shown) > 1:
        raise CorpusError(f"some dates have the day first and some the month. {_ASK_ORDER}")
    unclear = next((numeric[0] for numeric in dates if int(numeric[1]) != int(numeric[3])), None)
    if not shown and unclear:
        raise CorpusError(f"a date such as {unclear} could have the day or the month first.\n{_ASK_ORDER}")
    return shown.pop() if shown else None
