import html
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
import requests

from tests.support import moods
from tests.support.tweets import id_of, rows, value
from tests.web.conftest import ready


@pytest.fixture
def stranger():
    session = requests.Session()
    session.trust_env = False
    return session


def test_every_page_opens_by_its_links_and_tweets_stay_text(served, corpus):
    corpus.models.train("m", "s")
    corpus.tasks.create("t", ["a", "b"], size=5)
    waiting, kinds, texts = ["/", "/search?q=кота", "/tweet?id=121", "/judge?name=t"], set(), []
    while waiting:
        response = ready(served, address := waiting.pop(0))
        assert response.status_code == 200, address
        texts.append(response.text if not re.search("csv=|xlsx=", address) else "")
        for link in re.findall(r'href="(/[^"#]*)', response.text):
            kind = urlsplit(link).path, *re.findall(r"(\w+)=", link := html.unescape(link))[:2]
            waiting += [link] * (kind not in kinds)
            kinds.add(kind)
    assert {"/audit", "/plots", "/term", "/experiment", "/task", "/try"} <= {kind[0] for kind in kinds}
    assert "<img src=x" not in "".join(texts) and "&lt;img src=x" in "".join(texts)
    table = ready(served, "/vocabulary?name=s&csv=terms&terms-order=-a&label=negative&holds=КОШ").content.decode(
        "utf-8-sig"
    )
    assert [line.split(",")[1] for line in table.splitlines()] == ["term", '"кошмар"']
    for slip in (
        "/tweet?id=x",
        "/tweet?id=9999999999",
        "/snapshot?name=no",
        "/term?name=s",
        "/vocabulary?name=s&pos=no",
        "/vocabulary?name=s&rank=no",
        "/task?name=%00",
        "/?csv=no",
    ):
        assert ready(served, slip).status_code == 400


def test_a_withdrawn_tweet_leaves_pages_that_were_kept(served_lite, lite):
    word = moods.said(0).split()[0]
    pages = [f"/search?q={word}", "/tweet?id=1", "/tweet?id=121", "/term?name=s&term=прекрасно&unit=form"]
    assert all(moods.said(0).split()[1] in ready(served_lite, page).text for page in pages)
    lite.ingest([{"delete": {"status": {"id_str": str(id_of(0))}}}])
    assert not any(moods.said(0).split()[1] in ready(served_lite, page).text for page in pages)


def test_nothing_opens_without_its_secret_or_from_another_site(served_lite, lite, stranger):
    origin, owner = served_lite.origin, served_lite.owner
    lite.tasks.create("t", ["a", "b"], size=4, overlap=1)
    path, answer = lite.tasks.link("t", "a"), {"tweet": lite.tasks.items("t", "b")[0][0].tweet, "label": "positive"}
    page = stranger.get(origin + path)
    assert page.ok and "default-src 'none'" in page.headers["Content-Security-Policy"]
    for address in ("/", "/?key=wrong", f"/?key={path[3:]}", "/tweet?id=1", "/judge?name=t&items", "/a/wrong?items"):
        assert stranger.get(origin + address).status_code == 403
    assert stranger.post(origin + path, json=answer, headers={"Origin": origin}).status_code == 400  # not theirs
    assert owner.get(origin, headers={"Host": "elsewhere.example"}).status_code == 421
    for other in ("http://elsewhere.example", "null", None):
        assert (
            owner.post(f"{origin}/tasks", {"name": "x", "annotators": "a"}, headers={"Origin": other}).status_code
            == 403
        )
    assert owner.post(f"{origin}/tasks", {"name": "x" * 300_000}).status_code == 413
    assert owner.post(origin + path, b"[" * 100_000).status_code == 400
    assert owner.post(f"{origin}/task", {"name": "t", "person": "a", "action": "link", "do": "revoke"}).ok
    assert stranger.get(f"{origin}{path}?items").status_code == 403
    served_lite.process.terminate()
    logs = "".join(served_lite.process.communicate())
    assert path[3:] not in logs and served_lite.link.partition("=")[2] not in logs and "Traceback" not in logs
    assert list(lite.tasks.list()["task"]) == ["t"] and path[3:] not in str(rows(lite, "SELECT * FROM _task_people"))


def test_listening_elsewhere_takes_an_address_and_a_taken_port_is_explained(served_lite, cli):
    assert "--url" in cli("serve", "--host", "0.0.0.0").err
    assert "--port" in cli("serve", "--port", urlsplit(served_lite.origin).port).err


def test_ten_annotators_at_once_lose_no_label_while_a_command_writes(served, corpus):
    names = [f"a{number}" for number in range(10)]
    corpus.tasks.create("t", names, size=20, overlap=10)

    def work(path):
        with requests.Session() as session:
            session.trust_env, session.headers["Origin"] = False, served.origin
            while left := [
                item for item in session.get(f"{served.origin}{path}?items").json()["items"] if not item["label"]
            ]:
                for item in left:
                    session.post(
                        served.origin + path, json={"tweet": item["tweet"], "label": "neutral"}
                    ).raise_for_status()

    with ThreadPoolExecutor(10) as pool:
        working = [pool.submit(work, corpus.tasks.link("t", name)) for name in names]
        with corpus._store.writing():
            corpus.build(moods.with_cues(300, 2000), "more", tagger="pymorphy", experiment=False)
            for one in working:
                one.result()
    assert value(corpus, "SELECT count(label) FROM annotations") == 200
    assert rows(corpus, "SELECT label, count(*) FROM labels WHERE labeller = 't' GROUP BY 1") == [("neutral", 20)]
