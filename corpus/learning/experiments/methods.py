"""Methods by name: `bow`, `tficf:men_3`, `bow+lexicon:rusentilex`, `best`."""

import re
from dataclasses import dataclass

from corpus.errors import CorpusError, check_choice

SCHEMES = ("bow", "tfidf", "tficf", "tfrf")
_CUT_OFF = re.compile(r"(men|min)_([1-9]\d{0,5})")


@dataclass(frozen=True)
class Method:
    name: str
    scheme: str | None = None  # one of SCHEMES, or best
    in_one_class: int = 1  # men_N: mentions in at least one class
    in_all: int = 1  # min_N: mentions in the whole training set
    lexicons: tuple[str, ...] | None = None  # empty for all that the experiment has
    vectors: bool = False

    @property
    def is_untrained(self) -> bool:
        return self.scheme is None and not self.vectors


def parse_method(name: str) -> Method:
    """Parts are joined by +, and a part's setting follows a colon."""
    scheme = None
    lexicons = None
    vectors = False
    cut_offs = {"men": 1, "min": 1}
    for part in name.split("+"):
        kind, _, setting = part.strip().partition(":")
        check_choice("method", kind, (*SCHEMES, "lexicon", "vectors", "best"))
        if kind == "lexicon":
            lexicons = (*(lexicons or ()), *filter(None, [setting]))
        elif kind == "vectors" and not setting:
            vectors = True
        elif kind == "best" == name:
            scheme = kind
            lexicons = ()
        elif kind in SCHEMES and scheme is None and (not setting or (cut_off := _CUT_OFF.fullmatch(setting))):
            scheme = kind
            cut_offs |= {cut_off[1]: int(cut_off[2])} if setting and cut_off else {}
        else:
            raise CorpusError(
                f"cannot read the method {name!r}. Write it like tficf:men_3, tfidf:min_5 or bow+lexicon:NAME."
            )
    return Method(name, scheme, cut_offs["men"], cut_offs["min"], lexicons, vectors)
