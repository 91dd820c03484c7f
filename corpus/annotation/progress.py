"""How far a task has come, and how well its annotators agree."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations
from statistics import median
from typing import Any

import pandas as pd

from corpus.annotation.agreement import Agreement, confusion_table, pair_agreement
from corpus.labels.votes import by_tweet, is_disputed, krippendorff_alpha, opinions_in, outcome_of
from corpus.runtime.frames import to_frame
from corpus.runtime.results import Result
from corpus.scheme import DISPUTED, OTHER_LABELS
from corpus.store import Store
from corpus.store.records import Row

PROGRESS = ("tweets", "agreed", "settled", "disputed", "waiting", "no_class")


@dataclass(frozen=True, repr=False)
class TaskDetails(Result):
    name: str
    settings: dict[str, Any]
    guidelines: str | None  # None stands for the default ones
    progress: pd.DataFrame
    classes: pd.DataFrame  # the labels that a snapshot would take
    alpha: float | None
    why_no_alpha: str | None
    people: pd.DataFrame
    pairs: pd.DataFrame
    confusion: pd.DataFrame


def count_progress(tweets: dict[int, list[Row]]) -> list[int]:
    """The figures of PROGRESS, from each tweet's answers."""
    states = Counter(map(_state_of, tweets.values()))
    return [len(tweets), *(states[name] for name in PROGRESS[1:])]


def _state_of(answers: list[Row]) -> str:
    label = outcome_of(answers)
    if not label:
        return "waiting"
    if label == DISPUTED:
        return "disputed"
    if label in OTHER_LABELS:
        return "no_class"
    return "settled" if is_disputed(answers) else "agreed"


def task_details(store: Store, name: str) -> TaskDetails:
    with store.reading():
        task = store.tasks.find(name)
        people = store.tasks.people(name)
        tweets = by_tweet(store.tasks.answers(name))
        classes = store.labels.labeller(name).classes
    outcomes = Counter(map(outcome_of, tweets.values()))
    opinions = list(map(opinions_in, tweets.values()))
    alpha = krippendorff_alpha([given.values() for given in opinions])
    pairs_by_people = _pairs_by_people(opinions)
    return TaskDetails(
        name=name,
        settings=task.settings,
        guidelines=task.guidelines,
        progress=to_frame(PROGRESS, [count_progress(tweets)]),
        classes=to_frame(["label", "tweets"], [(label, outcomes[label]) for label in classes]),
        alpha=alpha,
        why_no_alpha=None if alpha is not None else _why_no_alpha(task.settings, pairs_by_people),
        people=to_frame(
            ["name", "role", "done", "of", "median_seconds", "agreement", "has_link"],
            [_line_of(person, tweets, pairs_by_people) for person in people.values()],
        ),
        pairs=to_frame(
            ["first", "second", *Agreement._fields],
            [(*names, *pair_agreement(pairs)) for names, pairs in sorted(pairs_by_people.items())],
        ),
        confusion=confusion_table(_in_either_order(sum(pairs_by_people.values(), Counter()))),
    )


_PairsByPeople = dict[tuple[str, str], Counter[tuple[str, str]]]


def _why_no_alpha(settings: dict[str, Any], pairs_by_people: _PairsByPeople) -> str:
    if settings.get("overlap", 1) == 1:
        return "each tweet has one annotator, so there is no agreement to measure"
    if pairs_by_people:
        return "everyone has given one and the same label, so agreement cannot be told from chance"
    return "no tweet has two answers yet, skips aside"


def _pairs_by_people(opinions: list[dict[str, str]]) -> _PairsByPeople:
    """For each two annotators, the pairs of labels that they gave to one tweet."""
    pairs: _PairsByPeople = defaultdict(Counter)
    for given in opinions:
        for first, second in combinations(sorted(given), 2):
            pairs[first, second][given[first], given[second]] += 1
    return pairs


def _in_either_order(pairs: Counter[tuple[str, str]]) -> Counter[tuple[str, str]]:
    """Makes the counts symmetric, since in a task nobody is the first annotator."""
    return pairs + Counter({(second, first): tweets for (first, second), tweets in pairs.items() if first != second})


def _line_of(person: Row, tweets: dict[int, list[Row]], pairs_by_people: _PairsByPeople) -> tuple[Any, ...]:
    share = [answer for answers in tweets.values() for answer in answers if answer.annotator == person.name]
    if share:
        done = sum(bool(answer.label) for answer in share)
    else:
        done = sum(answers[0].judge == person.name for answers in tweets.values())
    times = [answer.seconds for answer in share if answer.label and answer.seconds]
    pace = round(median(times), 1) if times else None
    with_others = sum((pairs for names, pairs in pairs_by_people.items() if person.name in names), Counter())
    return (
        person.name,
        person.role,
        done,
        len(share) or None,
        pace,
        pair_agreement(with_others).agreement,
        bool(person.link),
    )
