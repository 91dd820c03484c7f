"""The small files that steer the work: lists of accounts or ids, cue tables, lexicons, filled-in samples."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import TypeVar

from corpus.errors import CorpusError
from corpus.options import FilePath
from corpus.readers.files.containers import Member, chunks_of, spooled, unpack
from corpus.readers.files.delimited import separator_of, split_rows
from corpus.readers.files.spreadsheets import sheets
from corpus.readers.headers import plain_name
from corpus.readers.labels import label_named_among
from corpus.readers.platforms.known import PLATFORM_READERS
from corpus.readers.streams import as_utf8, unix_newlines
from corpus.readers.values import cell_text, is_rounded_id, parse_id
from corpus.scheme import CLASSES
from corpus.text.cues import CueTable

Id = TypeVar("Id")

_LARGEST_FILE = 256 * 2**20
_SITES = "|".join(platform.profile_site for platform in PLATFORM_READERS if platform.profile_site)
_HANDLE = re.compile(rf"(?:(?:https?://)?(?:\w+\.)?(?:{_SITES})/)?@?(-?\w[\w.:-]{{0,250}})/?(?:\?.*)?")
# A Telegram export knows a channel only by its id and its title, which shows by a character outside ASCII.
_TITLE = re.compile(r"(?=.*[^\0-~])([^,;]{1,128})")
# What a user may give for a post, each with the post_id that it stands for.
_POST_IDS = {
    r"((?:(?:user|chat)\d+/-?|post\d*_)?\d+@.+)": r"\1",  # with its author, where several posts have the id
    r"(~\w+/.+)": r"\1",  # within a file
    **{link: post_id for platform in PLATFORM_READERS for link, post_id in platform.post_links.items()},
}
_ACCOUNT_HEADERS = ["screenname", "username", "handle", "account", "accounts", "author", "аккаунт", "аккаунты", "автор"]
_ID_HEADERS = ["idstr", "tweetid", "postid", "id", "ids"]


def read_table(path: FilePath, separators: str = "\t;,|") -> list[list[str]]:
    """Reads rows of trimmed cells, from a workbook's first sheet or from text. Empty rows stay, to keep the count."""
    with _first_member(path) as member:
        if member.is_workbook:
            with spooled(member.chunks) as book:
                rows = next(filter(None, sheets(book)), [])
        else:
            text = _text_of(member)
            rows = split_rows(text, separator_of(text, separators))
        return [[cell_text(cell).strip() for cell in row] for row in rows]


def read_text(path: FilePath) -> str:
    """Reads a plain text, and refuses an office document or a PDF."""
    with _first_member(path) as member:
        if not member.is_workbook and not member.path.endswith(".xml"):
            text = _text_of(member)
            if not text.startswith(("%PDF", "{\\rtf")):
                return text
        raise CorpusError("it must be plain text.")


@contextmanager
def _first_member(path: FilePath) -> Iterator[Member]:
    """Opens a file, or the first one in an archive, and puts the path before any error."""
    try:
        with Path(path).open("rb") as file:
            members = unpack(chunks_of(file.read))
            yield next(members, Member("", iter(())))
    except OSError as error:
        raise CorpusError(f"{path}: {error.strerror}.") from None
    except (CorpusError, csv.Error) as error:
        raise CorpusError(f"{path}: {error}") from None


def _text_of(member: Member) -> str:
    content = bytearray()
    for chunk in unix_newlines(as_utf8(member.chunks, None)):
        content += chunk
        if len(content) > _LARGEST_FILE:
            raise CorpusError(f"it is over the limit of {_LARGEST_FILE // 2**20} MB.")
    return content.decode(errors="replace").replace("\0", "\ufffd")


def _entries(path: FilePath, headers: list[str]) -> list[tuple[int, str]]:
    """The items of a list with their lines: the column under a known header, or else every cell."""
    rows = [(line, row) for line, row in enumerate(read_table(path), 1) if any(row) and not row[0].startswith("#")]
    for index, (_, header) in enumerate(rows[:5]):
        names = list(map(plain_name, header))
        column = next((names.index(name) for name in headers if name in names), None)
        if column is not None:
            return [(line, row[column]) for line, row in rows[index + 1 :] if len(row) > column and row[column]]
    return [(line, cell) for line, row in rows for cell in row if cell]


