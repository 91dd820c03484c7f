import csv
import json
from pathlib import Path

import conllu
import pytest
from sklearn.datasets import load_svmlight_file

from corpus import Corpus, CorpusError
from corpus.exports.formats import FORMATS
from tests.support.tweets import filler, id_of, many, status


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def examples(folder):
    return [json.loads(line) for path in Path(folder).glob("*.jsonl") for line in path.read_text().splitlines()]


def sizes(corpus, name="demo"):
    return corpus.snapshots.show(name).classes[["train", "validation", "test"]].sum().to_dict()


def test_defaults_name_nobody_and_give_no_label_away(corpus, lines):
    corpus.build(
        lines(status(1, f"RT @boris: {filler(1)} :) http://t.co/a", favorite_count=3), status(2, f"{filler(2)} :(")),
        "two",
        experiment=False,
    )
    corpus.export("two", "out")
    good, bad = sorted(examples("out"), key=lambda example: example["tweet_id"])
    assert good.pop("key") != bad["key"]
    assert good == {"text": filler(1), "label": "positive", "tweet_id": str(id_of(1)), "author": bad["author"]}
    assert not any(name in content for content in contents("out").values() for name in (b"anna", b"boris"))
    corpus.export("two", "full", raw=True, metadata=True)
    full = min(examples("full"), key=lambda example: example["tweet_id"])
    assert full["text"].startswith("RT @boris:")
    assert (full["favourites"], full["replies"], full["created_at"]) == (3, None, "2020-06-01 12:00:00")


def test_pseudonyms_depend_on_a_key(lines):
    path = lines(*many(1))
    authors = set()
    for name in ("one", "two"):
        with Corpus(f"{name}.db") as corpus:
            corpus.build(path, "all", experiment=False)
            corpus.export("all", name)
            authors.add(examples(name)[0]["author"])
    assert len(authors) == 2


def test_the_bytes_depend_on_no_database_order_or_later_ingest(postgres_db, lines, monkeypatch):
    monkeypatch.setenv("CORPUS_PSEUDONYM_KEY", "shared")
    files = [lines(*many(40)), lines(*many(40, 30), {"tweet_id": id_of(99), "text": f"{filler(99)} :)", "likes": 1})]
    with Corpus("first.db") as first, Corpus(postgres_db) as second:
        first.build(files, "all", experiment=False)
        second.build(files[::-1], "all", experiment=False)
        second.ingest(lines(status(99, f"{filler(99)} :)", favorite_count=50), *many(5, 200)))
        for format in FORMATS:
            for corpus, folder in ((first, "a"), (second, "b")):
                corpus.export("all", folder, format, metadata=format in ("jsonl", "csv"), overwrite=True)
            assert contents("a") == contents("b"), format


@pytest.fixture
def datasets(monkeypatch):
    """Offline. The variable HF_HUB_OFFLINE is read once, on import, and would outlast the test."""
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    return datasets


@pytest.mark.parametrize("format", ["jsonl", "parquet", "csv"])
def test_datasets_loads_the_folder(demo, datasets, tmp_path, format):
    demo.export("demo", "out", format, metadata=True)
    loaded = datasets.load_dataset(str(tmp_path / "out"), cache_dir=tmp_path / "cache")
    assert {split: len(part) for split, part in loaded.items()} == sizes(demo)
    assert set(loaded["train"]["label"]) == {"positive", "negative", "neutral"}
    assert loaded["train"].features["tweet_id"].dtype == "string"


def test_the_card(demo):
    demo.export("demo", "out")
    card = Path("out/README.md").read_text()
    for expected in (
        demo.snapshots.show("demo").content_hash,
        "sources: posts.tsv",
        "| too_short | 2 | 1 |",
        "Known biases",
        "deleted: 0",
    ):
        assert expected in card


def test_conllu(demo):
    demo.export("demo", "out", "conllu")
    sentences = conllu.parse(Path("out/train.conllu").read_text())
    tokens = [token for sentence in sentences for token in sentence]
    assert len(sentences) == sizes(demo)["train"]
    assert {sentence.metadata["label"] for sentence in sentences} == {"positive", "negative", "neutral"}
    assert not {token["form"] for token in tokens} & {")", ":)", "(", "😊"}
    assert next(token for token in tokens if token["form"] == "болит")["feats"]["Person"] == "3"


def test_libsvm_matches_its_feature_list(demo):
    demo.export("demo", "svm", "libsvm")
    demo.export("demo", "text")
    features = Path("svm/features.txt").read_text().splitlines()
    matrix, labels = load_svmlight_file("svm/test.libsvm", n_features=len(features), zero_based=False)
    for row, label, line in zip(matrix, labels, Path("text/test.jsonl").read_text().splitlines(), strict=True):
        example = json.loads(line)
        assert ["neutral", "positive", "negative"][int(label)] == example["label"]
        assert all(features[column] in example["text"].lower().replace("ё", "е") for column in row.indices)
    assert matrix.nnz > 3 * len(labels)


