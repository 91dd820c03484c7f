import json
import logging
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pytest

from corpus import CorpusError
from corpus.collect import client
from corpus.collect.endpoints import preset_query
from corpus.readers.dates import date_from_id
from tests.support.fake_x import DROP, HANG, TOKEN, FakeX, id_ago
from tests.support.tweets import rows, run_sql, value


@pytest.fixture
def pauses(monkeypatch):
    """The real client, whose waits are recorded rather than sat out."""
    waited = []

    def sleep(seconds):
        if seconds:
            waited.append(seconds)

    monkeypatch.setattr(client, "XClient", partial(client.XClient, sleep=sleep, timeout=0.5))
    return waited


@pytest.fixture(autouse=True)
def x(monkeypatch, pauses):
    fake = FakeX()
    monkeypatch.setenv("X_API_URL", fake.url)
    monkeypatch.setenv("X_BEARER_TOKEN", TOKEN)
    yield fake
    fake.close()


def assert_all_stored_and_paid_once(corpus, x):
    stored = [tweet_id for (tweet_id,) in rows(corpus, "SELECT tweet_id FROM tweets ORDER BY 1")]
    assert sorted(x.billed) == sorted(x.posts) == stored


def test_a_cap_is_kept_and_later_runs_fetch_the_new_and_then_the_rest(corpus, x):
    x.publish(250, hours=5)
    assert corpus.collect.search("кот", max_posts=125)["stored"][0] == len(x.billed) == 125
    assert corpus.collect.gaps()["reason"].tolist() == ["not fetched yet"]
    newer = x.publish(20, hours=1)
    corpus.collect.search("кот", max_posts=20)
    assert sorted(x.billed[125:]) == newer
    corpus.collect.search("кот", max_posts=1000)
    assert corpus.collect.search("кот", max_posts=1000)["read"][0] == 0
    assert_all_stored_and_paid_once(corpus, x)
    assert corpus.collect.gaps().empty


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ((402, {"title": "CreditsDepleted"}), "credit"),
        ((429, {"title": "UsageCapExceeded", "type": "https://api.x.com/2/problems/usage-capped"}), "credit"),
        ((403, {"title": "SpendCapReached"}), "credit"),
        ((400, {"detail": "The query is invalid"}), "query is invalid"),
    ],
)
def test_a_run_that_is_stopped_resumes_without_loss_or_paying_twice(corpus, x, pauses, fault, message):
    x.publish(250, hours=5)
    x.faults = [None, fault]
    with pytest.raises(CorpusError, match=message):
        corpus.collect.search("кот", max_posts=1000)
    assert (len(x.requests), pauses, value(corpus, "SELECT count(*) FROM tweets")) == (2, [], 100)
    corpus.collect.search("кот", max_posts=1000)
    assert_all_stored_and_paid_once(corpus, x)


def test_a_page_and_its_cursor_are_one_transaction(corpus, db, x, monkeypatch):
    x.publish(30, hours=5)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("corpus.collect.cursors.Cursor.advance", lambda *arguments, **options: 1 / 0)
        corpus.collect.search("кот", max_posts=100)
    assert value(corpus, "SELECT count(*) FROM tweets") == 0
    assert corpus.collect.search("кот", max_posts=100)["stored"][0] == 30


def test_passing_faults_are_retried_with_growing_pauses(lite, x, pauses):
    x.publish(10, hours=1)
    x.faults = [(503, "<html>"), HANG, DROP, (200, "not json"), None]
    lite.collect.search("кот", max_posts=100)
    assert [round(pause) for pause in pauses] == [1, 2, 4, 8]
    assert_all_stored_and_paid_once(lite, x)


@pytest.mark.parametrize(
    "fault", [(500, {}), (429, {"title": "Too Many Requests"}), (429, {}, {"x-rate-limit-reset": "1"})]
)
def test_retries_are_bounded_and_paused(lite, x, pauses, fault):
    x.faults = [fault] * 100
    with pytest.raises(CorpusError, match="6 times"):
        lite.collect.search("кот", max_posts=100)
    assert (len(x.requests), len(pauses)) == (6, 5)


