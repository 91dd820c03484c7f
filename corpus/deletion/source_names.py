"""Files, queries and collections that are named for an author who is forgotten."""

import re
from collections.abc import Collection
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

from corpus.runtime.digests import digest
from corpus.scheme import UNKNOWN
from corpus.store import Store

STAND_IN = "forgotten-"
_MOST_PIECES = 5  # of a handle, between its dots, hyphens and underscores


class Renaming(NamedTuple):
    """New names by old."""

    sources: dict[str, str]
    collections: dict[str, str]


def renamed(name: str, authors: Collection[str], loosely: bool = False) -> str:
    """Replaces the authors' names in the last part of a path. `loosely`, they may be in any part, and beside _ or -.

    >>> renamed("kot/kot_2020/Kot.csv", ["kot"]), renamed("kot_2020.csv", ["kot"], loosely=True)
    ('kot/kot_2020/forgotten-db52.csv', 'forgotten-db52_2020.csv')
    """
    if loosely:
        start = 0
        letter = r"[^\W_]"
    else:
        start = len(name) - len(PureWindowsPath(name).name)  # a Windows path knows both kinds of slashes
        letter = r"[\w-]"
    folder = name[:start]
    rest = name[start:]
    for author in sorted(authors, key=len, reverse=True):
        # Two forgotten authors' collections must not become one.
        stand_in = f"{STAND_IN}{digest(author.lower()) % 2**16:04x}"
        rest = re.sub(rf"(?<!{letter}){re.escape(author)}(?!{letter})", stand_in, rest, flags=re.IGNORECASE)
    return folder + rest


def possible_handles(name: str) -> set[str]:
    """Returns every part of a name that may be a handle, in lower case.

    >>> sorted(possible_handles("Kot_1.csv"))
    ['1', '1.csv', 'csv', 'kot', 'kot_1', 'kot_1.csv']
    """
    name = name.lower()
    pieces = list(re.finditer(r"[^\W_]+", name))
    handles = set()
    for index, first in enumerate(pieces):
        for last in pieces[index : index + _MOST_PIECES]:
            handles.add(name[first.start() : last.end()])
    return handles


def rename_sources(store: Store, erased: Collection[int], handles: dict[str, str], spellings: set[str]) -> Renaming:
    """Renames the sources and collections that are named for the authors of the erased tweets.

    A source that held their tweets loses any of their `spellings`, display names too. Another loses only a whole
    handle, and only if it is not another platform's: `handles` gives each handle's platform.
    """
    holding = store.sources.holding(erased)

    def new_name(name: str, sources: Collection[int]) -> str:
        if not holding.isdisjoint(sources):
            return renamed(name, spellings, loosely=True)
        if renamed(name, handles) == name:
            return name
        platforms = store.sources.platforms_in(sources)
        fitting = [handle for handle, platform in handles.items() if not platforms or platforms & {platform, UNKNOWN}]
        return renamed(name, fitting)

    renaming = Renaming({}, {})
    for source in store.sources.all():
        name = new_name(source.name, [source.id])
        if name != source.name:
            renaming.sources[source.name] = name
            store.sources.rename(source.id, name, lambda text: renamed(text, spellings, loosely=True))
    for collection, sources in store.sources.collections().items():
        name = new_name(collection, sources)
        if name != collection:
            renaming.collections[collection] = name
            store.sources.rename_collection(collection, name)
    return renaming


def with_new_names(settings: Any, renaming: Renaming, key: str = "") -> Any:
    """Returns a recipe or a configuration with the new names in its lists of sources and collections."""
    if isinstance(settings, dict):
        return {name: with_new_names(value, renaming, name) for name, value in settings.items()}
    if isinstance(settings, list):
        return [with_new_names(value, renaming, key) for value in settings]
    if key == "sources":
        return renaming.sources.get(settings, settings)
    if key in ("collections", "unlabelled"):
        return renaming.collections.get(settings, settings)
    return settings
