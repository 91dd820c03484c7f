import csv
import io
import json
import os
import pty
import select
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from corpus import CorpusError
from tests.support.tweets import id_of, many, rows, status


def given_by(corpus, annotator):
    return corpus.labellers.sample(annotator, size=5)["label"].dropna().tolist()


def test_the_sample_is_seeded_and_grows_at_its_end(corpus, lines):
    corpus.ingest(lines(*many(90)))
    small, large, other = (
        corpus.labellers.sample("one", size=size, seed=seed)["tweet"].tolist()
        for size, seed in ((9, 0), (30, 0), (9, 1))
    )
    assert small == large[:9] != other


def test_keys_undo_and_resuming(corpus, db, lines, cli, monkeypatch):
    corpus.build(lines(*many(30)), "all", experiment=False)
    monkeypatch.setattr(sys, "stdin", io.StringIO("zp?nzгq"))
    first = cli("annotate", "--annotator", "one", "--size", "5", "--db", db)
    assert given_by(corpus, "one") == ["positive", "neutral"]
    assert first.out.count("positive") == first.out.count("[p] positive") + 1  # no other labeller's label is shown
    monkeypatch.setattr(sys, "stdin", io.StringIO("smn"))
    assert cli("annotate", "--annotator", "one", "--size", "5", "--db", db).out.startswith("\n3/5")
    assert given_by(corpus, "one") == ["positive", "neutral", "skip", "mixed", "negative"]


def test_in_a_terminal_one_key_is_saved_at_once(lite, lines):
    lite.ingest(lines(status(1, "раз \x1b[2J"), status(2, "два \x1b[2J")))
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [sys.executable, "-m", "corpus", "annotate", "--annotator", "one"], stdin=theirs, stdout=theirs
    )
    screen = b""
    try:
        while b"2/2" not in screen and process.poll() is None:
            if b"quit" in screen and not select.select([ours], [], [], 0.5)[0]:
                os.write(ours, b"n")
            screen += os.read(ours, 4096)
    finally:
        process.kill()
        process.wait()
    assert given_by(lite, "one") == ["negative"]
    assert b"\x1b" not in screen


def test_a_table_goes_out_and_comes_back_from_a_spreadsheet(corpus, lines):
    corpus.ingest(lines(status(1, "=СУММ(A1) @kot"), status(2, "два"), status(3, "три")))
    corpus.labellers.sample("one", save="sample.csv")
    header, *table = csv.reader(Path("sample.csv").read_text(encoding="utf-8-sig").splitlines())
    table.sort(key=lambda row: row[2])
    assert table[0][2] == "'=СУММ(A1) @user"
    corpus.labellers.annotate("all", {1: "p", 2: "p", 3: "p"})
    corpus.snapshots.create("all", labels="all", tagger="pymorphy")
    corpus.export("all", "out")
    exported = {
        json.loads(line)["key"] for path in Path("out").glob("*.jsonl") for line in path.read_text().splitlines()
    }
    assert {key for key, *_ in table} == exported
    book = openpyxl.Workbook()
    for row in (["Разметка"], header, [table[1][0].upper(), "Негатив", "иной текст"], [table[0][0], "p"], table[2]):
        book.active.append(row)
    book.save("filled.xlsx")
    assert corpus.labellers.annotate("one", "filled.xlsx") == 2
    assert rows(corpus, "SELECT tweet, label FROM labels WHERE labeller = 'one' ORDER BY tweet") == [
        (1, "positive"),
        (2, "negative"),
    ]
    with pytest.raises(CorpusError, match="exists"):
        corpus.labellers.sample("one", save="sample.csv")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("{key},pozitiv", "row 3: 'pozitiv' is not a label"),
        ("{key}b,p", "was changed"),
        ("k0123456789abcdef,p", "another database"),
        (",p", "key is missing"),
    ],
)
def test_a_slip_in_a_table_stores_nothing(lite, lines, row, message):
    lite.ingest(lines(*many(2)))
    first, second = lite.labellers.sample("one")["key"]
    Path("filled.csv").write_text(f"key,label\n{first},n\n{row.format(key=second)}\n")
    with pytest.raises(CorpusError, match=message):
        lite.labellers.annotate("one", "filled.csv")
    assert given_by(lite, "one") == []


def test_agreement(corpus, lines):
    corpus.ingest(lines(*many(8)))
    one, two = "ppnnuup", "pnnnupp"
    for name, keys in (("one", one), ("two", two + "p")):
        corpus.labellers.annotate(name, dict(enumerate(keys, 1)))
    found = corpus.labellers.agreement("one", "two").iloc[0]
    assert (found["tweets"], found["kappa"]) == (7, pytest.approx(cohen_kappa_score(list(one), list(two))))
    assert corpus.labellers.confusion("one", "two").iloc[0].tolist() == ["positive", 2, 1, 0]


