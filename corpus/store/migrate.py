"""Creating, checking and upgrading a database's format."""

from importlib.resources import files
from typing import TYPE_CHECKING

from sqlalchemy import column, inspect, select, table

from corpus.errors import CorpusError, NoDatabaseError
from corpus.store import Store

if TYPE_CHECKING:
    from alembic.config import Config

# Written out so that opening a current database need not import Alembic. A test ties it to the migrations.
CURRENT_FORMAT = "senticorpus_3"


def open_current(store: Store, create: bool) -> None:
    """Makes the schema in an empty database if `create`, and refuses any format but the current one."""
    revision = stored_format(store, create)
    if revision is None and not create:
        raise NoDatabaseError(store.location)
    if revision is None:
        upgrade(store)
        store.say(f"Created a new database: {store.location}")
    elif revision != CURRENT_FORMAT:
        check_known(store, revision)
        raise CorpusError(f"{store.location} has an older format. Back it up, then run: corpus db upgrade")


def stored_format(store: Store, create: bool = False) -> str | None:
    """The database's Alembic revision, or None if it is absent or empty. Refuses another program's database."""
    with store.db.explained():
        if not store.db.backend.ensure_exists(create):
            return None
    with store.reading() as connection:
        tables = inspect(connection).get_table_names()
        versions = select(table("alembic_version", column("version_num")))
        revision = connection.scalar(versions) if "alembic_version" in tables else None
    if not tables:
        return None
    if not str(revision).startswith("senticorpus_"):
        raise CorpusError(f"{store.location} is not a senticorpus database: it holds other tables.")
    return str(revision)


def upgrade(store: Store) -> None:
    """Brings the database to the current format, in one transaction."""
    from alembic import command

    config = alembic_config()
    config.attributes["store"] = store
    command.upgrade(config, "head")


def alembic_config() -> "Config":
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(files("corpus.migrations")).replace("%", "%%"))
    return config


def check_known(store: Store, revision: str) -> None:
    """Refuses a format that none of our migrations makes."""
    from alembic.script import ScriptDirectory

    if revision not in {script.revision for script in ScriptDirectory.from_config(alembic_config()).walk_revisions()}:
        raise CorpusError(f"{store.location} was made by a newer senticorpus ({revision}). Upgrade senticorpus.")
