"""Creating, checking and upgrading a database's format."""

from importlib.resources import files
from typing import TYPE_CHECKING

from corpus.errors import CorpusError
from corpus.store.database import Store

if TYPE_CHECKING:
    from alembic.config import Config
    from sqlalchemy import Engine

# Spelt out so that opening a current database need not import Alembic. A test ties it to the migrations.
CURRENT_FORMAT = "senticorpus_1"


def open_current(store: Store) -> None:
    """Create the schema in an empty database; refuse any format but the current one."""
    found = stored_format(store)
    if found is None:
        upgrade(store)
        store.say(f"Created a new database: {store.dialect.location}")
    elif found != CURRENT_FORMAT:
        _check_known(store, found)
        raise CorpusError(f"{store.dialect.location} has an older format. Back it up, then run: corpus db upgrade")


def stored_format(store: Store) -> str | None:
    with store.reading():
        tables = store.column(store.dialect.list_tables)
        found = store.value("SELECT version_num FROM alembic_version") if "alembic_version" in tables else None
    if not tables:
        return None
    if not str(found).startswith("senticorpus_"):
        raise CorpusError(f"{store.dialect.location} is not a senticorpus database: it holds other tables.")
    return str(found)


def upgrade(store: Store) -> str | None:
    """Bring the database to the current format, in one transaction. Returns the format that it had."""
    from alembic import command
    from sqlalchemy.exc import DBAPIError

    if found := stored_format(store):  # before the lock, which would touch a foreign database
        _check_known(store, found)
    with store.writing():
        engine = sqlalchemy_engine(store)
        try:
            with engine.connect() as connection:
                if store.dialect.name == "sqlite":
                    # Alembic's batch mode would cascade-delete children, and the driver does not begin for DDL.
                    connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
                connection.exec_driver_sql(store.dialect.begin_writing)
                config = alembic_config()
                config.attributes["connection"] = connection
                command.upgrade(config, "head")
                connection.commit()
        except DBAPIError as error:
            raise error.orig or error from None
        finally:
            engine.dispose()
    return found


def sqlalchemy_engine(store: Store) -> "Engine":
    from sqlalchemy import NullPool, create_engine

    return create_engine(store.dialect.sqlalchemy_url, creator=store.dialect.connect, poolclass=NullPool)


def alembic_config() -> "Config":
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(files("corpus.migrations")).replace("%", "%%"))
    return config


def _check_known(store: Store, found: str) -> None:
    from alembic.script import ScriptDirectory

    if found not in {script.revision for script in ScriptDirectory.from_config(alembic_config()).walk_revisions()}:
        raise CorpusError(f"{store.dialect.location} was made by a newer senticorpus ({found}). Upgrade senticorpus.")