def test_a_rate_limit_waits_until_its_reset(lite, x, pauses):
    x.publish(150, hours=1)
    reset = {"x-rate-limit-reset": str(int(time.time()) + 600), "x-rate-limit-remaining": "0"}
    x.faults = [(429, {"title": "Too Many Requests"})]
    x.headers = reset
    lite.collect.search("кот", max_posts=500)
    assert pauses == pytest.approx([600, 600], abs=30)  # after the refusal, and before the page that would be refused


def test_an_empty_page_with_a_token_is_not_the_end(lite, x):
    x.publish(10, hours=1)
    x.faults = [(200, {"meta": {"result_count": 0, "next_token": str(2**62)}})]
    assert lite.collect.search("кот", max_posts=100)["stored"][0] == 10


def test_the_archive_is_paced_and_bounded_by_dates(corpus, x, pauses):
    x.publish(5, days=400)
    wanted = x.publish(700, days=300)
    x.publish(5, days=100)
    period = {"archive": True, "since": date_from_id(id_ago(days=350)), "until": date_from_id(id_ago(days=200))}
    for cap in (510, 1000, 1000):
        corpus.collect.search("кот", max_posts=cap, **period)
    assert sorted(x.billed) == wanted
    assert len(x.requests) == 3
    assert 0 < pauses[0] <= 1


def test_what_recent_search_no_longer_reaches_is_a_gap(corpus, db, x):
    x.publish(10, hours=1)
    corpus.collect.search("кот", max_posts=100)
    state = json.loads(value(corpus, "SELECT state FROM _cursors")) | {
        "newest_id": id_ago(days=20),
        "checked_at": date_from_id(id_ago(days=9)),
    }
    run_sql(db, f"UPDATE _cursors SET state = '{json.dumps(state)}'")
    corpus.collect.search("кот", max_posts=100)
    [gap] = corpus.collect.gaps().to_dict("records")
    assert (gap["since"], "7 days" in gap["reason"]) == (state["checked_at"], True)


def test_timelines(corpus, x):
    x.publish(3300, days=50)
    corpus.collect.timelines(["News", "nobody"], max_posts=10_000)
    assert rows(corpus, "SELECT author, count(*) FROM tweets GROUP BY author") == [("news", 3200)]
    assert [reason[:19] for reason in corpus.collect.gaps()["reason"]] == ["a timeline reaches ", "Could not find user"]
    x.publish(3, hours=1)
    assert corpus.collect.timelines(["news"], max_posts=100)["read"][0] == 3
    assert sum(path.endswith("username/news") for path, _ in x.requests) == 1


def test_timelines_do_not_pay_for_retweets(lite, x):
    first, retweet, last = x.publish(3, days=2)
    x.posts[retweet]["text"] = "RT @kot: начало чужого поста…"
    lite.collect.timelines(["news"], max_posts=100)
    assert x.billed == [last, first]


@pytest.mark.skipif(find_spec("socks") is not None, reason="PySocks is installed")
def test_a_socks_proxy_says_what_to_install(lite, x, monkeypatch):
    monkeypatch.setenv("X_API_URL", x.url.replace("http:", "https:"))
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("https_proxy", x.url.replace("http:", "socks5:"))
    with pytest.raises(CorpusError, match="pip install pysocks"):
        lite.collect.timelines(["news"], max_posts=100)


def test_hydration_skips_what_is_known_and_records_what_is_gone(corpus, x):
    ids = x.publish(150, days=900)
    Path("ids.csv").write_text(
        "tweet_id,label\n" + "".join(f'"{tweet_id}",positive\n' for tweet_id in [12345, *ids, ids[0]])
    )
    corpus.forget(ids[-1], ban=True)
    for cap in (120, 120, 120):
        corpus.collect.hydrate("ids.csv", max_posts=cap, authors=True)
    assert x.billed == ids[:-1]
    assert rows(corpus, "SELECT tweet_id, reason FROM notices") == [(12345, "deleted")]
    assert value(corpus, "SELECT count(author) FROM tweets") == 149


