"""The small files that steer the work: lists of accounts or ids, cue tables, lexicons, filled-in samples."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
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
from corpus.readers.labels import class_named
from corpus.readers.streams import as_utf8, unix_newlines
from corpus.readers.values import is_rounded_id, parse_id, spell
from corpus.text.cues import CueTable

Id = TypeVar("Id")

_LARGEST_FILE = 256 * 2**20
_SITES = r"(?:\w+\.)?(?:twitter\.com|x\.com|t\.me|vk\.com|vk\.ru|youtube\.com(?:/channel)?|bsky\.app/profile)"
# A Telegram export knows a channel only by its title and id.
_ACCOUNT = re.compile(rf"(?:(?:https?://)?{_SITES}/)?@?(-?\w[\w.:-]{{0,250}})/?(?:\?.*)?|(?=.*[^\0-~])([^,;]{{1,128}})")
_POST_IDS = {
    r"((?:(?:user|chat)\d+/-?|post\d*_)?\d+@.+)": r"\1",  # with its author, where several posts have the id
    r"(?:https?://t\.me/c/)?((?:user|chat)?\d+/-?\d+)(?:\?.*)?": r"\1",
    r"(~\w+/.+|https://[^/]+/(?:users|ap/users)/[^/]+/statuses/\d+)": r"\1",  # within a file, and on Mastodon
    r"(https://[^/]+)/@(\w+)/(\d+)": r"\1/users/\2/statuses/\3",
    r"(?:.*\bwall)?(-?\d+)_\d+\?reply=(\d+).*": r"\1_\2",
    r"(?:.*\bwall)?((?:-?\d+|post\d*)_\d+)": r"\1",
    r"(?:https?://.*[?&]lc=)?((?:Ug|z\d)[\w.-]+)(?:&.*)?": r"\1",
    r"(?:at://|https?://bsky\.app/profile/)(did:[^/]+)/(?:app\.bsky\.feed\.)?post/([\w.~:-]+)": r"at://\1/app.bsky.feed.post/\2",
}
_ACCOUNT_HEADERS = ["screenname", "username", "handle", "account", "accounts", "author", "аккаунт", "аккаунты", "автор"]
_ID_HEADERS = ["idstr", "tweetid", "postid", "id", "ids"]


def read_table(path: FilePath, separators: str = "\t;,|") -> list[list[str]]:
    """Rows of trimmed cells, from a workbook's first sheet or from text. Empty rows stay, to keep the count."""
    with _first_member(path) as member:
        if not member.is_workbook:
            return _split(text, separators) if (text := _text_of(member)) else []
        with spooled(member.chunks) as book:
            return [[spell(cell).strip() for cell in row] for row in next(filter(None, sheets(book)), [])]


def read_text(path: FilePath) -> str:
    with _first_member(path) as member:
        if (
            member.is_workbook
            or member.path.endswith(".xml")
            or (text := _text_of(member)).startswith(("%PDF", "{\\rtf"))
        ):
            raise CorpusError("it must be plain text.")
        return text


@contextmanager
def _first_member(path: FilePath) -> Iterator[Member]:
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


def _split(text: str, separators: str) -> list[list[str]]:
    return [[cell.strip() for cell in row] for row in split_rows(text, separator_of(text, separators))]


def _entries(path: FilePath, headers: list[str]) -> list[tuple[int, str]]:
    """The items of a list with their lines: the column under a known header, or else every cell."""
    rows = [(line, row) for line, row in enumerate(read_table(path), 1) if any(row) and not row[0].startswith("#")]
    for index, (_, header) in enumerate(rows[:5]):
        names = list(map(plain_name, header))
        if (column := next((names.index(name) for name in headers if name in names), None)) is not None:
            return [(line, cell) for line, row in rows[index + 1 :] for cell in row[column : column + 1] if cell]
    return [(line, cell) for line, row in rows for cell in row if cell]


def account_of(spelt: str) -> str:
    """A handle or an id on any platform, or a link to it.

    >>> account_of("https://x.com/Kot_News"), account_of("@kot.bsky.social"), account_of("vk.com/club1")
    ('Kot_News', 'kot.bsky.social', 'club1')
    """
    if account := _ACCOUNT.fullmatch(spelt.strip()):
        return account[1] or account[2]
    raise CorpusError(f"{spelt[:40]!r} is not an account's handle.")


def read_accounts(accounts: FilePath | Iterable[str]) -> list[str]:
    """Handles, given as such or as a file with one a line."""
    if not isinstance(accounts, str | PathLike):
        return sorted({account_of(str(one)).lower() for one in accounts})
    handles = set()
    for line, cell in _entries(accounts, _ACCOUNT_HEADERS):
        try:
            handles.add(account_of(cell.partition(" #")[0]).lower())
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


def post_id_of(spelt: object) -> str:
    """On any platform.

    >>> post_id_of("https://vk.com/wall-1_22"), post_id_of("https://t.me/c/17/5"), post_id_of(17)
    ('-1_22', '17/5', '17')
    """
    for pattern, post_id in _POST_IDS.items():
        if found := re.fullmatch(pattern, str(spelt).strip()[:500]):
            return found.expand(post_id)
    if re.match(r"https?://t\.me/", str(spelt).strip()):
        raise CorpusError("Telegram's exports know a channel by its number, not by its link. Give the post_id: 1001/7.")
    return str(id_of(spelt))


def read_ids(path: FilePath, read: Callable[[object], Id]) -> list[Id]:
    ids = []
    for line, cell in _entries(path, _ID_HEADERS):
        try:
            ids.append(read(cell))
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
