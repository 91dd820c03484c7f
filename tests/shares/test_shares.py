import random
import re
from pathlib import Path

import numpy as np
import pytest

from corpus import Corpus, CorpusError
from corpus.runtime.frames import plain_rows
from corpus.shares.estimates import estimate_share, interval
from tests.support import moods
from tests.support.tweets import filler, rows, value


def post(number, label, date=None, words="", **more):
    return {"text": f"{filler(number, 6)} {words}", "label": label, "created_at": date, **more}


def of_label(table, label, column):
    chosen = table[table["label"] == label]
    return dict(plain_rows(chosen[["group", column]]))


@pytest.mark.parametrize(
    ("truth", "size", "errors"), [(0.3, 200, 0.1), (0.3, 200, 0.5), (0.03, 200, 0.02), (0.2, 12, 0.1)]
)
def test_intervals_hold_and_a_good_labeller_narrows_them(truth, size, errors):
    chance = np.random.default_rng(0)
    says = truth * (1 - errors) + (1 - truth) * errors
    bounds = []
    alone = []
    for _ in range(1000):
        is_class = chance.random(size) < truth
        surplus = (is_class ^ (chance.random(size) < errors)) - says
        bounds.append(interval(*estimate_share(is_class, surplus, np.ones(size))))
        alone.append(interval(is_class.mean(), size))
    low, high = np.array(bounds).T
    assert ((low <= truth) & (truth <= high)).mean() >= 0.93
    assert (high - low).mean() <= np.diff(alone).mean() * (0.75 if (truth, errors) == (0.3, 0.1) else 1.005)


@pytest.fixture
def few(corpus):
    posts = [
        post(1, "positive", "2014-03-30", "ВТБ #Курс", city="Тверь"),
        post(2, "negative", "2014-03-31", "втб и сбербанк #курс #нефть", city="Тула"),
        post(2, "negative", "2014-03-31", "втб и сбербанк #курс #нефть!!!", city="Тула"),
        post(3, None, "2014-04-01"),
        post(4, "neutral"),
    ]
    corpus.ingest(posts, labels="guess", origin="model", collection="posts")
    return corpus


def test_copies_count_once_and_nothing_is_dropped(few, said):
    table = few.shares(labels="guess", by="month")
    assert of_label(table, "negative", "counted") == {"2014-03": 0.5, "2014-04": None, "no date": 0}
    assert of_label(table, "unlabelled", "tweets") == {"2014-04": 1} and table["share"].isna().all()
    assert "opinion of guess" in said[-1] and "corpus task create check" in said[-1]
    assert of_label(few.shares(labels="guess", copies=True), "negative", "tweets") == {"all": 2}
    few.forget(numbers=1)
    assert value(few, "SELECT count(*) FROM _copy_keys") == 0
    few.ingest([post(9, "negative", "2014-03-02")], labels="guess")
    assert of_label(few.shares(labels="guess", by="year"), "negative", "tweets") == {"2014": 2, "no date": 0}


@pytest.mark.parametrize(
    ("by", "groups"),
    [
        ("day", ["2014-03-30", "2014-03-31", "2014-04-01", "no date"]),
        ("week", ["2014-03-24", "2014-03-31", "no date"]),
        ("Quarter", ["2014Q1", "2014Q2", "no date"]),
        ("collection", ["posts"]),
        ("platform", ["unknown"]),
        ("hashtag", ["курс", "нефть", "(none)"]),
        ("extra.city", ["Тула", "Тверь", "(none)"]),
    ],
)
def test_kinds_of_groups(few, by, groups):
    assert few.shares(labels="guess", by=by, chart="chart.svg")["group"].unique().tolist() == groups


def test_topics_by_period_with_a_chart_from_the_command_line(few, cli, db):
    command = [
        "shares",
        "--labels",
        "guess",
        "--db",
        db,
        "--by",
        "year",
        "--topic",
        "ВТБ=втб OR vtb",
        "--topic",
        "Сбер=сбербанк",
    ]
    for _ in range(2):
        table = cli(*command, "--format", "json", "--chart", "chart.png").json()
    assert [(row["subgroup"], row["counted"]) for row in table if row["label"] == "negative"] == [
        ("ВТБ", 0.5),
        ("Сбер", 1),
    ]
    Path("mine.svg").write_text("моё")
    for slip, message in (("--chart mine.svg", "not a chart"), ("--by platform", "two things"), ("--by moth", "month")):
        assert message in cli(*command, *slip.split()).err


