"""Reading a frozen snapshot."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from corpus.errors import check_choice
from corpus.store.database import BATCH, Store
from corpus.store.dialect import Row

FROZEN_COLUMNS = (
    *("created_at", "author", "author_id", "lang"),
    *("retweets", "favourites", "replies", "followers", "friends", "listed", "statuses"),
)
# Follows a FROM clause that has members as m.
MEMBER_JOINS = """
    LEFT JOIN tweets t ON t.id = m.tweet
    LEFT JOIN tagged_tweets g ON g.tweet = m.tweet AND g.tagger = :tagger
    LEFT JOIN frozen_metadata f ON f.tweet = m.tweet AND f.snapshot = m.snapshot"""


def as_frozen(*columns: str) -> str:
    """SQL for metadata as it stood when the snapshot was made, whatever later sources added."""
    return ", ".join(f"CASE WHEN f.tweet IS NULL THEN t.{column} ELSE f.{column} END" for column in columns)


@dataclass(frozen=True)
class Snapshot:
    id: int
    name: str
    content_hash: str
    recipe: dict[str, Any]
    created_at: str
    tweets: int
    tagger: int
    filter_pass: int


def find_snapshot(store: Store, name: str) -> Snapshot:
    check_choice("snapshot", name, sorted(store.column("SELECT name FROM snapshots")))
    sql = "SELECT id, content_hash, recipe, created_at, tweets, tagger, pass FROM snapshots WHERE name = :name"
    row_id, content_hash, recipe, *rest = store.rows(sql, name=name)[0]
    return Snapshot(row_id, name, content_hash, json.loads(recipe), *rest)


def member_batches(store: Store, snapshot: Snapshot, columns: str, erased_too: bool = False) -> Iterator[list[Row]]:
    """Rows of m.tweet and `columns`, where m is members, t tweets and g tagged_tweets."""
    sql = f"""
        SELECT m.tweet, {columns}, t.text IS NULL
        FROM (SELECT * FROM members WHERE snapshot = :snapshot AND tweet > :after ORDER BY tweet LIMIT {BATCH}) m
        {MEMBER_JOINS}
        ORDER BY m.tweet"""
    after = 0
    while rows := store.rows(sql, snapshot=snapshot.id, tagger=snapshot.tagger, after=after):
        after = rows[-1][0]
        if kept := [row[:-1] for row in rows if erased_too or not row[-1]]:
            yield kept


def member_columns(store: Store, snapshot: Snapshot, columns: str, erased_too: bool = False) -> list[list[Any]]:
    """The same, whole and by column."""
    whole: list[list[Any]] = [[] for _ in range(columns.count(",") + 2)]
    for rows in member_batches(store, snapshot, columns, erased_too):
        for column, cells in zip(whole, zip(*rows, strict=True), strict=True):
            column += cells
    return whole
