"""A task's way out to Label Studio and doccano, and back."""

import json
import re
import zipfile
from xml.etree import ElementTree

import pytest
import xlsxwriter

from corpus.annotation import tool_rows
from corpus.annotation.doccano_files import read_doccano, write_doccano
from corpus.annotation.label_studio_files import read_label_studio, write_label_studio
from corpus.annotation.tool_rows import FilledRow, ShareRow
from corpus.errors import CorpusError

KEY = "k0123456789abcdef"
OTHER_KEY = "kfedcba9876543210"
LABELS = ["positive", "negative", "neutral"]
ROWS = [
    ShareRow(KEY, "anna", 'ну "спасибо"\nза $5\u2028', "поезд отменили", "s0a1b2c3d"),
    ShareRow(OTHER_KEY, "борис", "наконец пятница", None, "s4e5f6a7b"),
]
WRITERS = {
    "share.xml": lambda path: write_label_studio(path, ROWS, LABELS, ""),
    "share.labels.json": lambda path: write_doccano(path, ROWS, LABELS),
}


def saved(path, content, encoding="utf-8"):
    path.write_text(content if isinstance(content, str) else json.dumps(content, ensure_ascii=False), encoding)
    return path


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


def annotation(*choices, user=1, note=None, cancelled=False):
    result = [{"from_name": "sentiment", "type": "choices", "value": {"choices": choices}}] if choices else []
    if note:
        result.append({"from_name": "note", "type": "textarea", "value": {"text": [note]}})
    return {"completed_by": user, "was_cancelled": cancelled, "result": result}


def task(*annotations, **fields):
    return {"id": 1, "annotations": annotations, "data": {"key": KEY, "annotator": "anna", "text": "да"}} | fields


def example(*labels, comments=()):
    return {"id": 1, "text": "да\u2028нет", "key": KEY, "annotator": "anna", "label": labels, "Comments": comments}


def as_lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def test_label_studio_gets_a_task_for_each_row_and_no_label(tmp_path):
    files = write_label_studio(tmp_path / "share.json", ROWS, LABELS, "")
    assert files == [tmp_path / "share.json", tmp_path / "share.xml"]
    tasks = json.loads(files[0].read_bytes())
    assert [list(written) for written in tasks] == [["data"], ["data"]]
    shares = [tuple(written["data"][name] for name in ShareRow._fields) for written in tasks]
    assert shares == [ROWS[0], ROWS[1]._replace(context="")]


def test_the_form_takes_one_label_by_a_digit(tmp_path):
    labels = [f"label {number}" for number in range(11)]
    form = ElementTree.parse(write_label_studio(tmp_path / "share.json", ROWS, labels, "")[1])
    choices = form.find("Choices")
    assert choices.get("choice") == "single"
    assert [choice.get("value") for choice in choices] == labels
    assert [choice.get("hotkey") for choice in choices] == [*"1234567890", None]


def test_labels_and_guidelines_stay_text(tmp_path):
    guidelines = '$text за $5 & <Image value="$url"/>\x01\n\nвторая строка'
    form = ElementTree.parse(write_label_studio(tmp_path / "share.json", ROWS, ["$key <3"], guidelines)[1])
    values = [element.get("value", "") for element in form.iter()]
    assert re.findall(r"\$[\w\[\].{}]+", " ".join(values)) == ["$context", "$text"]
    shown = {value.replace("\u2060", "") for value in values}
    assert {'$text за $5 & <Image value="$url"/>', "вторая строка", "$key <3"} <= shown
    assert form.find(".//Choice").get("alias") == "$key <3"


def test_doccano_gets_unlabelled_records_and_a_label_list(tmp_path):
    files = write_doccano(tmp_path / "share.jsonl", ROWS, LABELS)
    assert files == [tmp_path / "share.jsonl", tmp_path / "share.labels.json"]
    records = [json.loads(line) for line in files[0].read_text("ascii").splitlines()]
    assert records == [row._asdict() | {"context": row.context or "", "label": []} for row in ROWS]
    labels = json.loads(files[1].read_bytes())
    assert [(label["text"], label["suffix_key"]) for label in labels] == list(zip(LABELS, "123", strict=True))
    assert len({label["background_color"] for label in labels}) == 3


@pytest.mark.parametrize("companion", WRITERS)
@pytest.mark.parametrize("is_companion_taken", [False, True])
def test_nothing_is_written_if_either_file_exists(tmp_path, companion, is_companion_taken):
    taken = saved(tmp_path / (companion if is_companion_taken else "share.json"), "mine")
    with pytest.raises(CorpusError, match="exists"):
        WRITERS[companion](tmp_path / "share.json")
    assert list(tmp_path.iterdir()) == [taken]
    assert taken.read_text() == "mine"


@pytest.mark.parametrize("write", WRITERS.values())
def test_a_missing_folder_is_a_plain_error(tmp_path, write):
    with pytest.raises(CorpusError, match="No such file"):
        write(tmp_path / "absent" / "share.json")


def test_tasks_cannot_take_the_name_of_their_configuration(tmp_path):
    with pytest.raises(CorpusError, match="configuration"):
        write_label_studio(tmp_path / "share.xml", ROWS, LABELS, "")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_annotation_is_a_row(tmp_path, encoding):
    tasks = [
        task(drafts=[annotation("positive")], predictions=[annotation("neutral")]),
        task(annotation("Negative", note="ирония"), annotation("neutral", user={"id": 2, "email": "b@example.org"})),
        task(annotation("positive", "neutral", cancelled=True), annotation(note="no choice")),
        task(annotation("positive", user=None), data={"text": "да"}),
    ]
    assert read_label_studio(saved(tmp_path / "export.json", tasks, encoding)) == [
        FilledRow(2, KEY, "Negative", "anna", "ирония", "1"),
        FilledRow(2, KEY, "neutral", "anna", "", "b@example.org"),
        FilledRow(3, KEY, "skip", "anna", "", "1"),
        FilledRow(4, "", "positive", "", "", ""),
    ]


