"""Annotation tasks: their tweets, their people, and each person's answers."""

import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Double, bindparam, delete, func, select, update

from corpus.errors import check_choice
from corpus.store.engine import Queries
from corpus.store.records import Row, now
from corpus.store.tables import annotations, earlier_answers, task_people, task_tweets, tasks
from corpus.store.tweets import is_shown

_SAME_TWEET = (task_tweets.c.task == annotations.c.task) & (task_tweets.c.tweet == annotations.c.tweet)


def _turn() -> int:
    """A number that puts one person's answers in the order in which they came."""
    return time.time_ns() // 1000


class Tasks(Queries):
    def all(self) -> dict[str, Row]:
        columns = *tasks.c["name", "guidelines", "settings"], self.db.plain(tasks.c.created_at)
        return {
            row.name: row for row in sorted(self.db.rows(select(*columns)), key=lambda row: (row.created_at, row.name))
        }

    def find(self, name: str) -> Row:
        check_choice("task", name, stored := self.all())
        return stored[name]

    def add(self, name: str, guidelines: str | None, settings: dict[str, Any]) -> None:
        self.db.run(tasks.insert().values(name=name, guidelines=guidelines, settings=settings, created_at=now()))

    def change_settings(self, name: str, changes: dict[str, Any]) -> None:
        self.db.run(update(tasks).where(tasks.c.name == name).values(settings=self.find(name).settings | changes))

    def add_tweets(self, task: str, seen_by: Sequence[tuple[int, Sequence[str]]]) -> None:
        """Puts tweets at the task's end, each with its annotators. Those that it has already keep their place."""
        last = self.db.value(select(func.max(task_tweets.c.place)).where(task_tweets.c.task == task))
        placed = enumerate(seen_by, 0 if last is None else last + 1)
        self.db.add_new(task_tweets, [{"task": task, "tweet": tweet, "place": place} for place, (tweet, _) in placed])
        self.db.add_new(
            annotations,
            [{"task": task, "tweet": tweet, "annotator": person} for tweet, people in seen_by for person in people],
        )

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

    def answers(self, task: str, annotator: str | None = None, tweets: Collection[int] | None = None) -> list[Row]:
        """The answers in the task's order, each with its tweet's ruling. `label` is None where one is still to come."""
        columns = [*annotations.c["tweet", "annotator", "label", "note", "seconds", "version", "turn"]]
        columns += task_tweets.c["ruling", "judge"]
        of_the_ruling = task_tweets.c.version.label("ruling_version"), task_tweets.c.turn.label("ruling_turn")
        query = select(*columns, *of_the_ruling).join_from(annotations, task_tweets, _SAME_TWEET)
        query = query.where(annotations.c.task == task, is_shown(annotations.c.tweet))
        if annotator is not None:
            query = query.where(annotations.c.annotator == annotator)
        if tweets is not None:
            query = query.where(self.db.among(annotations.c.tweet, tweets))
        return self.db.rows(query.order_by(task_tweets.c.place, task_tweets.c.tweet))

    def drawn(self) -> list[int]:
        """The tweets that any task has."""
        return self.db.column(select(task_tweets.c.tweet).distinct())

    def earlier(self, task: str, tweets: Collection[int] | None = None) -> list[Row]:
        """The answers and rulings that stand no more: by tweet, and then the oldest first."""
        own = earlier_answers.c
        columns = *own["tweet", "number", "person", "fate", "label", "note", "votes"], self.db.plain(own.ended_at)
        query = select(*columns).where(own.task == task, is_shown(own.tweet))
        if tweets is not None:
            query = query.where(self.db.among(own.tweet, tweets))
        return self.db.rows(query.order_by(own.tweet, own.number))

    def add_earlier(self, task: str, ended: Sequence[Mapping[str, Any]]) -> None:
        """Hold their tweets first, since each is numbered after those that its tweet has."""
        if not ended:
            return
        numbers = Counter(row.tweet for row in self.earlier(task, {row["tweet"] for row in ended}))
        records = []
        for row in ended:
            records.append({"task": task, "number": numbers[row["tweet"]], "ended_at": now(), **row})
            numbers[row["tweet"]] += 1
        self.db.run(earlier_answers.insert(), records)

    def hold(self, task: str, tweets: Collection[int]) -> None:
        """Locks the tweets for this transaction, so that of two answers at one moment the later sees the earlier."""
        chosen = task_tweets.c.task == task, self.db.among(task_tweets.c.tweet, tweets)
        self.db.run(update(task_tweets).where(*chosen).values(place=task_tweets.c.place))

    def answer(self, task: str, answers: Sequence[Mapping[str, Any]]) -> None:
        """Stores each annotator's label and note for a tweet. The seconds that count are those of the first answer."""
        statement = update(annotations).where(
            annotations.c.task == task,
            annotations.c.tweet == bindparam("given_tweet"),
            annotations.c.annotator == bindparam("given_annotator"),
        )
        statement = statement.values(
            label=bindparam("given_label"),
            note=bindparam("given_note"),
            seconds=func.coalesce(annotations.c.seconds, bindparam("given_seconds", type_=Double)),
            version=bindparam("given_version"),
            turn=_turn(),
            made_at=now(),
        )
        given = "tweet", "annotator", "label", "note", "seconds", "version"
        self.db.run(statement, [{f"given_{name}": answer[name] for name in given} for answer in answers])

    def rule(self, task: str, tweet: int, judge: str | None, ruling: str | None, version: str) -> None:
        chosen = task_tweets.c.task == task, task_tweets.c.tweet == tweet
        self.db.run(
            update(task_tweets).where(*chosen).values(ruling=ruling, judge=judge, version=version, turn=_turn())
        )

    def hand_over(self, task: str, ids: Collection[int], old: str, new: str) -> None:
        chosen = annotations.c.task == task, annotations.c.annotator == old, self.db.among(annotations.c.tweet, ids)
        unanswered = update(annotations).where(*chosen, annotations.c.label.is_(None))
        self.db.run(unanswered.values(annotator=new, note=None, seconds=None, version="", turn=0))
