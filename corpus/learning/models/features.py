"""The features of `model train`, which need no tagger: hashed n-grams, measures of the whole text, and its vector."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from corpus.learning.examples import Examples
from corpus.learning.linear import Features
from corpus.learning.models.word_table import WordTable
from corpus.learning.ngrams import ODD, Ngrams, Tokens, character_ngrams, lemma_ngrams, lexicon_measures, word_ngrams
from corpus.runtime.arrays import Numbers
from corpus.store.records import BATCH
from corpus.terms.words import SplitTexts, find, hashes_of
from corpus.workspace import Workspace

BITS = 19  # n-grams are hashed into this many
_BY_A_LEXICON = ("positive", "negative", "most positive", "most negative")
STYLE_MEASURES = ("length", "capitals", "exclamation", "question", "ellipsis", "swearing", "drawn out", "first person")
MEASURES = (*_BY_A_LEXICON, *(f"spread {name}" for name in _BY_A_LEXICON), *STYLE_MEASURES)

# Lexicons leave swearing out, and people nearly always call it negative.
_SWEARING = re.compile(
    r"бля(?:[дт]|$)|сук[аиу]$|.*пизд|(?:на|по|ни|о|а|до)?ху[йеяи]|(?:за|на|вы|у|по|долбо|раз[ъь])?еб[аулис]|муда[кч]|говн|дерьм|пид[оа]р"
)
_DRAWN_OUT = re.compile(r".*?([а-я])\1\1")
_FIRST_PERSON = frozenset({"я", "меня", "мне", "мной", "мой", "моя", "мое", "мои"})
_LONGEST = 1000  # characters of a text that are read


def features_of(clean_texts: Sequence[str], words: WordTable) -> Features:
    texts = [text[:_LONGEST] for text in clean_texts]
    split = SplitTexts.of(texts)
    forms = hashes_of(split.words)
    lemmas = words.lemmatise(split.words, forms)
    is_word = np.array([word[0].isalnum() for word in split.words], bool)
    tokens = Tokens(forms[split.ids], lemmas[split.ids], is_word[split.ids], split.rows)
    table_rows = find(words.lemmas, lemmas)

    measures = []
    for weights in words.weights[table_rows].astype(np.float32).T:
        measures += lexicon_measures(tokens, weights[split.ids], len(texts))
    measures += _style(texts, split, tokens)
    return {
        "ngrams": _ngrams(texts, tokens),
        "measures": np.array(measures, np.float32).T,
        "vectors": _summed_vectors(split, tokens, words.vectors[table_rows]),
    }


def features_in_parallel(workspace: Workspace, examples: Examples, words: WordTable) -> Features:
    batches = (list(examples["text"][start : start + BATCH]) for start in range(0, max(len(examples), 1), BATCH))
    parts = list(workspace.workers.map(partial(features_of, words=words), batches))
    return {
        "ngrams": sparse.vstack([part["ngrams"] for part in parts], format="csr"),
        "measures": np.concatenate([part["measures"] for part in parts]),
        "vectors": np.concatenate([part["vectors"] for part in parts]),
    }


def _ngrams(texts: Sequence[str], tokens: Tokens) -> Any:
    """Characters, words with their pairs, and lemmas, in the same columns. Characters count double."""
    padded = [f" {text.lower().replace('ё', 'е')} " for text in texts]
    characters = _hashed(character_ngrams(padded), len(texts), 1.4)
    words = _hashed(word_ngrams(tokens, np.ones_like(tokens.is_word)), len(texts), 0.7)
    return characters + words + _hashed(lemma_ngrams(tokens), len(texts), 0.7)


def _hashed(found: Ngrams, texts: int, length: float) -> Any:
    """A matrix with one value wherever a text has an n-gram, such that each row has this length."""
    columns = ((found.hashes * ODD) >> np.uint64(64 - BITS)).astype(np.int64)
    # One sort of row and column together is much quicker than SciPy's own way to a sparse matrix.
    cells = np.sort((found.rows.astype(np.int64) << BITS) | columns)
    cells = cells[np.diff(cells, prepend=-1) != 0]
    per_row = np.bincount(cells >> BITS, minlength=texts)
    values = np.repeat((length / np.sqrt(np.maximum(per_row, 1))).astype(np.float32), per_row)
    starts = np.concatenate([[0], np.cumsum(per_row)])
    return sparse.csr_matrix((values, (cells & (2**BITS - 1)).astype(np.int32), starts), (texts, 2**BITS))


def _style(texts: Sequence[str], split: SplitTexts, tokens: Tokens) -> list[Numbers]:
    def has_a_word(is_wanted: list[bool]) -> Numbers:
        return np.bincount(split.rows, np.array(is_wanted, bool)[split.ids], len(texts)) > 0

    lengths = np.bincount(split.rows, tokens.is_word, len(texts))
    in_capitals = np.array([sum(map(str.isupper, text.split())) for text in texts])
    return [
        np.log1p(lengths) / 2,
        in_capitals / np.maximum(lengths, 1),
        np.array(["!" in text for text in texts]),
        np.array(["?" in text for text in texts]),
        np.array([".." in text for text in texts]),
        has_a_word([_SWEARING.match(word) is not None for word in split.words]),
        has_a_word([_DRAWN_OUT.match(word) is not None for word in split.words]),
        has_a_word([word in _FIRST_PERSON for word in split.words]),
    ]


def _summed_vectors(split: SplitTexts, tokens: Tokens, word_vectors: Numbers) -> Numbers:
    """The sum of each text's words' vectors, brought to the length 1."""
    starts = np.concatenate([[0], np.cumsum(split.lengths)])
    shape = len(split.lengths), len(split.words)
    counts = sparse.csr_matrix((tokens.is_word.astype(np.float32), split.ids, starts), shape)
    sums = counts @ word_vectors.astype(np.float32)
    return np.asarray(sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-6))
