"""Writing an export: all of it or none, and over nothing unasked."""

import glob
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from corpus.classes import SPLITS
from corpus.errors import CorpusError, check_choice
from corpus.exports.card import SIGNATURE, dataset_card
from corpus.exports.conllu import write_conllu
from corpus.exports.examples import Contents, Examples
from corpus.exports.fasttext import write_fasttext
from corpus.exports.libsvm import write_libsvm
from corpus.exports.tables import write_ids, write_jsonl, write_parquet, write_table
from corpus.readers.small_files import FilePath
from corpus.store.database import Store
from corpus.store.snapshots import find_snapshot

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
_OURS = {_CARD, "features.txt", *(f"{split}.{suffix}" for split in SPLITS for suffix, _ in FORMATS.values())}


def export(
    store: Store, name: str, folder: FilePath, format: str, contents: Contents, overwrite: bool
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
        snapshot = find_snapshot(store, name)
        with _whole_folder(Path(folder), overwrite) as draft:
            examples = Examples(store, snapshot, contents)
            written = {split: Counter(write(examples, split, draft / file)) for split, file in files.items()}
            if not any(written.values()):
                raise CorpusError(
                    f"nothing to export: no tweet of {name} " + ("has an id." if format == "ids" else "is left.")
                )
            (draft / _CARD).write_text(dataset_card(examples, format, files, written), encoding="utf-8", newline="\n")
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
    if held and (held - _OURS or _CARD not in held or SIGNATURE.encode() not in (target / _CARD).read_bytes()):
        raise CorpusError(
            f"{target} holds files that are not an export, so it is never overwritten. Name another folder."
        )
    if held and not overwrite:
        raise CorpusError(f"{target} holds an earlier export. Name another folder, or add --overwrite.")
