"""The versions of the scanner and the tagger that a text was read with."""

from dataclasses import dataclass
from typing import Any

from corpus.russian.taggers import Tagger, load_tagger, tagger_version
from corpus.text.runs import SCANNER_VERSION
from corpus.text.scanner import Scanner, scanner_for


@dataclass(frozen=True)
class Tagging:
    """Everything that tags and clean texts depend on. A cue's polarity is not among it."""

    tagger: str
    version: str
    scanner: int
    extra_cues: tuple[str, ...]

    @classmethod
    def current(cls, tagger: str, extra_cues: tuple[str, ...]) -> "Tagging":
        """The named tagger and the scanner, in the versions that are installed."""
        return cls(tagger, tagger_version(tagger), SCANNER_VERSION, extra_cues)

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Tagging":
        """Reads the settings that are stored with a tagger or a model."""
        return cls(stored["tagger"], stored["version"], stored["scanner"], tuple(stored["extra_cues"]))

    def make_scanner(self) -> Scanner:
        return scanner_for(self.extra_cues, self.scanner)

    def make_tagger(self) -> Tagger:
        mapping = int(self.version.rpartition(" ")[2])  # a version ends in "mapping 2"
        return load_tagger(self.tagger, mapping)
