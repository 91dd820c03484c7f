"""Files that hold no posts of their own, but complete those beside them."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import PurePath

from corpus.readers.dates import parse_date
from corpus.readers.maps import Companions
from corpus.readers.paths import at, objects_at
from corpus.readers.platforms.x_formats import includes_of
from corpus.readers.streams import Chunks

_ARCHIVE_PART = re.compile(rb"\s*window\.YTD\.(\w+)\.part\d+\s*=")
_PAGE_PART = re.compile(r"(data|users)_(\d*\.json)$")  # academictwitteR saves a page as two files
_MOST_CHUNKS = 256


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
    """Remembers the companions met so far."""

    def __init__(self) -> None:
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
        folder = PurePath(name).parent
        root = folder.parent if folder.name == "data" else folder
        with suppress(ValueError, TypeError, RecursionError):
            content = b"".join(islice(chunks, _MOST_CHUNKS))
            value = json.loads(_ARCHIVE_PART.sub(b"", content, 1))
            if is_includes:
                self._includes = Companions(includes=includes_of(value))
                self._includes_name = name
            elif part == "account":
                self._archives[root] = _with_owner(self.of(name), value)
            else:
                self._archives[root] = _with_long_texts(self.of(name), value)
        return True


def _with_owner(companions: Companions, accounts: object) -> Companions:
    owner = {"id_str": at(accounts, "0.account.accountId"), "screen_name": at(accounts, "0.account.username")}
    return replace(companions, owner=owner)


def _with_long_texts(companions: Companions, notes: object) -> Companions:
    by_minute = {minute: list(texts) for minute, texts in companions.long_texts.items()}
    for note in objects_at(notes, "*.noteTweet"):
        minute = str(parse_date(note.get("createdAt")))[:16]
        by_minute.setdefault(minute, []).append(str(at(note, "core.text")))
    return replace(companions, long_texts=by_minute)
