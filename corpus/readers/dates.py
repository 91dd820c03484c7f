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
_MONTH_NUMBERS = {name: f"{number:02}" for number, name in enumerate(_MONTHS, 1)}
_RUSSIAN_MONTHS = ["янв", "фев", "мар", "апр", "ма[йя]", "июн", "июл", "авг", "сен", "окт", "ноя", "дек"]
# Hours east of UTC. Names that several zones share, such as CST and IST, are left out.
_ZONES = {
    **{"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSD": 4},
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "JST": 9, "KST": 9},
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
    """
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
    """A date without a zone is taken as UTC.

    >>> parse_date("31.12.2020 18:05"), parse_date("1609437900"), parse_date("31 декабря 2020 г., 21:05 МСК")
    ('2020-12-31 18:05:00', '2020-12-31 18:05:00', '2020-12-31 18:05:00')
    """
    try:
        if type(cell) is str:
            if len(cell) == 10 and cell.isdecimal() and "1" <= cell < "4":
                return _from_unix(int(cell))
            if len(cell) == 30 and cell[19:26] == " +0000 ":  # API v1.1
                spelt = f"{cell[26:]}-{_MONTH_NUMBERS[cell[4:7]]}-{cell[8:10]} {cell[11:19]}"
                datetime.fromisoformat(spelt)
                return spelt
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
    """The same with its microseconds, which order the events of a stream. Either spelling sorts as text.

    >>> parse_exact_date("2025-03-01T10:00:00.25Z"), parse_exact_date(1740823200000017), parse_exact_date(1740823200)
    ('2025-03-01 10:00:00.250000', '2025-03-01 10:00:00.000017', '2025-03-01 10:00:00')
    """
    moment = parse_date(cell, day_first)
    fraction = _FRACTION.search(str(cell))
    if not moment or not fraction or not int(fraction[0]):
        return moment
    return f"{moment}.{fraction[0]:0<6}"


def parse_bound(spelt: object) -> str | None:
    """The start or end of a period, as a user gives it: a date, or only its year or month."""
    if re.fullmatch(r"\d{4}(-\d\d)?", str(spelt)):
        spelt = f"{spelt}-01-01"[:10]
    try:
        return parse_date(spelt)
    except ValueError as error:
        raise CorpusError(f"{str(spelt)[:40]!r}: {error}. Write it as 2020-12-31.") from None


def parse_period(since: object, until: object) -> tuple[str | None, str | None]:
    start = parse_bound(since)
    end = parse_bound(until)
    if start and end and start >= end:
        raise CorpusError("--since must be earlier than --until, which is the first moment that is left out.")
    return start, end


def _moment(spelt: str, day_first: bool | None) -> datetime:
    if _NUMBER.fullmatch(spelt) and len(spelt) not in (8, 14):
        number = float(spelt.replace(",", "."))
        if 36_000 < number < 73_000:
            return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
        if number < 1e8:
            raise ValueError
        while number > 1e11:  # milli-, micro- or nanoseconds
            number /= 1000
        return datetime.fromtimestamp(number, UTC)
    if len(spelt) != 14:  # it would read 20201231180500 as 8:05
        try:
            return datetime.fromisoformat(spelt)
        except ValueError:
            pass
    return _free_form(spelt, day_first)


def _free_form(spelt: str, day_first: bool | None) -> datetime:
    from dateutil import parser

    if len(spelt) > 80:
        raise ValueError
    if numeric := _DAY_AND_MONTH.search(spelt) if not re.match(r"\d{4}", spelt) else None:
        first, _, second, year = numeric.groups()
        if day_first is None:
            day_first = _order_shown(numeric)
        if day_first is None and int(first) != int(second):
            raise CorpusError(f"a date could have the day or the month first. {_ASK_ORDER}")
        day, month = (first, second) if day_first else (second, first)
        spelt = (
            f"{date(int(year) + (2000 if len(year) == 2 else 0), int(month), int(day))} {spelt.replace(numeric[0], '')}"
        )
    for russian, english in zip(_RUSSIAN_MONTHS, _MONTHS, strict=True):
        spelt = re.sub(rf"(?i)\b{russian}[а-я]*\.?", english, spelt)
    spelt = re.sub(r"(?i)г(?:ода)?\b\.?|\bв\b|·| - ", " ", spelt).replace("МСК", "MSK")
    spelt = re.sub(r"(?:UTC|GMT)(?=[+-]\d)", "", spelt)  # dateutil reads GMT+3 as three hours west
    # Two defaults show up a date that lacks its year, month or day.
    one, other = (parser.parse(spelt, default=datetime(n, n, n), tzinfos=_zone) for n in (1, 3))
    if one != other:
        raise ValueError
    return one


def _zone(name: str | None, offset: int | None) -> Any:
    from dateutil import tz

    if name == "MSK" and offset is None:  # it was UTC+4 from 2011 to 2014
        return tz.gettz("Europe/Moscow")
    return _ZONES[name] * 3600 if name and offset is None else offset


def in_utc(moment: str | None, tweet_id: int | None) -> str | None:
    """A scraper may write its own local time, to the minute. The id's time wins where they differ by a zone.

    >>> in_utc("2013-12-06 14:32:00", 408906692374446080), in_utc("2013-12-06 14:40:00", 408906692374446080)
    ('2013-12-06 10:32:07', '2013-12-06 14:40:00')
    """
    if not moment or not (exact := date_from_id(tweet_id)) or moment[:16] == exact[:16]:
        return moment
    minutes = (datetime.fromisoformat(moment[:16]) - datetime.fromisoformat(exact[:16])).total_seconds() // 60
    return exact if abs(minutes) <= 14 * 60 and minutes % 15 == 0 and not moment.endswith("00:00:00") else moment


def _order_shown(numeric: re.Match[str]) -> bool | None:
    first, mark, second, _ = numeric.groups()
    if int(second) > 12:
        return False
    return True if int(first) > 12 or mark == "." else None


def is_day_first(cells: Iterable[object], choice: str | None) -> bool | None:
    """The order that a column's dates show, taken together."""
    if choice:
        return choice == "day-first"
    dates = [found for cell in cells if isinstance(cell, str) and (found := _DAY_AND_MONTH.match(cell.strip()))]
    shown = {_order_shown(found) for found in dates} - {None}
    if len(shown) > 1:
        raise CorpusError(f"some dates have the day first and some the month. {_ASK_ORDER}")
    unclear = next((found[0] for found in dates if int(found[1]) != int(found[3])), None)
    if not shown and unclear:
        raise CorpusError(f"a date such as {unclear} could have the day or the month first.\n{_ASK_ORDER}")
    return shown.pop() if shown else None
