"""What annotation tools and data set libraries write."""

import json
from pathlib import Path

import pandas as pd
import pyarrow
import pytest
from pyarrow import parquet

from corpus import CorpusError
from tests.support.reading import tweets
from tests.support.tweets import filler, id_of, many, rows, value

ONE, TWO, THREE = map(filler, range(3))
POSTED = "2021-07-01 12:00:00"
ANNOTATED = "2026-05-04T09:00:00.000000Z"


def labels(content, name="file", **options):
    return [tweet.label for tweet in tweets(content, name, **options)]


def stored_labels(corpus):
    return rows(corpus, "SELECT text, label FROM tweets t LEFT JOIN labels l ON l.tweet = t.id ORDER BY t.id")


def annotation(cancelled=False, **controls):
    result = [{"from_name": name, "type": "choices", "value": {"choices": chosen}} for name, chosen in controls.items()]
    return {"id": 9, "result": result, "was_cancelled": cancelled, "created_at": ANNOTATED}


def task(text, *annotations, **data):
    return {
        "id": 2_000_000_001,
        "data": {"text": text, **data},
        "annotations": annotations,
        "meta": {},
        "created_at": ANNOTATED,
    }


@pytest.mark.parametrize(
    ("annotations", "label"),
    [
        ([annotation(mood=["Positive"])], "positive"),
        ([annotation(mood=["Negative"])] * 2, "negative"),
        ([annotation(mood=["Positive"]), annotation(mood=["Negative"])], "mixed"),
        ([annotation(True, mood=["Positive"]), annotation(mood=["Negative"])], "negative"),
        ([annotation(topic=["Банки"], mood=["Позитив", "Ирония"])], "positive"),
        ([annotation(True)], None),
        ([], None),
    ],
)
def test_a_label_studio_task_has_its_annotators_label_and_its_own_date(annotations, label):
    [tweet] = tweets(json.dumps([task(ONE, *annotations, label="neutral", date=POSTED)]))
    assert (tweet.text, tweet.label, tweet.created_at) == (ONE, label, POSTED)
    assert (tweet.platform, tweet.post_id, tweet.tweet_id) == ("unknown", None, None)


def test_label_studios_earlier_labels_and_predictions_are_named_and_not_stored(lite, said):
    content = [task(ONE, label="neutral") | {"predictions": [annotation(mood=["Positive"])]}]
    Path("t.json").write_text(json.dumps(content))
    assert lite.ingest("t.json")["format"][0] == "Label Studio"
    assert stored_labels(lite) == [(ONE, None)]
    assert "'label' (like a label), 'predictions.mood' (like a label)" in said[-1]


def test_a_task_may_name_its_text_anyhow_and_carry_a_tweets_id():
    record = task(ONE, annotation(mood=["Positive"]))
    record["data"] = {"phrase": ONE, "tweet_id": str(id_of(1))}
    [tweet] = tweets(json.dumps([record]))
    assert (tweet.text, tweet.label, tweet.tweet_id) == (ONE, "positive", id_of(1))


def flat(text, answer, control="sentiment"):
    books = {"annotator": 1, "annotation_id": 9, "created_at": ANNOTATED, "updated_at": ANNOTATED, "lead_time": 3.5}
    answers = {control: answer} if answer else {}
    return {"text": text, "label": "neutral", "date": POSTED, "id": 2_000_000_001} | answers | books


def as_label_studios_csv(records):
    return pd.DataFrame(records).sort_index(axis="columns").to_csv(index=False)


def test_label_studios_flat_exports_are_dated_by_the_post():
    several = {"choices": ["Negative", "Irony"]}
    minimal = json.dumps([flat(ONE, None), flat(TWO, "Positive", "mood"), flat(THREE, several, "mood")])
    table = as_label_studios_csv([flat(ONE, None), flat(TWO, "Positive"), flat(THREE, json.dumps(several))])
    for content in (minimal, table):
        parsed = [(tweet.label, tweet.created_at, tweet.post_id) for tweet in tweets(content)]
        assert parsed == [(None, POSTED, None), ("positive", POSTED, None), ("negative", POSTED, None)]


def test_label_studios_csv_with_two_columns_of_classes_asks_which():
    table = as_label_studios_csv([flat(ONE, "Positive", "answer")])
    with pytest.raises(CorpusError, match="answer, label could hold"):
        tweets(table)
    assert labels(table, columns={"label": "answer"}) == ["positive"]


def test_doccanos_lists_of_labels():
    given = [["Positive"], [], ["Negative", "Sport"], ["Negative", "Positive"]]
    expected = ["positive", None, "negative", "mixed"]
    frame = pd.DataFrame({"id": range(1, 5), "text": ONE, "label": given})
    assert labels(frame.to_json(orient="records", lines=True)) == expected
    assert labels(frame.rename(columns={"text": "data"}).to_json(orient="records")) == expected
    assert labels(frame.to_parquet()) == labels(frame.to_csv()) == expected
    assert labels(frame.assign(label=["#".join(some) for some in given]).to_csv(index=False)) == expected
    assert labels(json.dumps([{"text": ONE, "label": [0]}]), label_map={"0": "negative"}) == ["negative"]


def test_spans_are_no_label(lite, said):
    lite.ingest([{"text": ONE, "label": [[0, 4, "PER"]]}])
    assert stored_labels(lite) == [(ONE, None)]
    assert "cannot be read as label, which" in said[-1]


