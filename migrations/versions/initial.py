"""The first format: tables, the views that analysts query, and the triggers that freeze snapshots."""

from secrets import token_hex
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "senticorpus_1"
down_revision = None

INT, BIG, TEXT, REAL, BYTES = sa.Integer(), sa.BigInteger(), sa.Text(), sa.Double[float](), sa.LargeBinary()
TIME = sa.DateTime().with_variant(sa.Text(), "sqlite")

VIEWS = {
    "rejects": """
        SELECT s.name AS source, r.line, r.reason, r.raw
        FROM rejected_records r JOIN sources s ON s.id = r.source""",
    "tweet_sources": """
        SELECT t.id AS tweet, s.name AS source, s.id AS source_id FROM tweets t JOIN sources s ON s.id = t.source
        UNION ALL
        SELECT r.tweet, s.name, s.id FROM repeats r JOIN sources s ON s.id = r.source""",
    "tweet_collections": """
        SELECT DISTINCT t.tweet, c.collection
        FROM tweet_sources t JOIN collection_sources c ON c.source = t.source_id""",
    "tweet_tokens": """
        SELECT g.name AS tagger, k.tweet, k.position, a.form, a.lemma, a.pos, a.feats, a.kind
        FROM tokens k JOIN analyses a ON a.id = k.analysis JOIN taggers g ON g.id = k.tagger""",
    "snapshot_tweets": """
        SELECT s.name AS snapshot, m.tweet, m.label, m.split, t.text,
               (SELECT clean_text FROM tagged_tweets WHERE tweet = m.tweet AND tagger = s.tagger) AS clean_text,
               t.created_at, t.author, m.duplicate_key
        FROM snapshots s JOIN members m ON m.snapshot = s.id
        LEFT JOIN tweets t ON t.id = m.tweet""",
    "snapshot_tokens": """
        SELECT s.name AS snapshot, m.tweet, m.label, k.position, a.form, a.lemma, a.pos, a.feats, a.kind
        FROM snapshots s JOIN members m ON m.snapshot = s.id
        JOIN tokens k ON k.tweet = m.tweet AND k.tagger = s.tagger JOIN analyses a ON a.id = k.analysis""",
    "vocabulary": """
        SELECT s.name AS snapshot, t.unit, t.n, t.term, t.label, t.a, t.c, t.rf, t.log_odds, t.authors, t.example
        FROM terms t JOIN snapshots s ON s.id = t.snapshot""",
}

FROZEN = "snapshots and stored texts are immutable: use corpus snapshot drop or corpus forget"
_SEALED = "EXISTS (SELECT 1 FROM snapshots WHERE id = {row}.snapshot)"
_NOT_ERASED = "EXISTS (SELECT 1 FROM tweets WHERE id = OLD.tweet AND text IS NOT NULL)"
_EDITED = "NEW.text IS NOT NULL OR NEW.id <> OLD.id OR NEW.digest <> OLD.digest"

# Members go in first and their snapshot's row seals them; deleting that row frees them.
REFUSED = [
    ("snapshots", "UPDATE", "TRUE"),
    ("members", "UPDATE", "TRUE"),
    ("members", "DELETE", _SEALED.format(row="OLD")),
    ("tweets", "UPDATE OF id, digest, text", _EDITED),
    ("tweets", "DELETE", "TRUE"),
    ("tagged_tweets", "UPDATE", "TRUE"),
    ("tagged_tweets", "DELETE", _NOT_ERASED),
    ("tokens", "UPDATE", "TRUE"),
    ("tokens", "DELETE", _NOT_ERASED),
    ("analyses", "UPDATE", "TRUE"),
]
# SQLite's REPLACE deletes without firing delete triggers, so inserts are guarded too.
REFUSED_IN_SQLITE = [
    ("members", "INSERT", _SEALED.format(row="NEW")),
    ("snapshots", "INSERT", "EXISTS (SELECT 1 FROM snapshots WHERE id = NEW.id OR name = NEW.name)"),
    ("tweets", "INSERT", "EXISTS (SELECT 1 FROM tweets WHERE id = NEW.id)"),
    (
        "tagged_tweets",
        "INSERT",
        "EXISTS (SELECT 1 FROM tagged_tweets WHERE tweet = NEW.tweet AND tagger = NEW.tagger)",
    ),
]


def upgrade() -> None:
    _create_tables()
    no_id = sa.text("tweet_id IS NULL")
    op.create_index("tweets_identity", "tweets", ["tweet_id", "digest"], unique=True)
    op.create_index("tweets_without_id", "tweets", ["digest"], unique=True, sqlite_where=no_id, postgresql_where=no_id)
    op.execute(f"INSERT INTO secrets VALUES ('pseudonyms', '{token_hex(32)}')")
    for name, query in VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
    if op.get_bind().dialect.name == "sqlite":
        _guard_sqlite()
    else:
        _guard_postgres()


def _trigger(table: str, event: str) -> str:
    return f"CREATE TRIGGER {table}_no_{event.split()[0].lower()} BEFORE {event} ON {table}"


