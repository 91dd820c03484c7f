"""A model that is passed on as a file."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pytest

from corpus import Corpus, CorpusError
from tests.support.tweets import filler, id_of, many, rows

QUICK = {"tagger": "pymorphy", "experiment": False}


def version(number, text, first=None):
    ids = [str(id_of(one)) for one in (first, number) if one is not None]
    return {"id": ids[-1], "text": text, "edit_history_tweet_ids": ids}


def with_parts(change):
    """Writes changed.zip from m.zip. `change` takes the parts by name."""
    with zipfile.ZipFile("m.zip") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    change(parts)
    with zipfile.ZipFile("changed.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return "changed.zip"


@pytest.fixture
def saved(lite):
    """The numbers of the tweets that it trained on."""
    lite.build([version(number, one["text"]) for number, one in enumerate(many(120))], "ru", **QUICK)
    lite.models.train("m", "ru")
    lite.models.save("m", "m.zip")
    return [tweet - 1 for (tweet,) in rows(lite, "SELECT tweet FROM snapshot_tweets WHERE split = 'train'")]


def edits_and_news(trained_on):
    edits = [version(1000 + number, f"{filler(1000 + number)} :)", number) for number in trained_on[:10]]
    return edits + [version(number, f"{filler(number)} :(") for number in range(2000, 2004)]


@pytest.mark.parametrize("has_training_part", [True, False])
def test_a_loaded_model_is_tested_and_forgotten_as_the_original_is(lite, saved, said, has_training_part):
    lite.models.load("m.zip" if has_training_part else with_parts(lambda parts: parts.pop("training.npz")), "m2")
    lite.build(edits_and_news(saved), "edits", **QUICK)
    assert [lite.models.test(name, "edits")["test_size"][0] for name in ("m", "m2")] == [4, 4]
    lite.forget(id_of(2000))
    assert lite.models.list()["name"].tolist() == ["m", "m2"]
    lite.forget(id_of(saved[20]))
    assert lite.models.list().empty and said[-1].endswith("m, m2.")


def test_it_knows_edits_of_its_tweets_in_a_database_that_never_had_them(saved, db):
    with Corpus(db if "://" in db else "other.db", workers=1) as other:
        other.models.load("m.zip")
        other.models.save("m", "again.zip")
        other.models.load("again.zip")
        other.build(edits_and_news(saved), "edits", **QUICK)
        assert other.models.test("again", "edits")["test_size"][0] == 4
    assert np.int64(id_of(saved[0])).tobytes() not in Path("m.zip").read_bytes()


def with_array(name, content):
    def change(parts):
        packed = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(parts["arrays.npz"])) as old, zipfile.ZipFile(packed, "w") as new:
            for part in old.namelist():
                new.writestr(part, content(old.read(part)) if part == name else old.read(part))
        parts["arrays.npz"] = packed.getvalue()

    return with_parts(change)


def huge_header(_):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (10**11,)})
    return file.getvalue()


def with_a_nan(content):
    return content[:-4] + np.float32("nan").tobytes()


def scrambled():
    content = bytearray(Path(with_parts(lambda parts: None)).read_bytes())
    content[45:75] = b"\xff" * 30  # within the first part's deflated bytes
    Path("changed.zip").write_bytes(content)
    return "changed.zip"


@pytest.mark.parametrize(
    "damaged", [scrambled, lambda: with_array("keys.npy", huge_header), lambda: with_array("dense.npy", with_a_nan)]
)
def test_a_damaged_file_is_refused(lite, saved, damaged):
    with pytest.raises(CorpusError, match="is damaged"):
        lite.models.load(damaged())
    assert lite.models.list()["name"].tolist() == ["m"]