@pytest.mark.parametrize("case", [str, str.lower])
def test_toloka_counts_accepted_answers_and_a_control_tasks_known_one(lite, said, case):
    table = [
        "INPUT:id\tINPUT:comment\tOUTPUT:result\tGOLDEN:result\tHINT:text\tASSIGNMENT:task_id\tASSIGNMENT:status\tASSIGNMENT:started",
        f"1\t{ONE}\tpos\t\t\t00a--1\tAPPROVED\t2022-02-01T10:00:00",
        f"2\t{TWO}\tpos\tneg\t{THREE}\t00a--2\tAPPROVED\t2022-02-01T10:00:00",
        "\t" * 7,
        f"1\t{ONE}\tneg\t\t\t00a--1\tREJECTED\t2022-02-01T11:00:00",
        f"3\t{THREE}\tneg\t\t\t00a--3\tREJECTED\t2022-02-01T11:00:00",
    ]
    Path("t.tsv").write_text(case("\n".join(table)))
    lite.ingest("t.tsv")
    assert stored_labels(lite) == [(ONE, "positive"), (TWO, "negative"), (THREE, None)]
    assert value(lite, "SELECT count(post_id) + count(created_at) + count(author) FROM tweets") == 0
    assert "2 tweets have an answer from an assignment that was rejected" in said[-1]


def test_tolokas_assignments_as_the_api_gives_them():
    def assignment(status):
        tasks = [{"id": "00a--1", "input_values": {"text": ONE}}]
        return {"id": "00b", "status": status, "tasks": tasks, "solutions": [{"output_values": {"result": "neg"}}]}

    parsed = tweets(json.dumps({"items": [assignment("ACCEPTED"), assignment("REJECTED")]}))
    assert [(tweet.text, tweet.label, tweet.post_id) for tweet in parsed] == [
        (ONE, "negative", None),
        (ONE, None, None),
    ]


def with_class_names(numbers, names):
    features = {"text": {"_type": "Value"}, "label": {"names": names, "_type": "ClassLabel"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    parquet.write_table(pyarrow.table({"text": [ONE] * len(numbers), "label": numbers}, metadata=metadata), "t.parquet")
    return Path("t.parquet").read_bytes()


def test_a_class_label_is_read_by_its_names():
    names = ["neutral", "positive", "negative"]
    assert labels(with_class_names([0, 1, 2, -1], names)) == [*names, None]
    assert labels(with_class_names([-1, -1], names)) == [None, None]
    assert labels(with_class_names([0, 1], ["a", "b"]), label_map={"0": "neg", "b": "pos"}) == ["negative", "positive"]
    with pytest.raises(CorpusError, match="--label-map"):
        labels(with_class_names([0, 1], ["0", "1"]))


def test_fasttexts_labels_may_stand_anywhere():
    content = f"__label__pos {ONE}, да\n\n{TWO}, нет __label__neg __label__спорт\n{THREE}, так\n__label__neu\t{ONE}\n"
    parsed = [(tweet.line, tweet.text, tweet.label) for tweet in tweets(content, "train.txt")]
    assert parsed == [
        (1, f"{ONE}, да", "positive"),
        (3, f"{TWO}, нет", "negative"),
        (4, f"{THREE}, так", None),
        (5, ONE, "neutral"),
    ]
    assert labels(f"label\ttext\n__label__pos\t{ONE}\n") == ["positive"]
    with pytest.raises(CorpusError, match="--label-map 2=LABEL"):
        labels(f"__label__2 , {ONE}\n")
    assert labels(f"__label__2 , {ONE}\n", label_map={"2": "positive"}) == ["positive"]


@pytest.fixture
def exported(lite, lines):
    lite.build(lines(*many(30)), "s", tagger="pymorphy", experiment=False)
    lite.export("s", "out", "csv")
    return pd.read_csv("out/train.csv")


def test_our_own_fasttext_export_is_read(lite, exported):
    lite.export("s", "fast", "fasttext")
    [train] = Path("fast").glob("train*")
    assert labels(train.read_bytes()) == list(exported["label"])


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_predictions_are_stored_by_their_keys_alone(lite, exported, suffix):
    keys = [*exported["key"][:3], "k0123456789abcdef", "17"]
    frame = pd.DataFrame({"key": keys, "prediction": ["Negative", "neu", None, "pos", "pos"]})
    frame.to_csv("p.csv")
    frame.to_json("p.jsonl", orient="records", lines=True)
    frame.to_parquet("p.parquet")
    frame.to_excel("p.xlsx", index=False)
    assert lite.ingest(f"p.{suffix}", dry_run=True).empty
    counts = lite.ingest(f"p.{suffix}", labels="mine").iloc[0]
    assert (counts["stored"], counts["known"], counts["rejected"], counts["columns"]) == (0, 3, 2, "label=prediction")
    query = "SELECT substr(text, 1, 30), label FROM labels l JOIN tweets t ON t.id = l.tweet WHERE labeller = 'mine'"
    assert dict(rows(lite, query)) == {exported["text"][0][:30]: "negative", exported["text"][1][:30]: "neutral"}
    assert value(lite, "SELECT reason FROM rejects ORDER BY line") == "no stored tweet has this key"


def test_keys_with_numbers_need_a_map_and_annotators_who_disagree_are_mixed(lite, exported):
    first, second = exported["key"][:2]
    Path("p.csv").write_text(f"key,label\n{first},0\n{first},1\n{second},1\n")
    with pytest.raises(CorpusError, match="--label-map"):
        lite.ingest("p.csv")
    lite.ingest("p.csv", labels="crowd", label_map={"0": "negative", "1": "positive"})
    assert sorted(rows(lite, "SELECT label FROM labels WHERE labeller = 'crowd'")) == [("mixed",), ("positive",)]
