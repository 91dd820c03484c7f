"""The views, triggers and search index of senticorpus_2. They are part of that revision, and as fixed as it is."""

import sqlalchemy as sa
from alembic import op

from corpus.migrations.versions import initial


def _shown(tweet: str) -> str:
    return f"NOT EXISTS (SELECT 1 FROM withdrawn_tweets w WHERE w.tweet = {tweet})"


def _frozen(column: str) -> str:
    return f"CASE WHEN f.tweet IS NULL THEN t.{column} ELSE f.{column} END"


def _entities(kind: str, columns: str) -> str:
    return f"SELECT e.tweet, {columns} FROM _entities e WHERE e.kind = '{kind}' AND {_shown('e.tweet')}"


_ANALYSIS = """a.form, a.lemma, a.pos, a.feats, a.kind,
    coalesce(a.folded_form, a.form) AS folded_form, coalesce(a.folded_lemma, a.lemma) AS folded_lemma"""

VIEWS = {
    "rejects": """
        SELECT s.name AS source, r.line, r.reason, r.raw, r.id
        FROM _rejected_records r JOIN sources s ON s.id = r.source""",
    "notices": "SELECT tweet_id, reason, platform, kind, subject FROM _notices WHERE active = 1",
    "authors": f"""
        SELECT DISTINCT t.platform, t.author_id, t.author FROM tweets t
        WHERE t.author_id IS NOT NULL AND t.author IS NOT NULL AND {_shown("t.id")}""",
    "tweet_hashtags": _entities("h", "e.value AS hashtag"),
    "tweet_mentions": _entities("m", "e.value AS mention"),
    "tweet_links": _entities("l", "e.value AS url, e.domain"),
    "tweet_tokens": f"""
        SELECT g.name AS tagger, k.tweet, k.position, {_ANALYSIS}
        FROM _tokens k JOIN _analyses a ON a.id = k.analysis JOIN taggers g ON g.id = k.tagger
        WHERE {_shown("k.tweet")}""",
    "snapshot_tweets": f"""
        SELECT s.name AS snapshot, m.tweet, m.label, m.split, t.text,
               (SELECT clean_text FROM _tagged_tweets WHERE tweet = m.tweet AND tagger = s.tagger) AS clean_text,
               {_frozen("created_at")} AS created_at, coalesce({_frozen("author")}, m.author) AS author,
               m.duplicate_key, coalesce({_frozen("author_id")}, m.author_id) AS author_id
        FROM snapshots s JOIN _members m ON m.snapshot = s.id
        LEFT JOIN tweets t ON t.id = m.tweet
        LEFT JOIN _frozen_metadata f ON f.tweet = m.tweet AND f.snapshot = m.snapshot
        WHERE {_shown("m.tweet")}""",
    "snapshot_tokens": f"""
        SELECT s.name AS snapshot, m.tweet, m.label, k.position, {_ANALYSIS}
        FROM snapshots s JOIN _members m ON m.snapshot = s.id
        JOIN _tokens k ON k.tweet = m.tweet AND k.tagger = s.tagger JOIN _analyses a ON a.id = k.analysis
        WHERE {_shown("m.tweet")}""",
}

_SEALED = "EXISTS (SELECT 1 FROM snapshots WHERE id = {row}.snapshot)"
_NOT_ERASED = "EXISTS (SELECT 1 FROM tweets WHERE id = OLD.tweet AND text IS NOT NULL)"
_PINNED = f"""{_NOT_ERASED} AND EXISTS (SELECT 1 FROM snapshots s
    JOIN _members m ON m.snapshot = s.id AND m.tweet = OLD.tweet WHERE s.tagger = OLD.tagger)"""
_ALWAYS_FROZEN = "snapshot, tweet, label, split, duplicate_key"

# Members go in first and their snapshot's row seals them; deleting that row frees them.
# A recipe is no part of the hash, and must lose the name of a forgotten author.
REFUSED = [
    ("snapshots", "UPDATE OF id, name, content_hash, created_at, tweets, tagger, pass", "TRUE"),
    ("_members", f"UPDATE OF {_ALWAYS_FROZEN}", "TRUE"),
    ("_members", "UPDATE OF author, author_id", _NOT_ERASED),
    ("_members", "DELETE", _SEALED.format(row="OLD")),
    ("tweets", "UPDATE OF id, digest, text", "NEW.text IS NOT NULL OR NEW.id <> OLD.id OR NEW.digest <> OLD.digest"),
    ("tweets", "DELETE", "TRUE"),
    ("_tagged_tweets", "UPDATE", "TRUE"),
    ("_tagged_tweets", "DELETE", _PINNED),
    ("_tokens", "UPDATE", "TRUE"),
    ("_tokens", "DELETE", _PINNED),
    ("_analyses", "UPDATE", "TRUE"),
]
# SQLite's REPLACE deletes without firing delete triggers, so inserts are guarded too.
REFUSED_IN_SQLITE = [
    ("_members", "INSERT", _SEALED.format(row="NEW")),
    ("snapshots", "INSERT", "EXISTS (SELECT 1 FROM snapshots WHERE id = NEW.id OR name = NEW.name)"),
    ("tweets", "INSERT", "EXISTS (SELECT 1 FROM tweets WHERE id = NEW.id)"),
    (
        "_tagged_tweets",
        "INSERT",
        "EXISTS (SELECT 1 FROM _tagged_tweets WHERE tweet = NEW.tweet AND tagger = NEW.tagger)",
    ),
]
_PARTS_OF_A_SNAPSHOT = ("_members", "_terms", "_vocabularies", "_frozen_metadata")


