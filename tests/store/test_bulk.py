"""Adding many rows at once."""

import numpy as np
import pyarrow as pa
import pytest

from corpus import CorpusError
from corpus.store import bulk
from corpus.store.tables import tweets
from tests.support.tweets import many, rows, run_sql, value

LONG = "я" * 50
TEXTS = ["", "\\.", "\\N", 'он сказал "да", и ушёл', "две\r\nстроки", " 007 ", "😀" + LONG * 10]


@pytest.mark.parametrize("convert", [list, pa.array, lambda cells: pa.chunked_array([cells]), np.array])
@pytest.mark.parametrize("times", [1, 200])
def test_columns_of_any_kind_are_stored_as_they_are(corpus, convert, times):
    texts = TEXTS * times
    ids = list(range(1, len(texts) + 1))
    authors = [None, *texts[1:]]
    columns = {"id": ids, "digest": [-(2**63) + row for row in ids], "text": texts, "author": authors}
    corpus._store.db.insert(tweets, {name: convert(cells) for name, cells in columns.items()}, source=1, lang=None)
    assert rows(corpus, "SELECT id, digest, text FROM tweets ORDER BY id") == list(
        zip(ids, columns["digest"], texts, strict=True)
    )
    assert rows(corpus, "SELECT id FROM tweets WHERE lang IS NOT NULL OR author IS NULL OR author <> text") == [(1,)]


def test_a_large_ingest_that_is_interrupted_leaves_the_guard_against_replace(lite, tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    lite.ingest(many(1))
    monkeypatch.setattr(bulk, "_insert_into_sqlite", interrupt)
    with pytest.raises(KeyboardInterrupt):
        lite.ingest(many(1500))
    assert value(lite, "SELECT count(*) FROM tweets") == 1
    with pytest.raises(CorpusError, match="immutable"):
        run_sql(tmp_path / "corpus.db", "REPLACE INTO tweets SELECT * FROM tweets")
