"""Telling X's ids from other sites': they carry the time of the post, or come in a link."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from corpus.readers.dates import date_from_id, parse_date
from corpus.readers.values import cell_text, is_missing, parse_id

_LINK = re.compile(r"https?://(?:\w+\.)?(?:twitter|x)\.com/.*status(?:es)?/\d")
# Facebook's and Instagram's ids are shorter, and would pass for tweets of 2010 or 2011.
_SMALLEST_SURE_ID = 10**17


def are_links(cells: Sequence[object]) -> bool:
    """Whether all the filled cells are links to posts on X."""
    filled = [cell_text(cell).strip() for cell in cells if not is_missing(cell)]
    return bool(filled) and all(map(_LINK.match, filled))


def id_or_none(cell: object) -> int | None:
    with suppress(ValueError, TypeError):
        return parse_id(cell)
    return None


def date_or_none(cell: object, day_first: bool | None = None) -> str | None:
    with suppress(ValueError, TypeError):
        return parse_date(cell, day_first)
    return None


def carries_time(post_id: int | None) -> bool:
    """Whether an id is long enough to be X's alone, and gives a time that is past."""
    return post_id is not None and post_id >= _SMALLEST_SURE_ID and date_from_id(post_id) is not None


def agree_with_dates(ids: Sequence[int | None], dates: Sequence[str | None]) -> bool | None:
    """Whether posts' dates are those that their ids would carry on X, by the median gap. None if it is unclear."""
    gaps = []
    for post_id, date in zip(ids, dates, strict=True):
        carried = date_from_id(post_id)
        if date and carried:
            gaps.append(abs(datetime.fromisoformat(date) - datetime.fromisoformat(carried)))
    if not gaps:
        return None
    median = sorted(gaps)[len(gaps) // 2]
    if median <= timedelta(days=1):
        return True
    if median > timedelta(days=365):
        return False  # Mastodon's and Discord's ids carry the time too, but count it otherwise
    return None


def is_id_of_x(id_cell: object, date_cell: object) -> bool:
    """Whether one post's id is X's."""
    if are_links([id_cell]):
        return True
    post_id = id_or_none(id_cell)
    agrees = agree_with_dates([post_id], [date_or_none(date_cell)])
    return carries_time(post_id) if agrees is None else agrees
