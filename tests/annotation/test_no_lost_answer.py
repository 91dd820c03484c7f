"""Random campaigns, in which pages go stale, against a plain statement of what must stand and what must be kept."""

import random
from collections import Counter
from contextlib import suppress

import pytest

from corpus import CorpusError
from corpus.errors import StaleError
from corpus.runtime.frames import plain_rows
from tests.support.tweets import filler, rows, value

LABELS = ["positive", "negative", None]
JUDGES = ["vera", "gleb"]


class Campaign:
    def __init__(self, corpus, seed):
        self.corpus = corpus
        self.tasks = corpus.tasks
        self.random = random.Random(seed)
        corpus.ingest([{"text": filler(number)} for number in range(4)])
        self.tasks.create("t", ["a", "b", "c"], size=4)
        self.answers = dict.fromkeys(rows(corpus, "SELECT annotator, tweet FROM annotations"))
        self.rulings = {}  # by tweet and the votes that it was given on
        self.writes = Counter()  # by annotator or None, and tweet
        self.pages = []  # each with the writes that it knew of
        self.given = Counter()
        self.met = Counter()

    def votes(self, tweet):
        return tweet, frozenset((person, label) for (person, own), label in self.answers.items() if own == tweet)

    def is_disputed(self, tweet):
        labels = {label for _, label in self.votes(tweet)[1]}
        return len(labels) > 1 and None not in labels

    def open_page(self):
        person = self.random.choice([*sorted({person for person, _ in self.answers}), None, None])
        for item in self.tasks.items("t", person)[0]:
            self.pages.append((person, item, self.writes[person, item.tweet]))

    def write(self):
        if not self.pages:
            return
        person, item, writes_seen = self.pages.pop(self.random.randrange(max(len(self.pages) - 6, 0), len(self.pages)))
        is_stale = writes_seen != self.writes[person, item.tweet]
        (self.answer if person else self.rule)(
            person, item, self.random.choice(LABELS[: self.random.choice([2, 3])]), is_stale
        )

    def answer(self, person, item, label, is_stale):
        key = person, item.tweet
        note = f"note {self.given.total()}"
        try:
            self.tasks.annotate("t", person, item.tweet, label, note=note, seen=item.version)
        except StaleError:
            assert is_stale
            self.met["stale answer"] += 1
        except CorpusError:
            assert key not in self.answers
            return
        else:
            assert not is_stale or self.answers[key] is None
            was_disputed = self.is_disputed(item.tweet)
            is_changed = self.answers[key] != label
            self.answers[key] = label
            self.writes[key] += 1
            self.writes[None, item.tweet] += is_changed and (was_disputed or self.is_disputed(item.tweet))
        if label:
            self.given[person, item.tweet, label] += 1

    def rule(self, _, item, label, is_stale):
        judge = self.random.choice(JUDGES)
        try:
            self.tasks.settle("t", item.tweet, label, judge=judge, seen=item.version)
        except StaleError:
            assert is_stale
            self.met["stale ruling"] += 1
        except CorpusError:
            assert not self.is_disputed(item.tweet)
            return
        else:
            assert not is_stale
            self.rulings[self.votes(item.tweet)] = label
            self.writes[None, item.tweet] += 1
            self.met["ruling"] += 1
        if label:
            self.given[judge, item.tweet, label] += 1

    def hand_over(self):
        old, new = self.random.sample("abcd", 2)
        with suppress(CorpusError):  # d is not in the task yet
            self.tasks.hand_over("t", old, new)
            for person, tweet in list(self.answers):
                if person == old and not self.answers[old, tweet] and (new, tweet) not in self.answers:
                    self.answers[new, tweet] = self.answers.pop((old, tweet))
                    self.writes.update([(old, tweet), (new, tweet)])

    def outcome(self, tweet):
        if self.is_disputed(tweet):
            return self.rulings.get(self.votes(tweet)) or "disputed"
        labels = {label for _, label in self.votes(tweet)[1]}
        return None if None in labels else labels.pop()

    def check(self):
        standing = rows(self.corpus, "SELECT annotator, tweet, label FROM annotations")
        assert {(person, tweet): label for person, tweet, label in standing} == self.answers
        outcomes = dict(rows(self.corpus, "SELECT tweet, label FROM labels WHERE labeller = 't'"))
        assert outcomes == {tweet: self.outcome(tweet) for _, tweet in self.answers if self.outcome(tweet)}
        standing += rows(self.corpus, "SELECT judge, tweet, ruling FROM task_tweets")
        kept = Counter(standing + plain_rows(self.tasks.history("t")[["person", "tweet", "label"]]))
        assert not self.given - kept


@pytest.mark.parametrize("seed", range(2))
def test_no_sequence_loses_an_answer(corpus, seed):
    campaign = Campaign(corpus, seed)
    for step in campaign.random.choices([campaign.open_page, campaign.write, campaign.hand_over], [25, 72, 3], k=300):
        step()
        campaign.check()
    assert len(campaign.met) == 3


def test_forget_reaches_the_history(corpus):
    corpus.ingest([{"text": filler(1)}])
    corpus.tasks.create("t", "a")
    for label in ("positive", "negative"):
        corpus.tasks.annotate("t", "a", 1, label, note="цитата из поста")
    assert value(corpus, "SELECT note FROM _earlier_answers") == "цитата из поста"
    corpus.forget(numbers=1)
    assert value(corpus, "SELECT count(*) FROM _earlier_answers") == 0


def test_a_ruling_that_was_taken_back_is_not_what_the_next_one_undoes_to(corpus):
    corpus.ingest([{"text": filler(1)}])
    corpus.tasks.create("t", ["a", "b"])
    corpus.tasks.annotate("t", "a", 1, "positive")
    corpus.tasks.annotate("t", "b", 1, "negative")
    for judge, label in (("vera", "positive"), ("vera", None), ("gleb", "negative")):
        corpus.tasks.settle("t", 1, label, judge=judge)
    assert corpus.tasks.items("t", None)[0][0].earlier == ["positive", None]
    assert corpus.tasks.history("t")["person"].tolist() == ["vera"]


def test_a_hand_over_keeps_the_leavers_notes(corpus):
    corpus.ingest([{"text": filler(1)}])
    corpus.tasks.create("t", ["a", "b"])
    corpus.tasks.link("t", "a")
    corpus.tasks.annotate("t", "a", 1, None, note="ирония?")
    assert "The link of a still works" in corpus.tasks.after_hand_over(
        "t", "a", "b", corpus.tasks.hand_over("t", "a", "b")
    )
    corpus.tasks.hand_over("t", "a", "c")
    assert corpus.tasks.history("t")[["person", "fate", "note"]].to_numpy().tolist() == [
        ["a", "handed over", "ирония?"]
    ]
    assert corpus.tasks.items("t", "c")[0][0].note is None


def test_a_sheet_neither_alters_a_note_nor_replaces_a_newer_one(corpus):
    corpus.ingest([{"text": filler(1)}])
    corpus.tasks.create("t", "a")
    corpus.tasks.annotate("t", "a", 1, "positive", note="- так себе")
    corpus.tasks.export_answers("t", "sheet.csv")
    corpus.tasks.import_answers("t", "sheet.csv")
    assert corpus.tasks.history("t").empty
    corpus.tasks.annotate("t", "a", 1, "positive", note="новее")
    corpus.tasks.import_answers("t", "sheet.csv")
    assert value(corpus, "SELECT note FROM annotations") == "новее"
