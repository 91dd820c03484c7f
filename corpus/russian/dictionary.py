"""The OpenCorpora dictionary of Russian, for work that must not depend on the chosen tagger."""

from functools import cache
from typing import Any


@cache
def russian_dictionary() -> Any:
    """Loads pymorphy3's analyser, once in each process. Its readings are plain tuples, which are quicker."""
    from pymorphy3 import MorphAnalyzer

    return MorphAnalyzer(result_type=None)


def is_in_dictionary(word: str) -> bool:
    """Whether the dictionary has this folded word, or each of its parts if it has hyphens."""
    is_known = russian_dictionary().word_is_known
    return bool(is_known(word) or ("-" in word and all(map(is_known, word.split("-")))))
