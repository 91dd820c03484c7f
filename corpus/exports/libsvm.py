"""LIBSVM's sparse format: a Boolean bag of the training split's words."""

from collections.abc import Iterator
from pathlib import Path

from corpus.classes import Classes, is_sentiment
from corpus.exports.examples import Examples
from corpus.readers.labels import SIGNS
from corpus.russian.tokens import Token
from corpus.terms.documents import term_of

FEATURE_LIST = "features.txt"  # line N names feature N


def label_numbers(classes: Classes) -> dict[str, str]:
    if is_sentiment(classes):
        return {label: number for number, label in SIGNS.items()}
    return {label: str(number) for number, label in enumerate(classes)}


def _words(tokens: list[Token]) -> set[str]:
    return {term for form, kind, *_ in tokens if (term := term_of(kind, form))}


def _feature_numbers(examples: Examples, listing: Path) -> dict[str, int]:
    """Each word's number. The first split writes the list of features, and all three read it."""
    if not listing.exists():
        words = sorted({word for _, _, tokens in examples.tagged("train") for word in _words(tokens)})
        listing.write_text("".join(f"{word}\n" for word in words), encoding="utf-8", newline="\n")
    return {word: number for number, word in enumerate(listing.read_text(encoding="utf-8").split(), 1)}


def write_libsvm(examples: Examples, split: str, path: Path) -> Iterator[str]:
    numbers = _feature_numbers(examples, path.with_name(FEATURE_LIST))
    labels = label_numbers(examples.snapshot.classes)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for label, _, tokens in examples.tagged(split):
            features = sorted(numbers[word] for word in _words(tokens) if word in numbers)
            file.write(" ".join([labels[label], *(f"{number}:1" for number in features)]) + "\n")
            yield label
