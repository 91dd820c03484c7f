"""The databases that earlier releases made."""

import json
import lzma
from pathlib import Path

import psycopg

from corpus.store import Store

RELEASED = Path(__file__).parents[1] / "store" / "released"


def put_in_place(db, format):
    """Returns what that release said of it."""
    if "://" in db:
        Store(db).db.backend.ensure_exists(create=True)
        with psycopg.connect(db, autocommit=True) as connection:
            connection.execute(lzma.decompress((RELEASED / f"{format}.sql.xz").read_bytes()))
    else:
        Path(db).write_bytes(lzma.decompress((RELEASED / f"{format}.db.xz").read_bytes()))
    return json.loads((RELEASED / f"{format}.json").read_text())["postgres" if "://" in db else "sqlite"]
