import json
import threading
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest

from corpus import Corpus, CorpusError
from corpus.collect import bluesky
from tests.support.fake_jetstream import START, FakeJetstream, address
from tests.support.tweets import filler, many, rows, value


@pytest.fixture
def pauses(monkeypatch):
    waited = []
    monkeypatch.setattr(bluesky, "collect_bluesky", partial(bluesky.collect_bluesky, sleep=waited.append))
    return waited


@pytest.fixture(autouse=True)
def stream(monkeypatch, pauses):
    fake = FakeJetstream()
    monkeypatch.setenv("JETSTREAM_URL", fake.url)
    yield fake
    fake.close()


def publish(stream, numbers):
    for number in numbers:
        stream.post(f"user{number % 7}", number, f"{filler(number)} {(':)', ':(')[number % 2]}")


def shown(corpus):
    query = "SELECT post_id FROM tweets WHERE id NOT IN (SELECT tweet FROM withdrawn_tweets) ORDER BY id"
    return [post for (post,) in rows(corpus, query)]


def test_russian_is_kept_by_tag_or_else_by_text(corpus, stream):
    stream.post("a", 1, "hello there", ["en-US"])
    stream.post("a", 2, "Що це таке і як воно працює", None)
    stream.post("a", 3, "Это по-русски, но с другой меткой", ["uk"])
    stream.post("a", 4, "Сегодня очень холодно https://example.org/a/very/long/address/indeed", None)
    stream.post("a", 5, "", ["ru"])
    stream.post("a", 6, "ок", ["en", "ru-RU"])
    result = corpus.collect.bluesky(max_posts=2)
    assert result[["read", "stored", "other_language", "no_text"]].to_numpy().tolist() == [[6, 2, 3, 1]]
    # The client's claim of 2030 gives way to the time at which the stream saw the post.
    assert rows(corpus, "SELECT platform, post_id, account, created_at FROM tweets ORDER BY id") == [
        ("bluesky", address("a", 4), "did:plc:a", "2026-07-04 12:00:04"),
        ("bluesky", address("a", 6), "did:plc:a", "2026-07-04 12:00:06"),
    ]


def test_deletions_and_closed_accounts_are_honoured_and_strangers_leave_no_notice(corpus, stream):
    for did in "abcd":
        stream.post(did, 1, f"пост {did}")
    corpus.collect.bluesky(max_posts=4)
    stream.post("e", 1, "удалён сразу")
    for did in ("a", "e", "stranger"):
        stream.delete(did, 1)
    for did, status in (("b", "deleted"), ("c", "deactivated"), ("stranger", "deleted")):
        stream.account(did, status)
    stream.post("d", 2, "ещё один")
    corpus.collect.bluesky(max_posts=2)
    assert shown(corpus) == [address("d", 1), address("d", 2)]
    assert value(corpus, "SELECT count(*) FROM notices") == 4
    stream.account("c")
    stream.post("d", 3, "и ещё")
    corpus.collect.bluesky(max_posts=1)
    assert address("c", 1) in shown(corpus)
    assert corpus.forget(noticed=True)["named"][0] == 3


def test_faults_lose_and_repeat_nothing(corpus, stream, pauses):
    publish(stream, range(30))
    too_slow = json.dumps({"$type": "error", "error": "ConsumerTooSlow"})
    stream.faults = [503, 429, (5, None), (5, too_slow), 502, 502, (5, "{broken")]
    result = corpus.collect.bluesky(max_posts=30)
    assert result[["stored", "known", "rejected"]].to_numpy().tolist() == [[30, 0, 1]]
    assert pauses == [1, 2, 1, 1, 2, 4, 1]
    assert stream.cursors == [0, 0, 0, 5, 9, 9, 9, 13]


def test_what_is_no_longer_replayed_is_a_gap(corpus, stream):
    publish(stream, range(20))
    corpus.collect.bluesky(max_posts=3)
    stream.floor = 15
    assert corpus.collect.bluesky(max_posts=6)["stored"][0] == 6
    assert corpus.collect.gaps()[["since", "until"]].to_numpy().tolist() == [
        ["2026-07-04 12:00:03", "2026-07-04 12:00:15"]
    ]


@pytest.mark.parametrize(("is_told", "new_posts"), [(True, 3), (False, 3), (True, 30)])
def test_a_server_that_numbers_its_events_anew_is_resumed_by_time(corpus, stream, is_told, new_posts):
    publish(stream, range(10))
    corpus.collect.bluesky(max_posts=10)
    stream.renumber(seconds_later=9)
    stream.tells_of_future_cursors = is_told
    stream.delete("user0", 0)
    publish(stream, range(10, 10 + new_posts))
    corpus.collect.bluesky(max_posts=new_posts, minutes=0.2)
    assert shown(corpus) == [address(f"user{number % 7}", number) for number in range(1, 10 + new_posts)]
    assert corpus.collect.gaps().empty
    publish(stream, [99])
    corpus.collect.bluesky(max_posts=1, minutes=0.2)
    assert stream.cursors == [0, 10, (START.timestamp() + 10) * 10**6, new_posts + 1]


