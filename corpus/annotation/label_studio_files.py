"""A task as Label Studio imports it, and the answers in its JSON and JSON-MIN exports."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from corpus.annotation.tool_rows import (
    DIGIT_KEYS,
    FilledRow,
    ShareRow,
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
from corpus.readers.paths import Json, at, objects_at
from corpus.scheme import SKIP

# The form's controls, whose names JSON-MIN gives to its fields.
_CHOICES = "sentiment"
_NOTE = "note"
# JSON-MIN writes the tool's own user over the data's `annotator`, so ours is kept under this name as well.
_ASSIGNED_TO = "assigned_to"

_WORD_JOINER = "\u2060"  # has no width
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SIGN_OF_AN_EXPORT = re.compile(r'"annotations"\s*:\s*\[|"annotation_id"\s*:')
_CONTEXT_STYLE = "color: #666; border-left: 3px solid #ccc; padding-left: 1em"
_GUIDELINES_STYLE = "font-weight: normal; white-space: pre-wrap"


def write_label_studio(path: Path, rows: Sequence[ShareRow], labels: Sequence[str], guidelines: str) -> list[Path]:
    """Writes a task for each row, and beside them the labelling configuration. Returns the two files."""
    if path.suffix.lower() == ".xml":
        raise CorpusError(f"{path}: the labelling configuration takes that name, so end the tasks' in .json")
    tasks = [{"data": data_of(row) | {_ASSIGNED_TO: row.annotator}} for row in rows]
    return write_new_files(
        [
            (path, json.dumps(tasks, ensure_ascii=False, indent=2) + "\n"),
            (path.with_suffix(".xml"), _configuration(labels, guidelines)),
        ]
    )


def _configuration(labels: Sequence[str], guidelines: str) -> str:
    form = Element("View")
    context = SubElement(form, "View", style=_CONTEXT_STYLE)
    SubElement(context, "Header", value="The post that it answers, if any", size="5")
    SubElement(context, "Text", name="context", value="$context")
    SubElement(form, "Header", value="The tweet to label", size="5")
    SubElement(form, "Text", name="text", value="$text")
    form.append(_choices(labels))
    SubElement(
        form, "TextArea", name=_NOTE, toName="text", placeholder="Note (optional)", maxSubmissions="1", editable="true"
    )
    if guidelines.strip():
        form.append(_guidelines(guidelines))
    indent(form)
    return tostring(form, encoding="unicode") + "\n"


def _choices(labels: Sequence[str]) -> Element:
    choices = Element("Choices", name=_CHOICES, toName="text", choice="single", required="true", showInline="true")
    for index, label in enumerate(labels):
        choice = SubElement(choices, "Choice", value=_literal(label))
        if "$" in label:  # the alias is what an export holds
            choice.set("alias", _NOT_IN_XML.sub("", label))
        if index < len(DIGIT_KEYS):
            choice.set("hotkey", DIGIT_KEYS[index])
    return choices


def _guidelines(guidelines: str) -> Element:
    view = Element("View")
    SubElement(view, "Header", value="Guidelines", size="4")
    for line in guidelines.splitlines():
        if line.strip():
            SubElement(view, "Header", value=_literal(line), size="5", style=_GUIDELINES_STYLE)
    return view


def _literal(text: str) -> str:
    """Keeps a text from being read as variables. Label Studio has no escape for the $ of "$5" or "$text"."""
    return _NOT_IN_XML.sub("", text).replace("$", "$" + _WORD_JOINER)


def read_label_studio(path: Path) -> list[FilledRow] | None:
    """Reads a row for each annotation. Returns None if the file is not a JSON or JSON-MIN export."""
    records = _exported_records(path)
    if not any(_is_task(record) or _is_flat(record) for record in records):
        return None
    rows: list[FilledRow] = []
    for line, record in enumerate(records, 1):
        try:
            rows += _rows_of(line, record)
        except CorpusError as error:
            raise CorpusError(f"{path}, record {line}: {error}") from None
    return [row for row in rows if row.label]


def _exported_records(path: Path) -> list[Any]:
    records = []
    for file in read_text_files(path):
        if is_json(file.text) and _SIGN_OF_AN_EXPORT.search(file.text):
            parsed = json_records(file.text)
            if parsed is None:
                raise CorpusError(f"{path}: the JSON is cut off or damaged. Export it from Label Studio again.")
            records += parsed
    return records


def _is_task(record: object) -> bool:
    return isinstance(at(record, "data"), dict) and isinstance(at(record, "annotations"), list)


def _is_flat(record: object) -> bool:
    return isinstance(record, dict) and {"annotation_id", "annotator"} <= record.keys()


def _rows_of(line: int, record: Any) -> Iterator[FilledRow]:
    if _is_task(record):
        for annotation in objects_at(record, "annotations"):
            yield _annotation_row(line, record["data"], annotation)
    elif _is_flat(record):
        yield _flat_row(line, record)
    else:
        raise CorpusError("it is not a task as Label Studio exports one.")


def _annotation_row(line: int, data: Json, annotation: Json) -> FilledRow:
    choices = []
    notes = []
    for result in objects_at(annotation, "result"):
        choices += as_list(at(result, "value.choices"))
        if result.get("type") == "textarea":
            notes += as_list(at(result, "value.text"))
    return FilledRow(
        line=line,
        key=field_text(data, "key"),
        label=SKIP if annotation.get("was_cancelled") else only_label(choices),
        annotator=field_text(data, "annotator"),
        note=joined_note(notes),
        account=_account(annotation),
        stamp=field_text(data, "stamp"),
    )


def _account(annotation: Json) -> str:
    """Who made an annotation: an export has either the user's id, or an object that describes the user."""
    user = annotation.get("completed_by")
    if isinstance(user, dict):
        return field_text(user, "email") or field_text(user, "id")
    return field_text(annotation, "completed_by")


def _flat_row(line: int, record: Json) -> FilledRow:
    """Reads a record of JSON-MIN, where one value stands alone and several are wrapped: {"choices": ["a", "b"]}."""
    choices = as_list(at(record, f"{_CHOICES}.choices | {_CHOICES}"))
    return FilledRow(
        line=line,
        key=field_text(record, "key"),
        label=SKIP if record.get("was_cancelled") else only_label(choices),
        annotator=field_text(record, _ASSIGNED_TO),
        note=joined_note(as_list(at(record, f"{_NOTE}.text | {_NOTE}"))),
        account=field_text(record, "annotator"),
        stamp=field_text(record, "stamp"),
    )
