"""rumorph: chooses each word's reading by its neighbours, as the 2014 paper's TreeTagger does."""

from collections.abc import Sequence
from functools import lru_cache

from rumorph import Analyzer

from corpus.russian.parses import Parse, format_features


class ContextTagger:
    reads_context = True

    def __init__(self) -> None:
        self._analyzer = Analyzer()

    def read(self, words: Sequence[str]) -> list[Parse]:
        return [
            (ranked[0].lemma, ranked[0].pos, _features(tuple(ranked[0].feats.items()))) if ranked else (word, "X", "_")
            for word, ranked in zip(words, self._analyzer.analyze_sentence(words), strict=True)
        ]


@lru_cache(maxsize=4096)
def _features(pairs: tuple[tuple[str, str], ...]) -> str:
    return format_features(dict(pairs))