def _guard_sqlite() -> None:
    for table, event, condition in REFUSED + REFUSED_IN_SQLITE:
        op.execute(f"{_trigger(table, event)} WHEN {condition} BEGIN SELECT RAISE(ROLLBACK, '{FROZEN}'); END")
    op.execute(
        "CREATE TRIGGER snapshots_drop_whole AFTER DELETE ON snapshots BEGIN "
        "DELETE FROM members WHERE snapshot = OLD.id; DELETE FROM terms WHERE snapshot = OLD.id; "
        "DELETE FROM vocabularies WHERE snapshot = OLD.id; DELETE FROM frozen_metadata WHERE snapshot = OLD.id; END"
    )


def _guard_postgres() -> None:
    def function(name: str, body: str) -> str:
        op.execute(f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body} END $$")
        return f"EXECUTE FUNCTION {name}()"

    def refusal(name: str, condition: str) -> str:
        return function(name, f"IF {condition} THEN RAISE EXCEPTION '{FROZEN}'; END IF; RETURN COALESCE(NEW, OLD);")

    for table, event, condition in REFUSED:
        refuse = refusal(f"{table}_no_{event.split()[0].lower()}", condition)
        op.execute(f"{_trigger(table, event)} FOR EACH ROW {refuse}")
    refuse = refusal("no_truncate", "TRUE")
    for table in sorted({table for table, _, _ in REFUSED}):
        op.execute(f"{_trigger(table, 'TRUNCATE')} {refuse}")
    # Once a statement rather than once a row, which would slow COPY down.
    refuse = refusal("members_no_insert", "EXISTS (SELECT 1 FROM added JOIN snapshots s ON s.id = added.snapshot)")
    op.execute(f"CREATE TRIGGER members_no_insert AFTER INSERT ON members REFERENCING NEW TABLE AS added {refuse}")
    drop = function(
        "snapshots_drop_whole",
        "DELETE FROM members WHERE snapshot = OLD.id; DELETE FROM terms WHERE snapshot = OLD.id; RETURN OLD;",
    )
    op.execute(f"CREATE TRIGGER snapshots_drop_whole AFTER DELETE ON snapshots FOR EACH ROW {drop}")


def _key(*arguments: Any) -> sa.Column[Any]:
    return sa.Column(*arguments, primary_key=True, autoincrement=False)


