import io
import sys
from collections import Counter
from pathlib import Path

import pytest

from corpus import Corpus, CorpusError
from tests.support import moods
from tests.support.tweets import filler, id_of, rows, status, value


def tweets_of(corpus, task, person):
    return [item.tweet for item in corpus.tasks.items(task, person)[0]]


def test_a_sample_is_seeded_shared_out_evenly_and_readable(corpus, said):
    good = moods.with_cues(30)
    bad = [
        f"RT @a: {good[0]['text']}",
        f"{filler(77)}\\",
        "this one is written in English :)",
        "Їжак їсть яблуко і п'є воду, бо він є їжак",
    ]
    corpus.ingest(good + [status(100 + n, text) for n, text in enumerate(bad)])
    details = corpus.tasks.create("t", ["a", "b", "c"], size=100)
    assert details.progress["tweets"][0] == 30 and "Only 30" in said[-1] and list(details.people["of"]) == [20, 20, 20]
    assert set(Counter(tweet for name in "abc" for tweet in tweets_of(corpus, "t", name)).values()) == {2}
    for name, seed in (("one", 0), ("same", 0), ("other", 1)):
        corpus.tasks.create(name, "a", size=9, seed=seed, again=True, stratify="label")
    assert tweets_of(corpus, "one", "a") == tweets_of(corpus, "same", "a") != tweets_of(corpus, "other", "a")
    cues = Counter(item.text[-2:] if ":" in item.text[-2:] else "" for item in corpus.tasks.items("one", "a")[0])
    assert cues == {":)": 3, ":(": 3, "": 3}


@pytest.mark.parametrize(
    ("name", "people", "options", "message"),
    [
        ("t", ["a", "A"], {}, "each named once"),
        ("t", ["a"], {"overlap": 2}, "cannot see each tweet"),
        ("distant", ["a"], {}, "is taken"),
        ("t", ["a"], {"review": True}, "--snapshot"),
        ("t", ["a"], {"where": "id < 0"}, "no tweet"),
    ],
)
def test_a_slip_makes_no_task(lite, name, people, options, message):
    lite.ingest(moods.with_cues(6))
    with pytest.raises(CorpusError, match=message):
        lite.tasks.create(name, people, **options)
    assert lite.tasks.list().empty and lite.labellers.list().empty


def test_a_review_begins_with_the_labels_that_the_text_belies(lite):
    ironic = [status(5000 + n, f"{filler(5000 + n, 6)} ненавижу :)") for n in range(5)]
    lite.build(moods.with_cues(600) + ironic, "s", tagger="pymorphy", experiment=False)
    lite.tasks.create("t", "a", snapshot="s", review=True, size=5)
    assert {item.text for item in lite.tasks.items("t", "a")[0]} == {tweet["text"] for tweet in ironic}


def test_agreement_is_the_published_examples(lite):
    """Krippendorff (2011), "Computing Krippendorff's Alpha-Reliability", example A: alpha is .095."""
    lite.ingest(moods.with_cues(10))
    lite.tasks.create("t", ["a", "b"])
    for person, answers in (("a", "0100000010"), ("b", "1110010000")):
        for tweet, answer in zip(tweets_of(lite, "t", person), answers, strict=True):
            lite.tasks.annotate("t", person, tweet, "np"[int(answer)], seconds=4)
    found = lite.tasks.show("t")
    assert found.alpha == pytest.approx(0.095, abs=0.001) and found.pairs["kappa"][0] == pytest.approx(0.04 / 0.44)
    assert found.confusion.to_numpy().tolist() == [["positive", 1, 4], ["negative", 4, 5]]
    assert found.people[["median_seconds", "agreement"]].to_numpy().tolist() == [[4, 0.6]] * 2


