import html
import io
import re
import time

import openpyxl
import pandas as pd

from tests.support import moods
from tests.support.tweets import filler, value
from tests.web.conftest import ready


def table(server, address, name):
    response = server.owner.get(f"{server.origin}{address}&csv={name}")
    assert response.headers["Content-Type"].startswith("text/csv")
    return pd.read_csv(io.BytesIO(response.content))


def said(number, words, label, date=None):
    return {"text": f"{filler(number, 6)} {words}", "label": label, "created_at": date, "author": f"user{number}"}


def test_a_terms_weight_forms_trend_and_lines_count_the_same_tweets(corpus, db, serve):
    dates = [None, "2014-01-05", "2014-06-05"]
    spellings = ["жаль", "жааааль и жаль", "не жаль", "Жаль, жаль"]
    tweets = [said(n, spellings[n % 4], "positive" if n % 5 == 0 else "negative", dates[n % 3]) for n in range(60)]
    tweets += [said(n, "", ("positive", "negative")[n % 2], dates[1]) for n in range(100, 300)]
    corpus.build(tweets, "s", labels="imported", filters="none", tagger="pymorphy", experiment=False)
    with serve(db) as server:
        for ranking, tweets in (("pos=all", 45), ("rank=rf&label=negative", 60)):
            listing = f"/vocabulary?name=s&unit=form&holds=жаль&{ranking}"
            [[a, c]] = table(server, listing, "terms").query("term == 'жаль'")[["a", "c"]].to_numpy()
            page = html.unescape(re.search(r'href="(/term[^"]*)">жаль<', ready(server, listing).text)[1])
            whole = page.replace("label=negative", "")
            months = table(server, whole, "trend").set_index("period")
            assert a + c == len(table(server, whole, "lines")) == months["with_term"].sum() == tweets
            assert a == len(table(server, page, "lines")) == months["negative"].sum()
            assert months["with_term"]["no date"] == tweets // 3
            assert len(table(server, whole + "&since=2014-02", "lines")) == tweets // 3
            assert ready(server, page).status_code == 200
        forms = table(server, "/term?name=s&unit=form&term=ЖААААЛЬ", "forms")
        assert forms[["form", "tweets"]].to_numpy().tolist() == [["жаль", 45], ["жааааль", 15]]
        assert "No member holds it" in ready(server, "/term?name=s&term=зюзя").text


def test_the_vocabulary_filters_by_part_of_speech_and_keeps_its_sort(served):
    verbs = table(served, "/vocabulary?name=s&label=negative&pos=VERB", "terms")
    assert verbs["term"][0] == "ненавидеть" and set(verbs["pos"]) == {"VERB"} and (verbs["polarity"] < 0).all()
    fewest = [len(table(served, f"/vocabulary?name=s&n=2&pos=all&least={count}", "terms")) for count in (1, 2)]
    assert fewest[0] > fewest[1]
    assert 'name="terms-order" value="-rf"' in ready(served, "/vocabulary?name=s&terms-order=-rf").text


def test_a_vocabulary_is_not_sorted_by_its_examples_numbers(served):
    page = ready(served, "/vocabulary?name=s").text
    assert "terms-order=-term" in page and "terms-order=-example" not in page
    usual = table(served, "/vocabulary?name=s", "terms")
    assert table(served, "/vocabulary?name=s&terms-order=-example", "terms").equals(usual)


def test_a_search_sorts_all_its_hits_and_marks_them(corpus, db, serve):
    tweets = [said(n, "про котов", None, f"{2030 - n // 100}-01-01") for n in range(1300)]
    corpus.ingest(tweets, collection="cats")
    corpus.ingest([said(2000, "=1+1 про собак", None)], collection="dogs")
    with serve(db) as server:
        page = ready(server, "/search?q=кот&hits-order=created_at").text
        assert "Tweets: 1,300" in page and "2018-01-01" in page and "<mark>котов</mark>" in page
        assert table(server, "/search?q=кот&hits-order=created_at", "hits")["created_at"].is_monotonic_increasing
        assert len(table(server, "/search?until=2019", "hits")) == 100
        assert "про собак" in ready(server, "/search?collection=dogs").text


def test_a_spreadsheet_has_numbers_and_texts_as_they_are(lite, serve):
    lite.ingest([{"text": "=1+1 про собак"}, {"text": "{=2+2}"}], collection="dogs")
    with serve("corpus.db") as server:
        content = server.owner.get(f"{server.origin}/search?collection=dogs&xlsx=hits").content
    _, *rows = openpyxl.load_workbook(io.BytesIO(content)).active
    cells = [(row[0].value, row[-1].value, row[-1].data_type) for row in rows]
    assert cells == [(1, "=1+1 про собак", "s"), (2, "{=2+2}", "s")]


def test_any_write_refreshes_the_pages(served, corpus):
    assert "again" not in ready(served, "/").text
    assert "Tweets: 0" in ready(served, "/search?q=автобус&label=neutral").text
    known = [{**tweet, "label": "neutral"} for tweet in moods.with_cues(120)]
    corpus.ingest(known, collection="again", labels="people", origin="people", columns={"label": "label"})
    assert "again" in ready(served, "/").text
    assert "Tweets: 0" not in ready(served, "/search?q=автобус&label=neutral").text


def test_a_slow_page_finishes_while_others_keep_writing(served_lite, lite):
    for number in range(300):
        if served_lite.owner.get(served_lite.origin + "/audit?name=s").status_code == 200:
            break
        lite.ingest([said(5000 + number, "", None)])
        time.sleep(0.05)
    assert number < 299


def test_a_long_text_is_read_whole_or_refused_in_the_form(served_lite):
    def tried(text):
        return served_lite.owner.post(served_lite.origin + "/try", {"text": text}).text

    assert 'data-is="negative"' in tried("слово " * 1500 + "конец :(")
    refused = tried("слово " * 4000)
    assert "23,999 characters" in refused and refused.count("слово") == 4000


def test_a_tweet_without_an_id_is_forgotten_by_the_number_on_its_page(corpus, db, serve, cli):
    tweets = [{"text": text, "author": "anna"} for text in ("первая запись без номера", "вторая запись без номера")]
    corpus.ingest(tweets)
    with serve(db) as server:
        command = re.search(r"corpus (forget --number \d+)", ready(server, "/tweet?id=2").text)[1].split()
    assert cli(*command, "--db", db).code == 0
    assert value(corpus, "SELECT text FROM tweets WHERE text IS NOT NULL") == "первая запись без номера"
    assert "no stored tweet has the number 77" in cli("forget", "--number", "77", "--ban", "--db", db).err
    corpus.ingest([*tweets, {"text": "третья запись", "author": "anna"}])
    assert value(corpus, "SELECT count(text) FROM tweets") == 2


def test_pages_of_own_classes_say_nothing_of_a_terms_polarity(lite, serve):
    tweets = [said(n, ("восторг", "злость")[n % 2], ("joy", "anger")[n % 2]) for n in range(40)]
    lite.build(tweets, "s", labels="people", classes="joy,anger", tagger="pymorphy", experiment=False)
    with serve("corpus.db") as server:
        page = ready(server, "/term?name=s&term=восторг&label=Joy").text
        assert "20 of its 20 tweets" in page and "polarity" not in page
        assert "order=polarity" not in ready(server, "/vocabulary?name=s").text.replace("=-", "=")
        assert "«ыыыжщ»" in ready(server, "/term?name=s&term=ыыыжщ").text
