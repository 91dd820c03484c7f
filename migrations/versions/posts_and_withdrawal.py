"""Posts of any platform with their threads and entities, stored withdrawal, bans that can be lifted, search, and tasks.

Tables that are not public get a leading underscore, and tokens and terms take less room.
"""

import json
import re
import sys
from array import array
from typing import Any

import sqlalchemy as sa
from alembic import op

from corpus.migrations import relations_2 as relations

revision = "senticorpus_2"
down_revision = "senticorpus_1"

INT, BIG, TEXT, REAL, BYTES = sa.Integer(), sa.BigInteger(), sa.Text(), sa.Double[float](), sa.LargeBinary()
TIME = sa.DateTime().with_variant(sa.Text(), "sqlite")

INTERNAL = (
    *("secrets", "collection_sources", "repeats", "rejected_records", "cursors", "analyses", "members"),
    *("frozen_metadata", "vocabularies", "lexicons", "lexicon_terms", "vector_sets", "word_vectors", "top_features"),
    "models",
)
REPLACED = ("tokens", "tagged_tweets", "terms", "former_notices")
INDEXED = {"rejected_records": "source", "analyses": "lemma"}
OLDER_METADATA = {"retweet_of": BIG, "first_version": BIG, "truncated": INT}
NEW_METADATA = {
    **{"account": TEXT, "reply_to": TEXT, "reply_to_author": TEXT, "reply_to_author_id": BIG, "quote_of": TEXT},
    **{"conversation": TEXT, "repost_of": TEXT, "retweeted_author": TEXT, "retweeted_author_id": BIG, "quotes": BIG},
    **{"client": TEXT, "links": TEXT, "extra": sa.JSON().with_variant(sa.Text(), "sqlite")},
}


def upgrade() -> None:
    relations.drop_guards()
    analysts_views = relations.views_on("notices")  # the table becomes a view
    for table in INTERNAL:
        op.rename_table(table, f"_{table}")
    for table, column in INDEXED.items():
        op.execute(f"DROP INDEX IF EXISTS ix_{table}_{column}")  # an interrupted load may have left none
        op.create_index(f"ix__{table}_{column}", f"_{table}", [column])
    _store_tokens_once()
    _share_weights()
    _widen_tweets()
    _store_withdrawal()
    _fold_analyses()
    _complete_results()
    _find_training_sets()
    _add_columns("sources", {"made_up": INT, "checksum": TEXT, "reading": TEXT})
    op.execute("UPDATE sources SET made_up = 1, format = 'CSV' WHERE format = 'made-up sample'")
    _add_columns("_members", {"author": TEXT, "author_id": BIG})
    _add_columns("taggers", {"requested": INT})
    op.execute(  # tags beyond a snapshot's may be from `corpus tag`, and nothing tells
        """UPDATE taggers SET requested = 1 WHERE id IN (SELECT tagger FROM _tagged_tweets g WHERE NOT EXISTS (
        SELECT 1 FROM snapshots s JOIN _members m ON m.snapshot = s.id AND m.tweet = g.tweet
        WHERE s.tagger = g.tagger))"""
    )
    _rebuild("_vocabularies", "snapshot, min_count", _part_of("snapshot", "snapshots"), sa.Column("min_count", INT))
    op.create_table("_progress", _key("name", TEXT), _required("through", INT), sa.Column("state", TEXT))
    entity = _key("tweet", INT), _key("kind", TEXT), _key("value", TEXT), sa.Column("domain", TEXT)
    op.create_table("_entities", *entity, sqlite_with_rowid=False)
    model = _key("model", TEXT, sa.ForeignKey("_models.name", ondelete="CASCADE"))
    op.create_table("_model_parts", model, _key("part", INT), _required("content", BYTES))
    _add_tasks()
    relations.create_search_index()
    relations.create_views()
    relations.replace_views(analysts_views)
    for table in REPLACED:  # PostgreSQL keeps a table while a view reads it
        op.execute(f"DROP TABLE IF EXISTS {table}")
    relations.create_guards()
    relations.extend_grants()


def _key(name: str, *arguments: Any) -> sa.Column[Any]:
    return sa.Column(name, *arguments, primary_key=True, autoincrement=False)


def _part_of(name: str, parent: str) -> sa.Column[Any]:
    return _key(name, INT, sa.ForeignKey(f"{parent}.id", ondelete="CASCADE"))


def _required(name: str, *arguments: Any) -> sa.Column[Any]:
    return sa.Column(name, *arguments, nullable=False)


def _add_columns(table: str, columns: dict[str, Any]) -> None:
    for name, kind in columns.items():
        op.add_column(table, sa.Column(name, kind))


