"""Moving a whole database to an empty one of either kind."""

from collections.abc import Iterator

from sqlalchemy import Table, delete, func, select, sql

from corpus.errors import CorpusError
from corpus.runtime.progress import Track
from corpus.store import Store
from corpus.store.records import Row
from corpus.store.tables import members, metadata, model_parts, models, progress, secrets, snapshots

# Members go in before the snapshots that seal them.
_ORDER = [members, *(table for table in metadata.sorted_tables if table is not members)]
_ROWS_PER_BATCH = 10_000


def contents(store: Store) -> dict[str, int]:
    relations = ("tweets", "sources", "rejects", "notices", "labellers", "snapshots", "experiments")
    return {name: store.db.value(select(func.count()).select_from(sql.table(name))) for name in relations}


def count_rows(store: Store) -> dict[str, int]:
    return {table.name: store.db.value(select(func.count()).select_from(table)) for table in _ORDER}


def copy_tables(source: Store, target: Store, track: Track) -> dict[str, int]:
    """In one transaction, which commits only if the target reads back what the source gave."""
    with source.reading(), target.transaction():
        if any(rows for name, rows in count_rows(target).items() if name != secrets.name):
            raise CorpusError(f"{target.location} is not empty. A copy goes into a new database only.")
        target.db.run(delete(secrets))
        sizes = count_rows(source)
        with track("Copying", 2 * sum(sizes.values())) as advance:
            for table in _ORDER:
                checksum = 0
                for rows in _batches(source, table):
                    target.db.insert(table, dict(zip(table.c.keys(), zip(*rows, strict=True), strict=True)))
                    checksum += _checksum(rows)
                    advance(len(rows))
                for rows in _batches(target, table):
                    checksum -= _checksum(rows)
                    advance(len(rows))
                if checksum:
                    raise CorpusError(f"{table.name} reads differently from the copy, so nothing was copied.")
        # Each database has its own kinds of index.
        target.tags.index.fill()
        target.db.run(delete(progress).where(progress.c.name == "search"))
    return sizes


def _batches(store: Store, table: Table) -> Iterator[list[Row]]:
    size = 1 if table in (models, model_parts, snapshots) else _ROWS_PER_BATCH
    query = select(*map(store.db.plain, table.c)).order_by(*table.primary_key).execution_options(yield_per=size)
    with store.reading() as connection, connection.execute(query) as result:
        for rows in result.partitions():
            yield list(map(tuple, rows))


def _checksum(rows: list[Row]) -> int:
    """The same in any order, within one process."""
    return sum(map(hash, rows))
