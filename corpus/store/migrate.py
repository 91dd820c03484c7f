"""Creating, checking and upgrading a database's format."""

from importlib.resources import files
from typing import TYPE_CHECKING

from sqlalchemy import column, inspect, select, table

from corpus.errors import CorpusError, NoDatabaseError
from corpus.store import Store

if TYPE_CHECKING:
    from alembic.config import Config

# Spelt out so that opening a current database need not import Alembic. A test ties it to the migrations.
CURRENT_FORMAT = "senticorpus_3"


def open_current(store: Store, create: bool) -> None:
    """Make the schema in an empty database if `create`; refuse any format but the current one."""
    found = stored_format(store, create)
    if found is None and not create:
        raise NoDatabaseError(store.location)
    if found is None:
        upgrade(store)
        store.say(f"Created a new database: {store.location}")
    elif found != CURRENT_FORMAT:
        check_known(store, found)
        raise CorpusError(f"{store.location} has an older format. Back it up, then run: corpus db upgrade")


def stored_format(store: Store, create: bool = False) -> str | None:
    with store.db.explained():
        if not store.db.backend.ensure_exists(create):
            return None
    with store.reading() as connection:
        tables = inspect(connection).get_table_names()
        versions = select(table("alembic_version", column("version_num")))
        found = connection.scalar(versions) if "alembic_version" in tables else None
    if not tables:
        return None
    if not str(found).startswith("senticorpus_"):
        raise CorpusError(f"{store.location} is not a senticorpus database: it holds other tables.")
    return str(found)


def upgrade(store: Store) -> None:
    """Bring the database to the current format, in one transaction."""
    from alembic import command

    config = alembic_config()
    config.attributes["store"] = store
    command.upgrade(config, "head")


def alembic_config() -> "Config":
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(files("corpus.migrations")).replace("%", "%%"))
    return config


def check_known(store: Store, found: str) -> None:
    from alembic.script import ScriptDirectory

    if found not in {script.revision for script in ScriptDirectory.from_config(alembic_config()).walk_revisions()}:
        raise CorpusError(f"{store.location} was made by a newer senticorpus ({found}). Upgrade senticorpus.")
