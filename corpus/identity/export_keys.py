"""An export's `key`, which leads back to the tweet in any database that holds it."""

import json
import re
from pathlib import Path

from corpus.errors import CorpusError
from corpus.options import FilePath
from corpus.readers.files.lists import read_table
from corpus.readers.headers import plain_name
from corpus.readers.labels import class_named
from corpus.readers.records import Tweet
from corpus.readers.tables.keyed import KEY as KEY
from corpus.readers.tables.keyed import PREDICTIONS


def key_of(digest: int) -> str:
    return f"k{digest % 2**64:016x}"


def digest_of(key: str) -> int:
    return int.from_bytes(bytes.fromhex(key[1:]), signed=True)


def returned(tweet: Tweet) -> tuple[int, str | None] | None:
    """The digest and the prediction, if this is an export's row that has come back."""
    if not tweet.extra or not KEY.search(tweet.extra):
        return None
    cells = {plain_name(name): str(cell).strip().lower() for name, cell in json.loads(tweet.extra).items()}
    answer = next((cells[name] for name in PREDICTIONS if name in cells), None)
    return (digest_of(cells["key"]), answer) if KEY.fullmatch(cells.get("key", "")) else None


def _cells(path: FilePath) -> list[list[str]]:
    import pandas as pd

    try:
        with Path(path).open("rb") as file:
            head = file.read(64).lstrip(b"\xef\xbb\xbf \r\n")
        if not head.startswith((b"PAR1", b"{", b"[")):
            return read_table(path)
        if head.startswith(b"PAR1"):
            frame = pd.read_parquet(path)
        else:
            frame = pd.read_json(path, lines=head.startswith(b"{"), dtype=False, encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise CorpusError(f"{path}: {getattr(error, 'strerror', None) or error}.") from None
    return [
        list(map(str, frame.columns)),
        *frame.astype(object).where(frame.notna(), "").astype(str).to_numpy().tolist(),
    ]


def read_keyed(path: FilePath) -> dict[int, str]:
    """Labels by digest, from a table or JSON lines with `key` and a column of predictions. All of it, or an error."""
    rows = _cells(path)
    names = [list(map(plain_name, row)) for row in rows[:20]]
    if (top := next((place for place, row in enumerate(names) if "key" in row), None)) is None:
        raise CorpusError(f"{path} has no column named key. Exports have one: keep it beside the predictions.")
    # An export's own `label` is the answer only where nothing was put beside it.
    header = names[top]
    wanted = (*PREDICTIONS, "label")
    if (answer := next((header.index(name) for name in wanted if name in header), None)) is None:
        raise CorpusError(f"{path} has no column named prediction or label.")
    labels: dict[int, str] = {}
    for line, row in enumerate(rows[top + 1 :], top + 2):
        key, spelt = ("".join(row[place : place + 1]).strip().lower() for place in (header.index("key"), answer))
        if not spelt:
            continue
        if not KEY.fullmatch(key):
            raise CorpusError(f"{path}, row {line}: its key is missing or was changed.")
        if re.fullmatch(r"[-+\d.]+", spelt):
            raise CorpusError(f"{path}, row {line}: {spelt} could mean any class. Write positive, negative or neutral.")
        if labels.setdefault(digest_of(key), label := class_named(spelt) or spelt) != label:
            raise CorpusError(f"{path}, row {line}: an earlier row gives the same key another label.")
    if not labels:
        raise CorpusError(f"{path}: the column {rows[top][answer]} is empty.")
    return labels
