"""Erasing tweets for good, and banning them from coming back."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from corpus.deletion.source_names import rename_sources, renamed, with_new_names
from corpus.deletion.traces import Referring, possible_traces, removed
from corpus.deletion.withdrawal import Match, Noticed, apply_notices, as_numbers, copies_of, named_tweets, with_aliases
from corpus.errors import CorpusError, FatalError
from corpus.identity.posts import HANDLE, NAMED_USER, POST, USER, Identified, Name, author_names, post_names
from corpus.identity.training_records import trained_on_any
from corpus.readers.records import DELETIONS
from corpus.readers.scopes import is_local
from corpus.scheme import UNKNOWN
from corpus.search.index import update_index
from corpus.store import Store
from corpus.store.records import BATCH, ERASED
from corpus.terms.documents import quick_terms
from corpus.text.folding import fold, unescaped

_REMOVED = "[forgotten]"
_WORD = re.compile(r"\w+")
_LONGEST_COUNTER = 4
_WORDS_IN_A_ROW = 4  # that show a broken line to hold a text


@dataclass(frozen=True)
class ErasurePlan:
    """What a request to forget would take."""

    names: Mapping[Name, Name]  # with aliases, each leading to the name that was given
    tweets: Mapping[int, Match]
    same_text: int  # other tweets that say the same, and stay
    snapshots: list[str]
    experiments: list[int]  # that trained on any of the tweets
    models: list[str]

    @property
    def by_named_authors(self) -> dict[int, Identified]:
        return {
            row: one.tweet for row, one in self.tweets.items() if one.relation == "named" and one.cause.kind != POST
        }

    @property
    def unmatched(self) -> list[Name]:
        causes = {one.cause for one in self.tweets.values()}
        causes.update(name for one in self.tweets.values() for name in post_names(one.tweet))
        return [name for name in dict.fromkeys(self.names.values()) if name not in causes]


def plan_erasure(store: Store, given: Mapping[Name, Name], deletions_too: bool) -> ErasurePlan:
    with store.reading():
        names, named = _deleted(store) if deletions_too else ({}, {})
        names |= (asked := with_aliases(store, given))
        named |= named_tweets(store, asked)
        return _with_consequences(store, names, named | copies_of(store, named, names))


def _deleted(store: Store) -> tuple[dict[Name, Name], dict[int, Match]]:
    """The names to ban and the tweets to erase for the notices of deletion. A name that is in use again is spared."""
    noticed = Noticed(notice for notice in store.notices.in_force() if notice.reason in DELETIONS)
    names = with_aliases(store, noticed.names)
    named = named_tweets(store, names)
    spared = [named.pop(row).tweet for row in list(named) if not noticed.reason_for(named[row])]
    in_use = {name for tweet in spared for name in (*post_names(tweet), *author_names(tweet))}
    return {name: cause for name, cause in names.items() if name not in in_use}, named


def _with_consequences(store: Store, names: Mapping[Name, Name], tweets: Mapping[int, Match]) -> ErasurePlan:
    texts = {one.tweet.text for one in tweets.values() if one.relation == "named"}
    same_text = sum(row not in tweets for (row,) in store.tweets.with_value("text", texts, "id"))
    experiments = trained_on_any(store, list(tweets))
    models = [name for name, kept in store.models.all().items() if kept.experiment in experiments]
    return ErasurePlan(names, tweets, same_text, store.erasure.snapshots_holding(tweets), experiments, models)


def erase(store: Store, erasure: ErasurePlan, ban_unmatched: Collection[Name] = ()) -> None:
    """Hold the writer's lock since the plan was made."""
    unbanned = set(erasure.unmatched).difference(ban_unmatched)
    names = {name: cause for name, cause in erasure.names.items() if cause not in unbanned}
    with store.transaction():
        _erase(store, erasure, list(erasure.tweets.values()), names, even_if_none=bool(ban_unmatched))
    finish_if_begun(store)