def test_the_token_reaches_no_log_message_or_table(cli, x, caplog, monkeypatch, tmp_path):
    caplog.set_level(logging.DEBUG)
    x.publish(10, hours=1)
    good = cli("collect", "search", "кот", "--max-posts", "10")
    monkeypatch.setenv("X_BEARER_TOKEN", f"{TOKEN}-wrong")
    bad = cli("collect", "search", "кот", "--max-posts", "10")
    assert (good.code, bad.code, "does not accept the token" in bad.err) == (0, 1, True)
    stored = b"".join(file.read_bytes() for file in tmp_path.iterdir()).decode(errors="replace")
    assert TOKEN not in "".join([*good[1:], *bad[1:], caplog.text, stored])


def test_a_dry_run_shows_query_and_cost_and_a_cap_is_required(cli, x):
    [plan] = cli(
        "collect", "search", "--preset", "negative", "--max-posts", "1000", "--authors", "--dry-run", "--format", "json"
    ).json()
    assert (plan["highest_cost_usd"], "😢 OR" in plan["query"]) == (15, True)
    assert cli("collect", "search", "кот").code == 2
    assert "cannot search for :)" in cli("collect", "search", ":) lang:ru", "--max-posts", "10").err
    assert x.requests == []


@pytest.mark.parametrize("name", ["positive", "negative", "words"])
def test_ready_made_queries_fit_recent_search(name):
    assert preset_query(name).endswith(") lang:ru -is:retweet")
    assert len(preset_query(name).encode("utf-16")) // 2 <= 512


