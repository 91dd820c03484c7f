"""Answers and rulings, and the label that comes of them. Storing them never waits for a running build to end."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from corpus.errors import CorpusError
from corpus.readers.labels import class_named
from corpus.scheme import DISPUTED, KNOWN_LABELS, LABEL_KEYS, SKIP
from corpus.store import Store
from corpus.store.records import Row
from corpus.text.storable import storable

LONGEST_NOTE = 2000
_A_BREAK = 300  # seconds, beyond which a tweet's time says nothing of pace
_SKIP_IN_RUSSIAN = ("пропуск", "пропустить")


class Answer(NamedTuple):
    """One annotator's label for one tweet. None takes the label back."""

    annotator: str
    tweet: int
    label: str | None
    note: str | None = None
    seconds: float | None = None


def label_named(typed: str) -> str:
    """The label that a key, or a word in English or Russian, stands for."""
    word = typed.strip().casefold()
    label = SKIP if word in _SKIP_IN_RUSSIAN else LABEL_KEYS.get(word) or class_named(word) or word
    if label not in KNOWN_LABELS:
        raise CorpusError(
            f"{typed[:30]!r} is not a label. Use {', '.join(LABEL_KEYS.values())}, or {' '.join(LABEL_KEYS)}."
        )
    return label


def by_tweet(answers: Sequence[Row]) -> dict[int, list[Row]]:
    return {tweet: list(rows) for tweet, rows in groupby(answers, lambda answer: answer.tweet)}


def is_disputed(answers: Sequence[Row]) -> bool:
    """Whether all have answered, and differ. A majority settles nothing: the lone reader may have seen the irony."""
    labels = {answer.label for answer in answers}
    return None not in labels and len(labels) > 1


def outcome_of(answers: Sequence[Row]) -> str | None:
    """The label that a tweet's answers give it, once all have answered."""
    if is_disputed(answers):
        return answers[0].ruling or DISPUTED
    return answers[0].label if all(answer.label for answer in answers) else None


def record_answers(store: Store, task: str, answers: Sequence[Answer]) -> None:
    """Stores all of the answers or none, and brings the task's labels up to date."""
    answers = list(map(_checked, answers))
    tweets = {answer.tweet for answer in answers}
    with store.brief_transaction():
        store.tasks.hold(task, tweets)
        before = {(row.annotator, row.tweet): row.label for row in store.tasks.answers(task, tweets=tweets)}
        for answer in answers:
            if (answer.annotator, answer.tweet) not in before:
                raise CorpusError(f"that tweet is withdrawn, or is not for {answer.annotator} in {task}.")
        store.tasks.answer(task, [answer._asdict() for answer in answers])
        changed = {answer.tweet for answer in answers if answer.label != before[answer.annotator, answer.tweet]}
        store.tasks.rule(task, changed, None, None)  # the judge ruled on other answers
        now = by_tweet(store.tasks.answers(task, tweets=tweets))
        store.labels.replace(task, {tweet: outcome_of(rows) for tweet, rows in now.items()})


def _checked(answer: Answer) -> Answer:
    note = storable(answer.note or "").strip()
    if len(note) > LONGEST_NOTE:
        raise CorpusError(f"the note is over the limit of {LONGEST_NOTE:,} characters.")
    seconds = answer.seconds if 0 < (answer.seconds or 0) < _A_BREAK else None
    return answer._replace(
        label=label_named(answer.label) if answer.label else None, note=note or None, seconds=seconds
    )


def record_ruling(store: Store, task: str, judge: str, tweet: int, label: str | None) -> None:
    """Settles a dispute or, without a label, opens it again."""
    label = label and label_named(label)
    with store.brief_transaction():
        store.tasks.hold(task, [tweet])
        if not is_disputed(store.tasks.answers(task, tweets=[tweet])):
            raise CorpusError(f"that tweet is withdrawn, or is not in dispute in {task}.")
        store.tasks.rule(task, [tweet], judge if label else None, label)
        store.labels.replace(task, {tweet: label or DISPUTED})


def with_stored_notes(store: Store, task: str, answers: Sequence[Answer]) -> list[Answer]:
    """Keeps the answers on tweets that are still in the task. One without a note keeps the note that is stored."""
    stored = store.tasks.answers(task, tweets={answer.tweet for answer in answers})
    notes = {(row.annotator, row.tweet): row.note for row in stored}
    in_the_task = {row.tweet for row in stored}
    return [
        answer._replace(note=answer.note or notes.get((answer.annotator, answer.tweet)))
        for answer in answers
        if answer.tweet in in_the_task
    ]
