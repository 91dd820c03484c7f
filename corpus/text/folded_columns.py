"""What `folding.py` does to one text, done to a column of them."""

from collections.abc import Callable

import pyarrow.compute as pc

from corpus.runtime.columns import Column, matches, rewritten
from corpus.text.folding import fold

# The characters of nearly all Russian posts, on whose case and class Arrow and Python agree.
USUAL_CHARACTERS = r"\x00-\x7fа-яА-ЯёЁ«»—–…“”„’№"


def folded_words(words: Column) -> Column:
    """Each word as `fold` gives it."""
    return where_usual(words, folded_if_usual(words), fold)


def folded_if_usual(texts: Column) -> Column:
    """Lower case, and е for ё. It is exact for the usual characters only."""
    return pc.replace_substring(pc.utf8_lower(texts), "ё", "е")


def where_usual(texts: Column, results: Column, rule: Callable[[str], str]) -> Column:
    """Takes the results for texts of usual characters, and applies the rule itself to the others."""
    is_unusual = matches(texts, f"[^{USUAL_CHARACTERS}]")
    return pc.if_else(is_unusual, rewritten(texts, is_unusual, rule), results) if is_unusual.any() else results
