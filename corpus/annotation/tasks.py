"""Making a task, answering in it, and its outcome. None of it waits for a running build to end."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from operator import attrgetter

from corpus.annotation.alone import label_named
from corpus.annotation.sampling import draw, share_out
from corpus.errors import CorpusError, check_name
from corpus.identity.versions import standing_version
from corpus.labels.labellers import claim_labeller
from corpus.options import TaskOptions
from corpus.scheme import DISPUTED
from corpus.store import Store
from corpus.store.records import Row
from corpus.text.retweets import mask_handles
from corpus.text.storable import storable
from corpus.workspace import Workspace

ANNOTATOR = "annotator"
JUDGE = "judge"
LONGEST_NOTE = 2000
LONGEST_GUIDELINES = 20_000
_MOST_ANNOTATORS = 100
_A_BREAK = 300  # seconds, beyond which a tweet's time says nothing of pace


@dataclass(frozen=True)
class Item:
    """What one person sees of a tweet. Only a judge's has `votes`: annotator, label and note."""

    tweet: int
    text: str
    context: str | None  # the tweet that it answers
    label: str | None
    note: str | None
    votes: list[tuple[str, str, str | None]]


def _check_name(what: str, name: str) -> None:
    check_name(f"{what}'s", name)
    if name != name.strip():
        raise CorpusError(f"{what}'s name must have no space at its ends.")


def create(
    workspace: Workspace, name: str, annotators: Sequence[str], guidelines: str | None, options: TaskOptions
) -> None:
    store = workspace.store
    overlap = options.overlap or min(len(annotators), 2)
    _check_name("a task", name)
    for person in annotators:
        _check_name("an annotator", person)
    if not 0 < len({person.casefold() for person in annotators}) == len(annotators) <= _MOST_ANNOTATORS:
        raise CorpusError(f"a task takes 1 to {_MOST_ANNOTATORS} annotators, each named once.")
    if overlap > len(annotators):
        raise CorpusError(f"{overlap} annotators cannot see each tweet, as there are {len(annotators)}.")
    if len(guidelines or "") > LONGEST_GUIDELINES:
        raise CorpusError(f"the guidelines are over the limit of {LONGEST_GUIDELINES:,} characters.")
    _check_unused(store, name)
    shares = share_out(draw(workspace, options), annotators, overlap, options.seed)
    with store.brief_transaction():
        _check_unused(store, name)
        claim_labeller(store, name, "human")
        store.tasks.add(
            name, storable(guidelines or "").strip() or None, asdict(options) | {"overlap": overlap}, shares
        )
        for person in annotators:
            store.tasks.put_person(name, person, ANNOTATOR)


def _check_unused(store: Store, name: str) -> None:
    if name in store.labels.labellers():
        raise CorpusError(f"a task or labeller named {name!r} exists. Choose another name.")


def by_tweet(answers: Sequence[Row]) -> dict[int, list[Row]]:
    return {tweet: list(rows) for tweet, rows in groupby(answers, lambda answer: answer.tweet)}


def is_disputed(answers: Sequence[Row]) -> bool:
    """Once all have answered. A majority settles nothing: the lone reader may have seen the irony."""
    labels = {answer.label for answer in answers}
    return None not in labels and len(labels) > 1


def outcome(answers: Sequence[Row]) -> str | None:
    if is_disputed(answers):
        return answers[0].ruling or DISPUTED
    return answers[0].label if all(answer.label for answer in answers) else None


def answer(
    store: Store, task: str, person: str, tweet: int, label: str | None, note: str | None, seconds: float | None
) -> None:
    """None takes the label back."""
    label = label and label_named(label)
    note = storable(note or "").strip() or None
    if len(note or "") > LONGEST_NOTE:
        raise CorpusError(f"the note is over the limit of {LONGEST_NOTE:,} characters.")
    with store.brief_transaction():
        store.tasks.hold(task, tweet)
        if not (own := store.tasks.answers(task, person, tweet)):
            raise CorpusError(f"that tweet is withdrawn, or is not for {person} in {task}.")
        store.tasks.answer(task, tweet, person, label, note, seconds if 0 < (seconds or 0) < _A_BREAK else None)
        if label != own[0].label:  # the judge ruled on other answers
            store.tasks.rule(task, tweet, None, None)
        store.labels.replace(task, {tweet: outcome(store.tasks.answers(task, tweet=tweet))})