def forget_copies(store: Store, banned: Sequence[Match]) -> None:
    """For when a banned tweet's text is first seen after its copies were stored."""
    copies = copies_of(store, {-place: one for place, one in enumerate(banned)}, {})
    with store.transaction():
        _erase(store, _with_consequences(store, {}, copies), [*banned, *copies.values()], {})
    if copies:
        store.say(f"Erased {len(copies):,} copies of tweets that were forgotten earlier.")
    finish_if_begun(store)


def lift_bans(store: Store, names: Mapping[Name, Name]) -> None:
    if not names:
        raise CorpusError("say which ban to lift: tweet ids, --author or --author-id.")
    with store.transaction():
        if unknown := [name for name in names.values() if not store.notices.bans_of([name.mark])]:
            raise CorpusError(f"{unknown[0].value} is not banned. Nothing was changed.")
        for name in names.values():
            store.notices.lift(name.mark)


def _erase(
    store: Store,
    erasure: ErasurePlan,
    remembered: Sequence[Match],
    names: Mapping[Name, Name],
    even_if_none: bool = False,
) -> None:
    """`even_if_none` of an author's own tweets is stored, others may quote them."""
    bans = [(name.mark, cause.mark) for name, cause in names.items()]
    bans += [(mark, one.cause.mark) for one in remembered for mark in one.marks()]
    store.notices.ban(bans)
    if not (erasure.tweets or even_if_none):
        return
    tweets = [one.tweet for one in erasure.tweets.values()]
    store.erasure.begin()
    store.erasure.erase(sorted(erasure.tweets))
    store.notices.withdraw(dict.fromkeys(erasure.tweets, ERASED))
    store.results.drop_learnt_words(erasure.experiments)
    _erase_vectors(store, [tweet.text for tweet in tweets])

    words = {name.value for name in names} | {tweet.post_id for tweet in tweets if tweet.post_id}
    _erase_lines(store, [one.tweet.text for one in remembered], words)
    theirs = erasure.by_named_authors
    words |= {str(name).lower() for tweet in theirs.values() for name in (tweet.author, tweet.author_id) if name}
    store.erasure.rewrite_settings(lambda settings: _without(settings, words))
    people = _people_among(names)
    _erase_traces(store, people, {mark for mark, _ in bans})
    _rename_sources(store, theirs, people)
    if store.tweets.progress("search")[0]:
        store.search.clear()
        store.tweets.save_progress("search", 0, "wanted")


def _people_among(names: Collection[Name]) -> list[Name]:
    """A table's name for one of its accounts counts as a handle here, though it is not banned."""
    people = [name for name in names if name.kind in (USER, HANDLE)]
    return people + [Name(HANDLE, name.value.partition(" ")[2], UNKNOWN) for name in names if name.kind == NAMED_USER]


def _erase_traces(store: Store, people: Sequence[Name], marks: set[int]) -> None:
    """Other people's tweets stay, but no longer quote these authors or say that they answer them."""
    marks = marks | {name.mark for name in people}
    handles = store.erasure.referred_handles({name.value for name in people if name.kind == HANDLE})
    numbers = as_numbers(name.value for name in people if name.kind == USER)
    for row, snapshot, *cells in store.erasure.referring(Referring._fields, handles, numbers):
        tweet = Referring(*cells)
        if changes := removed(tweet, possible_traces(tweet), marks):
            store.erasure.change_referring(row, snapshot, changes)


