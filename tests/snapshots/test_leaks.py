"""What must hold whatever commands ran before, each in the smallest case that once broke it."""

import io
import json
import random
import sys
from pathlib import Path

import pytest

from corpus import CorpusError
from tests.support.tweets import filler, id_of, many, rows, run_sql, status, value

SPLITS_PER_POST = (
    "SELECT count(DISTINCT m.split) FROM snapshot_tweets m JOIN tweets t ON t.id = m.tweet GROUP BY t.tweet_id"
)


def cut_and_whole(count):
    first_lines = [f"@a_friend_with_a_long_name {filler(number, 2)} и всё :)" for number in range(count)]
    cut = [status(number, line) for number, line in enumerate(first_lines)]
    return cut, [status(number, f"{line}\n{filler(number + 1000)}") for number, line in enumerate(first_lines)]


def checks(corpus, name):
    return corpus.analysis.audit(name).checks.set_index("check")


def test_versions_of_a_post_share_a_split_a_fold_and_a_side(corpus, lines):
    cut, whole = cut_and_whole(60)
    corpus.ingest(lines(*cut, *many(60, 100)), collection="cut")
    corpus.ingest(lines(*whole), collection="whole")
    corpus.snapshots.create("both", filters="paper")
    assert set(rows(corpus, SPLITS_PER_POST)) == {(1,)}
    corpus.snapshots.create("cut", collections="cut")
    corpus.snapshots.create("whole", collections="whole")
    assert corpus.experiments.run("cut", "whole")["train_size"][0] == 40
    assert corpus.snapshots.create("one").funnel.set_index("step")["all"]["edited"] == 60


def test_a_copy_cut_at_a_line_break_stays_with_its_original(lite, lines):
    cut, whole = cut_and_whole(40)
    lite.ingest(lines(*whole, *({"text": record["text"] + "\\"} for record in cut)))
    lite.snapshots.create("both", filters="paper")
    assert value(lite, "SELECT count(DISTINCT duplicate_key) FROM snapshot_tweets") == 40


def test_the_audit_finds_a_post_in_two_splits(lite, lines):
    cut, _ = cut_and_whole(40)
    lite.build(lines(*cut), "old", experiment=False)
    assert checks(lite, "old")["status"]["duplicates across splits"] == "ok"
    run_sql("corpus.db", f"UPDATE tweets SET first_version = {id_of(0)}")
    assert checks(lite, "old")["status"]["duplicates across splits"] == "leak"


def test_peoples_tweets_and_their_copies_are_held_out(corpus, lines):
    corpus.ingest(lines(*many(30)))
    corpus.snapshots.create("before")
    text = many(1)[0]["text"]
    corpus.ingest(lines({"text": f"RT @someone: {text.upper()}", "label": "neutral"}), labels="people")
    corpus.ingest(lines(many(2)[1] | {"label": "positive"}))  # a file's own labels may be distant ones
    after = corpus.snapshots.create("after")
    assert (after.funnel.set_index("step")["all"]["held_out"], after.classes["all"].sum()) == (2, 19)
    assert corpus.snapshots.create("anyway", held_out=False).classes["all"].sum() == 20
    assert [checks(corpus, name)["status"]["held out: people"] for name in ("before", "after")] == ["leak", "ok"]
    mixed = corpus.snapshots.create("mixed", labels=["people", "distant"])
    assert mixed.classes.set_index("label")["all"].to_dict() == {"positive": 9, "negative": 10, "neutral": 1}


def test_own_cues_do_not_hide_a_test_row_in_training_and_leave_every_clean_text(lite, lines):
    rng = random.Random(0)
    labels = [rng.choice(["positive", "negative"]) for _ in range(60)]
    records = [{"text": f"#{label[:3]}итив {filler(n)}", "label": label} for n, label in enumerate(labels)]
    lite.build(lines(*records), "test", labels="imported", experiment=False)
    Path("cues.tsv").write_text("#posитив\tpositive\n#negитив\tnegative\n")
    lite.label(cues="cues.tsv")
    lite.snapshots.create("train")
    with pytest.raises(CorpusError, match="the 0 tweets left to train on"):
        lite.experiments.run("train", "test")
    with pytest.raises(CorpusError, match="other content"):
        lite.snapshots.create("test", labels="imported")
    lite.build(lines(*records), "people", labels="people", cues="cues.tsv", experiment=False)
    assert value(lite, "SELECT count(*) FROM snapshot_tweets WHERE snapshot = 'people' AND clean_text LIKE '%#%'") == 0


def test_a_pipe_is_known_by_all_of_it(corpus, monkeypatch):
    padded = [json.dumps(record | {"padding": "x" * 20_000}) + "\n" for record in many(90)]
    sizes = []
    for name, count in (("long", 90), ("short", 60), ("again", 60)):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("".join(padded[:count]).encode())))
        sizes.append(corpus.build("-", name, experiment=False).classes["all"].sum())
    assert (sizes, value(corpus, "SELECT count(*) FROM sources")) == ([60, 40, 40], 2)