def test_a_new_archive_that_begins_later_leaves_a_gap_from_the_witnessed_time(lite, stream):
    publish(stream, range(9))
    record = {"$type": bluesky.POSTS, "text": "старый пост", "langs": ["ru"]}
    imported = {"operation": "create", "collection": bluesky.POSTS, "rkey": "1", "time": "2023-01-01T00:00:00Z"}
    stream.add("commit", "a", record=record, **imported)
    lite.collect.bluesky(max_posts=10)
    stream.renumber(seconds_later=600)
    publish(stream, range(10, 13))
    assert lite.collect.bluesky(max_posts=3, minutes=0.2)["stored"][0] == 3
    assert lite.collect.gaps()[["since", "until"]].to_numpy().tolist() == [
        ["2026-07-04 12:00:10", "2026-07-04 12:10:01"]
    ]


def test_an_event_that_is_sent_again_is_passed_over(lite, stream):
    publish(stream, range(6))
    stream.faults = [(4, stream.events[1])]
    assert lite.collect.bluesky(max_posts=6)[["read", "stored"]].to_numpy().tolist() == [[6, 6]]
    assert stream.cursors == [0, 4]


def test_sync_and_account_events_reach_the_reader(lite, stream, monkeypatch):
    reader = bluesky.EVENT
    kinds = []

    def read(frame, *arguments):
        kinds.append(frame["payload"]["$type"].partition("#")[2])
        return reader.read(frame, *arguments)

    monkeypatch.setattr(bluesky, "EVENT", SimpleNamespace(name=reader.name, read=read))
    stream.add("sync", "a", sync={"did": "did:plc:a", "seq": 900, "rev": "r"})
    stream.account("a")
    publish(stream, [1])
    lite.collect.bluesky(max_posts=1)
    assert kinds == ["sync", "account", "commit"]


@pytest.mark.parametrize(
    ("scheme", "message"), [("socks5", "pip install python-socks"), ("socks", "scheme socks isn't supported")]
)
def test_a_proxy_that_cannot_be_used_gets_one_line(cli, stream, monkeypatch, scheme, message):
    if scheme == "socks5" and find_spec("python_socks"):
        pytest.skip("python-socks is installed")
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("ws_proxy", stream.url.replace("ws://", f"{scheme}://me:hunter2@"))
    result = cli("collect", "bluesky", "--max-posts", 1)
    assert (result.code, message in result.err.splitlines()[-1], "hunter2" in result.err) == (1, True, False)


@pytest.mark.parametrize(("faults", "message"), [([403], "refused the request with 403"), ([503] * 6, "6 times")])
def test_a_server_that_will_not_serve(lite, stream, faults, message):
    stream.faults = faults
    with pytest.raises(CorpusError, match=message):
        lite.collect.bluesky(max_posts=1)


def test_a_silent_connection_is_replaced(lite, stream, monkeypatch):
    monkeypatch.setattr(bluesky, "_SILENT_SECONDS", 0.1)
    publish(stream, [1])
    lite.collect.bluesky(minutes=0.02)
    assert stream.cursors[:2] == [0, 1]


def test_other_writers_get_in_while_it_runs(corpus, db, stream, lines):
    publish(stream, range(3))
    running = threading.Thread(target=partial(corpus.collect.bluesky, minutes=0.1))
    running.start()
    with Corpus(db, workers=1) as other:
        while value(other, "SELECT count(*) FROM tweets") < 3:
            time.sleep(0.05)
        assert other.ingest(lines(*many(3)))["stored"][0] == 3
    assert running.is_alive()
    running.join()


def test_a_recorded_stream_goes_through_build_to_an_export(cli, db, stream):
    publish(stream, range(60))
    stream.delete("user1", 1)
    Path("recorded.jsonl").write_text("\n".join(stream.events))
    assert cli("build", "recorded.jsonl", "--name", "sky", "--db", db).code == 0
    splits = cli("export", "sky", "out", "--as", "ids", "--db", db, "--format", "json").json()
    assert sum(split["tweets"] for split in splits) == 59
    exported = "".join(path.read_text() for path in Path("out").glob("*.csv"))
    assert f'"bluesky","{address("user2", 2)}","positive"' in exported
    card = Path("out/README.md").read_text()
    assert ("**Bluesky.**" in card, "X's terms" in card) == (True, False)