@pytest.fixture
def biased(lite):
    """The labeller calls half of the negative posts neutral. 40% are negative in 2014, and 10% in 2013."""
    truth = ["negative" if n % 10 < (4 if n >= 1000 else 1) else "neutral" for n in range(2000)]
    posts = [
        post(
            n, label if n // 10 % 2 else "neutral", f"{2013 + n // 1000}-05-01", "санкции" * (n >= 1000 and n % 3 == 0)
        )
        for n, label in enumerate(truth)
    ]
    lite.ingest(posts, labels="guess", origin="model")
    return dict(enumerate(truth, 1))


def answer(corpus, task, truth):
    for item in corpus.tasks.items(task, "a")[0]:
        corpus.tasks.annotate(task, "a", item.tweet, truth[item.tweet])


def test_a_stratified_sample_is_weighed_and_a_part_stands_only_for_itself(lite, biased):
    lite.snapshots.create("s", labels="guess", filters="none", tagger="pymorphy")
    lite.tasks.create("t", "a", snapshot="s", stratify="label", size=400)
    answer(lite, "t", biased)
    table = lite.shares(labels="guess", people="t", by="year").query("label == 'negative'")
    assert table["counted"].tolist() == [0.05, 0.2]
    assert ((table["low"] < [0.1, 0.4]) & (table["high"] > [0.1, 0.4])).all() and table["high"].max() < 0.55

    lite.tasks.create("part", "a", where="id > 1200", size=100)
    answer(lite, "part", biased)
    table = lite.shares(labels="guess", people="part", by="year").query("label == 'negative'").set_index("group")
    assert np.isnan(table["share"]["2013"]) and table["high"]["2014"] - table["low"]["2014"] > 0.25


def test_a_sample_that_is_not_random_or_not_peoples_is_refused(lite, biased):
    lite.snapshots.create("s", labels="guess", filters="none", tagger="pymorphy")
    lite.tasks.create("review", "a", snapshot="s", review=True, size=5)
    for people, message in (("review", "picked for being hard"), ("guess", "takes people's labels")):
        with pytest.raises(CorpusError, match=message):
            lite.shares(labels="guess", people=people)


def test_a_model_is_not_trusted_on_what_it_trained_on(lite):
    chance = random.Random(0)
    posts = [post(n, chance.choice(list(moods.WORDS))) for n in range(900)]
    lite.ingest([{"text": one["text"]} for one in posts])
    lite.build(posts[:300], "people", labels="people", tagger="pymorphy", experiment=False)
    lite.models.train("m", "people")
    lite.predict(stored=True, save="guess")
    assert lite.labellers.agreement("guess", "people")["agreement"][0] > 0.9
    row = lite.shares(labels="guess", people="people").iloc[0]
    share = sum(one["label"] == "positive" for one in posts[:300]) / 300
    assert row[["share", "low", "high"]].tolist() == pytest.approx([share, *interval(share, 300)])


def test_why_a_group_differs(lite, biased):
    terms = lite.telling_terms("2014", "negative", labels="guess", by="year")
    assert terms["term"][0] == "санкция" and "санкции" in terms["example"][0] and terms["elsewhere"][0] == 0
    with pytest.raises(CorpusError, match="2013"):
        lite.telling_terms("2015", "negative", labels="guess", by="year")


def test_several_labellers_give_the_labels_that_a_snapshot_has(corpus):
    corpus.ingest([post(number, "positive") for number in range(3)], labels="guess", origin="model")
    corpus.labellers.annotate("anna", {1: "skip", 2: "negative"})
    table = corpus.shares(labels=["anna", "guess"])
    counts = dict(plain_rows(table[["label", "tweets"]]))
    assert counts == {"positive": 1, "negative": 1, "neutral": 0, "unlabelled": 1}
    corpus.snapshots.create("both", labels=["anna", "guess"], filters="none", tagger="pymorphy")
    assert rows(corpus, "SELECT tweet, label FROM snapshot_tweets ORDER BY tweet") == [(2, "negative"), (3, "positive")]


