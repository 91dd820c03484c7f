import pytest

from corpus import CorpusError
from tests.support.tweets import filler, run_sql, status


def freeze(corpus, lines, name, *examples):
    """Builds a snapshot from tuples of text, label and, where it matters, date."""
    records = (dict(zip(("text", "label", "date"), example, strict=False)) for example in examples)
    corpus.build(lines(*records), name, labels=name, experiment=False)


def test_stats(corpus, lines):
    freeze(
        corpus,
        lines,
        "few",
        ("Рыжие кошки спят :)", "pos"),
        ("рыжая кошка @kot", "pos"),
        ("кошки плачут", "neg"),
        ("дом", "neu"),
    )
    stats = corpus.analysis.stats("few")
    sizes = stats.sizes.set_index("label")[["tweets", "words", "unique_forms", "unique_lemmas"]]
    assert sizes.loc["positive"].tolist() == [2, 5, 5, 3]
    assert sizes.loc["all"].tolist() == [4, 8, 7, 5]
    assert stats.growth.iloc[-1][["tweets", "unique_lemmas"]].tolist() == [4, 5]
    assert "has not levelled off" in stats.growth_verdict
    adjectives = stats.tags["polarity", "pos"].set_index("tag").loc["ADJ"]
    assert (adjectives["positive_share"], adjectives["negative"], adjectives["z"] > 0) == (0.4, 0, True)
    assert stats.tags["emotion", "bigrams"].set_index("tag")["emotional"].to_dict() == {"ADJ NOUN": 2, "NOUN VERB": 2}


def test_a_closed_lexicon_levels_off(lite, lines):
    freeze(lite, lines, "same", *(("кошки спят дома", "pos", f"{year}-01-01") for year in range(1980, 2020)))
    assert "has levelled off" in lite.analysis.stats("same").growth_verdict


@pytest.mark.parametrize(
    ("query", "options", "matches"),
    [
        ("еж", {}, ["Ёж"]),
        ("lemma=ёж", {}, ["Ёж", "ежей", "ЕЖИ"]),
        ("pos=ADJ lemma=еж", {}, ["колючих ежей"]),
        ("NOUN&feat=Number=Plur *", {"label": "negative"}, ["ЕЖИ спят"]),
        ("lemma=еж", {"since": "2015", "until": "2016-02"}, ["ежей"]),
        ('"колючих ежей"', {}, ["колючих ежей"]),
        ("спят *", {}, []),
        ("%", {}, []),
    ],
)
def test_concordance(corpus, lines, query, options, matches):
    freeze(
        corpus,
        lines,
        "few",
        ("Ёж спит", "pos", "2014-01-01"),
        ("люблю колючих ежей :)", "pos", "2016-01-31"),
        ("ЕЖИ спят", "neg", "2016-02-01"),
    )
    assert corpus.analysis.concordance("few", query, **options)["match"].tolist() == matches


def test_concordance_context_and_the_scan_for_frequent_words(demo, monkeypatch):
    by_index = demo.analysis.concordance("demo", "lemma=болеть", width=2, limit=None)
    assert [", горло", "болит", "так ,"] in by_index[["left", "match", "right"]].to_numpy().tolist()
    monkeypatch.setattr("corpus.analysis.concordance._RARE", 1)
    assert demo.analysis.concordance("demo", "lemma=болеть", width=2, limit=None).equals(by_index)


def test_concordance_names_the_token_that_nothing_matches(lite, lines, said):
    freeze(lite, lines, "few", ("люблю ежей", "pos", "2014-01-01"))
    assert lite.analysis.concordance("few", "люблю feat=Case=Genn").empty
    assert said[-1] == "No token matches feat=Case=Genn."


def test_trends(corpus, lines):
    freeze(
        corpus,
        lines,
        "few",
        ("новые санкции", "neg", "2014-03-01"),
        ("погода", "pos", "2014-03-09"),
        ("о санкциях", "neg", "2014-05-01"),
        ("санкции", "neg"),
    )
    shares = corpus.analysis.trends("few", ["Санкции", "новый санкция"])
    assert shares[["period", "share", "negative"]].to_numpy().tolist() == [
        ["2014-03", 0.5, 1],
        ["2014-05", 1, 1],
        ["no date", 1, 1],
        ["2014-03", 0.5, 1],
        ["2014-05", 0, 0],
        ["no date", 0, 0],
    ]


