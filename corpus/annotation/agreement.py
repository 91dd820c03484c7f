"""How far a task has come, and how well its annotators agree. To skip a tweet is to give no opinion of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corpus.annotation.labellers import pair_agreement
from corpus.annotation.tasks import by_tweet, is_disputed, outcome
from corpus.runtime.frames import to_frame
from corpus.runtime.results import Result
from corpus.scheme import DISPUTED, KNOWN_LABELS
from corpus.store import Store
from corpus.store.records import Row

PROGRESS = ("tweets", "agreed", "settled", "disputed", "waiting")


@dataclass(frozen=True, repr=False)
class TaskDetails(Result):
    name: str
    settings: dict[str, Any]
    guidelines: str | None  # None stands for the default ones
    progress: pd.DataFrame
    alpha: float | None
    people: pd.DataFrame
    pairs: pd.DataFrame
    confusion: pd.DataFrame


def progress(tweets: dict[int, list[Row]]) -> list[int]:
    def state(answers: list[Row]) -> str:
        label = outcome(answers)
        return (
            "waiting" if not label else label if label == DISPUTED else "settled" if is_disputed(answers) else "agreed"
        )

    states = Counter(map(state, tweets.values()))
    return [len(tweets), *(states[name] for name in PROGRESS[1:])]


def _alpha(opinions: Sequence[dict[str, str]], labels: list[str]) -> float | None:
    """Krippendorff's alpha for nominal labels: 1 less the ratio of the disagreement observed to that of chance."""
    if len(labels) < 2:
        return None
    counts = np.array([[[*given.values()].count(label) for label in labels] for given in opinions if len(given) > 1])
    observed = sum(map(_disagreement, counts))
    return 1 - observed / _disagreement(counts.sum(axis=0))


def _disagreement(counts: NDArray[np.int64]) -> float:
    """Of some answers, counted by label: the ordered pairs that differ, over the number of answers less one."""
    answers = counts.sum()
    return float((answers**2 - (counts**2).sum()) / (answers - 1))


def _pair_line(names: tuple[str, str], pairs: list[tuple[str, str]]) -> tuple[Any, ...]:
    measures = pair_agreement(Counter(pairs))
    return *names, measures["tweets"], measures["agreement"], measures["kappa"]


def _share_equal(pairs: list[tuple[str, str]]) -> float | None:
    return sum(one == other for one, other in pairs) / len(pairs) if pairs else None


def details(store: Store, name: str) -> TaskDetails:
    with store.reading():
        task = store.tasks.find(name)
        people = store.tasks.people(name)
        answers = store.tasks.answers(name)
    tweets = by_tweet(answers)
    opinions = [
        {one.annotator: one.label for one in rows if one.label not in (None, "skip")} for rows in tweets.values()
    ]
    shared: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for given in opinions:
        for first, second in combinations(sorted(given), 2):
            shared.setdefault((first, second), []).append((given[first], given[second]))
    met = Counter(frozenset(pair) for pairs in shared.values() for pair in pairs)
    labels = [label for label in KNOWN_LABELS if any(label in pair for pair in met)]

    def line(person: Row) -> tuple[Any, ...]:
        own = [one for one in answers if one.annotator == person.name]
        times = [one.seconds for one in own if one.label and one.seconds]
        against_the_rest = [pair for names, pairs in shared.items() if person.name in names for pair in pairs]
        done = (
            sum(bool(one.label) for one in own)
            if own
            else sum(rows[0].judge == person.name for rows in tweets.values())
        )
        pace = round(median(times), 1) if times else None
        return person.name, person.role, done, len(own) or None, pace, _share_equal(against_the_rest), bool(person.link)

    return TaskDetails(
        name,
        task.settings,
        task.guidelines,
        to_frame(PROGRESS, [progress(tweets)]),
        _alpha(opinions, labels),
        to_frame(["name", "role", "done", "of", "median_seconds", "agreement", "has_link"], map(line, people.values())),
        to_frame(
            ["first", "second", "tweets", "agreement", "kappa"],
            [_pair_line(names, pairs) for names, pairs in sorted(shared.items())],
        ),
        to_frame(["label", *labels], [(one, *(met[frozenset((one, other))] for other in labels)) for one in labels]),
    )
