"""Writing an export: all of it or none, and over nothing unasked."""

import glob
import hashlib
import os
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from corpus.errors import CorpusError, check_choice
from corpus.exports.card import SIGNATURE, dataset_card
from corpus.exports.conllu import write_conllu
from corpus.exports.examples import Examples, ExportOptions
from corpus.exports.fasttext import write_fasttext
from corpus.exports.libsvm import write_libsvm
from corpus.exports.tables import write_ids, write_jsonl, write_parquet, write_table
from corpus.options import FilePath
from corpus.scheme import SPLITS
from corpus.snapshots.recipes import recipe_of, serialised
from corpus.store import Store

FORMATS: dict[str, tuple[str, Callable[[Examples, str, Path], Iterator[str]]]] = {
    "jsonl": ("jsonl", write_jsonl),
    "parquet": ("parquet", write_parquet),
    "csv": ("csv", write_table),
    "fasttext": ("txt", write_fasttext),
    "libsvm": ("libsvm", write_libsvm),
    "conllu": ("conllu", write_conllu),
    "ids": ("csv", write_ids),
}
_CARD = "README.md"
_CHECKSUMS = "\n<!-- What this export wrote, which is all that --overwrite replaces:\n"


def export(
    store: Store, name: str, folder: FilePath, format: str, contents: ExportOptions, overwrite: bool
) -> list[tuple[str, str, int]]:
    """Returns each split with its file and number of tweets."""
    check_choice("export format", format, FORMATS)
    if (contents.raw and format in ("ids", "libsvm")) or (
        contents.metadata and format not in ("jsonl", "parquet", "csv")
    ):
        raise CorpusError(f"the {format} format has no place for {'metadata' if contents.metadata else 'raw text'}.")
    suffix, write = FORMATS[format]
    files = {split: f"{split}.{suffix}" for split in SPLITS}
    with store.reading():
        snapshot = store.snapshots.find(name)
        with _whole_folder(Path(folder), overwrite) as draft:
            examples = Examples(store, snapshot, contents)
            written = {split: Counter(write(examples, split, draft / file)) for split, file in files.items()}
            if not examples.sizes:
                raise CorpusError(f"nothing to export: no tweet of {name} is left.")
            lost = examples.sizes - sum(written.values(), Counter[str]())
            lacking = "a usable id" if format == "ids" else "words"
            if gone := [label for label in lost if lost[label] == examples.sizes[label]]:
                raise CorpusError(f"no {' or '.join(gone)} tweet of {name} has {lacking}, so a class would be lost.")
            (draft / "recipe.toml").write_bytes(serialised(recipe_of(store, snapshot)).encode())
            card = dataset_card(examples, format, files, written)
            (draft / _CARD).write_bytes(card.encode())
            (draft / _CARD).write_bytes(f"{card}{_CHECKSUMS}{_checksums(draft)}-->\n".encode())
    if lost:
        losses = ", ".join(f"{count:,} of {examples.sizes[label]:,} {label}" for label, count in sorted(lost.items()))
        store.say(f"Left out for lack of {lacking}: {losses}.")
    if "telegram" in examples.platforms:
        store.say("Telegram's terms forbid training on its data without the consent of every user concerned.")
    if examples.deleted:
        store.say(f"Left out {examples.deleted:,} deleted tweets.")
    return [(split, str(Path(folder, file)), written[split].total()) for split, file in files.items()]


@contextmanager
def _whole_folder(given: Path, overwrite: bool) -> Iterator[Path]:
    target = given.resolve()
    try:
        _check_target(given, overwrite)
        target.parent.mkdir(parents=True, exist_ok=True)
        for abandoned in target.parent.glob(f".{glob.escape(target.name)}.partial-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        work = target.with_name(f".{target.name}.partial-{os.getpid()}")
        (work / "new").mkdir(parents=True)
        try:
            yield work / "new"
            _check_target(given, overwrite)
            if target.exists():
                target.rename(work / "old")
            (work / "new").rename(target)
        finally:
            shutil.rmtree(work, ignore_errors=True)
    except OSError as error:
        raise CorpusError(f"cannot write {given}: {error.strerror or error}. Nothing was exported.") from None


def _check_target(target: Path, overwrite: bool) -> None:
    if target.resolve() == Path.cwd().resolve():
        raise CorpusError("an export takes a folder of its own. Name one, such as out/")
    held = {path.name for path in target.iterdir()} if target.exists() else set()
    if held and (foreign := _not_ours(target, held)):
        raise CorpusError(
            f"{target} holds files that are not an export, or were changed since ({', '.join(foreign[:5])}), "
            "so it is never overwritten. Name another folder."
        )
    if held and not overwrite:
        raise CorpusError(f"{target} holds an earlier export. Name another folder, or add --overwrite.")


def _checksums(folder: Path) -> str:
    lines = []
    for path in sorted(filter(Path.is_file, folder.iterdir())):
        with path.open("rb") as file:
            own = hashlib.sha256(file.read().partition(_CHECKSUMS.encode())[0]) if path.name == _CARD else None
            lines.append(f"{(own or hashlib.file_digest(file, 'sha256')).hexdigest()}  {path.name}\n")
    return "".join(lines)


def _not_ours(folder: Path, held: set[str]) -> list[str]:
    card = (folder / _CARD).read_text("utf-8", "replace") if (folder / _CARD).is_file() else ""
    if _CHECKSUMS in card:
        listed = card.partition(_CHECKSUMS)[2]
        intact = {line.partition("  ")[2] for line in _checksums(folder).splitlines() if f"{line}\n" in listed}
        return sorted(held - (intact if listed.endswith("-->\n") else intact - {_CARD}))
    # A card without checksums: the export is three splits of one format, as its header says if it has one.
    named = re.search(r"path: \w+\.(\w+)", card)
    for suffix in [named[1]] if named else [suffix for suffix, _ in FORMATS.values()]:
        if SIGNATURE in card and (splits := {f"{split}.{suffix}" for split in SPLITS}) <= held:
            return sorted(held - splits - {_CARD, *["features.txt"] * (suffix == "libsvm")})
    return sorted(held)
