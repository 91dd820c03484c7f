"""Character n-grams counted on arrays: the same columns as CountVectorizer gives, several times sooner."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from corpus.terms.token_table import Ints
from corpus.terms.weights import Numbers

SIZES = (2, 3, 4, 5)
_BITS, _AT_ONCE = 12, 2000  # of a letter's number, so that five fit one integer; texts
_SHIFTS = _BITS * np.arange(max(SIZES) - 1, -1, -1)


def _code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le", "replace"), "<u4")


def _counted(texts: Sequence[str], alphabet: Ints) -> tuple[Ints, Any]:
    """The distinct n-grams as numbers, which sort as their strings do, and their counts by text."""
    letters = np.searchsorted(alphabet, _code_points("".join(texts))) + 1
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), list(map(len, texts)))
    running, grams, owners = letters << _SHIFTS[0], [], []
    for extra in range(1, max(SIZES)):
        running = running[:-1] | (letters[extra:] << _SHIFTS[extra])
        within = rows[:-extra] == rows[extra:]
        grams.append(running[within])
        owners.append(rows[extra:][within])
    distinct, columns = np.unique(np.concatenate(grams), return_inverse=True)
    cells = np.ones(len(columns), np.float32), (np.concatenate(owners), columns.astype(np.int32))
    return distinct, sparse.csr_matrix(cells, (len(texts), len(distinct)))


def count_characters(texts: Sequence[str]) -> tuple[Any, Numbers] | None:
    """Counts, and the n-gram of each column. None where the texts have thousands of distinct characters."""
    alphabet = np.sort(_code_points("".join(set().union(*texts))))
    if not 0 < len(alphabet) < 2**_BITS:
        return None
    parts = [_counted(texts[start : start + _AT_ONCE], alphabet) for start in range(0, len(texts), _AT_ONCE)]
    grams = np.sort(np.concatenate([distinct for distinct, _ in parts]))
    grams = grams[np.diff(grams, prepend=0) != 0]
    for distinct, counts in parts:
        counts.indices = np.searchsorted(grams, distinct).astype(np.int32)[counts.indices]
        counts.resize(counts.shape[0], len(grams))
    letters = np.concatenate([[0], alphabet]).astype("<u4")
    spelt = np.stack([letters[(grams >> shift) & (2**_BITS - 1)] for shift in _SHIFTS], axis=1)
    return sparse.vstack([counts for _, counts in parts], format="csr"), spelt.view(f"<U{max(SIZES)}").ravel()
