"""The protocol that both taggers follow, and their names."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Protocol

from corpus.errors import check_choice
from corpus.russian.parses import Parse

PARTS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()

# Raise a tagger's number whenever our own part of tagging changes, so that stored tags are not reused.
_MAPPING_VERSIONS = {"context": 1, "pymorphy": 2}
_PACKAGES = {"context": ("rumorph",), "pymorphy": ("pymorphy3", "pymorphy3-dicts-ru")}
CONTEXT_FREE = ("pymorphy",)  # they read a word the same wherever it stands


class Tagger(Protocol):
    reads_context: bool

    def read(self, words: Sequence[str]) -> list[Parse]:
        """One reading for each word of a text."""


def tagger_version(name: str) -> str:
    """Names all that a tagger's output depends on: its packages' versions, and last our mapping's."""
    check_choice("tagger", name, _PACKAGES)
    packages = [f"{package} {version(package)}" for package in _PACKAGES[name]]
    return ", ".join([*packages, f"mapping {_MAPPING_VERSIONS[name]}"])


@cache
def load_tagger(name: str, mapping: int | None = None) -> Tagger:
    """Loads a tagger, once in each process.

    `mapping` asks for an earlier version of our own part, for a model that was trained with it.
    """
    check_choice("tagger", name, _PACKAGES)
    if mapping == _MAPPING_VERSIONS[name]:
        return load_tagger(name)  # shares the cached tagger
    if name == "context":
        from corpus.russian.rumorph import ContextTagger

        return ContextTagger()
    from corpus.russian.pymorphy import PymorphyTagger

    return PymorphyTagger(mapping or _MAPPING_VERSIONS[name])
