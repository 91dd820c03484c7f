"""The names of classes that Hugging Face's `datasets` keeps in a Parquet file's metadata."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from corpus.errors import CorpusError
from corpus.readers.paths import at, objects_at


def class_names(metadata: Mapping[bytes, bytes] | None) -> dict[str, list[str]]:
    """The names of each ClassLabel column, or column of lists of them."""
    try:
        description = json.loads((metadata or {}).get(b"huggingface", b"{}"))
    except (ValueError, RecursionError):
        raise CorpusError("the Parquet file's description of its columns is damaged.") from None
    columns = {}
    for features in objects_at(description, "info.features"):
        for column, feature in features.items():
            names = at(feature, "names | feature.names | 0.names")
            if isinstance(names, list):
                columns[column] = list(map(str, names))
    return columns


def named_class(cell: Any, names: Sequence[str], mapped: Collection[str]) -> Any:
    """Replaces a class's number by its name, unless --label-map gives that number. -1 stands for no label.

    >>> [named_class(cell, ["neg", "pos"], mapped={"0"}) for cell in (1, 0, -1, [1])]
    ['pos', 0, None, ['pos']]
    """
    if isinstance(cell, list):
        return [named_class(number, names, mapped) for number in cell]
    if not isinstance(cell, int) or str(cell) in mapped or cell >= len(names):
        return cell
    return names[cell] if cell >= 0 else None
