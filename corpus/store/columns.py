"""Column types, and the base of the mapped classes."""

import json
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar

from sqlalchemy import (
    ARRAY,
    JSON,
    BigInteger,
    DateTime,
    Dialect,
    Double,
    Integer,
    LargeBinary,
    MetaData,
    Text,
    TypeDecorator,
)
from sqlalchemy.orm import DeclarativeBase, mapped_column, relationship
from sqlalchemy.types import TypeEngine, UserDefinedType

from corpus.runtime.digests import to_json

Id = Annotated[int, mapped_column(primary_key=True, autoincrement=False)]
Key = Annotated[str, mapped_column(primary_key=True)]
Big = Annotated[int, 64]  # bits

CLUSTERED = {"sqlite_with_rowid": False}


class Moment(TypeDecorator[datetime]):
    """A time in UTC.

    It is text in SQLite, where under DATETIME's affinity created_at >= '2015' would compare text with a number.
    """

    impl = DateTime
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return Text() if dialect.name == "sqlite" else DateTime()

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        if isinstance(value, datetime) and value.tzinfo:
            value = value.astimezone(UTC).replace(tzinfo=None)
        return None if value is None else str(value)

    def process_result_value(self, value: Any, dialect: Dialect) -> datetime | None:
        return datetime.fromisoformat(value) if isinstance(value, str) else value


class ExactMoment(Moment):
    """A moment that keeps its microseconds when it is read as text."""

    cache_ok = True


class JsonText(TypeDecorator[dict[str, Any]]):
    """A JSON object, stored as text with sorted keys so that SQL can compare it."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: dict[str, Any] | None, dialect: Dialect) -> str | None:
        return None if value is None else to_json(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> dict[str, Any] | None:
        return None if value is None else dict(json.loads(value))


class IdList(TypeDecorator[str]):
    """A list of ids: an array in PostgreSQL, and JSON in SQLite. The store takes and gives it as JSON on both."""

    impl = Text
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return Text() if dialect.name == "sqlite" else ARRAY(Integer)


class AsGiven(UserDefinedType[Any]):
    """A parameter that SQLAlchemy neither converts nor casts, so the database reads it as its context requires."""

    cache_ok = True


# The operator ->> works on it in both databases.
QUERYABLE_JSON = JSON(none_as_null=True).with_variant(JsonText(), "sqlite")


class Base(DeclarativeBase):
    type_annotation_map: ClassVar = {
        int: Integer,
        Big: BigInteger,
        str: Text,
        float: Double,
        bytes: LargeBinary,
        datetime: Moment,
        dict[str, Any]: JsonText,
    }


class View(Base):
    """The base of mapped views. They are written in the migrations, so Alembic must not take them for tables."""

    __abstract__ = True
    metadata = MetaData()


def joined(on: str, **options: Any) -> Any:
    """A relationship that no foreign key stands behind."""
    return relationship(primaryjoin=on, viewonly=True, **options)
