"""The rows that go out to an annotation tool and come back, and the reading and writing that the tools share."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from corpus.errors import CorpusError
from corpus.readers.files.containers import chunks_of, unpack
from corpus.readers.streams import as_utf8
from corpus.readers.values import cell_text

LARGEST_EXPORT = 256 * 2**20  # bytes, of all its files together once unpacked
DIGIT_KEYS = "1234567890"  # as on the keyboard

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SPACE = re.compile(r"\s*")


class ShareRow(NamedTuple):
    """One tweet of one annotator's share. `context` is the post that it answers."""

    key: str
    annotator: str
    text: str
    context: str | None
    stamp: str


class FilledRow(NamedTuple):
    """One answer as a tool gave it. `annotator` is the name that we wrote, and `account` is the tool's own user."""

    line: int
    key: str
    label: str
    annotator: str
    note: str
    account: str = ""
    stamp: str = ""


class TextFile(NamedTuple):
    """A file of an export. `member` is its path within the archive, and is empty if there is no archive."""

    member: str
    text: str


def data_of(row: ShareRow) -> dict[str, str]:
    """The fields that a tool is given. Label Studio refuses a null where it is to show a text."""
    return row._asdict() | {"context": row.context or ""}


def write_new_files(files: Sequence[tuple[Path, str]]) -> list[Path]:
    """Writes each text to its path: all of them or none, and never over a file that exists."""
    paths = [path for path, _ in files]
    for path in paths:
        if path.exists():
            raise CorpusError(f"{path} exists and may hold someone's work. Name another file.")
    written = []
    for path, text in files:
        try:
            with path.open("x", encoding="utf-8", newline="\n") as file:
                written.append(path)
                file.write(text)
        except OSError as error:
            for incomplete in written:
                incomplete.unlink()
            raise CorpusError(f"{path}: {error.strerror}.") from None
    return paths


def read_text_files(path: Path) -> list[TextFile]:
    """Reads a file, or each one in an archive, and passes over workbooks."""
    if path.suffix.lower() in _WORKBOOK_SUFFIXES:
        return []
    contents: dict[str, bytearray] = {}
    size = 0
    for member, chunk in _unpacked_chunks(path):
        size += len(chunk)
        if size > LARGEST_EXPORT:
            raise CorpusError(f"{path}: it holds more than the limit of {LARGEST_EXPORT // 2**20} MB.")
        contents.setdefault(member, bytearray()).extend(chunk)
    return [TextFile(member, content.decode(errors="replace")) for member, content in contents.items()]


def _unpacked_chunks(path: Path) -> Iterator[tuple[str, bytes]]:
    """Yields chunks of UTF-8, each with its member's path."""
    try:
        with path.open("rb") as file:
            for member in unpack(chunks_of(file.read)):
                is_macos_metadata = PurePosixPath(member.path).name.startswith("._")
                if member.is_workbook or is_macos_metadata:
                    continue
                for chunk in as_utf8(member.chunks, None):
                    yield member.path, chunk
    except OSError as error:
        raise CorpusError(f"{path}: {error.strerror}.") from None
    except CorpusError:  # whose own words are for an import, which keeps what came before the damage
        raise CorpusError(f"{path}: it is cut off or damaged, or has a password. Export it again.") from None


def is_json(text: str) -> bool:
    """Whether a text begins as a JSON object, or an array of objects, does."""
    return re.match(r'\s*(?:\[\s*)?\{\s*"', text) is not None


def json_records(text: str) -> list[Any] | None:
    """The records of a JSON array or of JSON Lines. Returns None if the JSON is damaged."""
    decoder = json.JSONDecoder()
    records = []
    position = 0
    while (position := _after_space(text, position)) < len(text):
        try:
            value, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError):
            return None
        records += value if isinstance(value, list) else [value]
    return records


def _after_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def field_text(record: Mapping[str, Any], name: str) -> str:
    """A field as trimmed text, which is empty if the field is absent or null."""
    value = record.get(name)
    return "" if value is None else cell_text(value).strip()


def as_list(value: object) -> list[Any]:
    """The items of a field that may hold none, one or a list."""
    if value is None or value == "":
        return []
    return value if isinstance(value, list) else [value]


def only_label(labels: Sequence[object]) -> str:
    """The one label that was chosen, or an empty text if none was."""
    if len(labels) > 1:
        listed = ", ".join(cell_text(label)[:30] for label in labels[:5])
        raise CorpusError(f"it has several labels ({listed}). Leave one, and export again.")
    return cell_text(labels[0]) if labels else ""


def joined_note(parts: Sequence[object]) -> str:
    return "\n".join(part.strip() for part in parts if isinstance(part, str) and part.strip())