def test_our_annotator_survives_json_min_which_overwrites_that_field(tmp_path):
    tasks = json.loads(write_label_studio(tmp_path / "share.json", ROWS, LABELS, "")[0].read_bytes())
    records = [
        tasks[0]["data"] | {"annotator": None, "annotation_id": None},
        tasks[1]["data"] | {"annotator": 7, "annotation_id": 3, "sentiment": "positive", "note": {"text": ["а", "б"]}},
    ]
    rows = read_label_studio(saved(tmp_path / "export.json", records))
    assert rows == [FilledRow(2, OTHER_KEY, "positive", "борис", "а\nб", "7", "s4e5f6a7b")]


def test_each_member_of_a_doccano_project_comes_back_apart(tmp_path):
    members = {
        "admin.jsonl": "\n",
        "anna.k.jsonl": as_lines(example(), example("positive", comments=["ирония?", "нет"])),
        "boris.json": json.dumps([example("negative")]),
        "vera.csv": f'id,text,key,annotator,label,Comments\n1,да,{KEY},anna,,\n2,"а,\nб",{KEY},anna,neutral,см. #2\n',
        "__MACOSX/._boris.json": "\0\5",
    }
    assert sorted(read_doccano(zipped(tmp_path / "export.zip", members))) == [
        FilledRow(1, KEY, "negative", "anna", "", "boris"),
        FilledRow(2, KEY, "neutral", "anna", "см. #2", "vera"),
        FilledRow(2, KEY, "positive", "anna", "ирония?\nнет", "anna.k"),
    ]


@pytest.mark.parametrize(("name", "account"), [("boris.jsonl", "boris"), ("all.jsonl", "")])
def test_an_unpacked_file_names_its_account(tmp_path, name, account):
    path = saved(tmp_path / name, as_lines(example("positive")))
    assert read_doccano(path) == [FilledRow(1, KEY, "positive", "anna", "", account)]


def test_an_export_without_answers_is_still_an_export(tmp_path):
    assert read_label_studio(saved(tmp_path / "export.json", [task()])) == []
    assert read_doccano(saved(tmp_path / "anna.jsonl", as_lines(example()))) == []


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_label_studio, [task(), task(annotation("a", "b"))], r"record 2: it has several labels \(a, b\)"),
        (read_label_studio, [{"annotation_id": 1, "annotator": 1, "sentiment": {"choices": ["a", "b"]}}], "several"),
        (read_label_studio, [task(), 17], "record 2: it is not a task"),
        (read_label_studio, json.dumps([task()])[:-9], "cut off or damaged"),
        (read_doccano, as_lines(example(), example("a", "b")), r"record 2: it has several labels \(a, b\)"),
        (read_doccano, as_lines(example(), {}), "record 2: it is not a record"),
        (read_doccano, as_lines(example(), example())[:-9], "cut off or damaged"),
    ],
)
def test_a_bad_export_is_refused(tmp_path, read, content, message):
    with pytest.raises(CorpusError, match=message):
        read(saved(tmp_path / "export.json", content))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("boris.csv", "id,text,label,Comments\n1,да,a#b,\n", "boris.csv, record 1: it has several labels"),
        ("boris.csv", "id,text,label,Comments\n1,да", "boris.csv: it is cut off"),
        ("boris.jsonl", '{"id": 1, "te', "boris.jsonl: it is damaged"),
    ],
)
def test_a_bad_member_is_named(tmp_path, name, text, message):
    with pytest.raises(CorpusError, match=message):
        read_doccano(zipped(tmp_path / "export.zip", {"anna.jsonl": as_lines(example("a")), name: text}))


def test_a_cut_zip_is_refused(tmp_path):
    path = zipped(tmp_path / "export.zip", {"anna.jsonl": as_lines(example("positive"))})
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(CorpusError, match="cut off or damaged"):
        read_doccano(path)


def test_the_size_limit_is_for_all_members_together(tmp_path, monkeypatch):
    monkeypatch.setattr(tool_rows, "LARGEST_EXPORT", 2**20)
    members = dict.fromkeys(["anna.jsonl", "boris.jsonl"], as_lines(example()) + " " * 600_000)
    with pytest.raises(CorpusError, match="limit of 1 MB"):
        read_doccano(zipped(tmp_path / "export.zip", members))


@pytest.mark.parametrize("read", [read_label_studio, read_doccano])
def test_other_files_are_left_to_other_readers(tmp_path, read):
    with xlsxwriter.Workbook(tmp_path / "table.xlsx") as book:
        book.add_worksheet().write_row(0, 0, ["key", "label"])
    others = [
        tmp_path / "table.xlsx",
        saved(tmp_path / "table.csv", f"id,text,key,label,Comments\n1,привет,{KEY},positive,\n", "cp1251"),
        zipped(tmp_path / "table.zip", {"table.csv": f"key,label\n{KEY},positive\n"}),
        saved(tmp_path / "ours.jsonl", as_lines({"id": 1, "key": KEY, "text": "да", "label": "positive"})),
        saved(tmp_path / "cut.json", '[{"name": '),
        saved(tmp_path / "empty.json", ""),
    ]
    assert [read(path) for path in others] == [None] * len(others)


def test_neither_reader_takes_the_other_tool_for_its_own(tmp_path):
    assert read_doccano(saved(tmp_path / "export.json", [task(annotation("positive"))])) is None
    assert read_label_studio(zipped(tmp_path / "export.zip", {"anna.jsonl": as_lines(example("positive"))})) is None