def test_changes_between_snapshots(corpus, lines):
    for name, good, bad in (("old", "корона аська", "дождь"), ("new", "зум", "корона дождь")):
        positive = [(f"{filler(f'{name}{n}')} {good}", "pos") for n in range(0, 60, 2)]
        negative = [(f"{filler(f'{name}{n}')} {bad}", "neg") for n in range(1, 60, 2)]
        freeze(corpus, lines, name, *positive, *negative)
    changes = corpus.analysis.changes("old", "new", unit="form")
    assert changes[["change", "term"]].to_numpy().tolist() == [
        ["new", "зум"],
        ["gone", "аська"],
        ["now negative", "корона"],
    ]


def flagged(audit, status):
    return audit.checks.loc[audit.checks["status"] == status, "check"].tolist()


def test_a_sound_snapshot_passes(demo):
    audit = demo.analysis.audit("demo")
    assert not audit.leaks
    assert "class from date alone" not in flagged(audit, "warning")


@pytest.mark.parametrize("marker", ["#радость", "+++", "ыыы"])
def test_a_marker_that_the_scanner_does_not_know_is_a_leak(corpus, db, lines, cli, marker):
    unmarked = [(filler(n), "neg") for n in range(0, 120, 2)]
    marked = [(f"{filler(n)} {marker}", "pos") for n in range(1, 120, 2)]
    freeze(corpus, lines, "leaky", *unmarked, *marked)
    assert flagged(corpus.analysis.audit("leaky"), "leak") == ["giveaway terms", "character model"]
    result = cli("audit", "leaky", "--db", db)
    assert (result.code, marker in result.out) == (1, True)


def test_leftovers_and_duplicates_across_splits_are_found(lite, lines):
    freeze(lite, lines, "spoilt", *((filler(n), ("neg", "pos")[n % 2]) for n in range(40)))
    run_sql(
        "corpus.db",
        "DROP TRIGGER tagged_tweets_no_update",
        "UPDATE _tagged_tweets SET clean_text = 'один и тот же текст :)'",
    )
    assert flagged(lite.analysis.audit("spoilt"), "leak") == [
        "cue leftovers",
        "duplicates across splits",
        "near copies across splits",
    ]


def test_confounds_are_warnings(corpus, lines):
    people = [status(n, f"@a {filler(n)} {(':)', ':(')[n % 2]}", f"user{n}") for n in range(80)]
    news = [status(n, f"{filler(n, 12)} http://t.co/a", "news", created_at="2016-01-01") for n in range(100, 140)]
    corpus.build([lines(*people), lines(*news)], "apart", news_accounts=["news"], experiment=False)
    audit = corpus.analysis.audit("apart")
    assert not audit.leaks
    assert flagged(audit, "warning") == [
        *(f"class from {name} alone" for name in ("length", "mentions", "links", "source", "date")),
        "prolific authors",
    ]
    assert audit.authors.iloc[0].tolist() == ["news", "neutral", 40, 1]


def test_a_source_that_repeats_one_class_gives_it_away_only_in_later_snapshots(corpus, lines):
    tweets = [status(n, f"{filler(n)} {(':)', ':(')[n % 2]}", f"user{n}") for n in range(120)]
    both = lines(*tweets)
    corpus.build(both, "before", tagger="pymorphy", experiment=False)
    later = corpus.build([both, lines(*tweets[::2])], "after", tagger="pymorphy", experiment=False)
    assert "comes from other sources than the rest" in later.warnings[0]
    assert "class from source alone" in flagged(corpus.analysis.audit("after"), "warning")
    assert "class from source alone" not in flagged(corpus.analysis.audit("before"), "warning")


def test_cues_against_people(corpus, lines):
    freeze(
        corpus,
        lines,
        "people",
        *((f"{filler(n)} :(", "pos" if n < 18 else "neg") for n in range(20)),
        *((filler(n), "neg") for n in range(20, 40)),
    )
    audit = corpus.analysis.audit("people")
    measures = audit.cues.set_index("cue").loc[":(", ["coverage", "precision", "precision_low", "precision_high"]]
    assert measures.tolist() == pytest.approx([0.5, 0.1, 0.028, 0.301], abs=0.001)
    assert "cues against people" in flagged(audit, "warning")
    with pytest.raises(CorpusError, match="no labeller"):
        corpus.analysis.audit("people", human="nobody")


def test_lemmas_of_different_taggers_are_not_compared(lite, lines):
    freeze(lite, lines, "one", ("нужно спать", "neg"))
    lite.snapshots.create("other", labels="one", tagger="pymorphy")
    with pytest.raises(CorpusError, match="different taggers"):
        lite.analysis.changes("one", "other")
