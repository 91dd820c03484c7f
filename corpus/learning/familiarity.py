"""How like a model's training texts some others are, by the words that they use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corpus.runtime.arrays import Ints, Numbers, find, sorted_set
from corpus.terms.words import Hashes, SplitTexts, hashes_of

FEWEST_TEXTS = 50
FAR = 0.8  # a cosine

_COMMONEST = 2000
_MOST_TEXTS = 10_000


def _texts_by_word(texts: Sequence[str]) -> tuple[Hashes, Ints]:
    """The sorted hashes of the words, and how many of the texts have each."""
    split = SplitTexts.of(texts)
    once_a_text = sorted_set(split.rows.astype(np.int64) * len(split.words) + split.ids) % max(len(split.words), 1)
    counts = np.bincount(once_a_text, minlength=len(split.words))
    is_word = np.array([word[0].isalpha() for word in split.words], bool)
    hashes = hashes_of(split.words)[is_word]
    order = np.argsort(hashes)
    return hashes[order], counts[is_word][order]


@dataclass(frozen=True)
class UsualWords:
    """The commonest words of a model's training. `profiles` has a row of the length 1 for each stage."""

    usual_words: Hashes
    profiles: Numbers

    @classmethod
    def of(cls, stages: Sequence[Sequence[str]]) -> "UsualWords":
        """Takes each stage's clean texts, in an order that is as good as random."""
        counted = [_texts_by_word(texts[:_MOST_TEXTS]) for texts in stages if len(texts)]
        commonest = [words[np.argsort(-counts, kind="stable")[:_COMMONEST]] for words, counts in counted]
        usual = np.unique(np.concatenate(commonest))
        profiles = np.array([np.append(counts, 0)[find(words, usual)] for words, counts in counted], np.float32)
        return cls(usual, profiles / np.maximum(np.linalg.norm(profiles, axis=1, keepdims=True), 1))

    def likeness(self, clean_texts: Sequence[str]) -> float:
        """The cosine between how often the texts use each word and how often the nearest stage did."""
        words, counts = _texts_by_word(clean_texts)
        # Without each text's pair with itself, a small sample looks no stranger than a large one.
        length = np.sqrt(max((counts * (counts - 1.0)).sum(), 1))
        return float((self.profiles @ np.append(counts, 0)[find(words, self.usual_words)]).max() / length)
