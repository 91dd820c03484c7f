"""The people of a task, and their links."""

import hashlib
import secrets

from corpus.annotation.answers import keep_notes
from corpus.errors import CorpusError, check_name
from corpus.store import Store

ANNOTATOR = "annotator"
JUDGE = "judge"


def check_plain_name(what: str, name: str) -> None:
    check_name(f"{what}'s", name)
    if name != name.strip():
        raise CorpusError(f"{what}'s name must have no space at its ends.")


def role_of(store: Store, task: str, person: str) -> str:
    store.tasks.find(task)
    if person not in (people := store.tasks.people(task)):
        raise CorpusError(f"{task} has no one named {person!r}. It has: {', '.join(people)}.")
    return str(people[person].role)


def stored_name(store: Store, task: str, typed: str) -> str:
    """Names are one whatever their letter case."""
    people = store.tasks.people(task)
    return typed if typed in people else next((name for name in people if name.casefold() == typed.casefold()), typed)


def hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def new_secret(store: Store, task: str, person: str, is_judge: bool) -> str:
    """Makes the secret of a new link. Their earlier link stops working."""
    secret = secrets.token_urlsafe(24)
    with store.brief_transaction():
        if is_judge and person not in store.tasks.people(store.tasks.find(task).name):
            check_plain_name("a judge", person)
            store.tasks.put_person(task, person, JUDGE)
        if (role := role_of(store, task, person)) != JUDGE and is_judge:
            raise CorpusError(f"{person} annotates in {task}. Give the judge's link another name.")
        store.tasks.put_person(task, person, role, hashed(secret))
    return secret


def revoke(store: Store, task: str, person: str) -> None:
    with store.brief_transaction():
        store.tasks.put_person(task, person, role_of(store, task, person))


def hand_over(store: Store, task: str, old: str, new: str) -> int:
    """Gives `new` what `old` has not answered, unless `new` has it already, and ends `old`'s link. Returns how many."""
    check_plain_name("an annotator", new)
    with store.brief_transaction():
        if role_of(store, task, old) == JUDGE or old == new:
            raise CorpusError(f"{old} has no tweets to hand over to {new}.")
        if new not in store.tasks.people(task):
            store.tasks.put_person(task, new, ANNOTATOR)
        if role_of(store, task, new) == JUDGE:
            raise CorpusError(f"{new} is a judge of {task}, who sees the others' labels.")
        tweets = {answer.tweet for answer in store.tasks.answers(task, old) if not answer.label}
        tweets -= {answer.tweet for answer in store.tasks.answers(task, new)}
        if tweets:
            keep_notes(store, task, old, tweets)
            store.tasks.hand_over(task, tweets, old, new)
            revoke(store, task, old)
    return len(tweets)
