"""LIBSVM's sparse format: a Boolean bag of the training split's words."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from corpus.classes import Classes, is_sentiment
from corpus.exports.examples import Examples
from corpus.readers.labels import SIGNS
from corpus.runtime.columns import cells, text_column
from corpus.store.records import BATCH
from corpus.terms.documents import terms_of

FEATURE_LIST = "features.txt"  # line N names feature N


def label_numbers(classes: Classes) -> dict[str, str]:
    if is_sentiment(classes):
        return {label: number for number, label in SIGNS.items()}
    return {label: str(number) for number, label in enumerate(classes)}


def _bags(examples: Examples, split: str) -> Iterator[tuple[str, set[str]]]:
    """Each member's label and words."""
    members = examples.tagged(split)
    while batch := list(islice(members, BATCH)):
        distinct = list({token for _, _, tokens in batch for token in tokens})
        forms, kinds = (text_column([token[field] for token in distinct]) for field in range(2))
        term_of = dict(zip(distinct, cells(terms_of(kinds, forms)), strict=True))
        for label, _, tokens in batch:
            yield label, set(filter(None, map(term_of.__getitem__, tokens)))


def _feature_numbers(examples: Examples, listing: Path) -> dict[str, int]:
    """Each word's number. The first split writes the list of features, and all three read it."""
    if not listing.exists():
        words = sorted({word for _, bag in _bags(examples, "train") for word in bag})
        listing.write_text("".join(f"{word}\n" for word in words), encoding="utf-8", newline="\n")
    return {word: number for number, word in enumerate(listing.read_text(encoding="utf-8").split(), 1)}


def write_libsvm(examples: Examples, split: str, path: Path) -> Iterator[str]:
    numbers = _feature_numbers(examples, path.with_name(FEATURE_LIST))
    labels = label_numbers(examples.snapshot.classes)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for label, bag in _bags(examples, split):
            features = sorted(numbers[word] for word in bag if word in numbers)
            file.write(" ".join([labels[label], *(f"{number}:1" for number in features)]) + "\n")
            yield label
