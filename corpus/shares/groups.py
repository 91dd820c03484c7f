"""Cutting the selected tweets into groups. A tweet may be in several, as with hashtags and topics."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np

from corpus.errors import CorpusError, check_choice
from corpus.runtime.arrays import Ints, Mask, sorted_set
from corpus.scheme import NO_DATE
from corpus.search.hits import find_hits
from corpus.selection import Selection, select
from corpus.store.groups import Groups
from corpus.store.search import Narrowing
from corpus.workspace import Workspace

PERIODS = ("day", "week", "month", "quarter", "year")
KINDS = (*PERIODS, "collection", "platform", "hashtag", "topic")

_EXTRA = "extra."
_NONE = "(none)"
_OTHERS = "(others)"
_MOST_NAMED = 50

Key = tuple[str, ...]  # a group's name, or its two names


def kinds_of_groups(by: Sequence[str], topics: Mapping[str, str]) -> list[str]:
    kinds = [kind.strip() for listed in by for kind in listed.split(",")]
    kinds = [kind if kind.startswith(_EXTRA) else kind.lower() for kind in kinds]
    for kind in kinds:
        if not kind.startswith(_EXTRA):
            check_choice("kind of group", kind, [*KINDS, f"{_EXTRA}FIELD"])
    if "topic" in kinds and not topics:
        raise CorpusError("name each topic and its search, as in: --topic 'ВТБ=втб OR vtb'")
    if not all(name.strip() for name in topics):
        raise CorpusError("a topic needs a name, as in: --topic 'ВТБ=втб OR vtb'")
    kinds = list(dict.fromkeys([*kinds, *(["topic"] if topics else [])]))
    if len(kinds) > 2 or sum(kind in PERIODS for kind in kinds) > 1:
        raise CorpusError("group by two things at most, topics among them, and by one kind of period.")
    return kinds


@dataclass(frozen=True)
class ChosenTweets:
    """The selected tweets, which can be grouped in several ways for one reading of their dates."""

    workspace: Workspace
    is_chosen: Mask  # by `tweets.id`
    topics: Mapping[str, str]

    def grouped_by(self, kinds: Sequence[str]) -> dict[Key, Ints]:
        """Their ids by group. Without a kind, they are all one."""
        if not kinds:
            return {("all",): np.flatnonzero(self.is_chosen)}
        first, *rest = (dict(self._by_one_kind(kind)) for kind in kinds)
        if not rest:
            return {(name,): tweets for name, tweets in first.items()}
        # The kind with fewer groups gets the masks.
        is_swapped = len(first) < len(rest[0])
        many, few = (rest[0], first) if is_swapped else (first, rest[0])
        both: dict[Key, Ints] = {}
        for outer, members in few.items():
            is_member = np.zeros(len(self.is_chosen), bool)
            is_member[members] = True
            for inner, tweets in many.items():
                both[(outer, inner) if is_swapped else (inner, outer)] = tweets[is_member[tweets]]
        return {(one, other): both[one, other] for one in first for other in rest[0] if len(both[one, other])}

    def _by_one_kind(self, kind: str) -> Iterator[tuple[str, Ints]]:
        """Periods and collections come in order, topics as given, and the rest by size. What has none comes last."""
        found = {name: _among(ids, self.is_chosen) for name, ids in self._stored_groups(kind).items() if name}
        names = [name for name, ids in found.items() if len(ids)]
        if kind == "topic":
            for name in found.keys() - names:
                self.workspace.store.say(f"No selected post matches the topic {name}.")
            yield from ((name, found[name]) for name in names)
            return
        names.sort(key=lambda name: (0 if kind in PERIODS else -len(found[name]), name))
        named = names if kind in PERIODS else names[:_MOST_NAMED]
        yield from ((name, found[name]) for name in (sorted(named) if kind == "collection" else named))
        if others := names[len(named) :]:
            yield _OTHERS, sorted_set(np.concatenate([found[name] for name in others]))
        is_left = self.is_chosen.copy()
        for name in names:
            is_left[found[name]] = False
        if is_left.any():
            yield (NO_DATE if kind in PERIODS else _NONE), np.flatnonzero(is_left)

    @cached_property
    def _stored_days(self) -> Groups:
        return self.workspace.store.groups.by_day()

    def _stored_groups(self, kind: str) -> Groups:
        store = self.workspace.store
        if kind in PERIODS:
            days = defaultdict(list)
            for day, ids in self._stored_days.items():
                days[day and _period_of(date.fromisoformat(day), kind)].append(ids)
            return {period: np.concatenate(parts) for period, parts in days.items()}
        if kind == "collection":
            return {name: np.flatnonzero(select(store, Selection([name]))) for name in store.sources.collections()}
        if kind == "topic":
            return {
                name: np.array(find_hits(self.workspace, query or name, Narrowing()).ids, int)
                for name, query in self.topics.items()
            }
        if kind == "platform":
            return store.groups.by_platform()
        if kind == "hashtag":
            return store.groups.by_hashtag()
        return _by_field(self.workspace, kind.removeprefix(_EXTRA))


def _among(ids: Ints, is_chosen: Mask) -> Ints:
    """Tweets that were stored after the choice are not in it."""
    earlier = ids[ids < len(is_chosen)]
    return earlier[is_chosen[earlier]]


def _period_of(day: date, period: str) -> str:
    """A week is named by its Monday."""
    if period == "quarter":
        return f"{day.year}Q{(day.month + 2) // 3}"
    if period == "week":
        day = date.fromordinal(day.toordinal() - day.weekday())
    return day.isoformat()[: {"month": 7, "year": 4}.get(period)]


def _by_field(workspace: Workspace, field: str) -> Groups:
    tweets = defaultdict(list)
    fields: set[str] = set()
    for tweet, packed in workspace.store.groups.extras():
        extra = json.loads(packed)
        fields.update(extra)
        for value in {str(value) for value in _values_at(extra, field) if value not in (None, "")}:
            tweets[value].append(tweet)
    if not tweets:
        raise CorpusError(f"no post has {field!r} in its extra. They have: {', '.join(sorted(fields)[:20]) or 'none'}.")
    return {value: np.array(ids) for value, ids in tweets.items()}


def _values_at(extra: Any, path: str) -> list[Any]:
    """A field by its name, which may have dots, or by its path. Each item of a list is a value."""
    if not isinstance(extra, dict):
        return []
    if path in extra:
        return extra[path] if isinstance(extra[path], list) else [extra[path]]
    name, _, rest = path.partition(".")
    return _values_at(extra.get(name), rest)