def test_the_example_script(x, root):
    x.publish(12, hours=1)
    Path("accounts.txt").write_text("news\n")
    result = subprocess.run(
        [sys.executable, root / "scripts" / "collect_example.py", "accounts.txt"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert result.stdout.split()[-2:] == ["12", "12"]


def test_each_hydrated_list_is_its_own_collection(corpus, x):
    ids = x.publish(5, days=900)
    corpus.collect.hydrate(ids[:3], max_posts=10, collection="train")
    corpus.collect.hydrate(ids[2:], max_posts=10, collection="test")
    assert rows(corpus, "SELECT collection, count(*) FROM tweet_collections GROUP BY 1 ORDER BY 1") == [
        ("test", 3),
        ("train", 3),
    ]
    assert x.billed == ids


def test_a_forgotten_authors_posts_are_paid_for_once(lite, x):
    ids = x.publish(2, days=900)
    lite.forget(author_ids=7, ban=True)
    for _ in range(2):
        lite.collect.hydrate(ids, max_posts=2)
    assert (x.billed, value(lite, "SELECT count(*) FROM tweets")) == (ids, 0)


def test_a_moving_start_pays_once_and_an_earlier_one_reaches_back(lite, x):
    for days in (5, 3, 1):
        x.publish(10, days=days)
    for days in (4, 2):
        lite.collect.search("кот", max_posts=100, since=date_from_id(id_ago(days=days)))
    assert len(x.billed) == 20
    lite.collect.search("кот", max_posts=100)
    assert_all_stored_and_paid_once(lite, x)


def test_under_a_small_cap_every_account_gets_its_turn(lite, x):
    x.users |= {"one": "1", "two": "2"}
    x.publish(60, days=2)
    for _ in range(2):
        lite.collect.timelines(["news", "one", "two"], max_posts=12)
    assert {path.split("/")[3] for path, _ in x.requests if path.endswith("/tweets")} == {"1", "2", "7"}


def test_a_backlog_that_ages_out_of_reach_is_a_gap(lite, x, monkeypatch):
    lost = x.publish(10, days=6)
    x.publish(20, days=1)
    lite.collect.search("кот", max_posts=10)
    monkeypatch.setattr("corpus.collect.cursors.timedelta", lambda days: timedelta(days - 3))
    lite.collect.search("кот", max_posts=100)
    [gap] = lite.collect.gaps().to_dict("records")
    assert gap["since"] < date_from_id(lost[0]) < gap["until"]


def test_a_bound_that_slips_from_reach_during_a_wait_moves_and_leaves_a_gap(lite, x, monkeypatch):
    x.publish(10, hours=1)
    slept = []
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + sum(slept))
    monkeypatch.setattr(client, "XClient", partial(client.XClient.func, sleep=slept.append))
    x.faults = [(429, {}, {"x-rate-limit-remaining": "0", "x-rate-limit-reset": str(int(real()) + 600)})]
    assert lite.collect.search("кот", max_posts=100)["stored"][0] == 10
    first, second = (query["start_time"] for _, query in x.requests)
    assert 590 < (datetime.fromisoformat(second) - datetime.fromisoformat(first)).total_seconds() < 620
    assert lite.collect.gaps()["reason"].tolist() == ["recent search reaches back 7 days"]


def test_an_archive_search_from_before_ids_held_times_resumes_within_its_period(lite, x):
    page = [
        {"id": str(4_500_000_000 - n), "text": f"пост {n}", "created_at": f"2009-10-20T10:00:{30 - n}Z"}
        for n in range(10)
    ]
    x.faults = [(200, {"data": page, "meta": {"next_token": "more"}}), (200, {"meta": {"result_count": 0}})]
    for _ in range(2):
        lite.collect.search("кот", max_posts=10, archive=True, since="2009-10-01", until="2009-11-01")
    resumed = x.requests[-1][1]
    assert (resumed["start_time"], resumed["end_time"]) == ("2009-10-01T00:00:00Z", "2009-10-20T10:00:22Z")
    assert not resumed.keys() & {"since_id", "until_id"}


def test_an_internal_error_in_a_200_is_asked_again(lite, x, pauses):
    x.faults = [(200, {"errors": [{"title": "Internal Server Error", "detail": "Something is broken."}]})]
    assert lite.collect.hydrate(x.publish(2, hours=1), max_posts=10)["stored"][0] == 2
    assert len(pauses) == 1


@pytest.mark.parametrize("problem", ["not-authorized-for-resource", "resource-unavailable"])
def test_a_recheck_withdraws_a_post_and_it_is_restored_once_public_again(corpus, x, problem):
    [tweet_id] = ids = x.publish(1, hours=1)
    corpus.collect.hydrate(ids, max_posts=10)
    error = {"type": f"https://api.x.com/2/problems/{problem}", "resource_type": "tweet", "resource_id": str(tweet_id)}
    x.faults = [(200, {"errors": [error]})]
    corpus.collect.hydrate(ids, max_posts=10, recheck=True)
    assert value(corpus, "SELECT count(*) FROM withdrawn_tweets") == 1
    corpus.collect.hydrate(ids, max_posts=10)
    assert rows(corpus, "SELECT (SELECT count(*) FROM withdrawn_tweets), (SELECT count(*) FROM notices)") == [(0, 0)]


def test_requests_follow_xs_rules(lite, x):
    x.publish(10, hours=1)
    assert lite.collect.timelines(["news", "sixteen_letters_"], max_posts=50)["stored"].tolist() == [10, 0]
    assert not any("sixteen" in path for path, _ in x.requests)
    with pytest.raises(CorpusError, match="wants a word"):
        lite.collect.search('lang:ru -is:retweet -"злой кот"', max_posts=10, dry_run=True)
    assert lite.collect.search("кот " * 1000, max_posts=10, dry_run=True)["max_posts"][0] == 10
    lite.collect.search("кот", max_posts=10, until=f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}")
    assert datetime.now(UTC) - datetime.fromisoformat(x.requests[-1][1]["end_time"]) > timedelta(seconds=10)
