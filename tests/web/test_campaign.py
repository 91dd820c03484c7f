"""Annotators and judges in a real browser, where pages go stale and servers stop."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.tweets import filler, rows, value

PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True}


def open_desk(served, corpus, tab, person="a", judge=False, **device):
    desk = tab(served.origin + corpus.tasks.link("t", person, judge=judge), **device)
    expect(desk.locator("#text")).to_be_visible()
    return desk


def press(desk, keys, count):
    """Presses keys one by one, and waits until all is saved."""
    for key in keys:
        expect(desk.locator("#text")).to_be_visible()
        desk.keyboard.press(key)
    expect(desk.locator("#count")).to_have_text(count)
    expect(desk.locator("#waiting")).to_have_text("0")


def labels(corpus, person="a"):
    return "".join((item.label or "-")[:3].replace("neu", "u")[0] for item in corpus.tasks.items("t", person)[0])


def disputed(corpus, size=3):
    corpus.tasks.create("t", ["a", "b"], size=size)
    tweets = [item.tweet for item in corpus.tasks.items("t", "a")[0]]
    for tweet in tweets:
        corpus.tasks.annotate("t", "a", tweet, "positive")
        corpus.tasks.annotate("t", "b", tweet, "negative")
    return tweets


def test_correcting_a_tweet_far_back_changes_one_label(served, corpus, tab):
    corpus.tasks.create("t", "a", size=16)
    desk = open_desk(served, corpus, tab)
    press(desk, "u" + "p" * 13, "14 / 16")
    desk.reload()
    first, second, *_ = corpus.tasks.items("t", "a")[0]
    expect(desk.locator("#count")).to_have_text("14 / 16")
    for _ in range(13):
        before = desk.inner_text("#text")
        desk.keyboard.press("ArrowLeft")
        expect(desk.locator("#text")).not_to_have_text(before)
    expect(desk.locator("#text")).to_have_text(second.text)
    press(desk, "n", "14 / 16")
    assert labels(corpus) == "un" + "p" * 12 + "--"

    desk.keyboard.press("l")
    desk.select_option("#filter", "neutral")
    expect(desk.locator("#listed button")).to_have_count(1)
    desk.click("#listed button")
    expect(desk.locator("#text")).to_have_text(first.text)
    press(desk, "z", "14 / 16")
    expect(desk.locator("#earlier")).to_contain_text("Negative")
    assert labels(corpus) == "u" + "p" * 13 + "--"


def test_a_tab_left_open_replaces_nothing_and_catches_up(served, corpus, tab):
    corpus.tasks.create("t", "a", size=6)
    laptop = open_desk(served, corpus, tab)
    phone = tab(laptop.url, **PHONE)
    expect(phone.locator("#count")).to_have_text("0 / 6")
    press(laptop, ["c", *"ok", "Enter", *"ppp"], "3 / 6")
    phone.keyboard.press("n")
    expect(phone.get_by_text("a newer answer came")).to_be_visible()
    expect(phone.locator("#count")).to_have_text("3 / 6")
    press(phone, "u", "4 / 6")
    assert labels(corpus) == "pppu--" and corpus.tasks.items("t", "a")[0][0].note == "ok"
    assert corpus.tasks.history("t").query("fate == 'came late'")["label"].tolist() == ["negative"]


def test_two_judges_see_each_others_rulings_and_undo_only_their_own(served, corpus, tab):
    tweets = disputed(corpus)
    first, second = (open_desk(served, corpus, tab, name, judge=True) for name in ("vera", "gleb"))
    press(first, "p", "1 / 3")
    second.keyboard.press("n")
    expect(second.locator("#overtaken")).to_contain_text("Positive vera", use_inner_text=True)
    second.reload()
    expect(second.locator("#count")).to_have_text("1 / 3")
    expect(second.locator("#undo")).to_be_disabled()

    corpus.tasks.annotate("t", "b", tweets[1], "neutral")
    second.keyboard.press("n")
    expect(second.locator("#overtaken")).to_be_visible()
    expect(second.locator("#votes")).to_contain_text("Neutral")
    press(second, "u", "2 / 3")
    assert rows(corpus, "SELECT judge, ruling FROM task_tweets ORDER BY place") == [
        ("vera", "positive"),
        ("gleb", "neutral"),
        (None, None),
    ]


def test_an_outage_loses_nothing_and_its_old_answers_replace_no_newer(served, corpus, tab):
    corpus.tasks.create("t", "a", size=4)
    desk = open_desk(served, corpus, tab)
    desk.context.set_offline(True)
    for key in "nnzp":
        desk.keyboard.press(key)
    expect(desk.get_by_text("Saving fails")).to_be_in_viewport()
    corpus.tasks.annotate("t", "a", corpus.tasks.items("t", "a")[0][0].tweet, "neutral")
    desk.context.set_offline(False)
    press(desk, "", "2 / 4")
    assert labels(corpus) == "up--"


def test_a_hand_over_stops_the_leavers_page_and_undo_takes_the_last_answer(served, corpus, tab):
    corpus.tasks.create("t", ["a", "b"], size=12, overlap=1)
    leaver, stayer = (open_desk(served, corpus, tab, person) for person in "ab")
    press(stayer, "pppppp", "6 / 6")
    press(leaver, "u", "1 / 6")
    assert corpus.tasks.hand_over("t", "a", "B") == 5
    for key in "nnn":
        leaver.keyboard.press(key)
        expect(leaver.locator("#ended")).to_be_visible()
    expect(leaver.locator("#count")).to_have_text("1 / 6")
    expect(leaver.locator("#lost")).to_have_text("1")

    stayer.reload()
    press(stayer, "nu", "8 / 11")
    stayer.reload()
    expect(stayer.locator("#count")).to_have_text("8 / 11")
    press(stayer, "z", "7 / 11")
    assert sorted(labels(corpus, "b").replace("-", "")) == sorted("ppppppn")


def test_answers_under_an_ended_link_are_sent_only_when_asked(served_lite, lite, tab):
    lite.tasks.create("t", "a", size=3)
    desk = open_desk(served_lite, lite, tab)
    later = served_lite.origin + lite.tasks.link("t", "a")
    desk.keyboard.press("p")
    expect(desk.locator("#ended")).to_be_visible()
    desk.goto(later)
    expect(desk.locator("#count")).to_have_text("0 / 3")
    desk.get_by_role("button", name="Send them").click()
    press(desk, "", "1 / 3")
    assert labels(lite) == "p--"


def test_a_double_tap_gives_one_label_and_the_page_stays_usable(lite, serve, tab):
    lite.ingest([{"text": "\n\n".join(f"{filler(n * 99 + line)} :)" for line in range(n * 30 + 1))} for n in range(4)])
    guidelines = "см. https://example.org/" + "x" * 300
    lite.tasks.create("t", "a", size=4, hide_cues=True, guidelines=guidelines, classes="радость,злость,none")
    no_storage = "Object.defineProperty(window, 'localStorage', { get() { throw new Error('refused'); } });"
    with serve("corpus.db") as served:
        desk = open_desk(served, lite, tab, script=no_storage, **PHONE)
        expect(desk.get_by_text("example.org").last).to_be_in_viewport()
        assert desk.evaluate("document.documentElement.scrollWidth") <= 390
        button = desk.get_by_role("button", name="Злость")
        place = button.bounding_box()
        paragraphs = []
        for done in (1, 2, 3):
            paragraphs.append(desk.inner_text("#text").count("\n\n"))
            desk.evaluate("scrollTo(0, 1e6)")
            button.dblclick()
            assert desk.evaluate("scrollY") == 0
            expect(button).to_be_enabled()
            desk.keyboard.press("Space")
            desk.wait_for_timeout(700)  # the page scrolls smoothly
            press(desk, "", f"{done} / 4")
            assert button.bounding_box() == place
        expect(desk.locator("#last")).to_contain_text("Злость")
        press(desk, "3", "4 / 4")
    assert max(paragraphs) >= 30 and labels(lite) == "зззn"


def test_a_note_outlives_a_reload_and_an_undo(served_lite, lite, tab):
    lite.tasks.create("t", "a", size=3)
    desk = open_desk(served_lite, lite, tab)
    press(desk, ["p", "c", *"why"], "1 / 3")
    desk.reload()
    expect(desk.locator("#note")).to_have_value("why")
    press(desk, "znu", "2 / 3")
    assert [item.note for item in lite.tasks.items("t", "a")[0]] == [None, "why", None]


def test_the_owners_actions_are_not_repeated_and_a_form_is_not_lost(served_lite, lite, tab):
    owner = tab(served_lite.link)
    owner.goto(served_lite.origin + "/tasks")
    for name, typed in {"name": "t", "annotators": "аня", "size": "900", "guidelines": "мои правила"}.items():
        owner.fill(f"[name={name}]", typed)
    owner.check("[name=review]")
    owner.get_by_role("button", name="Make the task").click()
    expect(owner.get_by_role("alert")).to_contain_text("Name one with “Snapshot”")
    expect(owner.locator("[name=guidelines]")).to_have_value("мои правила")
    owner.uncheck("[name=review]")
    owner.get_by_role("button", name="Make the task").dblclick()
    expect(owner.get_by_text("of the 900 tweets asked for")).to_be_visible()
    expect(owner.get_by_text("no link: аня")).to_be_visible()
    expect(owner.get_by_text("each tweet has one annotator")).to_be_visible()

    owner.get_by_role("button", name="Apply").click()
    secret = owner.inner_text(".secret").rpartition("/")[2]
    owner.reload()
    owner.go_back()
    expect(owner.get_by_role("heading", name="t", exact=True)).to_be_visible()
    assert lite.tasks.holder(secret) == ("t", "аня", "annotator")

    owner.get_by_role("button", name="Delete the task").click()
    expect(owner.get_by_role("heading", name="Annotation tasks")).to_be_visible()
    assert lite.tasks.list().empty


@pytest.mark.parametrize("review", [False, True])
def test_a_finished_task_makes_its_snapshot_with_a_button(served_lite, lite, tab, review):
    lite.tasks.create("t", "a", size=4, snapshot="s", review=review)
    for item, label in zip(lite.tasks.items("t", "a")[0], "ppns", strict=True):
        lite.tasks.annotate("t", "a", item.tweet, label)
    owner = tab(served_lite.link)
    owner.goto(served_lite.origin + "/task?name=t")
    expect(owner.get_by_text("2 positive, 1 negative, 0 neutral")).to_be_visible()
    owner.fill("[name=snapshot]", "my snapshot")
    owner.get_by_role("button", name="snapshot").click()
    expect(owner.get_by_role("heading", name="my snapshot")).to_be_visible()
    sizes = dict(rows(lite, "SELECT name, tweets FROM snapshots"))
    assert sizes["my snapshot"] == (sizes["s"] - 1 if review else 3)


def test_a_campaign_behind_a_reverse_proxy(lite, serve, tab):
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if not nginx:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not installed")
    with socket.create_server(("127.0.0.1", 0)) as front, socket.create_server(("127.0.0.1", 0)) as back:
        outer, inner = (listener.getsockname()[1] for listener in (front, back))
    folders = " ".join(f"{kind}_temp_path tmp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    Path("nginx.conf").write_text(
        f"""daemon off; master_process off; pid nginx.pid; events {{}}
        http {{ access_log off; {folders} server {{ listen 127.0.0.1:{outer};
            location / {{ proxy_pass http://127.0.0.1:{inner}; proxy_set_header Host $http_host; }} }} }}"""
    )
    lite.ingest([{"text": filler(number)} for number in range(3)])
    lite.tasks.create("t", "a", size=3)
    options = "--port", str(inner), "--url", f"http://127.0.0.1:{outer}"
    with subprocess.Popen([nginx, "-p", str(Path.cwd()), "-c", "nginx.conf", "-e", "errors"]) as proxy:
        try:
            time.sleep(0.5)
            with serve("corpus.db", *options) as served:
                desk = open_desk(served, lite, tab)
                press(desk, "p", "1 / 3")
            desk.keyboard.press("n")  # the proxy now answers 502
            expect(desk.get_by_text("Saving fails")).to_be_visible()
            with serve("corpus.db", *options):
                press(desk, "u", "3 / 3")
        finally:
            proxy.kill()
    assert labels(lite) == "pnu" and value(lite, "SELECT count(*) FROM labels WHERE labeller = 't'") == 3


def test_a_stale_tab_that_gives_the_same_label_cannot_undo_the_newer_answer(served, corpus, tab):
    corpus.tasks.create("t", "a", size=12)
    laptop = open_desk(served, corpus, tab)
    phone = tab(laptop.url, **PHONE)
    expect(phone.locator("#count")).to_have_text("0 / 12")
    press(laptop, "ppp", "3 / 12")
    press(phone, "p", "3 / 12")
    expect(phone.locator("#undo")).to_be_disabled()
    assert labels(corpus).startswith("ppp-") and corpus.tasks.history("t").empty


def test_a_review_says_what_its_corrected_snapshot_leaves_out(served_lite, lite):
    lite.tasks.create("t", "a", snapshot="s", review=True, size=1)
    lite.tasks.annotate("t", "a", lite.tasks.items("t", "a")[0][0].tweet, "skip")
    assert "leaves out what came out mixed" in served_lite.owner.get(f"{served_lite.origin}/task?name=t").text
