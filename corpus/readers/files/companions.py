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
    """Which part of an X archive this is, if any."""
    return part[1].decode() if (part := _ARCHIVE_PART.match(head)) else ""


def reading_order(path: str) -> tuple[bool, str, bool]:
    """Companions come first. An X archive's account.js also says that the files beside it are private."""
    is_first = re.fullmatch(r"account\.js|note-tweet.*\.js", PurePath(path).name)
    return not is_first, _PAGE_PART.sub(r"data_\2", path), "users_" not in PurePath(path).name


def includes_file(path: str) -> str:
    return _PAGE_PART.sub(r"users_\2", path)


class Neighbourhood:
    """Remembers the companions met so far."""

    def __init__(self) -> None:
        self._archives: dict[PurePath, Companions] = {}  # by their top folder
        self._page = "", Companions()

    def of(self, name: str) -> Companions:
        if self._page[0] == includes_file(name):
            return self._page[1]
        return next((self._archives[root] for root in PurePath(name).parents if root in self._archives), Companions())

    def absorb(self, name: str, head: bytes, chunks: Chunks) -> bool:
        """Whether the file is a companion, in which case it is used up."""
        part = archive_part(head)
        folder = PurePath(name).parent
        is_includes = _PAGE_PART.search(name) and includes_file(name) == name and re.match(rb'\s*\{\s*"', head)
        if part not in ("account", "note_tweet") and not is_includes:
            return False
        root = folder.parent if folder.name == "data" else folder
        known = self.of(name)
        with suppress(ValueError, TypeError, RecursionError):
            value = json.loads(_ARCHIVE_PART.sub(b"", b"".join(islice(chunks, _MOST_CHUNKS)), 1))
            if is_includes:
                self._page = name, Companions(includes=includes_of(value))
            elif part == "account":
                owner = {"id_str": at(value, "0.account.accountId"), "screen_name": at(value, "0.account.username")}
                self._archives[root] = replace(known, owner=owner)
            else:
                texts = {minute: list(some) for minute, some in known.long_texts.items()}
                for note in objects_at(value, "*.noteTweet"):
                    texts.setdefault(str(parse_date(note.get("createdAt")))[:16], []).append(str(at(note, "core.text")))
                self._archives[root] = replace(known, long_texts=texts)
        return True
