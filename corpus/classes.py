"""A labeller's classes: the three of sentiment, or the user's own."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from corpus.errors import CorpusError
from corpus.scheme import CLASSES, DISPUTED, MIXED, SKIP

Classes = tuple[str, ...]

MOST_CLASSES = 30
_KEYS_OF_OWN_CLASSES = "1234567890wertyuiopadfghjkxvbn"  # the rest mean mixed, skip, undo, note, list and quit
_NAME = re.compile(r"\w(?:[\w +-]{0,38}[\w+])?")
# Labels that mean something else, and the columns that stand beside those of the classes.
_TAKEN = (MIXED, SKIP, DISPUTED, "all", "form", "label", "month", "period", "share", "split", "step", "term", "tweets")


def checked_classes(given: Iterable[str]) -> Classes:
    """Brings --classes to the spelling that is stored. It is empty if none are given.

    >>> checked_classes(["Joy, anger", "none"])
    ('joy', 'anger', 'none')
    """
    classes = tuple(name.strip().casefold() for listed in given for name in str(listed).split(","))
    if classes and not 2 <= len(set(classes)) == len(classes) <= MOST_CLASSES:
        raise CorpusError(f"--classes takes 2 to {MOST_CLASSES} names, each once, such as: joy,anger,none")
    for name in classes:
        if name in _TAKEN:
            raise CorpusError(f"{name!r} has a meaning of its own here, so it cannot be a class. Choose another name.")
        if not _NAME.fullmatch(name):
            raise CorpusError(f"a class's name is up to 40 letters, digits, spaces and dashes, unlike {name[:50]!r}.")
    return classes


def is_sentiment(classes: Collection[str]) -> bool:
    return set(classes) <= set(CLASSES)


def classes_in(settings: Mapping[str, Any]) -> Classes:
    """The classes that a labeller's settings name, in the user's order."""
    return tuple(settings.get("classes", CLASSES))


def as_settings(classes: Sequence[str]) -> dict[str, Any]:
    """What `classes_in` reads. The usual classes leave no mark, so that settings and recipes stay as they were."""
    return {} if set(classes) in (set(), set(CLASSES)) else {"classes": list(classes)}


def in_coding_order(classes: Collection[str]) -> Classes:
    """The order that numbers the classes in hashes, arrays and models. How they were typed does not change it."""
    return CLASSES if is_sentiment(classes) else tuple(sorted(set(classes)))


def shared_classes(named: Mapping[str, Collection[str]]) -> Classes:
    """The classes of some labellers, snapshots or models, by name. They must all have the same."""
    (first, classes), *others = ((name, in_coding_order(own)) for name, own in named.items())
    for other, its_classes in others:
        if its_classes != classes:
            raise CorpusError(
                f"{first} and {other} have different classes, so they cannot be used together: "
                f"{', '.join(named[first])} against {', '.join(named[other])}."
            )
    return classes


def check_sentiment(classes: Collection[str], what: str) -> None:
    if not is_sentiment(classes):
        raise CorpusError(f"{what} is only for positive, negative and neutral. The classes here: {', '.join(classes)}.")


def answers_for(classes: Sequence[str]) -> dict[str, str]:
    """What an annotator can answer, by its key. Keys are named by their place, so the Russian layout works too.

    >>> answers_for(["joy", "anger"])
    {'1': 'joy', '2': 'anger', 'm': 'mixed', 's': 'skip'}
    """
    if is_sentiment(classes):
        by_key = {key: label for key, label in zip("pnu", CLASSES, strict=True) if label in classes}
    else:
        by_key = dict(zip(_KEYS_OF_OWN_CLASSES, classes, strict=False))
    return by_key | {"m": MIXED, "s": SKIP}
