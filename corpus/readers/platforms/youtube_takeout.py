"""The table of one's own comments in Google Takeout.

Its header is in the account's language, and the order has changed, so columns are known by their cells.
"""

import json
import re
from collections.abc import Sequence

from corpus.readers.paths import at
from corpus.readers.values import cell_text, is_missing

FORMAT = "YouTube Takeout"

_SEGMENTS = re.compile(r'\{\s*"(?:takeoutSegments|text)"\s*:.*', re.DOTALL)
_CHANNEL = re.compile(r"UC[\w-]+")
_COMMENT = re.compile(r"(?!UC)[\w.%=-]{20,}")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d.*")
_PARENT = re.compile(r"(?i)parent|родител")


def find_columns(header: Sequence[str], rows: Sequence[Sequence[object]]) -> dict[str, int] | None:
    """The column of each field, if this is such a table."""
    whole = [row for row in rows if len(row) == len(header) and any(row)]

    def column_of(shape: re.Pattern[str]) -> int | None:
        for column in range(len(header)):
            if 2 * sum(shape.fullmatch(cell_text(row[column]).strip()) is not None for row in whole) > len(whole):
                return column
        return None

    text = column_of(_SEGMENTS)
    if text is None or _SEGMENTS.fullmatch(header[text]):
        return None
    channel = column_of(_CHANNEL)
    if channel is None:
        return None
    columns = {
        "text": text,
        "author_id": channel,
        "tweet_id": column_of(_COMMENT),
        "created_at": column_of(_MOMENT),
        "reply_to": next((column for column, name in enumerate(header) if _PARENT.search(name)), None),
    }
    return {field: column for field, column in columns.items() if column is not None}


def comment_text(cell: object) -> str:
    """Joins a comment's segments, in the earlier spelling or the later.

    >>> comment_text('{"takeoutSegments":[{"text":"да"}]}'), comment_text('{"text":"да, "},{"text":"1:05"}')
    ('да', 'да, 1:05')
    """
    text = "" if is_missing(cell) else cell_text(cell).strip()
    if not _SEGMENTS.fullmatch(text):
        return text
    try:
        segments = json.loads(f"[{text}]", strict=False)
    except (ValueError, RecursionError):
        raise ValueError("the comment's text is not valid JSON") from None
    return "".join(map(str, at(segments, "0.takeoutSegments.*.text | *.text") or ()))
