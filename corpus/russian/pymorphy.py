"""pymorphy3: each word's likeliest OpenCorpora reading, whatever its context, mapped to UD."""

import re
from collections.abc import Sequence
from functools import lru_cache

from corpus.russian.dictionary import russian_dictionary
from corpus.russian.parses import Parse, format_features


def _pairs(table: str) -> dict[str, str]:
    """Reads a table that is written as `key:value key:value`."""
    return dict(pair.split(":") for pair in table.split())


_PARTS = _pairs(
    "NOUN:NOUN ADJF:ADJ ADJS:ADJ COMP:ADJ VERB:VERB INFN:VERB PRTF:VERB PRTS:VERB GRND:VERB NUMR:NUM "
    "ADVB:ADV NPRO:PRON PRED:ADV PREP:ADP CONJ:SCONJ PRCL:PART INTJ:INTJ"
)
_FEATURES = _pairs(
    "anim:Animacy=Anim inan:Animacy=Inan perf:Aspect=Perf impf:Aspect=Imp nomn:Case=Nom gent:Case=Gen "
    "gen2:Case=Par datv:Case=Dat accs:Case=Acc acc2:Case=Acc ablt:Case=Ins loct:Case=Loc loc2:Case=Loc "
    "voct:Case=Voc COMP:Degree=Cmp Supr:Degree=Sup masc:Gender=Masc femn:Gender=Fem neut:Gender=Neut "
    "indc:Mood=Ind impr:Mood=Imp sing:Number=Sing plur:Number=Plur 1per:Person=1 2per:Person=2 3per:Person=3 "
    "past:Tense=Past pres:Tense=Pres futr:Tense=Fut ADJS:Variant=Short PRTS:Variant=Short VERB:VerbForm=Fin "
    "INFN:VerbForm=Inf PRTF:VerbForm=Part PRTS:VerbForm=Part GRND:VerbForm=Conv actv:Voice=Act pssv:Voice=Pass"
)
_PROPER = frozenset({"Name", "Surn", "Patr", "Geox", "Orgn", "Trad"})
# Closed classes that UD draws differently from OpenCorpora.
_BY_FORM = {
    form: (form, part)
    for part, forms in {
        "CCONJ": "и а но или либо зато",
        "ADV": "уже ещё еще так тут там здесь потом тогда теперь поэтому почему где пока вообще очень больше",
        "PART": "тоже также только даже ведь просто да нет ли же ну вот лишь пусть",
        "PRON": "это",
        "AUX": "бы",
    }.items()
    for form in forms.split()
}
_BY_LEMMA = {"быть": "AUX", "который": "PRON", "один": "NUM"}
_SYMBOLS = frozenset("%+₽$€№&")
_CYRILLIC_WORD = re.compile(r"[\d-]*[а-яё][а-яё\d-]*")


class PymorphyTagger:
    reads_context = False

    def __init__(self, mapping: int) -> None:
        self._mapping = mapping
        self._analyzer = russian_dictionary()
        self._read_cached = lru_cache(maxsize=300_000)(self._read_lowered)

    def read(self, words: Sequence[str]) -> list[Parse]:
        return list(map(self._read_word, words))

    def _read_word(self, word: str) -> Parse:
        """Parses a word in any case. It is a proper name only if it has a capital."""
        lemma, part, features = self._read_cached(word.lower())
        if part == "PROPN":
            return (lemma.capitalize(), part, features) if word[0].isupper() else (lemma, "NOUN", features)
        return lemma, part, features

    def _read_lowered(self, word: str) -> Parse:
        # pymorphy3 raises on letters that have no Unicode name, and has nothing to say of other scripts.
        if not _CYRILLIC_WORD.fullmatch(word):
            if word[0].isdigit():
                part = "NUM"
            elif word[0].isalpha():
                part = "X"
            elif word in _SYMBOLS:
                part = "SYM"
            else:
                part = "PUNCT"
            return word, part, "_"
        if word in _BY_FORM:
            return *_BY_FORM[word], "_"
        _, tag, lemma, *_ = self._analyzer.parse(word)[0]
        part, features = _universal(tag.grammemes)
        if self._mapping > 1 and lemma.endswith("ие") and word.startswith(f"{lemma[:-2]}ь"):
            lemma = f"{lemma[:-2]}ье"  # OpenCorpora files счастье under счастие
        return lemma, _BY_LEMMA.get(lemma, part), features


@lru_cache(maxsize=8192)
def _universal(grammemes: frozenset[str]) -> tuple[str, str]:
    """Maps OpenCorpora's grammemes to UD's part of speech and features."""
    part = next((_PARTS[grammeme] for grammeme in grammemes if grammeme in _PARTS), "X")
    if part == "NOUN" and grammemes & _PROPER:
        part = "PROPN"
    elif part == "ADJ" and "Apro" in grammemes:
        part = "DET"
    elif part == "SCONJ" and "Prnt" in grammemes:
        part = "ADV"
    features = dict(_FEATURES[grammeme].split("=") for grammeme in sorted(grammemes) if grammeme in _FEATURES)
    if "PRED" in grammemes:  # можно: an adverb has no tense
        features.pop("Tense", None)
    return part, format_features(features)
