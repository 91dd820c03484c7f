"""Filter rules, and the funnel that counts their verdicts."""

import pytest

from corpus.filters.rules import RULES
from corpus.options import FilterOptions
from tests.support.tweets import filler, id_of, many, rows, status, value


def dropped(corpus, **options):
    """Runs a pass, and returns the rule of each tweet that it dropped."""
    stored = corpus.filter(**options)["pass"][0]
    return dict(rows(corpus, f"SELECT tweet, rule FROM dropped_tweets WHERE pass = {stored}"))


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
    kept = [
        original,
        status(12, f"{filler(12)} :)", edit_history={"initial_tweet_id": str(id_of(10))}),
        status(13, f"RT @absent: {filler(13)} @a_very_long_latin_handle http://example.com/a/long/latin/address :)"),
    ]
    conflict = [status(14, f"{filler(14)} :)"), status(15, f"{filler(14)} :(")]
    corpus.ingest(lines(*cases.values(), *conflict, *kept, {"delete": {"status": {"id": id_of(11)}}}))
    assert dropped(corpus) == dict(enumerate([*cases, "conflict", "conflict"], 1))
    assert set(dropped(corpus, filters="paper").values()) == {
        "deleted",
        "mixed",
        "too_short",
        "undecodable",
        "non_cyrillic",
    }
    assert dropped(corpus, filters="none") == {1: "not_a_class", 10: "deleted"}
    assert 2 not in dropped(corpus, min_length=5)
    funnel = corpus.filter().set_index("step")["all"]
    assert funnel["labelled"] == funnel.drop(["labelled", "unlabelled"]).sum() == 15
    assert value(corpus, "SELECT count(*) FROM passes") == 4


def test_the_copy_with_an_id_is_the_one_kept(corpus, lines):
    corpus.ingest(lines({"text": f"{filler(1)} :)", "date": "2001-01-01"}, status(1, f"{filler(1)} :)")))
    assert dropped(corpus) == {1: "duplicate"}


def test_the_cap_spares_unknown_authors(corpus, lines):
    records = [{"text": f"{filler(number)} :)", "author": "anna" if number < 5 else None} for number in range(10)]
    corpus.ingest(lines(*records))
    verdicts = dropped(corpus, max_per_author=2)
    assert list(verdicts.values()) == ["author_cap"] * 3
    assert max(verdicts) <= 5


def test_balance_cuts_classes_to_the_smallest(corpus, lines):
    corpus.ingest(lines(*many(30), *many(60, 100)[2::3]))
    assert corpus.snapshots.create("even", balance=True).classes["all"].tolist() == [10, 10]


def test_a_misspelt_keyword_is_not_ignored(lite):
    with pytest.raises(TypeError, match="min_lenght"):
        lite.filter(min_lenght=3)


def test_every_rule_can_be_turned_on_and_every_option_names_a_rule():
    declarations = FilterOptions.declarations()
    with_option = {declared.rule for declared in declarations.values() if declared.rule}
    assert with_option <= {rule.name for rule in RULES}
    for rule in RULES:
        assert rule.always or rule.presets or rule.name in with_option, rule.name
        assert set(rule.presets) <= set(declarations["filters"].choices), rule.name


def test_rules_are_listed_in_the_order_in_which_they_can_run():
    is_group_rule = [rule.per_group is not None for rule in RULES if not rule.always]
    assert is_group_rule == sorted(is_group_rule)
