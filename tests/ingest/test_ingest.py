"""Files, folders and archives into the store, with every record accounted for."""

import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
import tarfile
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus import Corpus, CorpusError
from tests.support.tweets import id_of, many, rows, status, value


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def zipped(**files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(content, mode="w:gz"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        entry = tarfile.TarInfo("inside/tweets")
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


PACKERS = [
    gzip.compress,
    lzma.compress,
    tarred,
    lambda content: tarred(content, "w"),
]


def test_every_record_is_accounted_for_and_a_second_run_adds_nothing(corpus, tmp_path):
    path = tmp_path / "tweets.jsonl"
    path.write_bytes(
        jsonl([status(1, "раз"), status(1, "раз"), {"delete": {"status": {"id_str": "5"}}}]) + b"{broken\n"
    )
    counts = ["read", "stored", "known", "notices", "rejected"]
    assert corpus.ingest(path)[counts].to_numpy().tolist() == [[4, 1, 1, 1, 1]]
    assert corpus.ingest(path)[counts].to_numpy().tolist() == [[4, 0, 2, 1, 1]]
    assert rows(corpus, "SELECT source, line, raw FROM rejects") == [(str(path), 4, "{broken")]
    assert rows(corpus, "SELECT id, tweet_id, created_at, followers FROM tweets") == [
        (1, id_of(1), "2020-06-01 12:00:00", None)
    ]


def test_identity_is_the_id_with_the_text(corpus, lines):
    corpus.ingest(lines(status(1, "нача…"), status(1, "начало и конец"), status(2, "начало и конец")))
    corpus.ingest(lines(*({"text": "без номера", "author": author} for author in ("a", "a", "b", None))))
    assert value(corpus, "SELECT count(*) FROM tweets") == 6


@pytest.mark.parametrize("step", [1, -1])
def test_sources_fill_in_metadata_in_any_order(corpus, lines, step):
    bare = lines({"tweet_id": id_of(1), "text": "раз", "likes": 9, "label": "positive"})
    full = lines(status(1, "раз", favorite_count=2, retweet_count=3, label="negative"))
    for collection, path in [("bare", bare), ("full", full)][::step]:
        corpus.ingest(path, collection=collection)
    assert rows(corpus, "SELECT author, favourites, retweets, replies FROM tweets") == [("anna", 9, 3, None)]
    assert rows(corpus, "SELECT labeller, label FROM labels") == [("imported", "mixed")]
    assert sorted(rows(corpus, "SELECT collection FROM tweet_collections")) == [("bare",), ("full",)]


def test_a_missing_date_comes_from_a_plausible_id_only(corpus, lines):
    corpus.ingest(lines({"tweet_id": id_of(0), "text": "раз"}, {"tweet_id": 12345, "text": "два"}))
    assert rows(corpus, "SELECT created_at FROM tweets ORDER BY id") == [("2020-06-01 12:00:00",), (None,)]


def test_nul_and_lone_surrogates_are_replaced(corpus, lines):
    corpus.ingest(lines(status(1, "а\0б\ud83dв\nг", user={"screen_name": "k\0t"}), {"text": "\0", "date": "\ud800"}))
    assert rows(corpus, "SELECT text, author FROM tweets") == [("а\ufffdб\ufffdв\nг", "k\ufffdt"), ("\ufffd", None)]


def test_any_text_survives_ingest_and_raw_export(corpus, lines, tmp_path):
    letters = st.characters(exclude_categories=["Cs"], exclude_characters="\0&")
    wanted = set()

    @settings(max_examples=150)
    @given(st.text(letters, min_size=1).filter(str.strip))
    def gather(text):
        wanted.add(text)

    gather()
    wanted |= {"a\r\nb", "\\N", "\u2028=1", " \t'\"\\ "}
    corpus.build(
        lines(*({"text": text, "label": "pos"} for text in wanted)), "all", labels="imported", experiment=False
    )
    corpus.export("all", "out", raw=True)
    exported = [line for path in (tmp_path / "out").glob("*.jsonl") for line in path.read_text().splitlines()]
    assert {json.loads(line)["text"] for line in exported} == wanted


@pytest.mark.parametrize(
    "pack",
    [*PACKERS, bz2.compress, lambda content: zipped(a=content), lambda content: zipped(a=gzip.compress(content))],
)
def test_archives_are_recognised_by_content(lite, tmp_path, pack):
    (tmp_path / "download").write_bytes(pack(jsonl(many(3))))
    assert lite.ingest("download")["stored"].tolist() == [3]


@pytest.mark.parametrize("pack", PACKERS)
def test_a_cut_archive_keeps_what_was_readable_and_fails(lite, tmp_path, pack):
    whole = pack(jsonl(many(2000)))
    (tmp_path / "cut").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(CorpusError, match="cut off"):
        lite.ingest("cut")
    assert 600 < value(lite, "SELECT count(*) FROM tweets") < 1200


def test_a_cut_zip_is_refused_whole(lite, tmp_path):
    (tmp_path / "cut").write_bytes(zipped(a=jsonl(many(20)))[:-100])
    with pytest.raises(CorpusError, match=r"cut off.*Download or copy it again"):
        lite.ingest("cut")
    assert value(lite, "SELECT count(*) FROM tweets") == 0


def test_archives_nested_too_deep_are_refused(lite, tmp_path):
    content = jsonl(many(1))
    for _ in range(10):
        content = gzip.compress(content)
    (tmp_path / "deep").write_bytes(content)
    with pytest.raises(CorpusError, match="nested"):
        lite.ingest("deep")


def test_an_account_archive_gives_its_public_tweets_only(lite, tmp_path):
    def part(name, value):
        return f"window.YTD.{name}.part0 = {json.dumps([value])}"

    files = {
        "assets/notes.txt": "Это вовсе не твит",
        "data/account.js": part("account", {"account": {"username": "anna", "accountId": "7"}}),
        "data/direct-messages.js": part("direct_messages", {"text": "личное"}),
        "data/tweets.js": part("tweets", {"tweet": {"id_str": "5", "full_text": "открытое", "favorite_count": "2"}}),
        "data/twitter-circle-tweet.js": part(
            "twitter_circle_tweet", {"tweet": {"id_str": "6", "full_text": "для своих"}}
        ),
    }
    (tmp_path / "archive.zip").write_bytes(zipped(**files))
    lite.ingest("archive.zip")
    assert rows(lite, "SELECT text, author, author_id, favourites FROM tweets") == [("открытое", "anna", 7, 2)]


@pytest.mark.parametrize("account", ['[{"account": {"username": "an', "[]"])
def test_a_damaged_account_file_is_named_and_a_sound_one_then_gives_the_author(lite, tmp_path, said, account):
    data = tmp_path / "archive" / "data"
    data.mkdir(parents=True)
    (data / "tweets.js").write_text('window.YTD.tweets.part0 = [{"tweet": {"id_str": "5", "full_text": "hello"}}]')
    (data / "account.js").write_text(f"window.YTD.account.part0 = {account}")
    lite.ingest("archive")
    assert "account.js: it is damaged, so the archive's tweets are stored without their author" in said[-1]
    (data / "account.js").write_text('window.YTD.account.part0 = [{"account": {"username": "anna"}}]')
    lite.ingest("archive")
    assert rows(lite, "SELECT text, author FROM tweets") == [("hello", "anna")]


def test_a_folder_skips_what_holds_no_tweets_and_says_so(lite, tmp_path, said):
    (tmp_path / "in" / "deeper").mkdir(parents=True)
    (tmp_path / "in" / "deeper" / "a.jsonl").write_bytes(jsonl(many(2)))
    (tmp_path / "in" / "README.txt").write_text("Описание этих данных")
    assert lite.ingest("in")["stored"].tolist() == [2]
    assert "README.txt" in said[-1]


@pytest.mark.parametrize(
    "content", [b"", b"hello world\n", bytes(range(256)), b'{"a": 1}\n{"a": 2}\n', b"<html></html>", b"text,label\n"]
)
def test_a_file_with_nothing_recognised_is_an_error_and_the_others_load(lite, tmp_path, lines, content):
    (tmp_path / "odd").write_bytes(content)
    with pytest.raises(CorpusError, match=r"^odd: "):
        lite.ingest(["odd", lines(status(1, "раз"))])
    assert value(lite, "SELECT count(*) FROM tweets") == 1


def test_standard_input():
    subprocess.run([sys.executable, "-m", "corpus", "ingest", "-"], input=gzip.compress(jsonl(many(3))), check=True)
    with Corpus() as corpus:
        assert rows(corpus, "SELECT source, count(*) FROM tweet_sources GROUP BY source") == [("stdin", 3)]


def test_other_languages_are_counted_and_left_out(lite, lines):
    tally = lite.ingest(
        lines(status(1, "да", lang="ru"), status(2, "yes", lang="en"), status(3, "без метки")), language="ru"
    )
    assert tally[["read", "stored", "other_language"]].to_numpy().tolist() == [[3, 2, 1]]


def test_imported_labels_cannot_overwrite_distant_ones(lite, lines):
    with pytest.raises(CorpusError, match="taken by distant"):
        lite.ingest(lines({"text": "да", "label": "pos"}), labels="distant")


RECORDS_BY_FILE = {
    "db.sql": 4,
    "positive.csv": 13_580,
    "sample.csv": 13_802,
    "tweets.csv": 5000,
    "headlines.csv.gz": 37_348,
    "train.csv": 10_713,
    "banks_2013.xml": 4549,
    "banks_2014.xml": 5000,
    "banks_2015.xml": 3313,
    "tweets.js": 309,
    "v1_stream.json.bz2": 1004 + 1035,
    "v2_compliance.jsonl": 2,
    "v2_edited.jsonl": 1,
    "v2_flattened.jsonl": 100,
    "v2_page.jsonl": 100,
    "v2_stream_with_broken_line.jsonl": 8,
}


def test_the_shared_files_load_with_their_published_counts(db, data):
    folders = [data / name for name in ("rutweetcorp", "news", "rusentitweet", "sentirueval", "formats")]
    with Corpus(db) as corpus:
        first = corpus.ingest(folders)
        assert dict(zip(first["source"].str.rpartition("/")[2], first["read"], strict=True)) == RECORDS_BY_FILE
        assert (first["rejected"].sum(), first["notices"].sum()) == (1, 1037)
        assert corpus.ingest(folders)["stored"].sum() == 0
        assert corpus.ingest(data / "timeline")[["stored", "rejected"]].sum().tolist() == [427_796, 0]


def test_a_tar_cut_between_files_fails(lite, tmp_path):
    (tmp_path / "cut").write_bytes(tarred(jsonl(many(1)), "w")[:1200])
    with pytest.raises(CorpusError, match="cut off"):
        lite.ingest("cut")


def test_a_label_that_is_no_class_is_mentioned(lite, lines, said):
    lite.ingest(lines({"text": "да", "label": 1}), label_map={1: "postive"})
    assert "1 tweets have the label 'postive'" in said[-1]


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_label_outside_the_given_classes_is_told_without_advice_to_give_them(lite, said, dry_run):
    posts = [{"text": "я боюсь темноты", "label": "fear"}, {"text": "как же я рад", "label": "joy"}]
    lite.ingest(posts, classes=["fear", "none"], dry_run=dry_run)
    assert any("'joy', which is none of the classes (fear, none)" in line for line in said)
    assert not any("--classes" in line for line in said)
