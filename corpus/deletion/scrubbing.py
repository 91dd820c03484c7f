"""Taking what is forgotten out of the rest of the database: vectors, rejects, settings, other tweets and names."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from corpus.deletion.matching import as_numbers, values_of_kind
from corpus.deletion.source_names import rename_sources, renamed, with_new_names
from corpus.deletion.traces import TweetReferences, changes_to_remove, possible_traces
from corpus.identity.names import HANDLE, USER, Name
from corpus.identity.tweets import TweetIdentity
from corpus.readers.scopes import is_local
from corpus.scheme import UNKNOWN
from corpus.store import Store
from corpus.store.records import BATCH
from corpus.terms.documents import quick_terms
from corpus.text.folding import fold, unescaped

_REMOVED = "[forgotten]"
_WORD = re.compile(r"\w+")
_QUOTED_TEXT = re.compile(r"(?<=')[^']*(?=')")
_LONG_NUMBER = re.compile(r"\d{6,}")  # too long to be a threshold
_WORDS_IN_A_ROW = 4  # that show a broken line to hold a text
_LONGEST_COUNTER = 4  # a short number in a file's name is more likely a year or a part than an id


def scrub_vectors(store: Store, erased_texts: Sequence[str]) -> None:
    """Deletes the trained vectors of these texts' words, where no remaining tweet has the word."""
    scanner = store.labels.cues().scanner
    last_id = store.tweets.last_id()
    for vector_set in store.vectors.sets().values():
        if "tweets" not in vector_set.settings:  # loaded from a file
            continue
        unit = vector_set.settings["unit"]
        erased_terms = set().union(*quick_terms(erased_texts, scanner, unit))
        unused = store.vectors.known(vector_set.id, erased_terms)
        for start in range(0, last_id, BATCH):
            if not unused:
                break
            texts = [text for (text,) in store.tweets.between(start, start + BATCH, "text")]
            unused.difference_update(*quick_terms(texts, scanner, unit))
        store.vectors.remove(vector_set.id, unused)


def scrub_rejects(store: Store, texts: Sequence[str], identifiers: Collection[str]) -> None:
    """Clears the raw lines of the rejects that hold one of the ids or authors, or a part of one of the texts."""
    lines = store.erasure.reject_lines()
    if not lines:
        return
    # A line is compared by its words, so anna.k and 1001/7 are two words each.
    forgotten = {" ".join(_WORD.findall(fold(identifier))) for identifier in identifiers} - {""}
    for text in texts:
        if words := _WORD.findall(fold(text)):
            forgotten |= _phrases(words, min(len(words), _WORDS_IN_A_ROW))
    lengths = {phrase.count(" ") + 1 for phrase in forgotten}
    store.erasure.erase_lines([row for row, line in lines if _holds_any(line, forgotten, lengths)])


def _phrases(words: Sequence[str], length: int) -> set[str]:
    return {" ".join(words[start : start + length]) for start in range(len(words) - length + 1)}


def _holds_any(line: str, phrases: set[str], lengths: set[int]) -> bool:
    words = _WORD.findall(fold(unescaped(line)))
    return any(not phrases.isdisjoint(_phrases(words, length)) for length in lengths)


def scrub_settings(store: Store, identifiers: Collection[str]) -> None:
    """Takes these ids and authors out of recipes and configurations, where a user may have written them."""
    store.erasure.rewrite_settings(lambda settings: _settings_without(settings, identifiers))


def _settings_without(settings: Any, identifiers: Collection[str], key: str = "") -> Any:
    """Returns the settings with the identifiers gone from conditions and from lists of news accounts."""
    if isinstance(settings, dict):
        return {name: _settings_without(value, identifiers, name) for name, value in settings.items()}
    if isinstance(settings, list):
        if key == "news_accounts":
            settings = [account for account in settings if account not in identifiers]
        return [_settings_without(value, identifiers, key) for value in settings]
    if isinstance(settings, str) and key.endswith("where"):
        return _condition_without(settings, identifiers)
    return settings


def _condition_without(condition: str, identifiers: Collection[str]) -> str:
    def replacement(literal: re.Match[str]) -> str:
        return _REMOVED if literal[0].strip("%@").lower() in identifiers else literal[0]

    return _LONG_NUMBER.sub(replacement, _QUOTED_TEXT.sub(replacement, condition))


def scrub_traces(store: Store, people: Sequence[Name], banned_keys: set[int]) -> None:
    """Changes other people's tweets so that they no longer quote what is banned, or say that they answer it."""
    keys = banned_keys | {name.tombstone_key for name in people}
    handles = store.erasure.referred_handles(set(values_of_kind(HANDLE, people)))
    user_ids = as_numbers(values_of_kind(USER, people))
    for row, snapshot, *cells in store.erasure.referring(TweetReferences._fields, handles, user_ids):
        tweet = TweetReferences(*cells)
        if changes := changes_to_remove(tweet, possible_traces(tweet), keys):
            store.erasure.change_referring(row, snapshot, changes)


def scrub_source_names(store: Store, authors_tweets: Mapping[int, TweetIdentity], people: Sequence[Name]) -> None:
    """Renames the sources and collections that are named for these people, and says which other names stay."""
    # Where a handle is both a platform's and a table's, the platform's comes last and stays.
    tables_first = sorted(people, key=lambda name: name.platform != UNKNOWN)
    handles = {name.value: name.platform for name in tables_first if name.kind == HANDLE}
    ids = {name.value for name in people if not is_local(name.value) and len(name.value) > _LONGEST_COUNTER}
    spellings = {*handles, *ids, *(tweet.author for tweet in authors_tweets.values() if tweet.author)}

    renaming = rename_sources(store, authors_tweets, handles, spellings)
    if renaming.sources or renaming.collections:
        store.erasure.rewrite_settings(lambda settings: with_new_names(settings, renaming))
        new_names = ", ".join([*renaming.sources.values(), *renaming.collections.values()])
        store.say(f"Renamed the sources and collections that were named for these authors: {new_names}.")
    _say_which_names_stay(store, handles)


def _say_which_names_stay(store: Store, handles: Collection[str]) -> None:
    names = [snapshot.name for snapshot in store.snapshots.all()]
    names += store.labels.labellers()
    names += store.models.all()
    staying = [name for name in names if renamed(name, handles, loosely=True) != name]
    if staying:
        store.say(
            f"These snapshots, labellers or models are named for them too, and keep their names: {', '.join(staying)}."
        )
