"""The first format: tables, the views that analysts query, and the triggers that freeze snapshots."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "senticorpus_1"
down_revision = None

INT, BIG, TEXT, REAL, BYTES = sa.Integer(), sa.BigInteger(), sa.Text(), sa.Double(), sa.LargeBinary()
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
        SELECT s.name AS snapshot, m.tweet, m.label, m.split, t.text, g.clean_text,
               t.created_at, t.author, m.duplicate_key
        FROM snapshots s JOIN members m ON m.snapshot = s.id
        LEFT JOIN tweets t ON t.id = m.tweet
        LEFT JOIN tagged_tweets g ON g.tweet = m.tweet AND g.tagger = s.tagger""",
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
        op.execute(f"{_trigger(table, event)} WHEN {condition} BEGIN SELECT RAISE(ABORT, '{FROZEN}'); END")
    op.execute(
        "CREATE TRIGGER snapshots_drop_whole AFTER DELETE ON snapshots BEGIN "
        "DELETE FROM members WHERE snapshot = OLD.id; DELETE FROM terms WHERE snapshot = OLD.id; "
        "DELETE FROM vocabularies WHERE snapshot = OLD.id; END"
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
