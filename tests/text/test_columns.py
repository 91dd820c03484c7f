"""A batch in columns gives what the rules give for each of its texts alone."""

import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus.filters.rules import TWEET_RULES
from corpus.filters.tweet_rules import Candidates
from corpus.identity.word_pairs import word_pairs
from corpus.options import FilterOptions
from corpus.readers.records import LONGEST_TEXT
from corpus.runtime.columns import cells, split_at_spaces, text_column
from corpus.russian.taggers import load_tagger
from corpus.russian.tokens import tag_spans
from corpus.store.batches import TweetBatch
from corpus.text.anonymous import _tidied
from corpus.text.cue_labels import cue_labels
from corpus.text.cues import CueTable, default_cues
from corpus.text.entities import entities_in
from corpus.text.folded_columns import folded_words
from corpus.text.folding import fold, unstressed
from corpus.text.personal import without_personal_numbers
from corpus.text.scanner import scanner_for, texts_with_cues
from tests.support import plain_rules
from tests.support.plain_rules import PlainScanner

WORDS = "привет кто-то Нью-Йорк ти-хд цієї Это ТАК УРАХД хд жж Ёж за\u0301мок word Xd http ще це що Ґанок İß 中文 Ⓐ 1 25 а".split()
NAMED = "RT @kot @zz @a1 #Тег http://t.co/a http://t.co/x1 www.a.ru/b .рф @почта.рф [id1|Анна]".split()
MARKS = [*":;=-()()[]^_*<>3'\".,!?0 9DxXхХДСо@#&/\\…»", ":)", ":(", "))", "😊", "&lt;", "<br>", "8 900 555", "0123"]
SPACES = [" "] * 12 + ["\n", "\u00a0", "\u200b", "\x1c", "\ufffd", "\ufdd0"]
CHARACTERS = st.characters(exclude_categories=["Cs"], exclude_characters="\0")
PIECES = st.sampled_from(WORDS * 2 + NAMED + MARKS + SPACES * 3)
TEXTS = st.lists(st.one_of(PIECES, PIECES, PIECES, CHARACTERS), max_size=25).map("".join)
BATCHES = st.lists(TEXTS, max_size=25)
EVERY_CHARACTER = [chr(code) for code in range(sys.maxunicode + 1) if not 0xD800 <= code < 0xE000]
PLAIN = PlainScanner()


@pytest.mark.parametrize("settings", [((), 1), ((), 2), ((), 3), (("#тег", "привет"), 3)])
@given(BATCHES)
def test_spans_cues_and_clean_texts(settings, texts):
    plain = PlainScanner(*settings)
    scanned = scanner_for(*settings).scan(texts)
    assert scanned.spans.by_text() == list(map(plain.spans, texts))
    assert scanned.cues.by_text() == list(map(plain.cues, texts))
    assert cells(scanned.clean_texts) == list(map(plain.clean, texts))
    every_other = scanned.take(np.arange(len(texts))[::-2])
    assert every_other.spans.compacted().by_text() == list(map(plain.spans, texts[::-2]))
    assert cells(every_other.clean_texts) == list(map(plain.clean, texts[::-2]))


@pytest.mark.parametrize("table", [default_cues(), CueTable({")": "positive", "))": "negative"}), CueTable({})])
@given(BATCHES)
def test_labels(table, texts):
    labels, evidence = cue_labels(table, table.scanner.scan(texts))
    expected = [plain_rules.label(PLAIN.cues(text), table.polarities) for text in texts]
    assert list(zip(labels, cells(evidence), strict=True)) == expected


@given(BATCHES)
def test_texts_with_cues(texts):
    assert texts_with_cues(texts) == [without_personal_numbers(_tidied(PLAIN.marked(text))) for text in texts]


@given(st.lists(st.tuples(TEXTS, st.sampled_from([None, "", "https://WWW.a.org/x http://t.co/b", "a@b.ru"]))))
def test_entities(tweets):
    found = entities_in(scanner_for().scan([text for text, _ in tweets]), text_column([links for _, links in tweets]))
    assert [tuple(entity.values()) for entity in found.to_pylist()] == [
        (row, *entity)
        for row, (text, links) in enumerate(tweets)
        for entity in sorted(plain_rules.entities(PLAIN.spans(text), links))
    ]


@given(BATCHES)
def test_word_pairs(texts):
    assert list(zip(*map(cells, word_pairs(text_column(texts))), strict=True)) == list(
        map(plain_rules.word_pairs, texts)
    )


@given(BATCHES, st.sampled_from([None, "ru", "uk"]), st.sampled_from([0, 13, 30, 40]), st.sampled_from([0, 0.5, 1]))
def test_rules(texts, lang, min_length, min_cyrillic):
    tweets = TweetBatch.of({"text": texts, "lang": [lang] * len(texts), "truncated": [None] * len(texts)})
    candidates = Candidates(tweets, np.full(len(texts), "positive", object), default_cues())
    limits = FilterOptions(min_length=min_length, min_cyrillic=min_cyrillic)
    verdicts = {name: rule(candidates, limits) for name, rule in TWEET_RULES.items() if name != "mixed"}
    for row, text in enumerate(texts):
        expected = plain_rules.dropping_rules(text, PLAIN.clean(text), lang, min_length, min_cyrillic)
        assert {name: dropped[row] for name, dropped in verdicts.items()} == expected


@pytest.mark.parametrize("name", ["context", "pymorphy"])
@given(BATCHES)
def test_tokens(name, texts):
    tagger = load_tagger(name)
    for text, tokens in zip(texts, tag_spans(scanner_for().scan(texts).spans, tagger).by_text(), strict=True):
        assert [token[:2] for token in tokens] == [(span.text, span.kind) for span in PLAIN.spans(text)]
        read = [token for token in tokens if token[1] in ("word", "number", "punctuation")]
        assert [token[2:] for token in read] == tagger.read([unstressed(token[0]) for token in read])


def test_arrow_and_python_agree_on_what_is_a_space():
    texts = [f"{character}a{character}{character}b" for character in EVERY_CHARACTER[:0x4000]]
    pieces, lengths = split_at_spaces(text_column(texts))
    assert cells(pieces) == [piece for text in texts for piece in text.split()]
    assert lengths.tolist() == [len(text.split()) for text in texts]


def test_every_character_is_folded_as_it_is_alone():
    assert cells(folded_words(text_column(EVERY_CHARACTER))) == list(map(fold, EVERY_CHARACTER))


@pytest.mark.parametrize("piece", ["да :) ", "Да :) ", "(да) 1) ", "#да @kot ", "да. Да "])
def test_the_longest_texts_full_of_cues(piece):
    text = piece * (LONGEST_TEXT // len(piece))
    assert scanner_for().clean_texts([text, text]) == [PLAIN.clean(text)] * 2
