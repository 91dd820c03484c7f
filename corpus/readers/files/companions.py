"""Files that hold no posts of their own, but complete those beside them."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import PurePath
from typing import Any

from corpus.readers.dates import parse_date
from corpus.readers.maps import Companions
from corpus.readers.paths import Json, at, objects_at
from corpus.readers.platforms.x_formats import includes_of
from corpus.readers.streams import Chunks

_ARCHIVE_PART = re.compile(rb"\s*window\.YTD\.(\w+)\.part\d+\s*=")
_PAGE_PART = re.compile(r"(data|users)_(\d*\.json)$")  # academictwitteR saves a page as two files
_MOST_CHUNKS = 129  # about 256 MB
_LOST_WITH = {
    "account": "the archive's tweets are stored without their author",
    "note_tweet": "the archive's long posts are stored cut short",
    "includes": "its page's posts are stored without the users and posts that they refer to",
}


def archive_part(head: bytes) -> str:
    """Names the part of an X archive that a file is, or gives "" if it is none."""
    part = _ARCHIVE_PART.match(head)
    return part[1].decode() if part else ""


def reading_order(path: str) -> tuple[bool, str, bool]:
    """Sorts companions before the files that they complete. An account.js also says that those may be private."""
    is_first = re.fullmatch(r"account\.js|note-tweet.*\.js", PurePath(path).name)
    return not is_first, _PAGE_PART.sub(r"data_\2", path), "users_" not in PurePath(path).name


def includes_file(path: str) -> str:
    """The path of the users_N.json that completes a data_N.json. Any other path comes back as it is."""
    return _PAGE_PART.sub(r"users_\2", path)


class CompanionFiles:
    """Remembers the companions met so far. `skip` hears of those that cannot be read."""

    def __init__(self, skip: Callable[[str], None]) -> None:
        self._skip = skip
        self._archives: dict[PurePath, Companions] = {}  # by their top folder
        self._includes_name = ""  # only the latest is kept, since its page follows at once
        self._includes = Companions()

    def of(self, name: str) -> Companions:
        """What the companions say of this file's posts."""
        if self._includes_name == includes_file(name):
            return self._includes
        return next((self._archives[root] for root in PurePath(name).parents if root in self._archives), Companions())

    def absorb(self, name: str, head: bytes, chunks: Chunks) -> bool:
        """Reads a file if it is a companion, and says whether it was."""
        part = archive_part(head)
        is_includes = _PAGE_PART.search(name) and includes_file(name) == name and re.match(rb'\s*\{\s*"', head)
        if part not in ("account", "note_tweet") and not is_includes:
            return False
        kind = "includes" if is_includes else part
        try:
            content = b"".join(islice(chunks, _MOST_CHUNKS))
            self._remember(name, kind, json.loads(_ARCHIVE_PART.sub(b"", content, 1)))
        except (ValueError, TypeError, RecursionError):
            self._skip(f"{name}: it is damaged, so {_LOST_WITH[kind]}. Download it again, and ingest them together.")
        return True

    def _remember(self, name: str, kind: str, value: Any) -> None:
        folder = PurePath(name).parent
        root = folder.parent if folder.name == "data" else folder
        if kind == "includes":
            self._includes = Companions(includes=includes_of(value))
            self._includes_name = name
        elif kind == "note_tweet":
            self._archives[root] = _with_long_texts(self.of(name), value)
        else:
            owner = _owner_in(value)
            self._archives[root] = replace(self.of(name), owner=owner)  # even a nameless one marks an archive
            if not any(owner.values()):
                raise ValueError("it names no account")


def _owner_in(accounts: object) -> Json:
    return {"id_str": at(accounts, "0.account.accountId"), "screen_name": at(accounts, "0.account.username")}


def _with_long_texts(companions: Companions, notes: object) -> Companions:
    by_minute = {minute: list(texts) for minute, texts in companions.long_texts.items()}
    for note in objects_at(notes, "*.noteTweet"):
        minute = str(parse_date(note.get("createdAt")))[:16]
        by_minute.setdefault(minute, []).append(str(at(note, "core.text")))
    return replace(companions, long_texts=by_minute)