def test_a_task_and_two_labellers_have_one_kappa_in_which_a_skip_is_no_opinion(lite):
    lite.ingest(many(7))
    lite.tasks.create("t", ["a", "b"])
    tweets = sorted(item.tweet for item in lite.tasks.items("t", "a")[0])
    for person, keys in (("a", "ppnnsps"), ("b", "ppnpnss")):
        answers = dict(zip(tweets, keys, strict=True))
        lite.labellers.annotate(f"{person} alone", answers)
        for tweet, key in answers.items():
            lite.tasks.annotate("t", person, tweet, key)
    for found in (lite.tasks.show("t").pairs, lite.labellers.agreement("a alone", "b alone")):
        assert found[["tweets", "agreement", "kappa"]].to_numpy().tolist() == [[4, 0.75, 0.5]]


def test_agreement_is_undefined_where_one_has_only_skipped(lite, cli):
    lite.ingest(many(2))
    lite.labellers.annotate("one", {1: "s", 2: "s"})
    lite.labellers.annotate("two", {1: "p", 2: "n"})
    [found] = cli("agreement", "one", "two", "--format", "json").json()
    assert (found["tweets"], found["agreement"], found["kappa"]) == (0, None, None)


def test_agreement_with_distant_labels_covers_new_tweets(lite, lines):
    lite.label()
    lite.ingest(lines(*many(2)))
    lite.labellers.annotate("one", {1: "p", 2: "n"})
    assert lite.labellers.agreement("one", "distant")[["tweets", "kappa"]].to_numpy().tolist() == [[2, 1]]


def test_agreement_refuses_a_column_that_is_no_labels(lite):
    for name in ("one", "other"):
        lite.ingest([{"text": f"текст номер {n}", "label": f"{name} {n % 60}"} for n in range(200)], labels=name)
    with pytest.raises(CorpusError, match="over the limit of 100"):
        lite.labellers.agreement("one", "other")


def test_the_demos_snapshot_can_be_sampled_beside_real_tweets(lite, lines):
    lite.demo()
    lite.ingest(lines(*many(9)))
    assert len(lite.labellers.sample("one", snapshot="demo", size=20)) == 20


def test_annotating_alone_is_a_task_that_grows_and_remembers_hidden_cues(corpus):
    corpus.ingest(many(30))
    first = corpus.labellers.sample("anna", size=3, hide_cues=True)["tweet"].tolist()
    corpus.labellers.annotate("anna", dict.fromkeys(first, "p"))
    corpus.labellers.sample("anna", size=5)
    assert corpus.tasks.list()[["task", "tweets", "agreed", "waiting"]].to_numpy().tolist() == [["anna", 5, 3, 2]]
    assert not corpus.snapshots.create("hers", labels="anna", tagger="pymorphy").recipe["keeps_cues"]
    corpus.labellers.drop("anna")
    assert corpus.tasks.list().empty and rows(corpus, "SELECT * FROM annotations") == []


def test_labels_that_were_given_before_there_was_a_task_become_its_answers(corpus):
    corpus.ingest(many(3))
    corpus._store.labels.register("anna", "human", "people")
    corpus._store.labels.add("anna", {1: "positive", 2: "negative"})
    corpus.labellers.annotate("anna", {2: "u", 3: "n"})
    expected = [(1, "positive"), (2, "neutral"), (3, "negative")]
    for relation in ("labels", "annotations"):
        assert rows(corpus, f"SELECT tweet, label FROM {relation} ORDER BY tweet") == expected


def test_a_table_that_the_last_release_wrote_still_comes_back(lite):
    lite.ingest(many(2))
    [(digest,)] = rows(lite, "SELECT digest FROM tweets WHERE id = 2")
    key = "row-" + "".join("bcdfghjkmnpqrstv"[int(digit, 16)] for digit in f"{(2 << 24) + digest % 2**24:x}")
    Path("filled.csv").write_text(f"key,label\n{key},n\n")
    assert lite.labellers.annotate("anna", "filled.csv") == 1
    assert rows(lite, "SELECT tweet, label FROM labels") == [(2, "negative")]


def test_a_teams_task_goes_out_as_a_table_and_comes_back(corpus, db, cli, said):
    corpus.ingest(many(4))
    corpus.tasks.create("t", ["anna", "boris"])
    assert "8 rows" in cli("task", "export", "t", "sheet.csv", "--db", db).err
    sheet = pd.read_csv("sheet.csv", dtype=str).assign(label="p")
    sheet.loc[0, ["label", "note"]] = "негатив", "ирония"
    sheet[::-1].to_csv("filled.csv", sep=";", index=False)
    assert "8 answers" in cli("task", "import", "t", "filled.csv", "--db", db).err
    assert corpus.tasks.disputes("t")["labels"].tolist() == ["anna: negative (ирония); boris: positive"]

    disputed = corpus.tasks.disputes("t")["tweet"][0]
    corpus.tasks.annotate("t", "anna", disputed, "p")
    corpus.forget(id_of(disputed % 4))
    assert corpus.tasks.import_answers("t", "filled.csv") == 5
    assert "Left out 2 rows" in said[-2] and corpus.tasks.disputes("t").empty
    for table, message in (
        (sheet.drop(columns="annotator"), "names no annotator"),
        (sheet.assign(annotator="vera", label="p"), "no one named"),
    ):
        table.to_csv("slip.csv", index=False)
        with pytest.raises(CorpusError, match=message):
            corpus.tasks.import_answers("t", "slip.csv")
