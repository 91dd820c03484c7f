"""The cue table: which cues mean what."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from corpus.classes import is_sentiment
from corpus.errors import CorpusError
from corpus.scheme import CLASSES, NEGATIVE, POSITIVE
from corpus.text.brackets import resolve_brackets
from corpus.text.markup import prepared
from corpus.text.runs import SCANNER_VERSION, RunScanner

if TYPE_CHECKING:
    from corpus.text.scanner import Scanner

NO_POLARITY = "none"


@dataclass(frozen=True)
class CueTable:
    """Each cue's polarity, and the cues that the scanner would not know without this table.

    A cue that the table leaves out has no polarity, but the scanner still removes it from clean text.
    """

    polarities: Mapping[str, str]
    extra_cues: tuple[str, ...] = ()

    @classmethod
    def of(cls, rows: Iterable[tuple[str, str]], classes: Sequence[str] = CLASSES) -> "CueTable":
        """Makes a table from rows of a cue, in any of its spellings, and its polarity or class."""
        meanings = (POSITIVE, NEGATIVE) if is_sentiment(classes) else [name for name in classes if name != NO_POLARITY]
        polarities: dict[str, str] = {}
        extra = set()
        for cue, polarity in rows:
            if polarity not in (*meanings, NO_POLARITY):
                raise CorpusError(
                    f"the cue {cue} has the polarity {polarity!r}. Use {', '.join(meanings)} or none, or see --classes."
                )
            if len(cue.split()) != 1:
                raise CorpusError(f"the cue {cue!r} is empty or holds a space.")
            name = _known_name(cue)
            if name is None:
                name = cue.casefold()
                extra.add(name)
            if polarities.setdefault(name, polarity) != polarity:
                raise CorpusError(f"the cue {cue} is a spelling of {name}, which has another polarity.")
        return cls(polarities, tuple(sorted(extra)))

    @property
    def scanner(self) -> "Scanner":
        from corpus.text.scanner import scanner_for  # it loads Arrow

        return scanner_for(self.extra_cues)

    def ignoring(self, cues: Iterable[str]) -> "CueTable":
        """A copy of the table in which these cues have no polarity."""
        polarities = dict(self.polarities)
        for cue in cues:
            name = _known_name(cue) or cue.casefold()
            if name not in polarities:
                raise CorpusError(f"{cue} is not in the cue table. See: corpus cues")
            polarities[name] = NO_POLARITY
        return CueTable(polarities, self.extra_cues)


def _known_name(cue: str) -> str | None:
    """The built-in scanner's name for a cue, such as `:)` for `:-)))`, or None if it knows no such cue."""
    runs = prepared(cue, SCANNER_VERSION)[0].split()
    spans = _usual_scanner().scan(runs[0]).spans if len(runs) == 1 else ()
    if len(spans) != 1:
        return None
    return resolve_brackets([spans], [0]).get((0, 0), spans[0]).cue or None


_usual_scanner = cache(RunScanner)


@cache
def default_cues() -> CueTable:
    """The built-in table, from cues.tsv."""
    lines = files("corpus.text").joinpath("cues.tsv").read_text(encoding="utf-8").splitlines()[1:]
    return CueTable.of((cue, polarity) for cue, polarity in (line.split("\t") for line in lines))