def test_only_agreed_and_settled_labels_reach_a_snapshot(corpus):
    corpus.ingest(moods.with_cues(6))
    corpus.tasks.create("t", ["a", "b"])
    for tweet, pair in {1: "nn", 2: "pn", 4: "pu", 5: "p"}.items():
        for person, label in zip("ab", pair, strict=False):
            corpus.tasks.annotate("t", person, tweet, label, note="почему" * (person == "a"))
    assert corpus.tasks.items("t", "b")[0][0].votes == []
    assert set(corpus.tasks.disputes("t")["labels"]) == {
        "a: positive (почему); b: negative",
        "a: positive (почему); b: neutral",
    }
    corpus.tasks.settle("t", 2, "neutral")
    assert corpus.tasks.list().to_numpy().tolist() == [["t", 6, 1, 1, 1, 3, 0]]
    corpus.snapshots.create("s", labels=["t", "distant"], tagger="pymorphy")
    # Tweet 5 has one answer of two, which holds it out under its distant label.
    assert rows(corpus, "SELECT tweet, label FROM snapshot_tweets ORDER BY 1") == [(1, "negative"), (2, "neutral")]
    corpus.tasks.annotate("t", "b", 2, "mixed")  # the ruling was on other answers
    corpus.tasks.annotate("t", "b", 1, None)
    assert rows(corpus, "SELECT tweet, label FROM labels WHERE labeller = 't' ORDER BY 1") == [
        (2, "disputed"),
        (4, "disputed"),
    ]
    for slip in (
        lambda: corpus.tasks.settle("t", 5, "p"),
        lambda: corpus.tasks.annotate("t", "c", 1, "p"),
        lambda: corpus.labellers.drop("t"),
        lambda: corpus.labellers.annotate("t", {1: "p"}),
        lambda: corpus.tasks.drop("t"),
    ):
        with pytest.raises(CorpusError):
            slip()
    assert corpus.tasks.hand_over("t", "b", "c") == 4 and corpus.tasks.items("t", "b")[1:] == (2, 2)
    corpus.tasks.drop("t", discard_labels=True)
    assert value(corpus, "SELECT count(*) FROM annotations") == 0


def test_withdrawn_tweets_leave_a_task_and_forgotten_ones_take_their_notes_along(corpus, db):
    parent, reply = status(0, filler(0)), status(1, filler(1), in_reply_to_status_id_str=str(id_of(0)))
    corpus.ingest([parent, reply])
    corpus.tasks.create("t", "a")
    assert {item.context for item in corpus.tasks.items("t", "a")[0]} == {None, parent["text"]}
    with Corpus(db) as building, building._store.writing():
        corpus.tasks.annotate("t", "a", 1, "p", note="цитата")
    corpus.ingest([{"delete": {"status": {"id_str": str(id_of(0))}}}])
    assert [(item.text, item.context) for item in corpus.tasks.items("t", "a")[0]] == [(reply["text"], None)]
    corpus.forget(noticed=True)
    assert rows(corpus, "SELECT tweet, note FROM annotations") == [(2, None)]


def test_the_command_line_does_the_same(lite, cli, monkeypatch):
    lite.ingest(moods.with_cues(3))
    Path("rules.txt").write_text("Читайте внимательно и не спешите, пожалуйста.", "utf-16")
    links = cli("task", "create", "t", "--annotator", "a,b", "--guidelines", "rules.txt", "--format", "json").json()
    assert lite.tasks.holder(links[1]["link"].rpartition("/")[2]) == ("t", "b", "annotator")
    for command, keys in ((["annotate", "t", "a"], "pnzpp"), (["annotate", "t", "b"], "ppn"), (["judge", "t"], "u")):
        monkeypatch.setattr(sys, "stdin", io.StringIO(keys))
        assert ("не спешите" if command[0] == "annotate" else "[b: negative]") in cli("task", *command).out
    assert cli("task", "show", "t", "--format", "json").json()[0].items() >= {"agreed": 2, "settled": 1}.items()
    assert cli("task", "disputes", "t", "--format", "json").json()[0]["ruling"] == "neutral"
