"""Texts as arrays of words, split quickly and without a tagger. Models and vectors know words by their hashes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from corpus.runtime.arrays import Ints
from corpus.russian.taggers import load_tagger
from corpus.text.folding import fold

Hashes = NDArray[np.uint64]

_WORD_OR_STOP = re.compile(r"[^\W_]{1,40}(?:-[^\W_]{1,40})?|[.!?…]+")


def hashes_of(words: Iterable[str]) -> Hashes:
    return np.fromiter((xxh3_64_intdigest(word.encode(errors="replace")) for word in words), np.uint64)


def lemmas_of(words: Sequence[str]) -> list[str]:
    """Each word's likeliest lemma, whatever its context."""
    return [fold(lemma) for lemma, _, _ in load_tagger("pymorphy").read(words)]


def find(known: Hashes, wanted: Hashes) -> Ints:
    """The index of each wanted hash in a sorted array, or -1."""
    if not len(known):
        return np.full(len(wanted), -1)
    indices = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
    return np.where(known[indices] == wanted, indices, -1)


@dataclass(frozen=True)
class SplitTexts:
    """Texts as indices into their distinct words, text after text. The marks that end a sentence are words here."""

    words: list[str]
    ids: Ints
    lengths: Ints

    @classmethod
    def of(cls, texts: Iterable[str]) -> "SplitTexts":
        return cls.of_words([_WORD_OR_STOP.findall(text.lower().replace("ё", "е")) for text in texts])

    @classmethod
    def of_words(cls, texts: Sequence[Sequence[str]]) -> "SplitTexts":
        """From texts that are split already."""
        id_of: defaultdict[str, int] = defaultdict(count().__next__)
        ids = np.fromiter(map(id_of.__getitem__, chain.from_iterable(texts)), np.int32)
        return cls(list(id_of), ids, np.fromiter(map(len, texts), np.int32))

    @classmethod
    def joined(cls, parts: Iterable["SplitTexts"]) -> "SplitTexts":
        id_of: defaultdict[str, int] = defaultdict(count().__next__)
        ids = [np.zeros(0, np.int32)]
        lengths = [np.zeros(0, np.int32)]
        for part in parts:
            ids.append(np.fromiter(map(id_of.__getitem__, part.words), np.int32)[part.ids])
            lengths.append(part.lengths.astype(np.int32))
        return cls(list(id_of), np.concatenate(ids), np.concatenate(lengths))

    @cached_property
    def rows(self) -> Ints:
        """The text that each of `ids` stands in."""
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths)
