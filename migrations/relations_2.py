"""The views, triggers and indexes of senticorpus_2. They are part of that revision, and as fixed as it is."""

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
        SELECT r.name AS tagger, g.tweet, {{position}} AS position, {_ANALYSIS}
        FROM taggers r JOIN _tagged_tweets g ON {{tagger}} = r.id {{tokens}}
        WHERE {_shown("g.tweet")}""",
    "snapshot_tweets": f"""
        SELECT s.name AS snapshot, m.tweet, m.label, m.split, t.text,
               (SELECT coalesce(clean_text, substr(t.text, clean_start, clean_length))
                FROM _tagged_tweets WHERE tweet = m.tweet AND tagger = s.tagger) AS clean_text,
               {_frozen("created_at")} AS created_at, coalesce({_frozen("author")}, m.author) AS author,
               m.duplicate_key, coalesce({_frozen("author_id")}, m.author_id) AS author_id
        FROM snapshots s JOIN _members m ON m.snapshot = s.id
        LEFT JOIN tweets t ON t.id = m.tweet
        LEFT JOIN _frozen_metadata f ON f.tweet = m.tweet AND f.snapshot = m.snapshot
        WHERE {_shown("m.tweet")}""",
    "snapshot_tokens": f"""
        SELECT s.name AS snapshot, m.tweet, m.label, {{position}} AS position, {_ANALYSIS}
        FROM snapshots s JOIN _members m ON m.snapshot = s.id
        JOIN _tagged_tweets g ON g.tweet = m.tweet AND {{tagger}} = s.tagger {{tokens}}
        WHERE {_shown("m.tweet")}""",
    "vocabulary": """
        SELECT s.name AS snapshot, t.unit, t.n, t.term, w.label, w.a, w.c, w.rf, w.log_odds, t.authors, t.example
        FROM _terms t JOIN snapshots s ON s.id = t.snapshot
        JOIN _term_weights w ON w.snapshot = t.snapshot AND w.id = t.weight""",
}
# From a tagged tweet `g` to its analyses `a`. The last condition always holds: it lets a query by lemma use the index.
_TOKENS_IN_SQLITE = {
    "tagger": "+g.tagger",  # or the planner may index this column, and expect 20 tweets of a tagger
    "position": "k.key",
    "tokens": """JOIN json_each(g.tokens) k JOIN _analyses a ON a.id = k.value
        JOIN _occurrences o ON o.analysis = a.id AND o.tweet = g.tweet""",
}
# With unnest alone, the planner would expect 200 times too few tokens, and join two such views row by row.
# @> reads the whole array for each token, so the longest posts are spared it.
_IS_LONG = "length > 1000"
_TOKENS_IN_POSTGRES = {
    "tagger": "g.tagger",
    "position": "k.place - 1",
    "tokens": f"""CROSS JOIN LATERAL ROWS FROM (unnest(g.tokens), generate_subscripts(g.tokens, 1)) k (analysis, place)
        JOIN _analyses a ON a.id = k.analysis AND (g.{_IS_LONG} OR g.tokens @> ARRAY[a.id])""",
}

_SEALED = "EXISTS (SELECT 1 FROM snapshots WHERE id = {row}.snapshot)"
_NOT_ERASED = "EXISTS (SELECT 1 FROM tweets WHERE id = OLD.tweet AND text IS NOT NULL)"
_PINNED = f"""{_NOT_ERASED} AND EXISTS (SELECT 1 FROM snapshots s
    JOIN _members m ON m.snapshot = s.id AND m.tweet = OLD.tweet WHERE s.tagger = OLD.tagger)"""
_STILL_TAGGED = """EXISTS (SELECT 1 FROM _analyses a
    JOIN _tagged_tweets g ON g.tweet = OLD.tweet AND g.tagger = a.tagger WHERE a.id = OLD.analysis)"""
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
    ("_analyses", "UPDATE", "TRUE"),
]
# SQLite's REPLACE deletes without firing delete triggers, so inserts are guarded too.
REFUSED_IN_SQLITE = [
    ("_occurrences", "UPDATE", "TRUE"),
    ("_occurrences", "DELETE", _STILL_TAGGED),
    ("_members", "INSERT", _SEALED.format(row="NEW")),
    ("snapshots", "INSERT", "EXISTS (SELECT 1 FROM snapshots WHERE id = NEW.id OR name = NEW.name)"),
    ("tweets", "INSERT", "EXISTS (SELECT 1 FROM tweets WHERE id = NEW.id)"),
    (
        "_tagged_tweets",
        "INSERT",
        "EXISTS (SELECT 1 FROM _tagged_tweets WHERE tweet = NEW.tweet AND tagger = NEW.tagger)",
    ),
]
_PARTS_OF_A_SNAPSHOT = ("_members", "_terms", "_term_weights", "_vocabularies", "_frozen_metadata")


def is_sqlite() -> bool:
    return op.get_bind().dialect.name == "sqlite"


def create_views() -> None:
    for name, template in VIEWS.items():
        query = template.format_map(_TOKENS_IN_SQLITE if is_sqlite() else _TOKENS_IN_POSTGRES)
        if is_sqlite():
            op.execute(f"DROP VIEW IF EXISTS {name}")
        # Replacing a view keeps its grants, and the analysts' views that are built on it.
        op.execute(f"CREATE {'' if is_sqlite() else 'OR REPLACE '}VIEW {name} AS {query}")


def views_on(table: str) -> dict[str, str]:
    """Their queries, by name. In PostgreSQL a view holds on to the table itself, and in SQLite only to its name."""
    if is_sqlite():
        return {}
    query = """SELECT DISTINCT v.oid::regclass::text, pg_get_viewdef(v.oid)
        FROM pg_depend d JOIN pg_rewrite r ON r.oid = d.objid JOIN pg_class v ON v.oid = r.ev_class
        WHERE d.refobjid = cast(:table AS regclass) AND v.relkind = 'v' AND v.reloptions IS NULL"""
    return dict(op.get_bind().execute(sa.text(query), {"table": table}).all())


def replace_views(queries: dict[str, str]) -> None:
    for name, query in queries.items():
        op.get_bind().exec_driver_sql(f"CREATE OR REPLACE VIEW {name} AS {query}".replace("%", "%%"))


def create_search_index() -> None:
    if is_sqlite():
        options = "content='', columnsize=0, tokenize='unicode61 remove_diacritics 0'"
        op.execute(f"CREATE VIRTUAL TABLE tweet_search USING fts5(words, {options})")
    else:
        op.execute("CREATE TABLE tweet_search (tweet integer PRIMARY KEY, words tsvector NOT NULL)")
        op.execute("CREATE INDEX tweet_search_words ON tweet_search USING gin (words)")


def create_token_index() -> None:
    """From the tokens of senticorpus_1."""
    if not is_sqlite():
        # Every lookup reads the whole list of pending entries, so it is kept short.
        options = "gin_pending_list_limit = 512"
        op.execute(f"CREATE INDEX _occurrences ON _tagged_tweets USING gin (tokens) WITH ({options})")
        op.execute(f"CREATE INDEX _occurrences_in_long_posts ON _tagged_tweets (tweet) WHERE {_IS_LONG}")
        return
    op.execute(
        "CREATE TABLE _occurrences (analysis INTEGER, tweet INTEGER, PRIMARY KEY (analysis, tweet)) WITHOUT ROWID"
    )
    op.execute("INSERT OR IGNORE INTO _occurrences SELECT analysis, tweet FROM tokens ORDER BY analysis, tweet")
    op.execute(
        """CREATE TRIGGER tagged_tweets_drop_whole AFTER DELETE ON _tagged_tweets BEGIN
        DELETE FROM _occurrences WHERE tweet = OLD.tweet
        AND analysis IN (SELECT value FROM json_each(OLD.tokens)); END"""
    )


def drop_guards() -> None:
    """Those of senticorpus_1."""
    guards = initial.REFUSED + (initial.REFUSED_IN_SQLITE if is_sqlite() else [("members", "INSERT", "")])
    names = [f"{table}_no_{event.split()[0].lower()}" for table, event, _ in guards] + ["snapshots_drop_whole"]
    for name in names if is_sqlite() else [*names, "no_truncate"]:
        op.execute(f"DROP TRIGGER IF EXISTS {name}" if is_sqlite() else f"DROP FUNCTION IF EXISTS {name} CASCADE")


def create_guards() -> None:
    drop_whole = " ".join(f"DELETE FROM {table} WHERE snapshot = OLD.id;" for table in _PARTS_OF_A_SNAPSHOT)
    if is_sqlite():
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
    if is_sqlite():
        return
    new = "withdrawn_tweets, notices, authors, tweet_hashtags, tweet_mentions, tweet_links, tweet_search, _notices, "
    new += "_tombstones, _vocabularies, _progress, _entities, _training_sets, _model_parts, "
    new += "tasks, task_tweets, annotations, _task_people, _tagged_tweets, _terms, _term_weights"
    granted = """SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        FROM pg_class, aclexplode(relacl) WHERE oid = 'tweets'::regclass AND grantee <> relowner"""
    for privilege, role in op.get_bind().execute(sa.text(granted)).all():
        op.execute(f"GRANT {privilege} ON {new} TO {role}".replace(":", r"\:"))
