"""The features of `model train`, which need no tagger: hashed n-grams, measures of the whole text, and its vector."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from corpus.learning.examples import Examples
from corpus.learning.linear import Features
from corpus.learning.models.word_table import WordTable
from corpus.learning.ngrams import ODD, Ngrams, Tokens, character_ngrams, lemma_ngrams, lexicon_measures, word_ngrams
from corpus.runtime.arrays import Numbers, changes, find
from corpus.runtime.columns import matches, text_column
from corpus.store.records import BATCH
from corpus.terms.words import SplitTexts, hashes_of, lowered
from corpus.workspace import Workspace

BITS = 19  # n-grams are hashed into this many
_BY_A_LEXICON = ("positive", "negative", "most positive", "most negative")
STYLE_MEASURES = ("length", "capitals", "exclamation", "question", "ellipsis", "swearing", "drawn out", "first person")
MEASURES = (*_BY_A_LEXICON, *(f"spread {name}" for name in _BY_A_LEXICON), *STYLE_MEASURES)

# Lexicons leave swearing out, and people nearly always call it negative.
_SWEARING = (
    "^(бля([дт]|$)|сук[аиу]$|.*пизд|(на|по|ни|о|а|до)?ху[йеяи]|(за|на|вы|у|по|долбо|раз[ъь])?еб[аулис]"
    "|муда[кч]|говн|дерьм|пид[оа]р)"
)
_DRAWN_OUT = "|".join(letter * 3 for letter in "абвгдежзийклмнопрстуфхцчшщъыьэюя")
_FIRST_PERSON = "^(я|меня|мне|мной|мой|моя|мое|мои)$"
_LONGEST = 1000  # characters of a text that are read
_TEXTS_IN_A_PART = 1000  # so that their character n-grams stay in the processor's cache


def features_in_parts(clean_texts: Sequence[str], words: WordTable) -> Iterator[tuple[slice, Features]]:
    """Yields some of the texts' rows at a time, with their features. Each distinct word is looked up once for all."""
    texts = [text[:_LONGEST] for text in clean_texts]
    in_lower_case = lowered(texts)
    split = SplitTexts.of_lowered(in_lower_case)
    forms = hashes_of(split.words)
    lemmas = words.lemmatise(split.words, forms)
    is_word = np.array([word[0].isalnum() for word in split.words], bool)
    tokens = Tokens(forms[split.ids], lemmas[split.ids], is_word[split.ids], split.rows)
    table_rows = find(words.lemmas, lemmas)

    by_lexicons = []
    for weights in words.weights[table_rows].astype(np.float32).T:
        by_lexicons += lexicon_measures(tokens, weights[split.ids], len(texts))
    measures = np.array(by_lexicons + _style(texts, split, tokens), np.float32).T
    vectors = _summed_vectors(split, tokens, words.vectors[table_rows])

    # Characters, words with their pairs, and lemmas share their columns. Characters count double.
    of_words = _hashed(word_ngrams(tokens, np.ones_like(tokens.is_word)), len(texts), 0.7)
    of_lemmas = _hashed(lemma_ngrams(tokens), len(texts), 0.7)
    for start in range(0, max(len(texts), 1), _TEXTS_IN_A_PART):
        rows = slice(start, start + _TEXTS_IN_A_PART)
        padded = [f" {text} " for text in in_lower_case[rows]]
        ngrams = _hashed(character_ngrams(padded), len(padded), 1.4) + of_words[rows] + of_lemmas[rows]
        yield rows, {"ngrams": ngrams, "measures": measures[rows], "vectors": vectors[rows]}


def features_in_parallel(workspace: Workspace, examples: Examples, words: WordTable) -> Features:
    batches = (list(examples["text"][start : start + BATCH]) for start in range(0, max(len(examples), 1), BATCH))
    parts = list(chain.from_iterable(workspace.workers.map(partial(_parts_of, words=words), batches)))
    return {
        "ngrams": sparse.vstack([part["ngrams"] for part in parts], format="csr"),
        # Products are rounded by the order in memory, which must not depend on whether a worker sent the parts.
        "measures": np.asfortranarray(np.concatenate([part["measures"] for part in parts])),
        "vectors": np.concatenate([part["vectors"] for part in parts]),
    }


def _parts_of(clean_texts: Sequence[str], words: WordTable) -> list[Features]:
    return [features for _, features in features_in_parts(clean_texts, words)]


def _hashed(found: Ngrams, texts: int, length: float) -> Any:
    """A matrix with one value wherever a text has an n-gram, such that each row has this length."""
    # One sort of row and column together is much quicker than SciPy's own way to a sparse matrix.
    cell_type: Any = np.uint32 if texts < 2 ** (32 - BITS) else np.uint64  # narrow numbers sort more quickly
    columns = found.hashes * ODD
    columns >>= np.uint64(64 - BITS)
    cells = found.rows.astype(cell_type) << BITS
    cells |= columns.astype(cell_type)
    cells.sort()
    cells = cells[changes(cells)]

    starts = np.searchsorted(cells, np.arange(texts + 1, dtype=cell_type) << BITS)
    per_row = np.diff(starts)
    values = np.repeat((length / np.sqrt(np.maximum(per_row, 1))).astype(np.float32), per_row)
    return sparse.csr_matrix((values, (cells & (2**BITS - 1)).astype(np.int32), starts), (texts, 2**BITS))


def _style(texts: Sequence[str], split: SplitTexts, tokens: Tokens) -> list[Numbers]:
    distinct_words = text_column(split.words)

    def has_a_word(pattern: str) -> Numbers:
        is_match = matches(distinct_words, pattern)
        return np.bincount(split.rows[is_match[split.ids]], minlength=len(texts)) > 0

    lengths = np.bincount(split.rows, tokens.is_word, len(texts))
    in_capitals = np.array([sum(map(str.isupper, text.split())) for text in texts])
    return [
        np.log1p(lengths) / 2,
        in_capitals / np.maximum(lengths, 1),
        np.array(["!" in text for text in texts]),
        np.array(["?" in text for text in texts]),
        np.array([".." in text for text in texts]),
        has_a_word(_SWEARING),
        has_a_word(_DRAWN_OUT),
        has_a_word(_FIRST_PERSON),
    ]


def _summed_vectors(split: SplitTexts, tokens: Tokens, word_vectors: Numbers) -> Numbers:
    """The sum of each text's words' vectors, brought to the length 1."""
    sums = split.matrix(tokens.is_word.astype(np.float32)) @ word_vectors.astype(np.float32)
    return np.asarray(sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-6))
