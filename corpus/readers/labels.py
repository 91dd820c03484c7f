"""Label columns as people fill them in."""

import re
from collections.abc import Iterable, Mapping

from corpus.classes import MIXED, NEGATIVE, NEUTRAL, POSITIVE
from corpus.errors import CorpusError
from corpus.readers.values import is_missing, spell

SIGNS = {"1": POSITIVE, "0": NEUTRAL, "-1": NEGATIVE}

_WORDS = {
    POSITIVE: r"pos(?:itiv[e]?)?|good|\+|поз|пол|полож|позитив(?:н\w*)?|положительн\w*|хорош\w*",
    NEGATIVE: r"neg(?:ativ[e]?)?|bad|нег|отр|отриц|негатив(?:н\w*)?|отрицательн\w*|плох\w*",
    NEUTRAL: r"neu(?:t|tr|tral)?|neautral|нейтр(?:ал(?:ьн\w*)?)?",
    MIXED: r"mix(?:ed)?|смешанн\w*|\+-|positive/negative",
}
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?")
_TRUTH = {"true": "1", "yes": "1", "да": "1", "истина": "1", "false": "0", "no": "0", "нет": "0", "ложь": "0"}


def class_named(word: str) -> str | None:
    return next((label for label, words in _WORDS.items() if re.fullmatch(words, word.casefold().rstrip("."))), None)


def label_key(cell: object) -> str:
    """
    >>> label_key(" +1,0 "), label_key(True), label_key("Негатив")
    ('1', '1', 'негатив')
    """
    key = spell(cell).strip().casefold().replace("−", "-")
    return spell(float(key.replace(",", "."))) if _NUMBER.fullmatch(key) else _TRUTH.get(key, key)


def parse_label(cell: object, meanings: Mapping[str, str]) -> str | None:
    key = label_key(cell)
    if key in meanings:
        return meanings[key] or None
    if is_missing(cell):
        return None
    if _NUMBER.fullmatch(key) or len(key) > 40:
        raise ValueError("not a label")
    return class_named(key) or key


def given_meanings(label_map: Mapping[str, str]) -> dict[str, str]:
    return {label_key(key): class_named(label.strip()) or label.strip().casefold() for key, label in label_map.items()}


def label_meanings(column: str, cells: Iterable[object], label_map: Mapping[str, str]) -> dict[str, str]:
    """What the numbers in a label column mean, where that is certain."""
    if label_map:
        return given_meanings(label_map)
    keys = {label_key(cell) for cell in cells if not is_missing(cell)}
    numbers = {key for key in keys if _NUMBER.fullmatch(key)}
    named = class_named(re.sub(r"(?i)^is[ _]?", "", column.strip()))
    if named in (POSITIVE, NEGATIVE) and "-1" not in numbers:
        return {"1": named, "0": NEGATIVE if named == POSITIVE else POSITIVE}
    if "-1" in numbers and numbers <= SIGNS.keys():
        return dict(SIGNS)
    if not numbers or any(map(class_named, keys)):  # a stray number among words is one bad row
        return {"-": NEGATIVE} if "+" in keys else {}
    if numbers <= {"0", "1"}:
        raise CorpusError(
            f"the column {column!r} holds only 0 and 1, so 0 could mean neutral or negative.\n"
            "Say which: --label-map 0=negative,1=positive"
        )
    seen = sorted(numbers, key=float)[:6]
    raise CorpusError(
        f"the column {column!r} holds numbers ({', '.join(seen)}) that could mean any class.\n"
        f"Say which: --label-map {','.join(f'{key}=LABEL' for key in seen)}"
    )
