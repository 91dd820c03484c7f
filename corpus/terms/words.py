"""Texts as arrays of words, split quickly and without a tagger. Models and vectors know words by their hashes."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from corpus.runtime.arrays import Ints, Numbers, changes, offsets_of, ranges, rows_of
from corpus.runtime.columns import distinct
from corpus.russian.taggers import load_tagger
from corpus.text.folding import fold

Hashes = NDArray[np.uint64]

_WORD_OR_STOP = re.compile(r"[^\W_]{1,40}(?:-[^\W_]{1,40})?|[.!?…]+")


def hashes_of(words: Iterable[str]) -> Hashes:
    return np.fromiter((xxh3_64_intdigest(word.encode(errors="replace")) for word in words), np.uint64)


def lemmas_of(words: Sequence[str]) -> list[str]:
    """Each word's likeliest lemma, whatever its context."""
    return [fold(lemma) for lemma, _, _ in load_tagger("pymorphy").read(words)]


def lowered(texts: Iterable[str]) -> list[str]:
    """The texts in lower case, with е for ё."""
    return [text.lower().replace("ё", "е") for text in texts]


@dataclass(frozen=True)
class SplitTexts:
    """Texts as indices into their distinct words, text after text. The marks that end a sentence are words here."""

    words: list[str]
    ids: Ints
    lengths: Ints

    @classmethod
    def of(cls, texts: Iterable[str]) -> "SplitTexts":
        return cls.of_lowered(lowered(texts))

    @classmethod
    def of_lowered(cls, texts: Sequence[str]) -> "SplitTexts":
        """Cuts all the texts into runs at once, so that the pattern reads each distinct run only once."""
        joined = " ".join(texts)
        runs, run_ids, run_starts = _runs_in(joined)
        in_runs = cls.of_words(map(_WORD_OR_STOP.findall, runs))
        sizes = in_runs.lengths[run_ids]
        ids = in_runs.ids[ranges(offsets_of(in_runs.lengths)[run_ids], sizes)]
        text_starts = np.cumsum([0, *(len(text) + 1 for text in texts)])
        lengths = np.diff(offsets_of(sizes)[np.searchsorted(run_starts, text_starts)])
        return cls(in_runs.words, ids, lengths.astype(np.int32))

    @classmethod
    def of_words(cls, texts: Iterable[Sequence[str]]) -> "SplitTexts":
        """From texts that are split already."""
        words: list[str] = []
        lengths = []
        for text in texts:
            words += text
            lengths.append(len(text))
        id_of: defaultdict[str, int] = defaultdict(count().__next__)
        ids = np.fromiter(map(id_of.__getitem__, words), np.int32, len(words))
        return cls(list(id_of), ids, np.array(lengths, np.int32))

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
        return rows_of(self.lengths)

    def matrix(self, values: Numbers) -> Any:
        """A sparse row for each text and a column for each word. `values` has an entry for each of `ids`."""
        from scipy import sparse

        return sparse.csr_matrix((values, self.ids, offsets_of(self.lengths)), (len(self.lengths), len(self.words)))


@cache
def _kinds_of_characters() -> Ints:
    """For each code point: 1 if a word may have it, 2 if it ends a sentence, or else 0.

    NumPy's letters and digits are Python's, which Arrow's are not.
    """
    kinds = np.strings.isalnum(np.arange(sys.maxunicode + 1, dtype=np.uint32).view("U1")).astype(np.uint8)
    kinds[ord("-")] = 1
    kinds[list(map(ord, ".!?…"))] = 2
    return kinds


def _runs_in(text: str) -> tuple[list[str], Ints, Ints]:
    """The distinct runs of characters of one kind; and for each run in turn, its index among those and its start."""
    encoded = text.encode("utf-32-le", "surrogatepass")
    starts = np.flatnonzero(changes(_kinds_of_characters().take(np.frombuffer(encoded, "<u4"))))
    bounds = np.append(starts, len(text))
    runs = pa.Array.from_buffers(pa.large_binary(), len(starts), [None, *map(pa.py_buffer, (bounds * 4, encoded))])
    distinct_runs, ids = distinct(runs)
    an_occurrence = np.zeros(len(distinct_runs), int)
    an_occurrence[ids] = np.arange(len(ids))
    spans = zip(bounds[an_occurrence].tolist(), bounds[an_occurrence + 1].tolist(), strict=True)
    return [text[start:end] for start, end in spans], ids, starts
