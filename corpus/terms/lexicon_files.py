"""Lexicon files: RuSentiLex, Linis Crowd's means and raw votes, or any table of terms and weights."""

import math
import re
import unicodedata
from collections import defaultdict
from difflib import get_close_matches
from statistics import fmean

from corpus.errors import CorpusError
from corpus.options import FilePath
from corpus.readers.files.lists import read_table
from corpus.readers.headers import plain_name
from corpus.readers.labels import class_named
from corpus.russian.tokens import LONGEST_WORD
from corpus.scheme import MIXED, NEGATIVE, NEUTRAL, POSITIVE
from corpus.text.folding import fold

Entry = tuple[str, float | None]

_WEIGHTS = {POSITIVE: 1.0, NEGATIVE: -1.0, NEUTRAL: 0.0, MIXED: 0.0}
_TERM_HEADERS = ["lemma", "term", "terms", "word", "words", "phrase", "token", "лемма", "термин", "слово", "слова"]
_WEIGHT_HEADERS = [
    *("weight", "mean", "score", "value", "polarity", "sentiment", "label"),
    *("вес", "оценка", "балл", "тональность", "полярность"),
]
_WORD = re.compile(r"#?\w+(?:[-'’]\w+)*")
_LONGEST_PHRASE = 12


def read_lexicon(path: FilePath) -> tuple[dict[str, float], list[int]]:
    """Weights by term, averaged over a term's senses or votes; and the lines that could not be read."""
    rows = [(line, row) for line, row in enumerate(read_table(path), 1) if any(row)]
    rows = [(line, row) for line, row in rows if not row[0].startswith(("!", "# "))]
    top = [row for _, row in rows[:50]]
    is_rusentilex = 2 * sum(len(row) > 4 and row[4] in ("opinion", "feeling", "fact") for row in top) > len(top)
    header_rows, term_column, weight_column = _columns(top)
    votes = defaultdict(list)
    unread = []
    for line, row in rows[header_rows:]:
        cells = [*row, *[""] * (max(term_column, weight_column) + 1)]
        term, weight = _rusentilex_entry(row) if is_rusentilex else (cells[term_column], _weight(cells[weight_column]))
        words = _WORD.findall(fold(unicodedata.normalize("NFC", term))) if re.search(r"[^\W\d]", term) else []
        if weight is None or not 0 < len(words) <= _LONGEST_PHRASE or max(map(len, words)) >= LONGEST_WORD:
            unread.append(line)
        else:
            votes[" ".join(words)].append(weight)
    if len(votes) <= len(unread) or (not header_rows and _has_class_columns(top)):
        raise CorpusError(f"{path}: a lexicon needs a column of terms and a column of weights (or positive/negative).")
    return {term: round(fmean(weights), 6) + 0.0 for term, weights in votes.items()}, unread


def _columns(top: list[list[str]]) -> tuple[int, int, int]:
    """How many rows the header ends after, and where terms and weights are."""
    for index, row in enumerate(top[:10]):
        names = [plain_name(cell) for cell in row]
        term = next((names.index(name) for name in _TERM_HEADERS if name in names), None)
        weight = next((names.index(name) for name in _WEIGHT_HEADERS if name in names), None)
        if term is not None and weight is not None:
            return index + 1, term, weight
    return 0, 0, 1


def _has_class_columns(top: list[list[str]]) -> bool:
    """word, positive, negative: no one column is the weight."""
    return len(set(filter(None, map(class_named, top[0])))) > 1


def _weight(cell: str) -> float | None:
    if label := class_named(cell):
        return _WEIGHTS[label]
    try:
        weight = float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return weight if math.isfinite(weight) else None


def _rusentilex_entry(row: list[str]) -> Entry:
    """Some rows are shifted or misspelt, so the polarity is looked for, and the lemma is the Russian before it."""
    lemma = row[0]
    for cell in row[1:]:
        for word in re.findall(r"[a-z/]{7,}", cell):
            if close := get_close_matches(word, ["positive", "negative", "neutral", "positive/negative"], 1, 0.8):
                return lemma, _weight(close[0])
        if re.match("[а-яё]", cell, re.IGNORECASE):
            lemma = cell
    return lemma, None