def test_users_text_stays_text(lite, lines):
    texts = ["=1+1", "+7 912", "-минус", "@kot привет", "раз\n__label__negative два"]
    lite.build(lines(*({"text": text, "label": "pos"} for text in texts)), "odd", labels="imported", experiment=False)
    lite.export("odd", "table", "csv", raw=True)
    cells = {
        row["text"] for path in Path("table").glob("*.csv") for row in csv.DictReader(path.read_text().splitlines(True))
    }
    assert cells == {*(f"'{text}" for text in texts[:4]), texts[4]}
    lite.export("odd", "fast", "fasttext", raw=True)
    written = "".join(path.read_text() for path in Path("fast").glob("*.txt"))
    assert written.count("\n") == written.count("__label__") == written.count("__label__positive ") == 5


def test_ids_only(corpus, lines):
    corpus.build(lines(*many(1), {"text": f"{filler(5)} :)"}), "two", experiment=False)
    assert corpus.export("two", "out", "ids")["tweets"].sum() == 1
    assert {tuple(row) for path in Path("out").glob("*.csv") for row in csv.reader(path.read_text().splitlines())} == {
        ("tweet_id", "label"),
        (str(id_of(0)), "positive"),
    }
    assert "no tweet id: 1." in Path("out/README.md").read_text()


def test_nothing_is_overwritten_unasked_and_nothing_foreign_ever(demo):
    Path("out").mkdir()
    demo.export("demo", "out")
    with pytest.raises(CorpusError, match="--overwrite"):
        demo.export("demo", "out")
    demo.export("demo", "out", "csv", overwrite=True)
    assert sorted(contents("out")) == ["README.md", "recipe.toml", "test.csv", "train.csv", "validation.csv"]
    Path("out/notes.txt").write_text("моё")
    with pytest.raises(CorpusError, match="never overwritten"):
        demo.export("demo", "out", overwrite=True)
    assert Path("out/notes.txt").exists()


@pytest.mark.parametrize("metadata", [False, True])
def test_datasets_loads_a_csv_export_exactly(lite, datasets, lines, tmp_path, metadata):
    texts = ["NA", "null", "007", *map(filler, range(40))]
    records = [
        {"text": text, "label": "pos", "tweet_id": id_of(n) + 1, "likes": n or None} for n, text in enumerate(texts)
    ]
    lite.build(lines(*records, {"text": "без номера", "label": "neg"}), "all", labels="imported", experiment=False)
    loaded = []
    for format in ("csv", "jsonl"):
        lite.export("all", format, format, metadata=metadata)
        splits = datasets.load_dataset(str(tmp_path / format), cache_dir=str(tmp_path / "cache"))
        loaded.append([row for split in splits.values() for row in split])
    assert loaded[0] == loaded[1]
    assert {row["tweet_id"] for row in loaded[0]} == {None, *(str(record["tweet_id"]) for record in records)}


def test_an_export_of_ids_says_what_it_loses_and_loses_no_class(lite, lines, said):
    rounded = [{"text": f"{filler(n)} :)", "tweet_id": 492367586156630000 + n * 10_000} for n in range(100, 103)]
    lite.build([lines(*many(9)), lines(*rounded)], "some", experiment=False)
    assert lite.export("some", "some", "ids")["tweets"].sum() == 6
    assert "3 of 6 positive" in said[-1]
    lite.build(lines(*many(9), {"text": filler(50), "author": "news"}), "all", news_accounts=["news"], experiment=False)
    with pytest.raises(CorpusError, match="no neutral tweet"):
        lite.export("all", "all", "ids")
    assert not Path("all").exists()


def test_fasttext_gets_folded_tokens(lite, lines):
    lite.build(lines({"text": "RT @kot: Ёлки, «ЁЛКИ»! :)", "label": "pos"}), "one", labels="imported", experiment=False)
    lite.export("one", "out", "fasttext")
    assert "".join(path.read_text() for path in Path("out").glob("*.txt")) == "__label__positive елки , « елки » !\n"


@pytest.mark.parametrize("name", ["train.csv", "train.jsonl", "README.md"])
def test_overwrite_spares_the_users_files_and_edits(demo, name):
    demo.export("demo", "out")
    with Path("out", name).open("a") as file:
        file.write("mine")
    with pytest.raises(CorpusError, match=name):
        demo.export("demo", "out", overwrite=True)
    assert Path("out", name).read_text().endswith("mine")
