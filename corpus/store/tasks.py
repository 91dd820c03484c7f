"""Annotation tasks: their tweets, their people, and each person's answers."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import delete, func, select, update

from corpus.errors import check_choice
from corpus.store.engine import Queries
from corpus.store.records import Row, by_column, now
from corpus.store.tables import annotations, task_people, task_tweets, tasks
from corpus.store.tweets import is_shown

_SAME_TWEET = (task_tweets.c.task == annotations.c.task) & (task_tweets.c.tweet == annotations.c.tweet)


class Tasks(Queries):
    def all(self) -> dict[str, Row]:
        columns = *tasks.c["name", "guidelines", "settings"], self.db.plain(tasks.c.created_at)
        return {
            row.name: row for row in sorted(self.db.rows(select(*columns)), key=lambda row: (row.created_at, row.name))
        }

    def find(self, name: str) -> Row:
        check_choice("task", name, stored := self.all())
        return stored[name]

    def add(
        self, name: str, guidelines: str | None, settings: dict[str, Any], seen_by: Sequence[tuple[int, Sequence[str]]]
    ) -> None:
        self.db.run(tasks.insert().values(name=name, guidelines=guidelines, settings=settings, created_at=now()))
        self.db.insert(task_tweets, {"tweet": [tweet for tweet, _ in seen_by], "place": range(len(seen_by))}, task=name)
        pairs = [(tweet, person) for tweet, people in seen_by for person in people]
        self.db.insert(annotations, by_column("tweet annotator", pairs), task=name)

    def drop(self, name: str) -> None:
        self.db.run(delete(tasks).where(tasks.c.name == name))

    def people(self, task: str) -> dict[str, Row]:
        rows = self.db.rows(select(*task_people.c["name", "role", "link"]).where(task_people.c.task == task))
        return {row.name: row for row in sorted(rows, key=lambda row: (row.role, row.name))}

    def put_person(self, task: str, name: str, role: str, link: str | None = None) -> None:
        self.db.put(task_people, task=task, name=name, role=role, link=link)

    def person_with(self, link: str) -> Row | None:
        query = select(*task_people.c["task", "name", "role"]).where(task_people.c.link == link)
        return next(iter(self.db.rows(query)), None)

    def answers(self, task: str, annotator: str | None = None, tweet: int | None = None) -> list[Row]:
        """In the task's order, each with its tweet's ruling. `label` is None where the answer is still to come."""
        columns = *annotations.c["tweet", "annotator", "label", "note", "seconds"], *task_tweets.c["ruling", "judge"]
        query = select(*columns).join_from(annotations, task_tweets, _SAME_TWEET)
        query = query.where(annotations.c.task == task, is_shown(annotations.c.tweet))
        query = query if annotator is None else query.where(annotations.c.annotator == annotator)
        query = query if tweet is None else query.where(self.db.among(annotations.c.tweet, [tweet]))
        return self.db.rows(query.order_by(task_tweets.c.place))

    def hold(self, task: str, tweet: int) -> None:
        """Until the transaction ends, so that of two answers at one moment the later sees the earlier."""
        one = task_tweets.c.task == task, self.db.among(task_tweets.c.tweet, [tweet])
        self.db.run(update(task_tweets).where(*one).values(place=task_tweets.c.place))

    def answer(
        self, task: str, tweet: int, person: str, label: str | None, note: str | None, seconds: float | None
    ) -> None:
        one = annotations.c.task == task, annotations.c.tweet == tweet, annotations.c.annotator == person
        first_time = func.coalesce(annotations.c.seconds, seconds)
        self.db.run(update(annotations).where(*one).values(label=label, note=note, seconds=first_time, made_at=now()))

    def rule(self, task: str, tweet: int, judge: str | None, ruling: str | None) -> None:
        one = task_tweets.c.task == task, task_tweets.c.tweet == tweet
        self.db.run(update(task_tweets).where(*one).values(ruling=ruling, judge=judge))

    def hand_over(self, task: str, ids: Collection[int], old: str, new: str) -> None:
        theirs = annotations.c.task == task, annotations.c.annotator == old, self.db.among(annotations.c.tweet, ids)
        unanswered = update(annotations).where(*theirs, annotations.c.label.is_(None))
        self.db.run(unanswered.values(annotator=new, note=None, seconds=None))
