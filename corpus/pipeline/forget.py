"""Erasing tweets for good, and banning them from coming back."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from corpus.errors import CorpusError
from corpus.pipeline.copies import Name, marks_left_by, post_names
from corpus.pipeline.indexing import update_index
from corpus.pipeline.labellers import current_cues
from corpus.pipeline.withdrawal import Covered, copies_of, named_tweets, noticed, settle, with_aliases
from corpus.readers.records import DELETIONS
from corpus.store import Store
from corpus.store.records import BATCH, ERASED
from corpus.terms.documents import quick_terms
from corpus.terms.token_table import PACKED
from corpus.text.folding import fold

UNFINISHED = (
    "the rows are gone, but an open query or transaction still holds their old bytes. "
    "When it has ended, run: corpus db prune"
)
_REMOVED = "[forgotten]"
_ESCAPE = re.compile(r"\\u([\da-fA-F]{4})|\\[nrt]")
_WORD = re.compile(r"\w+")
_PHRASE = 4  # words in a row that show a broken line to hold a text


@dataclass(frozen=True)
class ErasurePlan:
    """What a request to forget would take."""

    names: Mapping[Name, Name]  # with aliases, each leading to the name that was given
    tweets: Mapping[int, Covered]
    same_text: int  # other tweets that say the same, and stay
    snapshots: list[str]
    experiments: list[int]  # that trained on any of the tweets
    models: list[str]

    @property
    def unmatched(self) -> list[Name]:
        causes = {one.cause for one in self.tweets.values()}
        causes.update(name for one in self.tweets.values() for name in post_names(one.tweet))
        return [name for name in dict.fromkeys(self.names.values()) if name not in causes]


def plan_erasure(store: Store, given: Sequence[Name], deletions_too: bool) -> ErasurePlan:
    with store.reading():
        deleted = [name for name, reason in noticed(store).items() if reason in DELETIONS] if deletions_too else []
        names = with_aliases(store, [*given, *deleted])
        named = named_tweets(store, names)
        return _with_consequences(store, names, named | copies_of(store, named, names))


def _with_consequences(store: Store, names: Mapping[Name, Name], tweets: Mapping[int, Covered]) -> ErasurePlan:
    texts = {one.tweet.text for one in tweets.values() if one.relation == "named"}
    same_text = sum(row not in tweets for (row,) in store.tweets.with_value("text", texts, "id"))
    experiments = [
        experiment
        for experiment, trained_on in (store.results.training_sets() if tweets else ())
        if np.isin(np.frombuffer(trained_on, PACKED), list(tweets)).any()
    ]
    models = [name for name, experiment in store.results.models().items() if experiment in experiments]
    return ErasurePlan(names, tweets, same_text, store.erasure.snapshots_holding(tweets), experiments, models)


def erase(store: Store, erasure: ErasurePlan, ban_unmatched: Collection[Name] = ()) -> None:
    """Hold the writer's lock since the plan was made."""
    unbanned = set(erasure.unmatched).difference(ban_unmatched)
    names = {name: cause for name, cause in erasure.names.items() if cause not in unbanned}
    with store.transaction():
        store.notices.ban((name.mark, cause.mark) for name, cause in names.items())
        _erase(store, erasure, list(erasure.tweets.values()), names)
    _finish(store, bool(erasure.tweets))


def forget_copies(store: Store, banned: Sequence[Covered]) -> None:
    """For when a banned tweet's text is first seen after its copies were stored."""
    copies = copies_of(store, {-place: one for place, one in enumerate(banned)}, {})
    with store.transaction():
        _erase(store, _with_consequences(store, {}, copies), [*banned, *copies.values()], {})
    if copies:
        store.say(f"Erased {len(copies):,} copies of tweets that were forgotten earlier.")
    _finish(store, bool(copies))


def lift_bans(store: Store, names: Sequence[Name]) -> None:
    if not names:
        raise CorpusError("say which ban to lift: tweet ids, --author or --author-id.")
    with store.transaction():
        if unknown := [name for name in names if not store.notices.bans_of([name.mark])]:
            raise CorpusError(f"{unknown[0].value} is not banned. Nothing was changed.")
        for name in names:
            store.notices.lift(name.mark)


def _erase(store: Store, erasure: ErasurePlan, remembered: Sequence[Covered], names: Collection[Name]) -> None:
    # A copy's own text may be anyone's, so only its digest and id are remembered.
    for one in remembered:
        is_own = one.relation in ("named", "version")
        marks = (
            marks_left_by(one.tweet) if is_own else [one.tweet.digest, *(name.mark for name in post_names(one.tweet))]
        )
        store.notices.ban((mark, one.cause.mark) for mark in marks)
    if not erasure.tweets:
        return
    tweets = [one.tweet for one in erasure.tweets.values()]
    store.erasure.erase(sorted(erasure.tweets))
    store.notices.withdraw(dict.fromkeys(erasure.tweets, ERASED))
    store.results.drop_learnt_words(erasure.experiments)
    _erase_vectors(store, [tweet.text for tweet in tweets])
    words = {name.value for name in names} | {tweet.post_id for tweet in tweets if tweet.post_id}
    _erase_lines(store, [one.tweet.text for one in remembered], words)
    store.erasure.rewrite_settings(lambda settings: _without(settings, words))
    authors = [one.tweet for one in erasure.tweets.values() if one.relation == "named" and one.cause.kind != "tweet"]
    if authors:
        handles = {one.author for one in authors if one.author}
        store.erasure.erase_references(handles, {one.author_id for one in authors if one.author_id})
    if store.tweets.progress("search")[0]:
        store.search.clear()
        store.tweets.save_progress("search", 0, "wanted")


def _finish(store: Store, was_erased: bool) -> None:
    settle(store)
    if store.tweets.progress("search")[1]:
        update_index(store)
    if was_erased and not store.erasure.compact():
        store.say(f"Not finished: {UNFINISHED}")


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
        signs |= phrases(words, min(len(words), _PHRASE)) - {""}
    holding = []
    for row, raw in lines:
        words = _WORD.findall(fold(_ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", raw)))
        if any(not signs.isdisjoint(phrases(words, length + 1)) for length in range(_PHRASE)):
            holding.append(row)
    store.erasure.erase_lines(holding)


def _erase_vectors(store: Store, texts: Sequence[str]) -> None:
    """Delete the trained vectors of words that no remaining tweet has."""
    scanner, last = current_cues(store).scanner, store.tweets.last_id()
    for stored in store.vectors.sets().values():
        if "tweets" not in stored.settings:  # loaded from a file
            continue
        unit = stored.settings["unit"]
        lost = store.vectors.known(stored.id, {term for text in texts for term in quick_terms(text, scanner, unit)})
        for start in range(0, last, BATCH):
            for (text,) in store.tweets.between(start, start + BATCH, "text") if lost else ():
                lost.difference_update(quick_terms(text, scanner, unit))
        store.vectors.remove(stored.id, lost)
