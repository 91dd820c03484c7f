"""Exporting a snapshot as a folder: a file for each split, the recipe and the dataset card."""

from collections import Counter
from pathlib import Path

from corpus.errors import CorpusError, check_choice
from corpus.exports.card import dataset_card
from corpus.exports.examples import Examples, ExportOptions
from corpus.exports.formats import FORMATS, split_files
from corpus.exports.overwriting import CARD, append_checksums, draft_folder
from corpus.exports.tables import TABLE_FORMATS
from corpus.options import FilePath
from corpus.snapshots.recipes import recipe_of, serialised
from corpus.store import Store


def export(
    store: Store, name: str, folder: FilePath, format: str, contents: ExportOptions, overwrite: bool
) -> list[tuple[str, str, int]]:
    """Writes the folder. Returns each split with its file and its number of tweets."""
    _check_format(format, contents)
    suffix, write = FORMATS[format]
    files = split_files(suffix)
    with store.reading():
        snapshot = store.snapshots.find(name)
        with draft_folder(Path(folder), overwrite) as draft:
            examples = Examples(store, snapshot, contents)
            written = {split: Counter(write(examples, split, draft / file)) for split, file in files.items()}
            lost = examples.sizes - sum(written.values(), Counter[str]())
            _check_losses(examples, format, lost)
            (draft / "recipe.toml").write_bytes(serialised(recipe_of(store, snapshot)).encode())
            (draft / CARD).write_bytes(dataset_card(examples, format, files, written).encode())
            append_checksums(draft)
    _say_caveats(examples, format, lost)
    return [(split, str(Path(folder, file)), written[split].total()) for split, file in files.items()]


def _check_format(format: str, options: ExportOptions) -> None:
    check_choice("export format", format, FORMATS)
    if options.metadata and format not in TABLE_FORMATS:
        raise CorpusError(f"the {format} format has no place for metadata.")
    if options.raw and format in ("ids", "libsvm"):
        raise CorpusError(f"the {format} format has no place for raw text.")


def _requirement(format: str) -> str:
    """What a tweet must have to be written."""
    return "a usable id" if format == "ids" else "words"


def _check_losses(examples: Examples, format: str, lost: Counter[str]) -> None:
    """Refuses an export that is empty, or has lost a whole class."""
    name = examples.snapshot.name
    if not examples.sizes:
        raise CorpusError(f"nothing to export: no tweet of {name} is left.")
    if classes := [label for label in lost if lost[label] == examples.sizes[label]]:
        raise CorpusError(
            f"no {' or '.join(classes)} tweet of {name} has {_requirement(format)}, so a class would be lost."
        )


def _say_caveats(examples: Examples, format: str, lost: Counter[str]) -> None:
    say = examples.store.say
    if lost:
        losses = ", ".join(f"{count:,} of {examples.sizes[label]:,} {label}" for label, count in sorted(lost.items()))
        say(f"Left out for lack of {_requirement(format)}: {losses}.")
    if "telegram" in examples.platforms:
        say("Telegram's terms forbid training on its data without the consent of every user concerned.")
    if examples.deleted:
        say(f"Left out {examples.deleted:,} deleted tweets.")