def _rebuild(table: str, values: str, *columns: sa.Column[Any], source: str = "", **options: Any) -> None:
    """For tables that nothing refers to, whose keys or constraints SQLite cannot alter."""
    op.execute(f"CREATE TEMPORARY TABLE kept AS SELECT * FROM {source or table}")
    op.drop_table(source or table)
    op.create_table(table, *columns, **options)
    op.execute(f"INSERT INTO {table} SELECT {values} FROM kept")
    op.drop_table("kept")


def _store_tokens_once() -> None:
    clean_text = sa.Column("clean_text", TEXT), sa.Column("clean_start", INT), sa.Column("clean_length", INT)
    tokens = _required("length", INT), _required("tokens", sa.ARRAY(INT).with_variant(TEXT, "sqlite"))
    op.create_table(
        "_tagged_tweets", _key("tweet", INT), _key("tagger", INT), *clean_text, *tokens, sqlite_with_rowid=False
    )
    own = "SELECT analysis FROM tokens WHERE tweet = g.tweet AND tagger = g.tagger ORDER BY position"
    listed = f"(SELECT json_group_array(analysis) FROM ({own}))" if relations.is_sqlite() else f"ARRAY({own})"
    op.execute(
        f"""INSERT INTO _tagged_tweets
        SELECT tweet, tagger, clean_text, NULL, NULL, length(analyses) / 4, {listed} FROM tagged_tweets g"""
    )
    relations.create_token_index()


def _share_weights() -> None:
    term = _key("snapshot", INT), _key("unit", TEXT), _key("n", INT), _key("term", TEXT), _key("weight", INT)
    op.create_table("_terms", *term, sa.Column("authors", INT), _required("example", INT), sqlite_with_rowid=False)
    kinds = {"label": TEXT, "a": INT, "c": INT, "rf": REAL, "log_odds": REAL}
    weight = _key("snapshot", INT), _key("id", INT), *(_required(name, kind) for name, kind in kinds.items())
    op.create_table("_term_weights", *weight, sqlite_with_rowid=False)
    columns = ", ".join(kinds)
    numbered = f"(SELECT *, dense_rank() OVER (PARTITION BY snapshot ORDER BY {columns}) AS weight FROM terms) t"
    op.execute(f"INSERT INTO _term_weights SELECT DISTINCT snapshot, weight, {columns} FROM {numbered}")
    op.execute(
        f"""INSERT INTO _terms SELECT snapshot, unit, n, term, weight, authors, example FROM {numbered}
        ORDER BY snapshot, unit, n, term"""
    )


def _widen_tweets() -> None:
    op.add_column("tweets", sa.Column("platform", TEXT, nullable=False, server_default="x"))
    _add_columns("tweets", {"post_id": TEXT, **NEW_METADATA})
    op.drop_index("tweets_without_id")
    op.execute(
        """UPDATE tweets SET post_id = cast(tweet_id AS text), repost_of = cast(retweet_of AS text)
        WHERE text IS NOT NULL AND (tweet_id IS NOT NULL OR retweet_of IS NOT NULL)"""
    )
    op.create_index("ix_tweets_post_id", "tweets", ["post_id"])
    known = sa.text("account IS NOT NULL")
    op.create_index("tweets_account", "tweets", ["account"], sqlite_where=known, postgresql_where=known)
    # An erased row must not stand in the way of the same tweet, once its ban is lifted.
    no_id = sa.text("tweet_id IS NULL AND text IS NOT NULL")
    op.create_index("tweets_without_id", "tweets", ["digest"], unique=True, sqlite_where=no_id, postgresql_where=no_id)
    _add_columns("_frozen_metadata", OLDER_METADATA | NEW_METADATA)
    copied = ", ".join([*OLDER_METADATA, "repost_of"])
    op.execute(f"UPDATE _frozen_metadata SET ({copied}) = (SELECT {copied} FROM tweets WHERE id = tweet)")


def _store_withdrawal() -> None:
    """Which tweets the notices cover is worked out after the last revision."""
    op.create_table(
        "_notices",
        *(_key(name, TEXT) for name in ("subject", "kind", "platform", "reason")),
        *(sa.Column("tweet_id", BIG), _required("active", INT), sa.Column("event_at", TIME)),
        sqlite_with_rowid=False,
    )
    op.execute(
        "INSERT INTO _notices SELECT cast(tweet_id AS text), 'post', 'x', reason, tweet_id, 1, NULL FROM notices"
    )
    if relations.is_sqlite():  # renaming would take the analysts' views along
        op.drop_table("notices")
    else:
        op.rename_table("notices", "former_notices")
    marks = _key("mark", BIG), _key("ban", BIG)
    _rebuild("_tombstones", "mark, mark", *marks, source="tombstones", sqlite_with_rowid=False)
    op.create_table("withdrawn_tweets", _key("tweet", INT), _required("reason", TEXT))
    op.execute("INSERT INTO withdrawn_tweets SELECT id, 'erased' FROM tweets WHERE text IS NULL")


