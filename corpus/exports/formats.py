"""The export formats: each one's suffix and writer."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from corpus.exports.conllu import write_conllu
from corpus.exports.examples import Examples
from corpus.exports.fasttext import write_fasttext
from corpus.exports.libsvm import write_libsvm
from corpus.exports.tables import write_ids, write_jsonl, write_parquet, write_table
from corpus.scheme import SPLITS

# Writes one split to a file, and yields the label of every tweet that it writes.
Writer = Callable[[Examples, str, Path], Iterator[str]]


class ExportFormat(NamedTuple):
    suffix: str
    write: Writer


FORMATS = {
    "jsonl": ExportFormat("jsonl", write_jsonl),
    "parquet": ExportFormat("parquet", write_parquet),
    "csv": ExportFormat("csv", write_table),
    "fasttext": ExportFormat("txt", write_fasttext),
    "libsvm": ExportFormat("libsvm", write_libsvm),
    "conllu": ExportFormat("conllu", write_conllu),
    "ids": ExportFormat("csv", write_ids),
}


def split_files(suffix: str) -> dict[str, str]:
    """The name of each split's file."""
    return {split: f"{split}.{suffix}" for split in SPLITS}