def account_of(given: str) -> str:
    """Reads an account: a handle or an id on any platform, or a link to it.

    >>> account_of("https://x.com/Kot_News"), account_of("@kot.bsky.social"), account_of("vk.com/club1")
    ('Kot_News', 'kot.bsky.social', 'club1')
    """
    account = _HANDLE.fullmatch(given.strip()) or _TITLE.fullmatch(given.strip())
    if account:
        return account[1]
    raise CorpusError(f"{given[:40]!r} is not an account's handle.")


def read_accounts(accounts: FilePath | Iterable[str]) -> list[str]:
    """Reads handles, given as such or as a file with one a line."""
    if not isinstance(accounts, str | PathLike):
        return sorted({account_of(str(account)).lower() for account in accounts})
    handles = set()
    for line, cell in _entries(accounts, _ACCOUNT_HEADERS):
        try:
            handles.add(account_of(cell.partition(" #")[0]).lower())
        except CorpusError as error:
            raise CorpusError(f"{accounts}, line {line}: {error} Put one handle on each line.") from None
    if not handles:
        raise CorpusError(f"{accounts} lists no accounts.")
    return sorted(handles)


def id_of(given: object) -> int:
    """Reads the id of a post on X, given as such or as a link."""
    with suppress(ValueError):
        if tweet_id := parse_id(given):
            return tweet_id
    problem = "was rounded by a spreadsheet" if is_rounded_id(given) else "is not an id"
    raise CorpusError(f"{str(given)[:40]!r} {problem}.")


def post_id_of(given: object) -> str:
    """Reads the id of a post on any platform, given as such or as a link.

    >>> post_id_of("https://vk.com/wall-1_22"), post_id_of("https://t.me/c/17/5"), post_id_of(17)
    ('-1_22', '17/5', '17')
    """
    for pattern, post_id in _POST_IDS.items():
        if match := re.fullmatch(pattern, str(given).strip()[:500]):
            return match.expand(post_id)
    if re.match(r"https?://t\.me/", str(given).strip()):
        raise CorpusError("Telegram's exports know a channel by its number, not by its link. Give the post_id: 1001/7.")
    return str(id_of(given))


def read_ids(path: FilePath, read: Callable[[object], Id]) -> list[Id]:
    """Reads a file's list of ids, each with `read`."""
    ids = []
    for line, cell in _entries(path, _ID_HEADERS):
        try:
            ids.append(read(cell))
        except CorpusError as error:
            raise CorpusError(f"{path}, line {line}: {error}") from None
    if not ids:
        raise CorpusError(f"{path} lists no ids.")
    return ids


def read_cues(path: FilePath, classes: Sequence[str] = CLASSES) -> CueTable:
    """Reads a column of cues and a column of polarities, as `corpus cues` writes them."""
    rows = [(line, row) for line, row in enumerate(read_table(path, "\t,;"), 1) if any(row)]
    first_row, column = _polarity_column([row for _, row in rows[:10]])
    cues = []
    for line, row in rows[first_row:]:
        if len(row) < 2 or len(row) <= column:
            raise CorpusError(f"{path}, line {line}: a row needs a cue and its polarity.")
        cue = row[0 if column else 1]
        # Our own CSV puts ' before -_- so that a spreadsheet does not take it for a formula.
        cues.append((re.sub("^'(?=[=+@-])", "", cue), label_named_among(row[column], classes)))
    try:
        if not cues:
            raise CorpusError("it lists no cues.")
        return CueTable.of(cues, classes)
    except CorpusError as error:
        raise CorpusError(f"{path}: {error}") from None


def _polarity_column(top: list[list[str]]) -> tuple[int, int]:
    """Finds the first row of cues, and the column of their polarities. Without a header, it is the second."""
    for index, row in enumerate(top):
        names = list(map(plain_name, row))
        for name in ("polarity", "class", "label"):
            if name in names:
                return index + 1, names.index(name)
    return 0, 1
