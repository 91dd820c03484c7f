"""The protocol that both taggers follow, and their names."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Protocol

from corpus.errors import check_choice

Parse = tuple[str, str, str]  # lemma, part of speech, features as CoNLL-U writes them

PARTS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()

# Raise one whenever our own part of tagging changes, so that stored tags are not reused.
_MAPPING_VERSIONS = {"context": 1, "pymorphy": 2}
_PACKAGES = {"context": ("rumorph",), "pymorphy": ("pymorphy3", "pymorphy3-dicts-ru")}
CONTEXT_FREE = ("pymorphy",)  # they read a word the same wherever it stands


class Tagger(Protocol):
    def read(self, words: Sequence[str]) -> list[Parse]:
        """One reading for each word of a text."""


def tagger_version(name: str) -> str:
    check_choice("tagger", name, _PACKAGES)
    return ", ".join(
        [f"{package} {version(package)}" for package in _PACKAGES[name]] + [f"mapping {_MAPPING_VERSIONS[name]}"]
    )


@cache
def load_tagger(name: str, mapping: int | None = None) -> Tagger:
    """`mapping` is an earlier version of our own part, for a model that was trained with it."""
    check_choice("tagger", name, _PACKAGES)
    if mapping == _MAPPING_VERSIONS[name]:
        return load_tagger(name)
    if name == "context":
        from corpus.russian.rumorph import ContextTagger

        return ContextTagger()
    from corpus.russian.pymorphy import PymorphyTagger

    return PymorphyTagger(mapping or _MAPPING_VERSIONS[name])


def format_features(features: dict[str, str]) -> str:
    return "|".join([f"{name}={features[name]}" for name in sorted(features, key=str.lower)]) or "_"
