"""The small files that steer the work: lists of accounts or ids, cue tables, lexicons, filled-in samples."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from os import PathLike
from pathlib import Path

from corpus.errors import CorpusError
from corpus.readers.containers import chunks_of, spooled, unpack
from corpus.readers.headers import plain_name
from corpus.readers.labels import class_named
from corpus.readers.records import LARGEST_RECORD
from corpus.readers.spreadsheets import sheets
from corpus.readers.streams import as_utf8, unix_newlines
from corpus.readers.values import is_rounded_id, parse_id, spell
from corpus.text.cues import CueTable

FilePath = str | PathLike[str]

_LARGEST_FILE = 256 * 2**20
_HANDLE = re.compile(r"(?:(?:https?://)?(?:\w+\.)?(?:twitter|x)\.com/|@)?([A-Za-z\d_]{1,50})/?(?:\?.*)?")
_ACCOUNT_HEADERS = ["screenname", "username", "handle", "account", "accounts", "author", "аккаунт", "аккаунты", "автор"]
_ID_HEADERS = ["idstr", "tweetid", "id", "ids"]


def read_table(path: FilePath, separators: str = "\t;,|") -> list[list[str]]:
    """Rows of trimmed cells, from a workbook's first sheet or from text. Empty rows stay, to keep the count."""
    try:
        with Path(path).open("rb") as file:
            for member in unpack(chunks_of(file.read)):
                if member.is_workbook:
                    with spooled(member.chunks) as book:
                        return [[spell(cell).strip() for cell in row] for row in next(filter(None, sheets(book)), [])]
                content = bytearray()
                for chunk in unix_newlines(as_utf8(member.chunks, None)):
                    content += chunk
                    if len(content) > _LARGEST_FILE:
                        raise CorpusError(f"it is over the limit of {_LARGEST_FILE // 2**20} MB.")
                return _split(content.decode(errors="replace").replace("\0", "\ufffd"), separators)
    except OSError as error:
        raise CorpusError(f"{path}: {error.strerror}.") from None
    except (CorpusError, csv.Error) as error:
        raise CorpusError(f"{path}: {error}") from None
    return []


def _split(text: str, separators: str) -> list[list[str]]:
    csv.field_size_limit(LARGEST_RECORD)

    def rows(text: str, separator: str) -> Iterable[list[str]]:
        return csv.reader(io.StringIO(text, newline="\n"), delimiter=separator, skipinitialspace=True)

    def regularity(separator: str) -> int:
        widths = Counter(len(row) for row in rows(text[:100_000], separator) if len(row) > 1)
        return max(widths.values(), default=0)

    return [[cell.strip() for cell in row] for row in rows(text, max(separators, key=regularity))]


def _entries(path: FilePath, headers: list[str]) -> list[tuple[int, str]]:
    """The items of a list with their lines: the column under a known header, or else every cell."""
    rows = [(line, row) for line, row in enumerate(read_table(path), 1) if any(row) and not row[0].startswith("#")]
    for index, (_, header) in enumerate(rows[:5]):
        names = list(map(plain_name, header))
        if (column := next((names.index(name) for name in headers if name in names), None)) is not None:
            return [(line, cell) for line, row in rows[index + 1 :] for cell in row[column : column + 1] if cell]
    return [(line, cell) for line, row in rows for cell in row if cell]


def handle_of(spelt: str) -> str:
    """
    >>> handle_of("https://x.com/Kot_News"), handle_of("@Kot_News")
    ('kot_news', 'kot_news')
    """
    if handle := _HANDLE.fullmatch(spelt.strip()):
        return handle[1].lower()
    raise CorpusError(f"{spelt[:40]!r} is not an account's handle.")


def read_accounts(accounts: FilePath | Iterable[str]) -> list[str]:
    """Handles, given as such or as a file with one a line."""
    if not isinstance(accounts, str | PathLike):
        return sorted(set(map(handle_of, accounts)))
    handles = set()
    for line, cell in _entries(accounts, _ACCOUNT_HEADERS):
        try:
            handles.add(handle_of(cell.partition(" #")[0]))
        except CorpusError as error:
            raise CorpusError(f"{accounts}, line {line}: {error} Put one handle on each line.") from None
    if not handles:
        raise CorpusError(f"{accounts} lists no accounts.")
    return sorted(handles)


def id_of(spelt: object) -> int:
    """From an id, or a link to a post."""
    with suppress(ValueError):
        if found := parse_id(spelt):
            return found
    raise CorpusError(
        f"{str(spelt)[:40]!r} {'was rounded by a spreadsheet' if is_rounded_id(spelt) else 'is not an id'}."
    )


def read_ids(path: FilePath) -> list[int]:
    ids = []
    for line, cell in _entries(path, _ID_HEADERS):
        try:
            ids.append(id_of(cell))
        except CorpusError as error:
            raise CorpusError(f"{path}, line {line}: {error}") from None
    if not ids:
        raise CorpusError(f"{path} lists no ids.")
    return ids


def read_cues(path: FilePath) -> CueTable:
    """A column of cues and a column of polarities, as `corpus cues` writes them."""
    rows = [(line, row) for line, row in enumerate(read_table(path, "\t,;"), 1) if any(row)]
    header = next((index for index, (_, row) in enumerate(rows[:10]) if "polarity" in map(plain_name, row)), -1)
    column = [*map(plain_name, rows[header][1])].index("polarity") if header >= 0 else 1
    cues = []
    for line, row in rows[header + 1 :]:
        if len(row) < 2 or len(row) <= column:
            raise CorpusError(f"{path}, line {line}: a row needs a cue and its polarity.")
        cue = row[0 if column else 1]
        # Our own CSV puts ' before -_- so that a spreadsheet does not take it for a formula.
        cues.append((re.sub("^'(?=[=+@-])", "", cue), class_named(row[column]) or row[column].lower()))
    try:
        if not cues:
            raise CorpusError("it lists no cues.")
        return CueTable.of(cues)
    except CorpusError as error:
        raise CorpusError(f"{path}: {error}") from None
