"""A file that comes back never undoes a newer answer, and its corrections still count."""

import json
from pathlib import Path

import pandas as pd
import pytest

from corpus import CorpusError
from tests.support.tweets import many, rows


class Anna:
    """Annotates three tweets, alone or in a team's task. Her labels are told by their first three letters."""

    def __init__(self, corpus, is_alone):
        self.corpus = corpus
        self.is_alone = is_alone
        corpus.ingest(many(3))
        if is_alone:
            corpus.labellers.sample("anna")
        else:
            corpus.tasks.create("anna", "anna")
        self.tweets = [item.tweet for item in corpus.tasks.share("anna", "anna").items]

    def answer(self, *labels):
        for tweet, label in zip(self.tweets, labels, strict=False):
            self.corpus.tasks.annotate("anna", "anna", tweet, label)

    def write(self, file):
        if self.is_alone:
            self.corpus.labellers.sample("anna", save=file)
        else:
            self.corpus.tasks.export_answers("anna", file)

    def fill_in(self, file, *labels, **options):
        pd.read_csv(file, dtype=str).assign(label=labels).to_csv(file, index=False)
        if self.is_alone:
            return self.corpus.labellers.annotate("anna", file, **options)
        return self.corpus.tasks.import_answers("anna", file, **options)

    @property
    def labels(self):
        return [item.label and item.label[:3] for item in self.corpus.tasks.share("anna", "anna").items]


@pytest.fixture(params=[True, False], ids=["alone", "in a task"])
def anna(corpus, request):
    return Anna(corpus, request.param)


def test_a_correction_counts_and_untouched_rows_undo_nothing(anna, said):
    anna.answer("p", "p", "p")
    anna.write("sheet.csv")
    anna.answer("n", None)
    assert anna.fill_in("sheet.csv", "p", "p", "u") == 1
    assert anna.labels == ["neg", None, "neu"]
    assert "rows 2, 3" in said[-1]

    anna.write("new.csv")
    anna.fill_in("new.csv", "p", "p", "p")
    assert anna.labels == ["pos", "pos", "pos"]


def test_a_sheet_that_comes_again_brings_only_its_corrections(anna):
    anna.write("sheet.csv")
    anna.fill_in("sheet.csv", "p", "p", "p")
    anna.answer("n", None)
    with pytest.raises(CorpusError, match=r"row 4\. Nothing was stored"):
        anna.fill_in("sheet.csv", "p", "p", "u")
    assert anna.labels == ["neg", None, "pos"]
    anna.fill_in("sheet.csv", "p", "p", "u", replace_labels=True)
    assert anna.labels == ["neg", None, "neu"]


def test_a_sheet_without_stamps_undoes_nothing_unasked(anna):
    anna.answer("p", "p")
    anna.answer("n", None)
    anna.write("sheet.csv")
    pd.read_csv("sheet.csv").drop(columns="stamp").to_csv("sheet.csv", index=False)
    with pytest.raises(CorpusError, match=r"rows 2, 3\. Nothing was stored"):
        anna.fill_in("sheet.csv", "p", "p", "p")
    assert anna.labels == ["neg", None, None]
    anna.fill_in("sheet.csv", "p", "p", "p", replace_labels=True)
    assert anna.labels == ["pos", "pos", "pos"]


def test_another_persons_sheet_is_no_correction(lite, cli):
    lite.ingest(many(1))
    lite.labellers.annotate("anna", {1: "p"})
    lite.labellers.annotate("boris", {1: "n"})
    lite.labellers.sample("anna", save="anna.csv")
    command = "annotate", "--annotator", "boris", "--from-table", "anna.csv"
    assert "--replace-labels" in cli(*command).err
    assert rows(lite, "SELECT label FROM labels WHERE labeller = 'boris'") == [("negative",)]
    assert cli(*command, "--replace-labels").code == 0
    assert rows(lite, "SELECT label FROM labels WHERE labeller = 'boris'") == [("positive",)]


def from_label_studio(sent):
    result = {"type": "choices", "value": {"choices": ["positive"]}}
    return [task | {"annotations": [{"result": [result]}]} for task in json.loads(sent)]


def from_doccano(sent):
    return [json.loads(line) | {"id": 1, "label": ["positive"]} for line in sent.splitlines()]


@pytest.mark.parametrize(("tool", "answered"), [("label-studio", from_label_studio), ("doccano", from_doccano)])
def test_a_tools_export_that_comes_again_undoes_nothing(lite, tool, answered):
    anna = Anna(lite, is_alone=False)
    lite.tasks.export_answers("anna", "out.json", format=tool)
    Path("back.json").write_text(json.dumps(answered(Path("out.json").read_text())))
    lite.tasks.import_answers("anna", "back.json")
    anna.answer("n", None)
    lite.tasks.import_answers("anna", "back.json")
    assert anna.labels == ["neg", None, "pos"]