def _is_sqlite() -> bool:
    return op.get_bind().dialect.name == "sqlite"


def create_views() -> None:
    for name, query in VIEWS.items():
        if _is_sqlite():
            op.execute(f"DROP VIEW IF EXISTS {name}")
        # Replacing a view keeps its grants, and the analysts' views that are built on it.
        op.execute(f"CREATE {'' if _is_sqlite() else 'OR REPLACE '}VIEW {name} AS {query}")


def create_search_index() -> None:
    if _is_sqlite():
        options = "content='', columnsize=0, tokenize='unicode61 remove_diacritics 0'"
        op.execute(f"CREATE VIRTUAL TABLE tweet_search USING fts5(words, {options})")
    else:
        op.execute("CREATE TABLE tweet_search (tweet integer PRIMARY KEY, words tsvector NOT NULL)")
        op.execute("CREATE INDEX tweet_search_words ON tweet_search USING gin (words)")


def drop_guards() -> None:
    """Those of senticorpus_1."""
    guards = initial.REFUSED + (initial.REFUSED_IN_SQLITE if _is_sqlite() else [("members", "INSERT", "")])
    names = [f"{table}_no_{event.split()[0].lower()}" for table, event, _ in guards] + ["snapshots_drop_whole"]
    for name in names if _is_sqlite() else [*names, "no_truncate"]:
        op.execute(f"DROP TRIGGER IF EXISTS {name}" if _is_sqlite() else f"DROP FUNCTION IF EXISTS {name} CASCADE")


def create_guards() -> None:
    drop_whole = " ".join(f"DELETE FROM {table} WHERE snapshot = OLD.id;" for table in _PARTS_OF_A_SNAPSHOT)
    if _is_sqlite():
        for table, event, condition in REFUSED + REFUSED_IN_SQLITE:
            refuse = f"BEGIN SELECT RAISE(ROLLBACK, '{initial.FROZEN}'); END"
            op.execute(f"CREATE TRIGGER {_name(table, event)} BEFORE {event} ON {table} WHEN {condition} {refuse}")
        op.execute(f"CREATE TRIGGER snapshots_drop_whole AFTER DELETE ON snapshots BEGIN {drop_whole} END")
        return
    for table, event, condition in REFUSED:
        refuse = _refusal(_name(table, event), condition)
        op.execute(f"CREATE TRIGGER {_name(table, event)} BEFORE {event} ON {table} FOR EACH ROW {refuse}")
    refuse = _refusal("no_truncate", "TRUE")
    for table in sorted({table for table, _, _ in REFUSED}):
        op.execute(f"CREATE TRIGGER {_name(table, 'TRUNCATE')} BEFORE TRUNCATE ON {table} {refuse}")
    # Once a statement rather than once a row, which would slow COPY down.
    refuse = _refusal("members_no_insert", "EXISTS (SELECT 1 FROM added JOIN snapshots s ON s.id = added.snapshot)")
    op.execute(f"CREATE TRIGGER members_no_insert AFTER INSERT ON _members REFERENCING NEW TABLE AS added {refuse}")
    drop = _function("snapshots_drop_whole", f"{drop_whole} RETURN OLD;")
    op.execute(f"CREATE TRIGGER snapshots_drop_whole AFTER DELETE ON snapshots FOR EACH ROW {drop}")


def _name(table: str, event: str) -> str:
    return f"{table.lstrip('_')}_no_{event.split()[0].lower()}" + "_of_author" * ("author" in event)


def _function(name: str, body: str) -> str:
    op.execute(f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body} END $$")
    return f"EXECUTE FUNCTION {name}()"


def _refusal(name: str, condition: str) -> str:
    body = f"IF {condition} THEN RAISE EXCEPTION '{initial.FROZEN}'; END IF; RETURN COALESCE(NEW, OLD);"
    return _function(name, body)


def extend_grants() -> None:
    """A role has the same rights on the new relations as it has on `tweets`."""
    if _is_sqlite():
        return
    new = "withdrawn_tweets, notices, authors, tweet_hashtags, tweet_mentions, tweet_links, tweet_search, _notices, "
    new += "_tombstones, _vocabularies, _progress, _entities, _training_sets, _model_parts, "
    new += "tasks, task_tweets, annotations, _task_people"
    granted = """SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        FROM pg_class, aclexplode(relacl) WHERE oid = 'tweets'::regclass AND grantee <> relowner"""
    for privilege, role in op.get_bind().execute(sa.text(granted)).all():
        op.execute(f"GRANT {privilege} ON {new} TO {role}".replace(":", r"\:"))
