"""Label columns as people fill them in."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import chain

from corpus.classes import is_sentiment
from corpus.errors import CorpusError
from corpus.options import ReadOptions
from corpus.readers.values import cell_text, is_missing
from corpus.scheme import MIXED, NEGATIVE, NEUTRAL, POSITIVE

SIGNS = {"1": POSITIVE, "0": NEUTRAL, "-1": NEGATIVE}

_WORDS = {
    POSITIVE: r"pos(?:itiv[e]?)?|good|\+|поз|пол|полож|позитив(?:н\w*)?|положительн\w*|хорош\w*",
    NEGATIVE: r"neg(?:ativ[e]?)?|bad|нег|отр|отриц|негатив(?:н\w*)?|отрицательн\w*|плох\w*",
    NEUTRAL: r"neu(?:t|tr|tral)?|neautral|нейтр(?:ал(?:ьн\w*)?)?",
    MIXED: r"mix(?:ed)?|смешанн\w*|\+-|positive/negative",
}
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?")
# A list that a table holds as text: ['Positive'], or Label Studio's {"choices": ["Positive", "Irony"]}.
_PRINTED_LIST = re.compile(r'(?:\{"choices": ?)?\[([^\[\]{}]*)\]\}?')
_TRUTH = {"true": "1", "yes": "1", "да": "1", "истина": "1", "false": "0", "no": "0", "нет": "0", "ложь": "0"}


def class_named(word: str) -> str | None:
    """The class that a word names, in English or Russian, if any."""
    return next((label for label, words in _WORDS.items() if re.fullmatch(words, word.casefold().rstrip("."))), None)


def label_key(cell: object) -> str:
    """Gives one spelling to the ways of writing a label, for looking it up.

    >>> label_key(" +1,0 "), label_key(True), label_key("Негатив")
    ('1', '1', 'негатив')
    """
    key = cell_text(cell).strip().casefold().replace("−", "-").removeprefix("__label__")
    return cell_text(float(key.replace(",", "."))) if _NUMBER.fullmatch(key) else _TRUTH.get(key, key)


def labels_in(cell: object) -> list[object]:
    """Splits a cell that may hold several labels. doccano's CSV joins them with #.

    >>> labels_in(["a"]), labels_in("['a', 'b']"), labels_in("a#b"), labels_in("#N/A")
    (['a'], ['a', 'b'], ['a', 'b'], ['#N/A'])
    """
    if isinstance(cell, list):
        return cell
    if not isinstance(cell, str):
        return [cell]
    if printed := _PRINTED_LIST.fullmatch(cell.strip()):
        return [label.strip("'\" ") for label in printed[1].split(",") if label.strip()]
    return list(cell.split("#")) if "#" in cell.strip()[1:-1] else [cell]


def parse_label(cell: object, meanings: Mapping[str, str]) -> str | None:
    """Reads a cell's label. Of several, the classes count, and those that disagree are mixed.

    >>> parse_label(["Спорт", "Positive"], {}), parse_label(["pos", "neg"], {}), parse_label([], {})
    ('positive', 'mixed', None)
    """
    parts = [cell] if label_key(cell) in meanings else labels_in(cell)
    labels = {label for part in parts if (label := _one_label(part, meanings))}
    own = {label for label in labels if meanings.get(label_key(label)) == label}  # see `given_meanings`
    classes = labels & _WORDS.keys() if is_sentiment(own) else own
    if len(classes) > 1:
        return MIXED
    return "#".join(sorted(classes or labels)) or None


def _one_label(cell: object, meanings: Mapping[str, str]) -> str | None:
    if isinstance(cell, list | dict):
        raise ValueError("not a label")
    key = label_key(cell)
    if key in meanings:
        return meanings[key] or None
    if is_missing(cell):
        return None
    if _NUMBER.fullmatch(key) or len(key) > 40:
        raise ValueError("not a label, unless --label-map says so")
    return class_named(key) or key


def _is_plain(cell: object) -> bool:
    return not is_missing(cell) and not isinstance(cell, list | dict)


def given_meanings(options: ReadOptions) -> dict[str, str]:
    """What --label-map and --classes say, by `label_key`. A class of the user's own is taken for no other word."""
    own = {} if is_sentiment(options.classes) else {label_key(name): name for name in options.classes}
    return own | {label_key(key): label_named_among(label, options.classes) for key, label in options.label_map.items()}


def label_named_among(word: str, classes: Collection[str]) -> str:
    """The label that a word stands for where these are the classes. An unknown word stands for itself."""
    key = word.strip().casefold()
    if is_sentiment(classes):
        return class_named(key) or key
    return next((name for name in classes if label_key(name) == label_key(key)), None) or class_named(key) or key


def label_meanings(column: str, cells: Iterable[object], options: ReadOptions) -> dict[str, str]:
    """Works out what the numbers in a label column mean, or raises an error that asks for --label-map."""
    if given := given_meanings(options):
        return given
    keys = {label_key(cell) for cell in chain.from_iterable(map(labels_in, cells)) if _is_plain(cell)}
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
