"""The OpenCorpora dictionary of Russian, for work that must not depend on the chosen tagger."""

from functools import cache
from typing import Any


@cache
def russian_dictionary() -> Any:
    """Loads pymorphy3's analyser, once in each process."""
    from pymorphy3 import MorphAnalyzer

    return MorphAnalyzer()
