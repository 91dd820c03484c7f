"""Methods by name: `bow`, `tficf:men_3`, `bow+lexicon:rusentilex`, `best`."""

import re
from dataclasses import dataclass, replace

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
    def is_best(self) -> bool:
        return self.scheme == "best"

    @property
    def is_untrained(self) -> bool:
        return self.scheme is None and not self.vectors


def parse_method(name: str) -> Method:
    """Reads a method's name: its parts are joined by +, and a part's setting follows a colon."""
    if name == "best":
        return Method(name, "best", lexicons=())
    method = Method(name)
    for part in name.split("+"):
        kind, _, setting = part.strip().partition(":")
        check_choice("method", kind, (*SCHEMES, "lexicon", "vectors", "best"))
        method = _with_part(method, kind, setting)
    return method


def _with_part(method: Method, kind: str, setting: str) -> Method:
    if kind == "lexicon":
        named = (setting,) if setting else ()
        return replace(method, lexicons=(*(method.lexicons or ()), *named))
    if kind == "vectors" and not setting:
        return replace(method, vectors=True)
    if kind in SCHEMES and method.scheme is None:
        if not setting:
            return replace(method, scheme=kind)
        cut_off = _CUT_OFF.fullmatch(setting)
        if cut_off and cut_off[1] == "men":
            return replace(method, scheme=kind, in_one_class=int(cut_off[2]))
        if cut_off:
            return replace(method, scheme=kind, in_all=int(cut_off[2]))
    raise CorpusError(
        f"cannot read the method {method.name!r}. Write it like tficf:men_3, tfidf:min_5 or bow+lexicon:NAME."
    )
