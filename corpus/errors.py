"""Failures that a user can act on."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches


class CorpusError(Exception):
    """Its message names the cause and, where there is one, the remedy."""


class FatalError(CorpusError):
    """The database or the workers failed, so going on to the next file is of no use."""


class NoDatabaseError(CorpusError):
    def __init__(self, location: str) -> None:
        super().__init__(f"there is no database at {location}. Check --db, or start one: corpus build FILE --name NAME")


class KeywordError(CorpusError, TypeError):
    """A keyword argument that the method does not take."""


def check_keywords(given: Iterable[str], known: Collection[str]) -> None:
    for keyword in given:
        if keyword not in known:
            likest = get_close_matches(keyword, known, 1)
            advice = f"Did you mean {likest[0]!r}?" if likest else f"The options are: {', '.join(known)}."
            raise KeywordError(f"there is no option {keyword!r}. {advice}")


def check_choice(what: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        listed = f"Choose from: {', '.join(choices)}." if choices else "There are none yet."
        raise CorpusError(f"there is no {what} {value!r}. {listed}")


def check_name(whose: str, name: str, forbidden: str = "") -> None:
    if not name.strip() or len(name) > 100 or not name.isprintable() or set(name) & set(forbidden):
        besides = f", and none of {' '.join(forbidden)}" if forbidden else ""
        raise CorpusError(f"{whose} name must have 1 to 100 printable characters{besides}.")


def missing_extra(feature: str, extra: str) -> FatalError:
    return FatalError(f'{feature} needs the {extra} extra. In the checkout, run: pip install ".[{extra}]"')


class StaleError(CorpusError):
    """Another answer or ruling has come since the writer looked."""