def _rename_sources(store: Store, theirs: Mapping[int, Identified], people: Sequence[Name]) -> None:
    # Where a handle is both a platform's and a table's, the platform's comes last and stays.
    in_order = sorted(people, key=lambda name: name.platform != UNKNOWN)
    handles = {name.value: name.platform for name in in_order if name.kind == HANDLE}
    # A short number in a file's name is more likely a year or a part.
    ids = {name.value for name in people if not is_local(name.value) and len(name.value) > _LONGEST_COUNTER}
    spellings = {*handles, *ids, *(tweet.author for tweet in theirs.values() if tweet.author)}
    renaming = rename_sources(store, theirs, handles, spellings)
    if renaming.sources or renaming.collections:
        store.erasure.rewrite_settings(lambda settings: with_new_names(settings, renaming))
        new_names = ", ".join([*renaming.sources.values(), *renaming.collections.values()])
        store.say(f"Renamed the sources and collections that were named for these authors: {new_names}.")
    chosen = [
        *(snapshot.name for snapshot in store.snapshots.all()),
        *store.labels.labellers(),
        *store.models.all(),
    ]
    if staying := [name for name in chosen if renamed(name, handles, loosely=True) != name]:
        store.say(
            f"These snapshots, labellers or models are named for them too, and keep their names: {', '.join(staying)}."
        )


def finish_if_begun(store: Store) -> bool:
    """Finishes an erasure whose rows are gone, this run's or one that was cut short. Returns whether there was one."""
    if not store.erasure.is_unfinished():
        return False
    try:
        obstacle = finish_erasure(store)
    except FatalError as error:
        cause = str(error).partition(". What was stored")[0]
        raise FatalError(
            f"{cause}. The tweets are erased, but their bytes may be left in the database's files. "
            "That is recorded: run the same command again, or corpus db prune."
        ) from None
    if obstacle:
        store.say(f"Not finished: the rows are gone, but {obstacle}")
    return True


def finish_erasure(store: Store) -> str | None:
    """Renews what was counted from the erased rows, and rewrites the files. Returns any obstacle to that."""
    with store.writing():
        apply_notices(store)
        if store.tweets.progress("search")[1]:
            update_index(store)
        return store.erasure.compact()


def _without(settings: Any, words: Collection[str], key: str = "") -> Any:
    """Conditions and lists of accounts are where a user writes an author's name or a tweet's id."""
    if isinstance(settings, dict):
        return {name: _without(value, words, name) for name, value in settings.items()}
    if isinstance(settings, list):
        return [_without(one, words, key) for one in settings if key != "news_accounts" or one not in words]
    if not (isinstance(settings, str) and key.endswith("where")):
        return settings
    # Quoted text, or a number too long to be a threshold.
    for pattern in (r"(?<=')[^']*(?=')", r"\d{6,}"):
        settings = re.sub(
            pattern, lambda found: _REMOVED if found[0].strip("%@").lower() in words else found[0], settings
        )
    return settings


def _erase_lines(store: Store, texts: Sequence[str], names: Collection[str]) -> None:
    """Rejected lines that hold one of the ids or authors, or a part of one of the texts."""

    def phrases(words: list[str], length: int) -> set[str]:
        return {" ".join(words[start : start + length]) for start in range(len(words) - length + 1)}

    if not (lines := store.erasure.kept_lines()):
        return
    signs = set(names)
    for words in (_WORD.findall(fold(text)) for text in texts):
        signs |= phrases(words, min(len(words), _WORDS_IN_A_ROW)) - {""}
    holding = []
    for row, raw in lines:
        words = _WORD.findall(fold(unescaped(raw)))
        if any(not signs.isdisjoint(phrases(words, length + 1)) for length in range(_WORDS_IN_A_ROW)):
            holding.append(row)
    store.erasure.erase_lines(holding)


def _erase_vectors(store: Store, texts: Sequence[str]) -> None:
    """Delete the trained vectors of words that no remaining tweet has."""
    scanner = store.labels.cues().scanner
    last = store.tweets.last_id()
    for stored in store.vectors.sets().values():
        if "tweets" not in stored.settings:  # loaded from a file
            continue
        unit = stored.settings["unit"]
        lost = store.vectors.known(stored.id, {term for text in texts for term in quick_terms(text, scanner, unit)})
        for start in range(0, last, BATCH):
            for (text,) in store.tweets.between(start, start + BATCH, "text") if lost else ():
                lost.difference_update(quick_terms(text, scanner, unit))
        store.vectors.remove(stored.id, lost)
