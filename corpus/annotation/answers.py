"""Answers and rulings. Storing them never waits for a running build to end.

Each is written against the version that its writer saw, and is refused if another has come since. Whatever is replaced
or refused is kept. The writer names the new version, so a page can build on an answer whose fate it has not yet heard.
"""

from collections.abc import Collection, Sequence
from secrets import token_hex
from typing import Any, NamedTuple

from corpus.classes import answers_for, is_sentiment
from corpus.errors import CorpusError, StaleError
from corpus.labels.votes import by_tweet, is_disputed, outcome_of
from corpus.readers.labels import label_named_among
from corpus.runtime.digests import fingerprint
from corpus.scheme import DISPUTED, OTHER_LABELS, SKIP
from corpus.store import Store
from corpus.store.records import Row
from corpus.text.storable import storable

LONGEST_NOTE = 2000
# What became of an answer or a ruling that stands no more.
REPLACED = "replaced"
LATE = "came late"
HANDED_OVER = "handed over"
LAPSED = "lapsed"  # an annotator changed an answer that the judge had seen

_A_BREAK = 300  # seconds, beyond which a tweet's time says nothing of pace
_SKIP_IN_RUSSIAN = ("пропуск", "пропустить")


class Answer(NamedTuple):
    """One person's label for one tweet. None takes the label back.

    It may replace only the versions in `seen`, or any if that is None. An empty `version` gets a new one.
    """

    annotator: str
    tweet: int
    label: str | None
    note: str | None = None
    seconds: float | None = None
    seen: Collection[str] | None = None
    version: str = ""

    def is_late_for(self, stored_version: str) -> bool:
        return self.seen is not None and stored_version not in self.seen


def label_named(typed: str, classes: Sequence[str]) -> str:
    """The label that a word in English or Russian stands for or, for sentiment, a key."""
    word = typed.strip().casefold()
    by_key = answers_for(classes)
    label = SKIP if word in _SKIP_IN_RUSSIAN else label_named_among(word, classes)
    if is_sentiment(classes):
        label = by_key.get(word, label)
    if label not in (*classes, *OTHER_LABELS):
        raise CorpusError(f"{typed[:30]!r} is not a label. Use {', '.join(by_key.values())}.")
    return label


def votes_of(answers: Sequence[Row]) -> str:
    """What a ruling is given on."""
    return fingerprint(sorted((answer.annotator, answer.label or "") for answer in answers))


def record_answers(store: Store, task: str, answers: Sequence[Answer]) -> None:
    """Stores answers, and brings the task's rulings and labels up to date. One that is foreign to it stops them all."""
    classes = store.labels.labeller(store.tasks.find(task).name).classes
    answers = [_checked(answer, classes) for answer in answers]
    tweets = {answer.tweet for answer in answers}
    with store.brief_transaction():
        store.tasks.hold(task, tweets)
        before = store.tasks.answers(task, tweets=tweets)
        accepted, late, ended = _sorted_out(task, answers, before)
        store.tasks.add_earlier(task, ended)
        store.tasks.answer(task, [answer._asdict() for answer in accepted])
        _follow_the_votes(store, task, by_tweet(before))
        now = by_tweet(store.tasks.answers(task, tweets=tweets))
        store.labels.replace(task, {tweet: outcome_of(rows) for tweet, rows in now.items()})
    if late:
        raise StaleError(f"that tweet was answered elsewhere meanwhile, and stays {late[0].label or 'unlabelled'}.")


def _sorted_out(
    task: str, answers: Sequence[Answer], before: Sequence[Row]
) -> tuple[list[Answer], list[Row], list[dict[str, Any]]]:
    """The answers to store, the stored ones that others came too late for, and what goes into the history."""
    stored_by_key = {(row.annotator, row.tweet): row for row in before}
    accepted = []
    late = []
    ended = []
    for answer in answers:
        stored = stored_by_key.get((answer.annotator, answer.tweet))
        if stored is None:
            raise CorpusError(f"that tweet is withdrawn, or is not for {answer.annotator} in {task}.")
        is_same = (answer.label, answer.note) == (stored.label, stored.note)
        if answer.version == stored.version or (is_same and answer.seen is None):  # it is sent again
            continue
        if answer.is_late_for(stored.version):  # even if it is the same, or its page could go on to undo the newer one
            late.append(stored)
            if not is_same:
                ended.append(_earlier(answer.tweet, answer.annotator, LATE, answer.label, answer.note))
            continue
        accepted.append(answer)
        if not is_same and (stored.version or stored.label):
            ended.append(_earlier(stored.tweet, stored.annotator, REPLACED, stored.label, stored.note))
    return accepted, late, ended


