"""What the store needs from each database."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

Row = tuple[Any, ...]
Columns = Mapping[str, Sequence[Any]]

# Our own SQL names its parameters :like_this, and tests membership in a list as `x IN :values`.
PARAMETER = re.compile(r"(\bIN )?(?<![:\w']):([a-z_]+)")


class Dialect(Protocol):
    name: str
    location: str  # safe to print
    errors: tuple[type[Exception], ...]
    begin_writing: str
    begin_reading: str
    sqlalchemy_url: str
    list_tables: str

    def connect(self) -> Any: ...

    def explain(self, error: Exception) -> str: ...

    def bind(self, sql: str, parameters: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]: ...

    def insert(self, connection: Any, table: str, columns: Columns, constants: Mapping[str, int | str]) -> None: ...

    def writer_lock(self, connection: Any, on_wait: Callable[[], None]) -> AbstractContextManager[None]: ...

    def read_only(self, sql: str) -> AbstractContextManager[tuple[list[str], Iterator[Row]]]: ...

    def analyse(self, connection: Any) -> None:
        """Refresh the query planner's statistics."""

    def scrub(self, connection: Any) -> None:
        """Rewrite the files, so that deleted rows leave no bytes behind."""
