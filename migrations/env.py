"""Runs migrations in one transaction: on the store that corpus.store.migrate passes, or on CORPUS_DB."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from alembic import context
from alembic.util import CommandError

from corpus.deletion.withdrawal import apply_notices
from corpus.errors import CorpusError
from corpus.store import Store, migrate
from corpus.store.columns import JsonText, Moment
from corpus.store.tables import metadata


def is_modelled(name: str | None, kind: str, parents: Any) -> bool:
    """The indexes of search and of tokens differ by database, and have no model."""
    return not str(name).startswith(("tweet_search", "_occurrences"))


def render(kind: str, item: Any, autogenerate: Any) -> Any:
    """A revision must not import types that a later release may change."""
    if kind == "type" and isinstance(item, Moment | JsonText):
        return "sa.DateTime().with_variant(sa.Text(), 'sqlite')" if isinstance(item, Moment) else "sa.Text()"
    return False


@contextmanager
def target() -> Iterator[Store]:
    if store := context.config.attributes.get("store"):
        yield store
        return
    try:
        with closing(
            Store(os.environ.get("CORPUS_DB") or "corpus.db", lambda said: print(said, file=sys.stderr))
        ) as own:
            yield own
    except CorpusError as error:
        raise CommandError(str(error)) from None


with target() as store:
    if found := migrate.stored_format(store, create=True):  # before the lock, which would touch a foreign database
        migrate.check_known(store, found)
    with store.db.backend.migrating(), store.transaction() as connection:
        context.configure(
            connection, target_metadata=metadata, include_name=is_modelled, render_item=render, transactional_ddl=True
        )
        context.run_migrations()
        if found not in (None, migrate.CURRENT_FORMAT) and migrate.stored_format(store) == migrate.CURRENT_FORMAT:
            apply_notices(store)  # needs today's code, which a revision must not call