def _fold_analyses() -> None:
    def folded(word: str) -> str | None:
        plain = re.sub("[\u0300-\u036f]", "", word.casefold().replace("ё", "е"))
        return None if plain == word else plain

    _add_columns("_analyses", {"folded_form": TEXT, "folded_lemma": TEXT})
    connection, after = op.get_bind(), 0
    batch = sa.text("SELECT id, form, lemma FROM _analyses WHERE id > :after ORDER BY id LIMIT 20000")
    change = sa.text("UPDATE _analyses SET folded_form = :form, folded_lemma = :lemma WHERE id = :id")
    while rows := connection.execute(batch, {"after": after}).all():
        after = rows[-1].id
        records = [{"id": row.id, "form": folded(row.form), "lemma": folded(row.lemma)} for row in rows]
        if changed := [record for record in records if record["form"] is not None or record["lemma"] is not None]:
            connection.execute(change, changed)


def _complete_results() -> None:
    _add_columns("scores", {"majority_f1": REAL})
    op.execute(
        """UPDATE scores SET majority_f1 = (SELECT 2.0 * max(support) / (max(support) + sum(support)) / count(*)
        FROM class_scores WHERE score = scores.id)"""
    )


def _find_training_sets() -> None:
    """Where in doubt a tweet counts as trained on, so that forgetting it deletes the model."""
    trained = op.create_table("_training_sets", _part_of("experiment", "experiments"), _required("tweets", BYTES))
    connection = op.get_bind()
    snapshots: dict[str, int] = dict(connection.execute(sa.text("SELECT content_hash, id FROM snapshots")).all())
    taggers = {
        str(json.loads(settings)): row
        for row, settings in connection.execute(sa.text("SELECT id, settings FROM taggers"))
    }
    for experiment, stored in connection.execute(sa.text("SELECT id, configuration FROM experiments")).all():
        configuration, members = json.loads(stored), list[Any]()
        for name in configuration["plan"].get("train") or configuration["snapshots"]:
            if key := snapshots.get(configuration["snapshots"][name]):
                query = "SELECT tweet, duplicate_key, split, label FROM _members WHERE snapshot = :key"
            else:  # a dropped snapshot's members are among what its tagger has tagged
                key = taggers.get(str(configuration["taggers"][name]), 0)
                query = "SELECT tweet, NULL, 'train', NULL FROM _tagged_tweets WHERE tagger = :key"
            # What had learnt from an erased tweet went with it.
            found = connection.execute(
                sa.text(f"{query} AND tweet NOT IN (SELECT tweet FROM withdrawn_tweets)"), {"key": key}
            )
            members += [member for *member, label in found if label in (None, *configuration["classes"])]
        packed = array("i", sorted(_trained_on(experiment, members)))
        if sys.byteorder == "big":
            packed.byteswap()
        op.bulk_insert(trained, [{"experiment": experiment, "tweets": packed.tobytes()}])


def _trained_on(experiment: int, members: list[Any]) -> set[int]:
    connection, tweets = op.get_bind(), set[int]()
    scores = sa.text("SELECT id, protocol FROM scores WHERE experiment = :experiment")
    predictions = sa.text("SELECT tweet, duplicate_key FROM predictions WHERE score = :score")
    for score, protocol in connection.execute(scores, {"experiment": experiment}).all():
        if protocol not in ("splits", "across"):  # in folds, every row trains
            return {tweet for tweet, _, _ in members}
        tested: dict[int, int] = dict(connection.execute(predictions, {"score": score}).all())
        keys = set(tested.values())
        for tweet, key, split in members:
            if tweet not in tested and key not in keys and (split == "train" or protocol == "across"):
                tweets.add(tweet)
    return tweets


def _add_tasks() -> None:
    def task() -> sa.Column[Any]:
        return _key("task", TEXT, sa.ForeignKey("tasks.name", ondelete="CASCADE"))

    made = _required("settings", TEXT), _required("created_at", TIME)
    op.create_table("tasks", _key("name", TEXT), sa.Column("guidelines", TEXT), *made)
    ruling = sa.Column("ruling", TEXT), sa.Column("judge", TEXT)
    op.create_table("task_tweets", task(), _key("tweet", INT), _required("place", INT), *ruling)
    answer = sa.Column("label", TEXT), sa.Column("note", TEXT), sa.Column("seconds", REAL), sa.Column("made_at", TIME)
    op.create_table("annotations", task(), _key("tweet", INT), _key("annotator", TEXT), *answer)
    op.create_table("_task_people", task(), _key("name", TEXT), _required("role", TEXT), sa.Column("link", TEXT))
