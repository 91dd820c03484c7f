from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

from corpus import CorpusError
from tests.support.tweets import NEWS_ACCOUNTS, SAMPLE, filler, status

HOSTILE = "<iframe src=x onload=alert(1)>"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_has_every_part_needs_no_network_and_keeps_text_as_text(corpus, lines):
    hostile = lines(*(status(number, f"{filler(number, 12)} зловредное @victim {HOSTILE} ❤") for number in range(30)))
    name = "<b>$x$"
    corpus.build([SAMPLE, hostile], name, news_accounts=NEWS_ACCOUNTS)
    corpus.experiments.drift(name, by="year")
    page = Page(corpus.report(name, svg="plots"))
    assert HOSTILE in page.text
    assert "victim" not in page.text
    assert not page.tags & {"script", "b", "link", "iframe"}
    assert all(address.startswith(("data:image/svg+xml", "#")) for address in page.addresses)
    for part in (
        "The funnel",
        "Tweets by month",
        "levelled off",
        "Bigrams by polarity",
        "cue leftovers",
        "Experiment 1",
        "macro-F1 by period",
    ):
        assert part in page.text
    plots = sorted(Path("plots").iterdir())
    assert [ElementTree.parse(plot).getroot().tag[-3:] for plot in plots] == ["svg"] * 7


def test_it_replaces_a_report_and_no_other_file(demo):
    assert demo.report("demo").read_bytes() == demo.report("demo").read_bytes()
    Path("mine.html").write_text("моё")
    with pytest.raises(CorpusError, match="not a report"):
        demo.report("demo", "mine.html")