@pytest.mark.parametrize("min_count", [1, 20])
def test_a_view_option_never_changes_what_is_stored(lite, lines, min_count):
    lite.ingest(lines(*many(90)))
    for name, option in (("viewed", min_count), ("plain", None)):
        lite.snapshots.create(name)
        terms = lite.vocab(name, rank="rf", min_count=option, top=None)
        assert (terms["a"] + terms["c"]).min() == {None: 2, 1: 1, 20: 30}[option]
    assert len(set(rows(lite, "SELECT count(*) FROM vocabulary GROUP BY snapshot"))) == 1


def test_the_neutral_sample_does_not_depend_on_label_and_is_in_the_configuration(lite, lines):
    lite.build(lines(*many(240)), "train", experiment=False)
    lite.ingest(lines(*many(240, 300)))
    runs = []
    for step in (lambda: None, lite.label, lambda: lite.ingest(lines(*many(30, 600)))):
        step()
        details = lite.experiments.show(lite.experiments.run("train", neutral_share=0.5)["experiment"][0])
        runs.append((details.configuration["unlabelled"], details.scores["macro_f1"][0]))
    assert runs[0] == runs[1]
    assert [sample.split()[0] for sample, _ in runs] == ["160", "160", "170"]


def test_one_author_by_handle_or_id(corpus, lines):
    users = [{"id_str": "7", "screen_name": "Anna"}, {"id_str": "7"}, {"screen_name": "anna"}]
    corpus.ingest(lines(*(status(n, f"{filler(n)} :)", user=users[n % 3]) for n in range(9))))
    assert corpus.snapshots.create("capped", max_per_author=2).classes["all"].sum() == 2
    corpus.snapshots.create("all")
    assert set(rows(corpus, "SELECT lower(author), author_id FROM snapshot_tweets")) == {("anna", 7)}
    assert corpus.analysis.stats("all").sizes["known_authors"].tolist() == [1, 1]


def test_a_correction_is_counted_and_can_replace(corpus, lines, said):
    first, second = (
        lines({"text": "раз", "label": label}, {"text": "два", "label": "pos"}) for label in ("pos", "neg")
    )
    corpus.ingest([first, second])
    assert "1 tweets had another label under 'imported'" in said[-1]
    assert "--replace-labels" in said[-1]
    corpus.ingest(second, replace_labels=True)
    assert rows(corpus, "SELECT label FROM labels ORDER BY tweet") == [("negative",), ("positive",)]


def test_every_command_reads_a_snapshot_as_frozen(corpus, lines):
    def readings():
        return [
            corpus.analysis.trends("all", "отлично").to_csv(),
            corpus.analysis.concordance("all", "отличн*", since="2020-06").to_csv(),
            corpus.analysis.audit("all").authors.to_csv(),
            corpus.sql("SELECT * FROM snapshot_tweets ORDER BY tweet").to_csv(),
            corpus.experiments.run("all", train_where="created_at >= '2020-06-01'", folds=2)["test_size"][0],
        ]

    corpus.build(lines(*many(30)), "all", experiment=False)
    before = readings()
    earlier = {"created_at": "Tue Jan 01 00:00:00 +0000 2019", "user": {"id_str": "1", "screen_name": "aaa"}}
    corpus.ingest(lines(*(record | earlier for record in many(30, 0)[15:])))
    assert value(corpus, "SELECT count(*) FROM tweets WHERE author = 'aaa'") == 15
    assert readings() == before


def test_a_score_stands_beside_the_majority_baseline(demo, cli):
    scores = demo.experiments.run("demo")
    assert scores["majority_f1"][0] == pytest.approx(2 * 120 / (120 + 320) / 3)
    cli("demo")
    assert "commonest class" in cli("experiment", "drift", "demo", "--by", "year").out.splitlines()[6]


def test_words_that_only_withdrawn_tweets_had_are_shown_nowhere(corpus, lines):
    secret = [status(500 + n, f"{filler(500 + n)} зюзябрик :)", "z" * (n + 1)) for n in range(20)]
    corpus.build(lines(*many(300), *secret), "all")
    assert "зюзябрик" in corpus.lexicons.from_snapshot("all", pos="all", min_authors=1).to_csv()
    assert "зюзябрик" in corpus.experiments.show(1).features["feature"].tolist()
    corpus.ingest(lines(*({"delete": {"status": {"id_str": record["id_str"]}}} for record in secret)))
    views = ("vocabulary", "snapshot_tweets", "snapshot_tokens", "tweet_tokens")
    shown = [
        *(corpus.sql(f"SELECT * FROM {view}").to_csv() for view in views),
        *(corpus.vocab("all", top=None, min_count=count).to_csv() for count in (None, 1)),
        corpus.report("all").read_text(),
        corpus.search("зюзябрик").to_csv(),
        corpus.analysis.concordance("all", "зюзябрик").to_csv(),
        corpus.experiments.show(1).features.to_csv(),
        corpus.lexicons.from_snapshot("all", pos="all", min_authors=1).to_csv(),
    ]
    assert [index for index, text in enumerate(shown) if "зюзябрик" in text] == []
    assert value(corpus, "SELECT count(*) FROM vocabulary") > 0
