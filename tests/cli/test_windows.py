"""Windows' limits, brought about on any system."""

import io
import sys

import pytest

from corpus.runtime.workers import Workers
from tests.support.tweets import many, rows


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_standard_input_is_utf8_whatever_the_code_page(lite, cli, monkeypatch, encoding):
    lite.ingest(many(2))
    keys = "зт".encode(encoding)  # p and n on a Russian keyboard
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(keys), encoding="cp1251"))
    assert cli("annotate", "--annotator", "one").code == 0
    assert rows(lite, "SELECT label FROM labels WHERE labeller = 'one' ORDER BY 1") == [("negative",), ("positive",)]


def test_no_more_workers_are_asked_for_than_windows_allows(monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        workers = Workers(128)
    with workers._started() as pool:  # a pool starts no process until it has work
        assert pool._max_workers == 61
