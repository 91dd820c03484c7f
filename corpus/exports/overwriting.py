"""Putting an export in its place: all of it or none, and over nothing but an untouched earlier export."""

import glob
import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from corpus.errors import CorpusError
from corpus.exports.card import SIGNATURE
from corpus.exports.formats import FORMATS, split_files
from corpus.exports.libsvm import FEATURE_LIST

CARD = "README.md"
_CHECKSUMS_START = "\n<!-- What this export wrote, which is all that --overwrite replaces:\n"
_CHECKSUMS_END = "-->\n"


@contextmanager
def draft_folder(folder: Path, overwrite: bool) -> Iterator[Path]:
    """Yields an empty folder, which takes the place of `folder` if the block succeeds."""
    target = folder.resolve()
    try:
        _check_target(folder, overwrite)
        target.parent.mkdir(parents=True, exist_ok=True)
        for abandoned in target.parent.glob(f".{glob.escape(target.name)}.partial-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        work = target.with_name(f".{target.name}.partial-{os.getpid()}")
        draft = work / "new"
        draft.mkdir(parents=True)
        try:
            yield draft
            _check_target(folder, overwrite)  # it may have changed meanwhile
            if target.exists():
                target.rename(work / "old")
            draft.rename(target)
        finally:
            shutil.rmtree(work, ignore_errors=True)
    except OSError as error:
        raise CorpusError(f"cannot write {folder}: {error.strerror or error}. Nothing was exported.") from None


def append_checksums(folder: Path) -> None:
    """Ends the card with every file's checksum, by which a later export knows what it may replace."""
    listing = _CHECKSUMS_START + "".join(_checksum_lines(folder).values()) + _CHECKSUMS_END
    with (folder / CARD).open("ab") as card:
        card.write(listing.encode())


def _checksum_lines(folder: Path) -> dict[str, str]:
    """Each file's line, as sha256sum prints it."""
    return {path.name: f"{_checksum(path)}  {path.name}\n" for path in sorted(folder.iterdir()) if path.is_file()}


def _checksum(path: Path) -> str:
    """A file's SHA-256. That of the card leaves out the list of checksums."""
    with path.open("rb") as file:
        if path.name == CARD:
            return hashlib.sha256(file.read().partition(_CHECKSUMS_START.encode())[0]).hexdigest()
        return hashlib.file_digest(file, "sha256").hexdigest()


def _check_target(target: Path, overwrite: bool) -> None:
    if target.resolve() == Path.cwd().resolve():
        raise CorpusError("an export takes a folder of its own. Name one, such as out/")
    names = {path.name for path in target.iterdir()} if target.exists() else set()
    if not names:
        return
    if foreign := sorted(names - _exported_files(target, names)):
        raise CorpusError(
            f"{target} holds files that are not an export, or were changed since ({', '.join(foreign[:5])}), "
            "so it is never overwritten. Name another folder."
        )
    if not overwrite:
        raise CorpusError(f"{target} holds an earlier export. Name another folder, or add --overwrite.")


def _exported_files(folder: Path, names: set[str]) -> set[str]:
    """The names of the files that an earlier export wrote, and that are unchanged as far as its card tells."""
    card = (folder / CARD).read_text("utf-8", "replace") if (folder / CARD).is_file() else ""
    if _CHECKSUMS_START in card:
        return _with_listed_checksums(folder, card)
    if SIGNATURE in card:
        return _with_usual_names(names, card)
    return set()


def _with_listed_checksums(folder: Path, card: str) -> set[str]:
    listing = card.partition(_CHECKSUMS_START)[2]
    intact = {name for name, line in _checksum_lines(folder).items() if line in listing}
    if not listing.endswith(_CHECKSUMS_END):  # someone has added to the card
        intact.discard(CARD)
    return intact


def _with_usual_names(names: set[str], card: str) -> set[str]:
    """The files of an export whose card has no checksums: three splits of one format, which its header may name."""
    in_header = re.search(r"path: \w+\.(\w+)", card)
    suffixes = [in_header[1]] if in_header else [format.suffix for format in FORMATS.values()]
    for suffix in suffixes:
        exported = {CARD, *split_files(suffix).values()}
        if exported <= names:
            if suffix == "libsvm":
                exported.add(FEATURE_LIST)
            return exported
    return set()
