"""Sentiment corpora of Russian tweets in SQLite or PostgreSQL."""

from typing import TYPE_CHECKING

from corpus.errors import CorpusError

if TYPE_CHECKING:
    from corpus.corpus import Corpus
    from corpus.learning.models.files import load_model

__all__ = ["Corpus", "CorpusError", "load_model"]


def __getattr__(name: str) -> object:
    # Worker processes import this package too, and need none of the facade.
    if name == "Corpus":
        from corpus.corpus import Corpus

        return Corpus
    if name == "load_model":
        from corpus.learning.models.files import load_model

        return load_model
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
