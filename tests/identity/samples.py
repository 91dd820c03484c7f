"""Texts and tables that the tests of identity share."""

from tests.support.platforms import (
    written,
)
from tests.support.tweets import filler

QUICK = {"tagger": "pymorphy", "experiment": False}
GLAD = f"{filler(1)} :)"
SAD = f"{filler(2)} :("
CALM = f"{filler(3)} :)"


def two_tables():
    return [
        written(f"forum_{author}.csv", f"comment_id,author,text\n7,{author},{text}\n")
        for author, text in (("anna", GLAD), ("boris", SAD))
    ]


def table(name, header, *lines):
    return written(name, "\n".join([header, *lines, ""]))
