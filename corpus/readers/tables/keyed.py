"""A table of an export's keys with a label for each, and no texts: `key,prediction`."""

import re
from collections.abc import Sequence
from functools import lru_cache

from corpus.readers.fields import extra_of
from corpus.readers.headers import plain_name
from corpus.readers.records import Record, Reject, Tweet
from corpus.readers.values import cell_text

FORMAT = "keys"
KEY = re.compile(r"k[0-9a-f]{16}")  # the letter keeps a spreadsheet from making a number of it
PREDICTIONS = ("predictedlabel", "predlabel", "prediction", "predictions", "predicted", "pred", "ypred")


@lru_cache(maxsize=256)
def _key_column(header: tuple[str, ...]) -> int | None:
    names = [plain_name(name) for name in header]
    return names.index("key") if "key" in names else None


def _key_in(cell: object) -> str | None:
    key = cell_text(cell).strip().lower()
    return key if KEY.fullmatch(key) else None


def has_keys(header: tuple[str, ...], rows: Sequence[Sequence[object]]) -> bool:
    """Whether a table has a column `key` with an export's key in it."""
    column = _key_column(header)
    return column is not None and any(_key_in(row[column]) for row in rows if len(row) > column)


def prediction_column(header: Sequence[str]) -> int | None:
    names = [plain_name(name) for name in header]
    return next((names.index(name) for name in PREDICTIONS if name in names), None)


def keyed_record(
    header: tuple[str, ...], line: int, row: Sequence[object], label: str | None, is_prediction: bool
) -> Record:
    """Makes a tweet without a text, as an export's row that has come back is read."""
    column = _key_column(header)
    key = None if column is None else _key_in(row[column])
    if key is None:
        return Reject.of(line, "its key is missing or was changed", "\t".join(map(cell_text, row)))
    if is_prediction:
        return Tweet(line, "", extra=extra_of({"key": key, "prediction": label}))
    return Tweet(line, "", label=label, extra=extra_of({"key": key}))
