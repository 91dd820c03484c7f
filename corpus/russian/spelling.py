"""Words as people write them: stretched, laughing, or unknown to the dictionary."""

import re
from collections.abc import Callable, Mapping

_RUN = re.compile(r"([а-я])(?:-?\1)+")
_STRETCHED = re.compile(r"([а-я])\1\1")
RUSSIAN_WORD = "[а-я]+(?:-[а-я]+)*"
_RUSSIAN = re.compile(RUSSIAN_WORD)
# ха-ха, ахахах, пхаха, хааах; and the same with е or и. The dictionary has few of them.
_LAUGHTER = re.compile(r"(?=.*х[^х]+х)(?:п|б[ув]?|му)?[ах-]+|х+е[хе-]*х[хе-]*|х+и[хи-]*х[хи-]*")


def is_russian_word(word: str) -> bool:
    return _RUSSIAN.fullmatch(word) is not None


def is_laughter(word: str) -> bool:
    """
    >>> [is_laughter(word) for word in ("ахаха", "ха-ха", "пхахах", "хе-хе", "ах", "хата")]
    [True, True, True, True, False, False]
    """
    return "х" in word and _LAUGHTER.fullmatch(word) is not None


def _skeleton(word: str) -> str:
    """What all the spellings of one word share."""
    if is_laughter(word):
        return next((f"~{vowel}" for vowel in "еи" if vowel in word), "~а")
    single = _RUN.sub(r"\1", word)
    return single if len(single) > 1 or single == word else f"{single}~"  # ааа is not а


def usual_spellings(counts: Mapping[str, int], is_known: Callable[[str], bool]) -> dict[str, str]:
    """Gives each odd spelling among these folded words the usual one, and leaves the others out.

    That is the commonest dictionary word with the same letters, runs aside; or else the commonest such spelling.

    >>> counts = {"ура": 1, "урааа": 5, "няшааа": 1, "няшаа": 2, "тонна": 1, "тона": 3}
    >>> usual_spellings(counts, {"ура", "тонна", "тона"}.__contains__)
    {'урааа': 'ура', 'няшааа': 'няшаа'}
    """
    groups: dict[str, list[str]] = {}
    for word in counts:
        if _RUN.search(word) or is_laughter(word):
            groups.setdefault(_skeleton(word), []).append(word)

    usual: dict[str, str] = {}
    for skeleton, words in groups.items():
        if skeleton in counts or (any(map(_STRETCHED.search, words)) and is_known(skeleton)):
            words.append(skeleton)
        known = [word for word in words if is_known(word) and not is_laughter(word) and "~" not in skeleton]
        commonest = max(known or words, key=lambda word: (counts.get(word, 0), -len(word), word))
        usual |= {word: commonest for word in words if word != commonest and word not in known}
    return usual