def settle(store: Store, task: str, judge: str, tweet: int, label: str | None) -> None:
    label = label and label_named(label)
    with store.brief_transaction():
        store.tasks.hold(task, tweet)
        if not is_disputed(store.tasks.answers(task, tweet=tweet)):
            raise CorpusError(f"that tweet is withdrawn, or is not in dispute in {task}.")
        store.tasks.rule(task, tweet, judge if label else None, label)
        store.labels.replace(task, {tweet: label or DISPUTED})


def items(store: Store, task: str, annotator: str | None, around: int | None) -> tuple[list[Item], int, int]:
    """An annotator's tweets, or else the disputes; how many are done; and how many there are.

    `around` keeps only that many of the last that are done, and of the first that are not.
    """
    with store.reading():
        hides_cues = store.tasks.find(task).settings["hide_cues"]
        if annotator is not None:
            _role_of(store, task, annotator)
            entries = [(one.tweet, one.label, one.note, list[Row]()) for one in store.tasks.answers(task, annotator)]
        else:
            disputes = filter(is_disputed, by_tweet(store.tasks.answers(task)).values())
            entries = [(rows[0].tweet, rows[0].ruling, None, rows) for rows in disputes]
        done = [entry for entry in entries if entry[1]]
        left = [entry for entry in entries if not entry[1]]
        entries = [*done[-around:], *left[:around]] if around else entries
        rows = store.tweets.shown([entry[0] for entry in entries], "id", "text", "reply_to")
        parents = store.tweets.with_value("post_id", {row.reply_to for row in rows if row.reply_to}, "id")
        parents = store.tweets.shown([parent.id for parent in parents], "post_id", "text", "tweet_id", "version_at")
        show = store.labels.cues().scanner.clean if hides_cues else mask_handles
    by_post = groupby(sorted(parents, key=attrgetter("post_id")), attrgetter("post_id"))
    contexts = {post_id: show(standing_version(versions).text) for post_id, versions in by_post}
    texts = {row.id: (show(row.text), contexts.get(row.reply_to)) for row in rows}
    found = [
        Item(tweet, *texts[tweet], label, note, sorted((vote.annotator, vote.label, vote.note) for vote in votes))
        for tweet, label, note, votes in entries
    ]
    return found, len(done), len(done) + len(left)


def _role_of(store: Store, task: str, person: str) -> str:
    store.tasks.find(task)
    if person not in (people := store.tasks.people(task)):
        raise CorpusError(f"{task} has no one named {person!r}. It has: {', '.join(people)}.")
    return str(people[person].role)


def hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def new_secret(store: Store, task: str, person: str, is_judge: bool) -> str:
    """Their earlier link stops working."""
    secret = secrets.token_urlsafe(24)
    with store.brief_transaction():
        if is_judge and person not in store.tasks.people(store.tasks.find(task).name):
            _check_name("a judge", person)
            store.tasks.put_person(task, person, JUDGE)
        if (role := _role_of(store, task, person)) != JUDGE and is_judge:
            raise CorpusError(f"{person} annotates in {task}. Give the judge's link another name.")
        store.tasks.put_person(task, person, role, hashed(secret))
    return secret


def revoke(store: Store, task: str, person: str) -> None:
    with store.brief_transaction():
        store.tasks.put_person(task, person, _role_of(store, task, person))


def hand_over(store: Store, task: str, old: str, new: str) -> int:
    """What `old` has not answered, and `new` does not have already."""
    _check_name("an annotator", new)
    with store.brief_transaction():
        _role_of(store, task, old)
        if new not in store.tasks.people(task):
            store.tasks.put_person(task, new, ANNOTATOR)
        if _role_of(store, task, new) == JUDGE:
            raise CorpusError(f"{new} is a judge of {task}, who sees the others' labels.")
        tweets = {one.tweet for one in store.tasks.answers(task, old) if not one.label}
        tweets -= {one.tweet for one in store.tasks.answers(task, new)}
        store.tasks.hand_over(task, tweets, old, new)
    return len(tweets)