def test_a_sample_does_not_stand_for_posts_that_came_after_it(lite):
    lite.ingest([post(number, "positive") for number in range(60)], labels="guess", origin="model")
    lite.tasks.create("t", "a", size=60)
    answer(lite, "t", dict.fromkeys(range(61), "positive"))
    lite.ingest([post(number, "negative") for number in range(100, 140)], labels="guess")
    table = lite.shares(labels="guess", people="t")
    assert of_label(table, "negative", "high")["all"] > 0.4 and of_label(table, "positive", "low")["all"] < 0.6


def test_each_draw_of_someone_who_annotates_alone_is_weighed(lite):
    lite.ingest([post(number, "neutral") for number in range(200)], labels="guess", origin="model")
    for selection in ({"where": "id <= 20"}, {}):
        tweets = lite.labellers.sample("a", size=20, **selection)["tweet"]
        lite.labellers.annotate("a", {tweet: "negative" if tweet <= 20 else "neutral" for tweet in tweets})
    assert of_label(lite.shares(labels="guess", people="a"), "negative", "share") == {"all": pytest.approx(0.1)}


def test_the_advice_allows_for_a_small_topic_and_is_not_given_on_peoples_labels(lite, said, biased):
    lite.shares(labels="guess")
    assert said[-1].endswith("±6 points.")
    lite.shares(labels="guess", topics={"санкции": "санкции"})
    assert said[-1].endswith("±15 points.")  # a sixth of the 200 labels
    lite.labellers.set("guess", origin="people")
    said.clear()
    lite.shares(labels="guess")
    assert said == []


@pytest.mark.parametrize(
    ("posts_by_month", "expected"),
    [
        ({1: 600, 2: 600, 3: 600, 4: 70, 5: 70, 6: 70}, "about ±6 points."),  # a small quarter gets as many labels
        ({1: 200, 2: 200, 3: 200, 4: 1200}, "from about ±5 to ±9 points, depending on the group."),
        ({1: 20, 2: 20, 3: 900, 4: 300, 5: 300, 6: 300}, "from about ±5 to ±9 points, depending on the group."),
    ],
)
def test_the_advised_sample_gives_quarters_the_promised_width(lite, said, posts_by_month, expected):
    months = [month for month, posts in posts_by_month.items() for _ in range(posts)]
    lite.ingest([post(n, "neutral", f"2014-0{month}-15") for n, month in enumerate(months)], labels="m", origin="model")
    lite.shares(labels="m", by="quarter")
    advice = said[-1]
    assert "--size 400 --stratify month" in advice and advice.endswith(expected)

    lite.tasks.create("check", "a", size=400, stratify="month")
    answer(lite, "check", {tweet: "negative" if tweet % 10 < 3 else "neutral" for tweet in range(len(months) + 1)})
    table = lite.shares(labels="m", people="check", by="quarter").query("label == 'negative'")
    points = 100 * (table["high"] - table["low"]) / 2
    promised = list(map(int, re.findall(r"±(\d+)", advice)))
    assert [points.min(), points.max()] == pytest.approx([promised[0], promised[-1]], abs=1)


def test_labels_that_cannot_be_brought_up_to_date_are_said_to_be_behind(lite, said):
    lite.ingest([{"text": filler(1) + " :)"}])
    lite.label()
    lite.ingest([{"text": filler(number) + " :)"} for number in (2, 3)])
    with Corpus("corpus.db", workers=1) as writer, writer._store.writing():
        assert of_label(lite.shares(), "unlabelled", "tweets") == {"all": 2}
    assert "The last 2 posts may lack their labels from distant" in said[-2]


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ("--topic A=втб --topic A=сбер", "two values"),
        ("--topic =втб", "needs a name"),
        ("--why all --label negative --chart a.svg", "no chart"),
    ],
)
def test_no_option_is_passed_over(lite, cli, slip, message):
    lite.ingest([post(1, "positive")])
    assert message in cli("shares", *slip.split()).err