def _earlier(
    tweet: int, person: str, fate: str, label: str | None, note: str | None = None, votes: str | None = None
) -> dict[str, Any]:
    return {"tweet": tweet, "person": person, "fate": fate, "label": label, "note": note, "votes": votes}


def _follow_the_votes(store: Store, task: str, before: dict[int, list[Row]]) -> None:
    """A ruling lapses when an answer changes, and stands again if the answers come back to what the judge saw."""
    for tweet, answers in by_tweet(store.tasks.answers(task, tweets=before)).items():
        old = before[tweet]
        if votes_of(answers) == votes_of(old) or not (is_disputed(old) or is_disputed(answers)):
            continue
        if old[0].ruling:
            store.tasks.add_earlier(task, [_earlier(tweet, old[0].judge, LAPSED, old[0].ruling, votes=votes_of(old))])
        rulings = [row for row in store.tasks.earlier(task, [tweet]) if row.votes == votes_of(answers)]
        last = next((row for row in reversed(rulings) if row.fate != LATE), None)
        judge, ruling = (last.person, last.label) if last and last.fate == LAPSED else (None, None)
        store.tasks.rule(task, tweet, judge, ruling, token_hex(8))


def _checked(answer: Answer, classes: Sequence[str]) -> Answer:
    note = storable(answer.note or "").strip()
    if len(note) > LONGEST_NOTE:
        raise CorpusError(f"the note is over the limit of {LONGEST_NOTE:,} characters.")
    return answer._replace(
        label=label_named(answer.label, classes) if answer.label else None,
        note=note or None,
        seconds=answer.seconds if 0 < (answer.seconds or 0) < _A_BREAK else None,
        version=answer.version or token_hex(8),
    )


def record_ruling(store: Store, task: str, ruling: Answer) -> None:
    """Settles a dispute or, without a label, opens it again. `annotator` is the judge."""
    ruling = _checked(ruling, store.labels.labeller(store.tasks.find(task).name).classes)
    judge = ruling.annotator
    tweet = ruling.tweet
    with store.brief_transaction():
        store.tasks.hold(task, [tweet])
        answers = store.tasks.answers(task, tweets=[tweet])
        if not is_disputed(answers):
            raise CorpusError(f"that tweet is withdrawn, or is not in dispute in {task}.")
        stored = answers[0]
        if ruling.version == stored.ruling_version:  # it is sent again
            return
        votes = votes_of(answers)
        if not ruling.is_late_for(stored.ruling_version):
            # That a ruling was taken back is kept too, or undoing the next one would bring it back.
            if stored.ruling or any(row.votes == votes for row in store.tasks.earlier(task, [tweet])):
                replaced = _earlier(tweet, stored.judge or judge, REPLACED, stored.ruling, votes=votes)
                store.tasks.add_earlier(task, [replaced])
            store.tasks.rule(task, tweet, judge if ruling.label else None, ruling.label, ruling.version)
            store.labels.replace(task, {tweet: ruling.label or DISPUTED})
            return
        store.tasks.add_earlier(task, [_earlier(tweet, judge, LATE, ruling.label, votes=votes)])
    what = f"{stored.judge} has ruled {stored.ruling}" if stored.ruling else "its answers or its ruling have changed"
    raise StaleError(f"since that dispute was shown, {what}.")


def keep_notes(store: Store, task: str, annotator: str, tweets: Collection[int]) -> None:
    """Puts into the history the notes on unanswered tweets that are about to go to someone else."""
    store.tasks.hold(task, tweets)
    noted = [row for row in store.tasks.answers(task, annotator, tweets) if row.note and not row.label]
    store.tasks.add_earlier(task, [_earlier(row.tweet, annotator, HANDED_OVER, None, row.note) for row in noted])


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