def _required(*arguments: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(*arguments, nullable=False, **options)


def _create_tables() -> None:
    op.create_table(
        "secrets",
        _key("name", TEXT),
        _required("value", TEXT),
    )
    op.create_table(
        "sources",
        _key("id", INT),
        _required("name", TEXT),
        _required("fingerprint", TEXT, unique=True),
        _required("format", TEXT),
        _required("added_at", TIME),
    )
    op.create_table(
        "collection_sources",
        _key("collection", TEXT),
        _key("source", INT, sa.ForeignKey("sources.id", ondelete="CASCADE")),
    )
    op.create_table(
        "tweets",
        _key("id", INT),
        sa.Column("tweet_id", BIG),
        sa.Column("created_at", TIME),
        sa.Column("author", TEXT),
        sa.Column("author_id", BIG),
        sa.Column("text", TEXT),
        sa.Column("lang", TEXT),
        sa.Column("retweets", BIG),
        sa.Column("favourites", BIG),
        sa.Column("replies", BIG),
        sa.Column("followers", BIG),
        sa.Column("friends", BIG),
        sa.Column("listed", BIG),
        sa.Column("statuses", BIG),
        sa.Column("retweet_of", BIG),
        sa.Column("first_version", BIG),
        sa.Column("truncated", INT),
        _required("digest", BIG),
        _required("source", INT),
    )
    op.create_table(
        "repeats",
        _key("tweet", INT),
        _key("source", INT),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "rejected_records",
        _key("id", INT),
        _required("source", INT, sa.ForeignKey("sources.id"), index=True),
        _required("line", BIG),
        _required("reason", TEXT),
        sa.Column("raw", TEXT),
    )
    op.create_table(
        "notices",
        _key("tweet_id", BIG),
        _required("reason", TEXT),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tombstones",
        _key("mark", BIG),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "cursors",
        _key("source", INT, sa.ForeignKey("sources.id", ondelete="CASCADE")),
        _required("state", TEXT),
    )
    op.create_table(
        "gaps",
        _key("id", INT),
        _required("query", TEXT),
        sa.Column("since", TIME),
        sa.Column("until", TIME),
        _required("reason", TEXT),
    )
    op.create_table(
        "labellers",
        _key("name", TEXT),
        _required("kind", TEXT),
        _required("settings", TEXT),
        _required("labelled_through", INT),
    )
    op.create_table(
        "labels",
        _key("tweet", INT),
        _key("labeller", TEXT),
        _required("label", TEXT),
        sa.Column("evidence", TEXT),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "passes",
        _key("id", INT),
        _required("recipe", TEXT),
        _required("fingerprint", TEXT, unique=True),
        _required("created_at", TIME),
    )
    op.create_table(
        "funnels",
        _key("pass", INT, sa.ForeignKey("passes.id")),
        _key("step", INT),
        _key("label", TEXT),
        _required("rule", TEXT),
        _required("tweets", INT),
    )
    op.create_table(
        "dropped_tweets",
        _key("pass", INT),
        _key("tweet", INT),
        _required("rule", TEXT),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "taggers",
        _key("id", INT),
        _required("name", TEXT, unique=True),
        _required("settings", TEXT, unique=True),
    )
    op.create_table(
        "analyses",
        _key("id", INT),
        _required("tagger", INT),
        _required("form", TEXT),
        _required("kind", TEXT),
        _required("lemma", TEXT, index=True),
        _required("pos", TEXT),
        _required("feats", TEXT),
        _required("digest", BIG),
    )
    op.create_table(
        "tagged_tweets",
        _key("tweet", INT),
        _key("tagger", INT),
        _required("clean_text", TEXT),
        _required("analyses", BYTES),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tokens",
        _key("tweet", INT),
        _key("tagger", INT),
        _key("position", INT),
        _required("analysis", INT, index=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "snapshots",
        _key("id", INT),
        _required("name", TEXT, unique=True),
        _required("content_hash", TEXT),
        _required("recipe", TEXT),
        _required("created_at", TIME),
        _required("tweets", INT),
        _required("tagger", INT, sa.ForeignKey("taggers.id")),
        _required("pass", INT, sa.ForeignKey("passes.id")),
    )
    op.create_table(
        "members",
        _key("snapshot", INT),
        _key("tweet", INT),
        _required("label", TEXT),
        _required("split", TEXT),
        _required("duplicate_key", BIG),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "frozen_metadata",
        _key("tweet", INT),
        _key("snapshot", INT, sa.ForeignKey("snapshots.id", ondelete="CASCADE")),
        sa.Column("created_at", TIME),
        sa.Column("author", TEXT),
        sa.Column("author_id", BIG),
        sa.Column("lang", TEXT),
        sa.Column("retweets", BIG),
        sa.Column("favourites", BIG),
        sa.Column("replies", BIG),
        sa.Column("followers", BIG),
        sa.Column("friends", BIG),
        sa.Column("listed", BIG),
        sa.Column("statuses", BIG),
    )
    op.create_table(
        "vocabularies",
        _key("snapshot", INT, sa.ForeignKey("snapshots.id", ondelete="CASCADE")),
        _required("min_count", INT),
    )
    op.create_table(
        "terms",
        _key("snapshot", INT),
        _key("unit", TEXT),
        _key("n", INT),
        _key("term", TEXT),
        _key("label", TEXT),
        _required("a", INT),
        _required("c", INT),
        _required("rf", REAL),
        _required("log_odds", REAL),
        sa.Column("authors", INT),
        _required("example", INT),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "lexicons",
        _key("id", INT),
        _required("name", TEXT, unique=True),
        _required("content_hash", TEXT),
    )
    op.create_table(
        "lexicon_terms",
        _key("lexicon", INT, sa.ForeignKey("lexicons.id", ondelete="CASCADE")),
        _key("term", TEXT),
        _required("weight", REAL),
    )
    op.create_table(
        "vector_sets",
        _key("id", INT),
        _required("name", TEXT, unique=True),
        _required("content_hash", TEXT),
        _required("settings", TEXT),
    )
    op.create_table(
        "word_vectors",
        _key("vector_set", INT, sa.ForeignKey("vector_sets.id", ondelete="CASCADE")),
        _key("word", TEXT),
        _required("vector", BYTES),
    )
    op.create_table(
        "experiments",
        _key("id", INT),
        _required("protocol", TEXT),
        _required("configuration", TEXT),
        _required("created_at", TIME),
    )
    op.create_table(
        "scores",
        _key("id", INT),
        _required("experiment", INT, sa.ForeignKey("experiments.id", ondelete="CASCADE")),
        _required("method", TEXT),
        _required("train", TEXT),
        _required("test", TEXT),
        _required("protocol", TEXT),
        _required("accuracy", REAL),
        _required("precision", REAL),
        _required("recall", REAL),
        _required("macro_f1", REAL),
        _required("f1_low", REAL),
        _required("f1_high", REAL),
        _required("train_size", INT),
        _required("test_size", INT),
    )
    op.create_table(
        "class_scores",
        _key("score", INT, sa.ForeignKey("scores.id", ondelete="CASCADE")),
        _key("label", TEXT),
        _required("precision", REAL),
        _required("recall", REAL),
        _required("f1", REAL),
        _required("support", INT),
    )
    op.create_table(
        "predictions",
        _key("score", INT),
        _key("tweet", INT),
        _required("label", TEXT),
        _required("predicted", TEXT),
        _required("margin", REAL),
        _required("duplicate_key", BIG),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "top_features",
        _key("score", INT, sa.ForeignKey("scores.id", ondelete="CASCADE")),
        _key("label", TEXT),
        _key("rank", INT),
        _required("block", TEXT),
        _required("feature", TEXT),
        _required("weight", REAL),
    )
    op.create_table(
        "models",
        _key("name", TEXT),
        _required("experiment", INT, sa.ForeignKey("experiments.id", ondelete="CASCADE")),
        _required("description", TEXT),
        _required("arrays", BYTES),
    )
