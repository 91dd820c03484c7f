"""A task as doccano's text classification imports it, and the answers in its exports."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path, PurePosixPath
from typing import Any

from corpus.annotation.tool_rows import (
    DIGIT_KEYS,
    FilledRow,
    ShareRow,
    TextFile,
    as_list,
    data_of,
    field_text,
    is_json,
    joined_note,
    json_records,
    only_label,
    read_text_files,
    write_new_files,
)
from corpus.errors import CorpusError
from corpus.readers.labels import labels_in
from corpus.readers.paths import Json

_COMMENTS = "Comments"
_CSV_COLUMNS = {"id", "text", "label", _COMMENTS}
_SHARED_FILE = "all"  # the stem of the one file of a project whose members share their annotations
_SUFFIXES = (".jsonl", ".json", ".csv")
_NO_RECORDS = ("", "[]")  # the file of a member who has approved nothing
_SIGN_OF_AN_EXPORT = re.compile(r'\s*(?:\[\s*)?\{\s*"id"\s*:.*?"label"\s*:\s*\[', re.DOTALL)
_COLOURS = ("#0072b2", "#b84e00", "#666666", "#00785a", "#8e4a8b", "#7a5c00")  # each dark enough for white letters


def write_doccano(path: Path, rows: Sequence[ShareRow], labels: Sequence[str]) -> list[Path]:
    """Writes a record for each row, and beside them the list of labels. Returns the two files."""
    # doccano keeps the other fields as metadata, and reports an error if `label` is absent.
    # It guesses the encoding, and may take UTF-8 with emoji for Turkish, so the records are escaped to ASCII.
    lines = [json.dumps(data_of(row) | {"label": []}, ensure_ascii=True) + "\n" for row in rows]
    label_list = json.dumps(list(_label_types(labels)), ensure_ascii=False, indent=2) + "\n"
    return write_new_files([(path, "".join(lines)), (path.with_name(f"{path.stem}.labels.json"), label_list)])


def _label_types(labels: Sequence[str]) -> Iterator[Json]:
    keys = iter(DIGIT_KEYS)
    for label, colour in zip(labels, cycle(_COLOURS)):
        yield {
            "text": label,
            "prefix_key": None,
            "suffix_key": next(keys, None),
            "background_color": colour,
            "text_color": "#ffffff",
        }


def read_doccano(path: Path) -> list[FilledRow] | None:
    """Reads a row for each labelled record of each member. Returns None if the file is not doccano's export."""
    files = [file for file in read_text_files(path) if _may_hold_records(file)]
    exported = [(file, _exported_records(path, file)) for file in files]
    if not any(records for _, records in exported):
        return None
    rows = []
    for file, records in exported:
        if not records:  # to pass over it would lose one member's answers unnoticed
            raise CorpusError(f"{_name_of(path, file)}: it is damaged, or is not doccano's. Export again.")
        stem = PurePosixPath(file.member or path.name).stem
        account = "" if stem == _SHARED_FILE else stem
        for line, record in enumerate(records, 1):
            try:
                rows.append(_row_of(line, record, account))
            except CorpusError as error:
                raise CorpusError(f"{_name_of(path, file)}, record {line}: {error}") from None
    return [row for row in rows if row.label]


def _name_of(path: Path, file: TextFile) -> str:
    return f"{path}, {file.member}" if file.member else str(path)


def _may_hold_records(file: TextFile) -> bool:
    if file.text.strip() in _NO_RECORDS:
        return False
    return not file.member or file.member.lower().endswith(_SUFFIXES)


def _exported_records(path: Path, file: TextFile) -> list[Any]:
    """The records of a file, or none if it is not doccano's. A CSV file outside a zip is an ordinary table."""
    records: list[Any] | None = []
    if file.member.lower().endswith(".csv"):
        records = _csv_records(file.text)
    elif is_json(file.text):
        records = json_records(file.text)
        if records is None and not _SIGN_OF_AN_EXPORT.match(file.text):
            return []
    if records is None:
        raise CorpusError(f"{_name_of(path, file)}: it is cut off or damaged. Export it from doccano again.")
    return records if any(map(_is_example, records)) else []


def _csv_records(text: str) -> list[Json] | None:
    """The rows of doccano's CSV, in the shape of its JSON. Returns None if they are damaged."""
    header = text.partition("\n")[0].strip().split(",")
    if not _CSV_COLUMNS.issubset(header):
        return []
    try:
        rows = list(csv.DictReader(io.StringIO(text, newline=""), strict=True))
    except csv.Error:
        return None
    if any(None in row or None in row.values() for row in rows):  # too many cells, or too few
        return None
    return [row | {"label": labels_in(row["label"])} for row in rows]


def _is_example(record: object) -> bool:
    return isinstance(record, dict) and {"id", "text"} <= record.keys() and isinstance(record.get("label"), list)


def _row_of(line: int, record: Any, account: str) -> FilledRow:
    if not _is_example(record):
        raise CorpusError("it is not a record as doccano exports one.")
    return FilledRow(
        line=line,
        key=field_text(record, "key"),
        label=only_label(record["label"]),
        annotator=field_text(record, "annotator"),
        note=joined_note(as_list(record.get(_COMMENTS))),
        account=account,
        stamp=field_text(record, "stamp"),
    )
