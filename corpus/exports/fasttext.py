"""fastText's supervised format."""

from collections.abc import Iterator
from pathlib import Path

from corpus.exports.examples import Examples

_PREFIX = "__label__"


def write_fasttext(examples: Examples, split: str, path: Path) -> Iterator[str]:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for example in examples.of(split):
            # fastText takes any word with the prefix as a label.
            words = (word.lstrip("_") if word.startswith(_PREFIX) else word for word in example["text"].split())
            file.write(f"{_PREFIX}{example['label']} {' '.join(words)}\n")
            yield example["label"]
