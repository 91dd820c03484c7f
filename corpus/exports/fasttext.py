"""fastText's supervised format. fastText splits at spaces only, so tokens are folded and set apart."""

from collections.abc import Iterator
from pathlib import Path

from corpus.exports.examples import Examples
from corpus.text.folding import fold

_PREFIX = "__label__"


def write_fasttext(examples: Examples, split: str, path: Path) -> Iterator[str]:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for label, _, tokens in examples.tagged(split):
            # fastText takes any word with the prefix as a label.
            words = (fold(form).replace(_PREFIX, "label__") for form, *_ in tokens)
            file.write(f"{_PREFIX}{label.replace(' ', '_')} {' '.join(words)}\n")
            yield label
