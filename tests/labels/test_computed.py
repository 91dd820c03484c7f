"""Distant labels and quiet neutrals."""

import pytest

from corpus import CorpusError
from tests.support.tweets import filler, id_of, many, rows, status


def labels(corpus, labeller="distant"):
    return dict(rows(corpus, f"SELECT tweet, label FROM labels WHERE labeller = '{labeller}'"))


def test_labels_come_with_their_evidence(corpus, lines):
    corpus.ingest(
        lines(status(1, "да :-)"), status(2, "нет"), status(3, "сводка", "News"), status(4, "сводка)", "news"))
    )
    corpus.label(news_accounts=["@NEWS"])
    assert rows(corpus, "SELECT tweet, label, evidence FROM labels ORDER BY tweet") == [
        (1, "positive", ":-)"),
        (3, "neutral", "news account"),
        (4, "mixed", "news account )"),
    ]


def test_settings_are_kept_and_only_new_tweets_are_read(corpus, lines):
    corpus.ingest(lines(status(1, "да)"), status(2, "да ❤")))
    corpus.label(news_accounts=["news"], ignore_cues=")")
    corpus.ingest(lines(status(3, "сводка", "news"), status(4, "ну)")))
    assert corpus.label()["newly_read"][0] == 2
    assert labels(corpus) == {2: "positive", 3: "neutral"}


def test_a_tweet_is_labelled_again_when_its_author_becomes_known(corpus, lines):
    corpus.ingest(lines({"tweet_id": id_of(1), "text": "сводка"}))
    corpus.label(news_accounts=["news"])
    corpus.ingest(lines(status(1, "сводка", "news")))
    corpus.label()
    assert labels(corpus) == {1: "neutral"}


def test_the_cue_table_can_be_saved_edited_and_used(lite, lines, tmp_path):
    lite.ingest(lines(status(1, "ну 🥺"), status(2, "эх -_-"), status(3, "ахах")))
    lite.labellers.cues(save="cues.csv")
    path = tmp_path / "cues.csv"
    path.write_text(path.read_text().replace('"🥺","none"', "🥺,Positive") + "ахах,позитив\n")
    lite.label(cues=path)
    assert labels(lite) == {1: "positive", 2: "negative", 3: "positive"}


def test_a_list_of_accounts_as_people_write_it(lite, lines, tmp_path):
    (tmp_path / "accounts.txt").write_text(
        "# feeds\r\n@One\r\n\r\nhttps://x.com/two\r\nthree, four\r\n", encoding="utf-16"
    )
    authors = ["one", "two", "three", "four", "five"]
    lite.ingest(lines(*(status(number, "сводка", author) for number, author in enumerate(authors))))
    lite.label(news_accounts="accounts.txt")
    assert sorted(labels(lite)) == [1, 2, 3, 4]


def test_quiet_neutrals_and_their_combination_with_distant_labels(corpus, lines, tmp_path):
    endings = ["", "!", " 😂", " ужасные", " :)"]
    corpus.ingest(lines(*(status(number, filler(number) + ending) for number, ending in enumerate(endings))))
    with pytest.raises(CorpusError, match="lexicon add"):
        corpus.label("quiet")
    (tmp_path / "words.csv").write_text("ужасный,-1\n")
    corpus.lexicons.add("words.csv", "words")
    corpus.snapshots.create("both", labels=["distant", "quiet"])
    assert rows(corpus, "SELECT tweet, label FROM snapshot_tweets ORDER BY tweet") == [(1, "neutral"), (5, "positive")]


def test_a_build_of_imported_labels_relabels_with_the_cues_that_it_changes(lite, lines):
    file = lines(*(record | {"label": "positive"} for record in many(9)))
    lite.build(file, "given", labels="imported", ignore_cues=[":("], tagger="pymorphy", experiment=False)
    assert rows(lite, "SELECT label, count(*) FROM labels WHERE labeller = 'distant' GROUP BY 1") == [("positive", 3)]
