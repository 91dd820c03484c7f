"""Moving a whole database to an empty one of either kind."""

from collections.abc import Iterator

from sqlalchemy import Table, delete, func, select, sql

from corpus.errors import CorpusError
from corpus.runtime.progress import Advance, Track
from corpus.store import Store
from corpus.store.records import Row
from corpus.store.tables import members, metadata, model_parts, models, progress, secrets, snapshots

# Members go in before the snapshots that seal them.
_ORDER = [members, *(table for table in metadata.sorted_tables if table is not members)]
_ROWS_PER_BATCH = 10_000


def contents(store: Store) -> dict[str, int]:
    """Counts the rows of the relations that users know best."""
    relations = ("tweets", "sources", "rejects", "notices", "labellers", "snapshots", "experiments")
    return {name: store.db.value(select(func.count()).select_from(sql.table(name))) for name in relations}


def _count_rows(store: Store) -> dict[str, int]:
    return {table.name: store.db.value(select(func.count()).select_from(table)) for table in _ORDER}


def copy_tables(source: Store, target: Store, track: Track) -> dict[str, int]:
    """Copies every table, and returns the number of rows in each.

    It is one transaction, which commits only if the target reads back what the source gave.
    """
    with source.reading(), target.transaction():
        if any(rows for name, rows in _count_rows(target).items() if name != secrets.name):
            raise CorpusError(f"{target.location} is not empty. A copy goes into a new database only.")
        target.db.run(delete(secrets))
        sizes = _count_rows(source)
        with track("Copying", 2 * sum(sizes.values())) as advance:  # each row is written, and then read back
            for table in _ORDER:
                _copy_table(source, target, table, advance)
        # Each database has its own kinds of index.
        target.tags.index.fill()
        target.db.run(delete(progress).where(progress.c.name == "search"))
    return sizes


def _copy_table(source: Store, target: Store, table: Table, advance: Advance) -> None:
    written = 0
    for rows in _batches(source, table):
        target.db.insert(table, dict(zip(table.c.keys(), zip(*rows, strict=True), strict=True)))
        written += _checksum(rows)
        advance(len(rows))
    read_back = 0
    for rows in _batches(target, table):
        read_back += _checksum(rows)
        advance(len(rows))
    if read_back != written:
        raise CorpusError(f"{table.name} reads differently from the copy, so nothing was copied.")


def _batches(store: Store, table: Table) -> Iterator[list[Row]]:
    size = 1 if table in (models, model_parts, snapshots) else _ROWS_PER_BATCH  # their rows can be very large
    query = select(*map(store.db.plain, table.c)).order_by(*table.primary_key).execution_options(yield_per=size)
    with store.reading() as connection, connection.execute(query) as result:
        for rows in result.partitions():
            yield list(map(tuple, rows))


def _checksum(rows: list[Row]) -> int:
    """A sum of hashes, which is the same in any order of the rows, though only within one process."""
    return sum(map(hash, rows))
