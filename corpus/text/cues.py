"""The cue table: which cues mean what."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from corpus.errors import CorpusError
from corpus.scheme import MIXED, NEGATIVE, POSITIVE
from corpus.text.scanner import Scanner, scanner_for
from corpus.text.spans import Span

NO_POLARITY = "none"


@dataclass(frozen=True)
class CueTable:
    """A cue that the table leaves out has no polarity, but the scanner still removes it from clean text."""

    polarities: Mapping[str, str]
    extra_cues: tuple[str, ...] = ()

    @classmethod
    def of(cls, rows: Iterable[tuple[str, str]]) -> "CueTable":
        polarities: dict[str, str] = {}
        extra = set()
        for cue, polarity in rows:
            if polarity not in (POSITIVE, NEGATIVE, NO_POLARITY):
                raise CorpusError(f"the cue {cue} has the polarity {polarity!r}. Use positive, negative or none.")
            if len(cue.split()) != 1:
                raise CorpusError(f"the cue {cue!r} is empty or holds a space.")
            name = _known_name(cue)
            if name is None:
                extra.add(name := cue.casefold())
            if polarities.setdefault(name, polarity) != polarity:
                raise CorpusError(f"the cue {cue} is a spelling of {name}, which has another polarity.")
        return cls(polarities, tuple(sorted(extra)))

    @property
    def scanner(self) -> Scanner:
        return scanner_for(self.extra_cues)

    def ignoring(self, cues: Iterable[str]) -> "CueTable":
        polarities = dict(self.polarities)
        for cue in cues:
            name = _known_name(cue) or cue.casefold()
            if name not in polarities:
                raise CorpusError(f"{cue} is not in the cue table. See: corpus cues")
            polarities[name] = NO_POLARITY
        return CueTable(polarities, self.extra_cues)

    def polarity(self, cue: Span) -> str:
        return self.polarities.get(cue.cue, NO_POLARITY)

    def judge(self, text: str) -> tuple[str | None, str]:
        """The label that a text's cues give it, and those cues.

        >>> default_cues().judge("наконец-то пятница)")
        ('positive', ')')
        >>> default_cues().judge("сдал :) но на тройку :(")
        ('mixed', ':) :(')
        """
        polar = {cue.text: sign for cue in self.scanner.cues(text) if (sign := self.polarity(cue)) != NO_POLARITY}
        if not polar:
            return None, ""
        signs = set(polar.values())
        return signs.pop() if len(signs) == 1 else MIXED, " ".join(polar)


def _known_name(cue: str) -> str | None:
    spans = scanner_for().spans(cue)
    return spans[0].cue if len(spans) == 1 and spans[0].cue else None


@cache
def default_cues() -> CueTable:
    lines = files("corpus.text").joinpath("cues.tsv").read_text(encoding="utf-8").splitlines()[1:]
    return CueTable.of((cue, polarity) for cue, polarity in (line.split("\t") for line in lines))
