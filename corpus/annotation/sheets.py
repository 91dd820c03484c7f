"""Answers that come back in a spreadsheet or another tool's file, by the `key` that exports have too."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from corpus.annotation.answers import Answer, label_named
from corpus.annotation.doccano_files import read_doccano
from corpus.annotation.label_studio_files import read_label_studio
from corpus.annotation.merging import ReturnedAnswer
from corpus.annotation.tool_rows import FilledRow, is_json, read_text_files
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
_OTHER_COLUMNS = ("annotator", "assignedto", "note", "stamp")
_DEFUSING = re.compile("^'(?=[=+@-])")  # our own CSV puts it before a note that looks like a formula
_HEADER_SEARCHED = 20  # rows
_NAME_THE_ACCOUNTS = "Give each annotator a project of their own, or an account of their name in the task."


def read_answers(
    store: Store, path: FilePath, task: str, annotator: str | None, classes: Sequence[str]
) -> list[ReturnedAnswer]:
    """Reads every row that has a label or fails, so that one slip does not leave a half-read file.

    `annotator` is whose the answers are. Without one, the file says it.
    """
    rows = _filled_rows(Path(path))
    if not rows:
        raise CorpusError(f"{path}: no label is filled in.")
    tweets = _tweets_by_key(store, {row.key for row in rows})
    people = {name.casefold(): name for name in store.tasks.people(task)}
    answers: dict[tuple[str, int], ReturnedAnswer] = {}
    accounts: dict[tuple[str, int], str] = {}
    for row in rows:
        try:
            label = label_named(row.label, classes)
            person = _whose(row, annotator, people)
            if tweet := _tweet_of(row, tweets):
                if accounts.setdefault((person, tweet), row.account) != row.account:
                    raise CorpusError(f"two accounts answered for {person}. {_NAME_THE_ACCOUNTS}")
                returned = ReturnedAnswer(row.line, Answer(person, tweet, label, row.note), row.stamp)
                if answers.setdefault((person, tweet), returned).answer.label != label:
                    raise CorpusError("an earlier row gives the same tweet another label.")
        except CorpusError as error:
            raise CorpusError(f"{path}, row {row.line}: {error} Nothing was stored.") from None
    shown = {tweet for (tweet,) in store.tweets.shown([tweet for _, tweet in answers], "id")}
    if gone := sum(tweets[row.key] not in shown for row in rows):
        store.say(f"Left out {gone:,} rows, whose tweets are withdrawn or forgotten since.")
    return [returned for returned in answers.values() if returned.answer.tweet in shown]


def _filled_rows(path: Path) -> list[FilledRow]:
    for read in (read_label_studio, read_doccano):
        if (rows := read(path)) is not None:
            return rows
    if any(is_json(file.text) for file in read_text_files(path)):
        raise CorpusError(f"{path}: this JSON holds no answers as Label Studio or doccano exports them.")
    return list(_rows_of_table(path))


def _rows_of_table(path: FilePath) -> Iterator[FilledRow]:
    table = read_table(path)
    top, columns = _find_header(path, table)
    for line, row in enumerate(table[top + 1 :], top + 2):
        cells = {name: row[column].strip() for name, column in columns.items() if column < len(row)}
        if cells.get("label"):
            key = next(
                (cell for cell in map(str.lower, row) if KEY.fullmatch(cell) or _EARLIER_KEY.fullmatch(cell)), ""
            )
            # Label Studio puts its own account into `annotator`.
            account = cells.get("annotator", "") if "assignedto" in cells else ""
            whose = cells.get("assignedto", cells.get("annotator", ""))
            note = _DEFUSING.sub("", cells.get("note", ""))
            yield FilledRow(line, key, cells["label"], whose, note, account, cells.get("stamp", "").lower())


def _find_header(path: FilePath, table: list[list[str]]) -> tuple[int, dict[str, int]]:
    """Its row, and the columns of the label and, if there are any, of the annotator, the note and the stamp."""
    for top, row in enumerate(table[:_HEADER_SEARCHED]):
        is_a_title = len(list(filter(None, row))) < 2
        label = None if is_a_title else find_fields(row, {}).get("label")
        if label is not None:
            names = list(map(plain_name, row))
            return top, {"label": label} | {name: names.index(name) for name in _OTHER_COLUMNS if name in names}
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


def _tweet_of(row: FilledRow, tweets: dict[str, int | None]) -> int | None:
    if not row.key:
        raise CorpusError("its key is missing or was changed.")
    if row.key not in tweets:
        raise CorpusError("its key was changed, or is from another database.")
    return tweets[row.key]


def _whose(row: FilledRow, annotator: str | None, people: dict[str, str]) -> str:
    """An account that has the name of one of the task's people speaks for them, whoever's copy it answered."""
    named = people.get(row.account.partition("@")[0].casefold()) or row.annotator
    if annotator and named and named.casefold() != annotator.casefold():
        raise CorpusError(f"it is {named}'s, not {annotator}'s.")
    person = annotator or named
    if not person:
        raise CorpusError("it names no annotator. Say whose the table is with --annotator.")
    return person if person in people.values() else people.get(person.casefold(), person)


def keys_of(store: Store, tweets: list[int]) -> dict[int, str]:
    return {tweet: key_of(digest) for tweet, digest in store.tweets.fetch(tweets, "id", "digest")}
