"""Keeps people's words and names out of PostgreSQL's statistics. It is part of senticorpus_3, and as fixed as it is."""

from contextlib import suppress
from typing import Any

import sqlalchemy as sa
from alembic import op

_OF_A_POST = """author author_id account reply_to reply_to_author reply_to_author_id quote_of conversation repost_of
    retweet_of first_version retweeted_author retweeted_author_id retweeted_account links extra"""
PERSONAL = {
    "tweets": f"text tweet_id post_id {_OF_A_POST}",
    "_frozen_metadata": _OF_A_POST,
    "_members": "author author_id",
    "_entities": "value domain",
    "_analyses": "form lemma folded_form folded_lemma",
    "_tagged_tweets": "clean_text",
    "_terms": "term headword",
    "_entries": "term lemma neighbours",
    "_copy_keys": "keys",
    "tweet_search": "words",
    "labels": "evidence",
    "annotations": "note",
    "_earlier_answers": "note",
    "_rejected_records": "raw",
    "_notices": "subject tweet_id",
    "_word_vectors": "word",
    "_top_features": "feature",
    "_models": "description",
    "sources": "name reading",
    "_collection_sources": "collection",
    "_cursors": "state",
    "_recipe_inputs": "reading",
    "gaps": "query",
    "snapshots": "recipe",
    "passes": "recipe",
    "labellers": "settings",
    "tasks": "settings",
    "experiments": "configuration",
    "_vector_sets": "settings",
}

_SAMPLED = """SELECT a.attname, format_type(a.atttypid, a.atttypmod) FROM pg_attribute a
    JOIN pg_stats s ON s.schemaname = current_schema() AND s.tablename = :table AND s.attname = a.attname
    WHERE a.attrelid = cast(:table AS regclass)"""
_VIEWS_ON = """SELECT DISTINCT v.oid::regclass::text, pg_get_viewdef(v.oid),
        coalesce(' WITH (' || array_to_string(v.reloptions, ', ') || ')', '')
    FROM pg_depend d JOIN pg_rewrite r ON r.oid = d.objid JOIN pg_class v ON v.oid = r.ev_class
    WHERE d.refobjid = cast(:table AS regclass) AND v.relkind = 'v'"""
_NULLS_FOR = """SELECT string_agg(format('NULL::%s AS %I', format_type(atttypid, atttypmod), attname), ', '
    ORDER BY attnum) FROM pg_attribute WHERE attrelid = cast(:view AS regclass) AND attnum > 0"""
_TRIGGERS_ON = """SELECT quote_ident(tgname), pg_get_triggerdef(oid) FROM pg_trigger
    WHERE tgrelid = cast(:table AS regclass) AND NOT tgisinternal"""


def _ask(query: str, **parameters: str) -> list[Any]:
    return list(op.get_bind().execute(sa.text(query), parameters).all())


def _run(statement: str) -> None:
    op.get_bind().exec_driver_sql(statement.replace("%", "%%"))


def stop_sampling() -> None:
    for table, listed in PERSONAL.items():
        columns = listed.split()
        # An analyst's materialised view may forbid this. The table is then still sampled, and so renewed by `forget`.
        with suppress(sa.exc.DBAPIError), op.get_bind().begin_nested():
            _drop_samples(table, columns)
            if table == "_analyses":
                _describe_lemmas()
            _run(f"ALTER TABLE {table} " + ", ".join(f"ALTER {column} SET STATISTICS 0" for column in columns))


def _describe_lemmas() -> None:
    """Unless the planner knows that a lemma has a few dozen analyses, it reads every token rather than the token index.

    So the column's last sample, which it keeps, is taken while the table holds one made-up row and nothing else.
    """
    _run("CREATE TEMPORARY TABLE set_aside AS SELECT * FROM _analyses")
    _run("DELETE FROM _analyses")
    _run(
        "INSERT INTO _analyses (id, tagger, form, kind, lemma, pos, feats, digest) VALUES (0, 0, '', '', '', '', '', 0)"
    )
    _run("ALTER TABLE _analyses ALTER lemma SET (n_distinct = -0.025)")  # a common lemma has some 40 analyses
    _run("ANALYZE _analyses (lemma)")
    _run("DELETE FROM _analyses")
    _run("INSERT INTO _analyses SELECT * FROM set_aside")
    _run("DROP TABLE set_aside")


def _drop_samples(table: str, columns: list[str]) -> None:
    """A column that is no longer sampled keeps its last sample for ever, unless its type is set anew.

    That rewrites nothing, but is refused while a view or a trigger names the column. They step aside meanwhile.
    """
    sampled = {name: kind for name, kind in _ask(_SAMPLED, table=table) if name in columns}
    if not sampled:
        return
    views = _ask(_VIEWS_ON, table=table)
    triggers = _ask(_TRIGGERS_ON, table=table)
    for view, _, options in views:
        [(nulls,)] = _ask(_NULLS_FOR, view=view)
        _run(f"CREATE OR REPLACE VIEW {view}{options} AS SELECT {nulls}")  # which keeps its grants and dependants
    for trigger, _ in triggers:
        _run(f"DROP TRIGGER {trigger} ON {table}")
    _run(f"ALTER TABLE {table} " + ", ".join(f"ALTER {name} TYPE {kind}" for name, kind in sampled.items()))
    for _, definition in triggers:
        _run(definition)
    for view, query, options in views:
        _run(f"CREATE OR REPLACE VIEW {view}{options} AS {query}")
