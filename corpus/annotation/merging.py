"""Merging a file's answers with the stored ones, so that an old row never undoes a newer answer.

Each row goes out with a stamp, which says how far its annotator's answers on that tweet had come.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from corpus.annotation.answers import REPLACED, Answer, record_answers, with_stored_notes
from corpus.annotation.people import role_of
from corpus.errors import CorpusError
from corpus.runtime.digests import fingerprint
from corpus.store import Store

_ROWS_NAMED = 10


class ReturnedAnswer(NamedTuple):
    """An answer in a file. Its stamp is empty if the file has none."""

    line: int
    answer: Answer
    stamp: str


class _Given(NamedTuple):
    """An answer that stands or once stood. Its label is None if it was taken back."""

    label: str | None
    note: str | None

    def is_repeated_by(self, answer: Answer) -> bool:
        """A row without a note keeps the stored one."""
        return answer.label == self.label and (answer.note or self.note) == self.note


@dataclass(frozen=True)
class _History:
    """One annotator's answers on one tweet of a task, the oldest first. The last one stands."""

    task: str
    annotator: str
    tweet: int
    answers: list[_Given]

    def stamp(self, count: int) -> str:
        """The stamp of a row that goes out after so many answers. The letter keeps it from becoming a number."""
        return "s" + fingerprint([self.task, self.annotator, self.tweet, self.answers[:count]])[:8]

    def since(self, stamp: str) -> list[_Given] | None:
        """The answer that a row went out with, if any, and all later ones. None if the stamp is not of this history."""
        for count in range(len(self.answers) + 1):
            if self.stamp(count) == stamp:
                return self.answers[max(count - 1, 0) :]
        return None

    def is_outdated(self, row: ReturnedAnswer) -> bool:
        """Whether the row only repeats an answer that was changed or taken back after the row went out."""
        since = self.since(row.stamp)
        if not since or since[-1].is_repeated_by(row.answer):
            return False
        return any(given.is_repeated_by(row.answer) for given in since)

    def conflicts_with(self, row: ReturnedAnswer) -> bool:
        """Whether the row would undo an answer that it did not go out with."""
        if not self.answers or row.stamp == self.stamp(len(self.answers)):
            return False
        answer = row.answer
        stored = self.answers[-1]
        if answer.note and stored.note and answer.note != stored.note:
            return True
        if stored.label is None:
            return any(given.label == answer.label for given in self.answers)
        return stored.label != answer.label


def _histories(store: Store, task: str, tweets: Collection[int]) -> dict[tuple[str, int], _History]:
    """By annotator and tweet."""
    earlier = defaultdict(list)
    for row in store.tasks.earlier(task, tweets):
        if row.fate == REPLACED and not row.votes:
            earlier[row.person, row.tweet].append(_Given(row.label, row.note))
    histories = {}
    for row in store.tasks.answers(task, tweets=tweets):
        answers = earlier[row.annotator, row.tweet]
        if row.version or row.label:
            answers.append(_Given(row.label, row.note))
        histories[row.annotator, row.tweet] = _History(task, row.annotator, row.tweet, answers)
    return histories


def stamps_of(store: Store, task: str, annotator: str, tweets: Collection[int]) -> dict[int, str]:
    """The stamps for an annotator's rows. Read them in one transaction with the answers that go out."""
    histories = _histories(store, task, tweets).values()
    return {
        history.tweet: history.stamp(len(history.answers)) for history in histories if history.annotator == annotator
    }


def merge_answers(store: Store, task: str, rows: Sequence[ReturnedAnswer], may_replace: bool) -> int:
    """Stores the rows that are not outdated, and returns their number. A conflict stops them all, or else wins."""
    tweets = {row.answer.tweet for row in rows}
    with store.brief_transaction():
        store.tasks.hold(task, tweets)
        histories = _histories(store, task, tweets)
        _check_in_the_task(store, task, [row.answer for row in rows], histories)
        outdated = []
        conflicting = []
        answers = []
        for row in rows:
            history = histories[row.answer.annotator, row.answer.tweet]
            if history.is_outdated(row):
                outdated.append(row)
            elif history.conflicts_with(row) and not may_replace:
                conflicting.append(row)
            else:
                answers.append(row.answer)
        if conflicting:
            raise CorpusError(
                f"{len(conflicting):,} rows differ from stored answers, which may be newer: {_lines_of(conflicting)}. "
                "Nothing was stored. If these rows are corrections, add --replace-labels."
            )
        record_answers(store, task, with_stored_notes(store, task, answers))
    if outdated:
        store.say(
            f"Left out {len(outdated):,} rows, whose answers were changed or taken back since: {_lines_of(outdated)}. "
            "To return to such an answer, give it in a newly written table."
        )
    return len(answers)


def _check_in_the_task(store: Store, task: str, answers: Sequence[Answer], known: Collection[tuple[str, int]]) -> None:
    for person in {answer.annotator for answer in answers}:
        role_of(store, task, person)
    if foreign := [answer for answer in answers if (answer.annotator, answer.tweet) not in known]:
        raise CorpusError(
            f"{len(foreign):,} rows are of tweets that their annotator does not have in {task}, such as one of "
            f"{foreign[0].annotator}'s. Nothing was stored."
        )


def _lines_of(rows: Sequence[ReturnedAnswer]) -> str:
    lines = ", ".join(str(row.line) for row in rows[:_ROWS_NAMED])
    if len(rows) == 1:
        return f"row {lines}"
    return f"rows {lines}" if len(rows) <= _ROWS_NAMED else f"rows {lines} and others"
