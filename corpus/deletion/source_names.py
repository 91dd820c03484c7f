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
    sources: dict[str, str]
    collections: dict[str, str]


def renamed(name: str, authors: Collection[str], loosely: bool = False) -> str:
    """Replaces the authors' names in the last part of a path. `loosely`, they may be in any part, and beside _ or -.

    >>> renamed("kot/kot_2020/Kot.csv", ["kot"]), renamed("kot_2020.csv", ["kot"], loosely=True)
    ('kot/kot_2020/forgotten-db52.csv', 'forgotten-db52_2020.csv')
    """
    start = 0 if loosely else len(name) - len(PureWindowsPath(name).name)  # which knows both kinds of slashes
    folder = name[:start]
    last = name[start:]
    letter = r"[^\W_]" if loosely else r"[\w-]"
    for author in sorted(authors, key=len, reverse=True):
        # Two forgotten authors' collections must not become one.
        stand_in = f"{STAND_IN}{digest(author.lower()) % 2**16:04x}"
        last = re.sub(rf"(?<!{letter}){re.escape(author)}(?!{letter})", stand_in, last, flags=re.IGNORECASE)
    return folder + last


def possible_handles(name: str) -> set[str]:
    """
    >>> sorted(possible_handles("Kot_1.csv"))
    ['1', '1.csv', 'csv', 'kot', 'kot_1', 'kot_1.csv']
    """
    pieces = list(re.finditer(r"[^\W_]+", name := name.lower()))
    return {
        name[first.start() : last.end()] for at, first in enumerate(pieces) for last in pieces[at : at + _MOST_PIECES]
    }


def rename_sources(store: Store, erased: Collection[int], handles: dict[str, str], spellings: set[str]) -> Renaming:
    """Renames those that are named for the authors of the erased tweets. `handles` gives each handle's platform.

    A source that held their tweets loses any of their `spellings`, display names too. Another loses only a whole
    handle, and only if it is not another platform's.
    """
    holding = store.sources.holding(erased)

    def new_name(name: str, sources: Collection[int]) -> str:
        if not holding.isdisjoint(sources):
            return renamed(name, spellings, loosely=True)
        if renamed(name, handles) == name:
            return name
        platforms = store.sources.platforms_in(sources)
        theirs = [handle for handle, platform in handles.items() if not platforms or platforms & {platform, UNKNOWN}]
        return renamed(name, theirs)

    renaming = Renaming({}, {})
    for source in store.sources.all():
        if (name := new_name(source.name, [source.id])) != source.name:
            renaming.sources[source.name] = name
            store.sources.rename(source.id, name, lambda text: renamed(text, spellings, loosely=True))
    for collection, sources in store.sources.collections().items():
        if (name := new_name(collection, sources)) != collection:
            renaming.collections[collection] = name
            store.sources.rename_collection(collection, name)
    return renaming


def with_new_names(settings: Any, renaming: Renaming, key: str = "") -> Any:
    """A recipe or a configuration, whose lists of sources and collections follow the renaming."""
    if isinstance(settings, dict):
        return {name: with_new_names(value, renaming, name) for name, value in settings.items()}
    if isinstance(settings, list):
        return [with_new_names(value, renaming, key) for value in settings]
    new_names = {"sources": renaming.sources, "collections": renaming.collections, "unlabelled": renaming.collections}
    return new_names.get(key, {}).get(settings, settings)
