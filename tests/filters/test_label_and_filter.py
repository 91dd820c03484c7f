import pytest

from corpus import CorpusError
from tests.support.tweets import filler, id_of, many, rows, status, value


def labels(corpus, labeller="distant"):
    return dict(rows(corpus, f"SELECT tweet, label FROM labels WHERE labeller = '{labeller}'"))


def dropped(corpus, **options):
    stored = corpus.filter(**options)["pass"][0]
    return dict(rows(corpus, f"SELECT tweet, rule FROM dropped_tweets WHERE pass = {stored}"))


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
    lite.ingest(
        lines(*(status(number, "сводка", name) for number, name in enumerate(["one", "two", "three", "four", "five"])))
    )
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


def test_every_dropped_tweet_has_its_rule(corpus, lines):
    original = status(1, f"{filler(1)} :)")
    cases = {
        "mixed": status(2, f"{filler(2)} :) :("),
        "too_short": status(3, "коротко :)"),
        "undecodable": status(4, f"{filler(4)} \ufffd :)"),
        "non_cyrillic": status(5, "this one is written in English, почти :)  "),
        "other_language": status(6, f"{filler(6)} і їх :)"),
        "truncated": status(7, f":) {filler(7)}", truncated=True),
        "retweet": status(8, "RT @anna: …", retweeted_status=original),
        "duplicate": status(9, f"{filler(1).upper()}!!! :D", created_at="Tue Jun 02 12:00:00 +0000 2020"),
        "edited": status(10, f"{filler(10)} :)"),
        "deleted": status(11, f"{filler(11)} :)"),
    }
    kept = [original, status(12, f"{filler(12)} :)", edit_history={"initial_tweet_id": str(id_of(10))})]
    kept.append(
        status(13, f"RT @absent: {filler(13)} @a_very_long_latin_handle http://example.com/a/long/latin/address :)")
    )
    conflict = [status(14, f"{filler(14)} :)"), status(15, f"{filler(14)} :(")]
    corpus.ingest(lines(*cases.values(), *conflict, *kept, {"delete": {"status": {"id": id_of(11)}}}))
    assert dropped(corpus) == dict(enumerate([*cases, "conflict", "conflict"], 1))
    assert set(dropped(corpus, filters="paper").values()) == {*list(cases)[:4], "deleted"}
    assert dropped(corpus, filters="none") == {1: "not_a_class", 10: "deleted"}
    assert 2 not in dropped(corpus, min_length=5)
    funnel = corpus.filter().set_index("step")["all"]
    assert funnel["labelled"] == funnel.drop(["labelled", "unlabelled"]).sum() == 15
    assert value(corpus, "SELECT count(*) FROM passes") == 4


def test_the_copy_with_an_id_is_the_one_kept(corpus, lines):
    corpus.ingest(lines({"text": f"{filler(1)} :)", "date": "2001-01-01"}, status(1, f"{filler(1)} :)")))
    assert dropped(corpus) == {1: "duplicate"}


def test_the_cap_spares_unknown_authors(corpus, lines):
    corpus.ingest(
        lines(*({"text": f"{filler(number)} :)", "author": "anna" if number < 5 else None} for number in range(10)))
    )
    verdicts = dropped(corpus, max_per_author=2)
    assert list(verdicts.values()) == ["author_cap"] * 3
    assert max(verdicts) <= 5


def test_balance(corpus, lines):
    corpus.ingest(lines(*many(30), *many(60, 100)[2::3]))
    assert corpus.snapshots.create("even", balance=True).classes["all"].tolist() == [10, 10]


def test_a_misspelt_keyword_is_not_ignored(lite):
    with pytest.raises(TypeError, match="min_lenght"):
        lite.filter(min_lenght=3)


def test_a_build_of_imported_labels_relabels_with_the_cues_that_it_changes(lite, lines):
    file = lines(*(one | {"label": "positive"} for one in many(9)))
    lite.build(file, "given", labels="imported", ignore_cues=[":("], tagger="pymorphy", experiment=False)
    assert rows(lite, "SELECT label, count(*) FROM labels WHERE labeller = 'distant' GROUP BY 1") == [("positive", 3)]
