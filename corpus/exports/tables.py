"""Formats with a row per tweet. Each writer yields the label of every tweet that it writes."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from corpus.exports.examples import Examples
from corpus.safe_csv import write_csv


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

    schema = pyarrow.schema(list(examples.contents.types.items()))
    with parquet.ParquetWriter(path, schema) as writer:
        for batch in examples.batches(split):
            writer.write_table(pyarrow.Table.from_pylist(batch, schema))
            yield from (example["label"] for example in batch)


def write_table(examples: Examples, split: str, path: Path) -> Iterator[str]:
    return _write_columns(examples, split, path, list(examples.contents.types))


def write_ids(examples: Examples, split: str, path: Path) -> Iterator[str]:
    return _write_columns(examples, split, path, ["tweet_id", "label"])


def _write_columns(examples: Examples, split: str, path: Path, columns: list[str]) -> Iterator[str]:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(columns) + "\n")
        for batch in examples.batches(split):
            kept = [example for example in batch if example[columns[0]] is not None]
            write_csv(file, None, ([example[name] for name in columns] for example in kept))
            yield from (example["label"] for example in kept)
