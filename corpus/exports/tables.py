"""Formats with a row per tweet."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from corpus.exports.examples import Examples
from corpus.runtime.safe_csv import write_csv
from corpus.scheme import UNKNOWN

# These hold whole examples, so they can have metadata, and Hugging Face `datasets` loads them.
TABLE_FORMATS = ("jsonl", "parquet", "csv")


def write_jsonl(examples: Examples, split: str, path: Path) -> Iterator[str]:
    with path.open("wb") as file:
        for batch in examples.batches(split):
            lines = msgspec.json.Encoder().encode_lines(batch)
            # Valid in JSON, but str.splitlines and many editors would end the line there.
            for separator in "\x85\u2028\u2029":
                lines = lines.replace(separator.encode(), rb"\u%04x" % ord(separator))
            file.write(lines)
            yield from (example["label"] for example in batch)


def write_parquet(examples: Examples, split: str, path: Path) -> Iterator[str]:
    import pyarrow
    from pyarrow import parquet

    schema = pyarrow.schema(list(examples.options.types.items()))
    with parquet.ParquetWriter(path, schema) as writer:
        for batch in examples.batches(split):
            writer.write_table(pyarrow.Table.from_pylist(batch, schema))
            yield from (example["label"] for example in batch)


def write_table(examples: Examples, split: str, path: Path) -> Iterator[str]:
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, list(examples.options.types), [])
        for batch in examples.batches(split):
            write_csv(file, None, (list(example.values()) for example in batch))
            yield from (example["label"] for example in batch)


def write_ids(examples: Examples, split: str, path: Path) -> Iterator[str]:
    """Writes ids and labels only. The platform is named unless all ids are X's."""
    is_x = examples.platforms <= {"x", UNKNOWN}  # an unknown platform has no id to give
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, ["tweet_id", "label"] if is_x else ["platform", "post_id", "label"], [])
        for rows in examples.identified(split):
            write_csv(file, None, [row[1:] for row in rows] if is_x else rows)
            yield from (label for _, _, label in rows)
