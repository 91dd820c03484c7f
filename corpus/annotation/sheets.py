"""Answers that come back in a spreadsheet, by the `key` that exports have too."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from corpus.annotation.answers import Answer, label_named
from corpus.annotation.people import role_of
from corpus.errors import CorpusError
from corpus.identity.export_keys import digest_of, key_of
from corpus.options import FilePath
from corpus.readers.files.lists import read_table
from corpus.readers.headers import find_fields, plain_name
from corpus.readers.tables.keyed import KEY
from corpus.store import Store

# Version 0.2 wrote keys of these letters: the digits of a tweet's id, and then 24 bits of its digest.
_EARLIER_LETTERS = "bcdfghjkmnpqrstv"
_EARLIER_KEY = re.compile(f"row-([{_EARLIER_LETTERS}]{{7,14}})")
_HEADER_SEARCHED = 20  # rows


class FilledRow(NamedTuple):
    line: int
    key: str
    label: str
    annotator: str
    note: str


def read_sheet(store: Store, path: FilePath, annotator: str | None) -> list[Answer]:
    """Reads every row that has a label or fails, so that one slip does not leave a half-read table.

    `annotator` is whose the answers are. Without one, the column of that name says it.
    """
    rows = list(_filled_rows(path))
    if not rows:
        raise CorpusError(f"{path}: no label is filled in.")
    tweets = _tweets_by_key(store, {row.key for row in rows})
    answers: dict[tuple[str, int], Answer] = {}
    for row in rows:
        try:
            answer = _answer_in(row, tweets, annotator)
            if answer and answers.setdefault((answer.annotator, answer.tweet), answer).label != answer.label:
                raise CorpusError("an earlier row gives the same tweet another label.")
        except CorpusError as error:
            raise CorpusError(f"{path}, row {row.line}: {error} Nothing was stored.") from None
    shown = {tweet for (tweet,) in store.tweets.shown([tweet for _, tweet in answers], "id")}
    kept = [answer for answer in answers.values() if answer.tweet in shown]
    if gone := sum(tweets[row.key] not in shown for row in rows):
        store.say(f"Left out {gone:,} rows, whose tweets are withdrawn or forgotten since.")
    return kept


def _filled_rows(path: FilePath) -> Iterator[FilledRow]:
    table = read_table(path)
    top, columns = _find_header(path, table)
    for line, row in enumerate(table[top + 1 :], top + 2):
        cells = {name: row[column].strip() for name, column in columns.items() if column < len(row)}
        if cells.get("label"):
            key = next(
                (cell for cell in map(str.lower, row) if KEY.fullmatch(cell) or _EARLIER_KEY.fullmatch(cell)), ""
            )
            yield FilledRow(line, key, cells["label"], cells.get("annotator", ""), cells.get("note", ""))


def _find_header(path: FilePath, table: list[list[str]]) -> tuple[int, dict[str, int]]:
    """Its row, and the columns of the label and, if there are any, of the annotator and the note."""
    for top, row in enumerate(table[:_HEADER_SEARCHED]):
        is_a_title = len(list(filter(None, row))) < 2
        label = None if is_a_title else find_fields(row, {}).get("label")
        if label is not None:
            names = list(map(plain_name, row))
            return top, {"label": label} | {name: names.index(name) for name in ("annotator", "note") if name in names}
    raise CorpusError(f"{path}: no column is named label.")


def _tweets_by_key(store: Store, keys: set[str]) -> dict[str, int | None]:
    """The tweet of each key that this database knows. It is None for one that was forgotten."""
    digests = {key: digest_of(key) for key in keys if KEY.fullmatch(key)}
    stored = store.tweets.by_digest(list(digests.values()))
    forgotten = store.notices.bans_of(digests.values())
    tweets = {key: stored.get(digest) for key, digest in digests.items() if digest in stored or digest in forgotten}
    for earlier in filter(None, map(_EARLIER_KEY.fullmatch, keys)):
        tweet, check = divmod(int("".join(f"{_EARLIER_LETTERS.index(letter):x}" for letter in earlier[1]), 16), 2**24)
        digest = store.tweets.digest_of(tweet)
        if digest is not None and digest % 2**24 == check:
            tweets[earlier[0]] = tweet
    return tweets


def _answer_in(row: FilledRow, tweets: dict[str, int | None], annotator: str | None) -> Answer | None:
    if not row.key:
        raise CorpusError("its key is missing or was changed.")
    if row.key not in tweets:
        raise CorpusError("its key was changed, or is from another database.")
    if annotator and row.annotator not in ("", annotator):
        raise CorpusError(f"it is {row.annotator}'s, not {annotator}'s.")
    if not (annotator or row.annotator):
        raise CorpusError("it names no annotator. Say whose the table is with --annotator.")
    label = label_named(row.label)
    tweet = tweets[row.key]
    return Answer(annotator or row.annotator, tweet, label, row.note) if tweet else None


def keys_of(store: Store, tweets: list[int]) -> dict[int, str]:
    return {tweet: key_of(digest) for tweet, digest in store.tweets.fetch(tweets, "id", "digest")}


def check_against_stored(store: Store, task: str, answers: list[Answer], may_replace: bool) -> None:
    """Refuses answers that are no part of the task, and those that would replace stored ones unasked."""
    for person in {answer.annotator for answer in answers}:
        role_of(store, task, person)
    stored = {(row.annotator, row.tweet): row.label for row in store.tasks.answers(task)}
    if foreign := [answer for answer in answers if (answer.annotator, answer.tweet) not in stored]:
        raise CorpusError(
            f"{len(foreign):,} rows are of tweets that their annotator does not have in {task}, such as one of "
            f"{foreign[0].annotator}'s. Nothing was stored."
        )
    differing = sum(stored[answer.annotator, answer.tweet] not in (None, answer.label) for answer in answers)
    if differing and not may_replace:
        raise CorpusError(
            f"{differing:,} rows differ from answers that are stored, which may be newer. Nothing was stored. "
            "To replace those, add --replace-labels."
        )
