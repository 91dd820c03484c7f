import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from typing import NamedTuple

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from tests.support import moods
from tests.support.tweets import id_of, status

HOSTILE = '<img src=x onerror="document.title=1"> =СУММ(1) совсем обычный текст про кота и про погоду :)'

expect.set_options(timeout=30_000)


class Served(NamedTuple):
    link: str
    origin: str
    owner: requests.Session
    process: subprocess.Popen


@contextmanager
def serving(db, *options):
    command = [sys.executable, "-m", "corpus", "serve", "--db", str(db), "--no-browser", "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            link, owner = process.stdout.readline().strip(), requests.Session()
            origin = owner.headers["Origin"] = link.partition("/?")[0]
            owner.trust_env = False
            owner.get(link).raise_for_status()
            yield Served(link, origin, owner, process)
        finally:
            process.kill()


def ready(server, address):
    while (response := server.owner.get(server.origin + address)).status_code == 202:
        assert "<progress" in response.text
        time.sleep(0.1)
    return response


@pytest.fixture
def serve():
    return serving


def fill(corpus):
    reply = status(999, HOSTILE, in_reply_to_status_id_str=str(id_of(0)))
    corpus.build([*moods.with_cues(120), reply], "s", tagger="pymorphy", collection="stream")


@pytest.fixture
def served(corpus, db):
    fill(corpus)
    with serving(db) as server:
        yield server


@pytest.fixture
def served_lite(lite):
    fill(lite)
    with serving("corpus.db") as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic", "--disable-gpu"])


@pytest.fixture
def tab(browser):
    contexts, errors = [], []

    def open_(address, script=None, **device):
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        if script:
            page.add_init_script(script)
        page.goto(address)
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not errors
