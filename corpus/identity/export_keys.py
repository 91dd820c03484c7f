"""An export's `key`, which leads back to the tweet in any database that holds it."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from corpus.errors import CorpusError
from corpus.options import FilePath
from corpus.readers.files.lists import read_table
from corpus.readers.headers import plain_name
from corpus.readers.labels import label_named_among
from corpus.readers.records import Tweet
from corpus.readers.tables.keyed import KEY, PREDICTIONS
from corpus.scheme import CLASSES

_ROWS_SEARCHED_FOR_HEADER = 20
_NUMBER = re.compile(r"[-+\d.]+")
_PARQUET_SIGNATURE = b"PAR1"
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class ReturnedRow(NamedTuple):
    """A row of one of our exports that has come back to ingest."""

    digest: int
    prediction: str | None
    tweet: Tweet


def key_of(digest: int) -> str:
    """Spells a tweet's digest as its key in exports.

    >>> key_of(-2), digest_of(key_of(-2))
    ('kfffffffffffffffe', -2)
    """
    return f"k{digest % 2**64:016x}"


def digest_of(key: str) -> int:
    return int.from_bytes(bytes.fromhex(key[1:]), signed=True)


def as_returned_row(tweet: Tweet) -> ReturnedRow | None:
    """Recognises an export's row by the key in its `extra`. Returns None for any other record."""
    if not tweet.extra or not KEY.search(tweet.extra):
        return None
    cells = {plain_name(name): str(cell).strip().lower() for name, cell in json.loads(tweet.extra).items()}
    if not KEY.fullmatch(cells.get("key", "")):
        return None
    prediction = next((cells[name] for name in PREDICTIONS if name in cells), None)
    return ReturnedRow(digest_of(cells["key"]), prediction, tweet)


def read_keyed(path: FilePath, classes: Sequence[str] = CLASSES) -> dict[int, str]:
    """Reads labels by digest from a file with `key` and a column of predictions. One bad row refuses the whole."""
    rows = _read_rows(path)
    header_index = _find_header(path, rows)
    header = list(map(plain_name, rows[header_index]))
    key_column = header.index("key")
    answer_column = _find_answer_column(path, header)

    labels: dict[int, str] = {}
    for line, row in enumerate(rows[header_index + 1 :], header_index + 2):
        key = _cell(row, key_column)
        answer = _cell(row, answer_column)
        if not answer:
            continue
        where = f"{path}, row {line}"
        if not KEY.fullmatch(key):
            raise CorpusError(f"{where}: its key is missing or was changed.")
        label = label_named_among(answer, classes)
        if _NUMBER.fullmatch(label) and label not in classes:
            raise CorpusError(f"{where}: {answer} could mean any class. Write one of: {', '.join(classes)}.")
        if labels.setdefault(digest_of(key), label) != label:
            raise CorpusError(f"{where}: an earlier row gives the same key another label.")
    if not labels:
        raise CorpusError(f"{path}: the column {rows[header_index][answer_column]} is empty.")
    return labels


def _find_header(path: FilePath, rows: Sequence[Sequence[str]]) -> int:
    for index, row in enumerate(rows[:_ROWS_SEARCHED_FOR_HEADER]):
        if "key" in map(plain_name, row):
            return index
    raise CorpusError(f"{path} has no column named key. Exports have one: keep it beside the predictions.")


def _find_answer_column(path: FilePath, header: Sequence[str]) -> int:
    # An export's own `label` is the answer only where nothing was put beside it.
    for name in (*PREDICTIONS, "label"):
        if name in header:
            return header.index(name)
    raise CorpusError(f"{path} has no column named prediction or label.")


def _cell(row: Sequence[str], column: int) -> str:
    return row[column].strip().lower() if column < len(row) else ""


def _read_rows(path: FilePath) -> list[list[str]]:
    """Reads rows of cells as `read_table` does, and from Parquet and JSON too, which exports come in."""
    import pandas as pd

    try:
        with Path(path).open("rb") as file:
            head = file.read(64).lstrip(_BYTE_ORDER_MARK + b" \r\n")
        if head.startswith(_PARQUET_SIGNATURE):
            frame = pd.read_parquet(path)
        elif head.startswith((b"{", b"[")):
            frame = pd.read_json(path, lines=head.startswith(b"{"), dtype=False, encoding="utf-8-sig")
        else:
            return read_table(path)
    except (OSError, ValueError) as error:
        raise CorpusError(f"{path}: {getattr(error, 'strerror', None) or error}.") from None
    header = list(map(str, frame.columns))
    cells = frame.astype(object).where(frame.notna(), "").astype(str)
    return [header, *cells.to_numpy().tolist()]
