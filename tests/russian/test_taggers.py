import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus.russian.taggers import PARTS, load_tagger
from corpus.russian.tokens import tag_spans
from corpus.text.scanner import scanner_for

both = pytest.mark.parametrize("name", ["context", "pymorphy"])


def tagged(text, name):
    return tag_spans(scanner_for().scan([text]).spans, load_tagger(name)).by_text()[0]


@both
def test_every_token_gets_a_lemma_and_a_part_of_speech(name):
    tokens = tagged("@kot Ко\u0301шки играли, ура :-))", name)
    assert [(lemma, part) for _, _, lemma, part, _ in tokens if lemma != "ура"] == [
        ("@kot", "PROPN"),
        ("кошка", "NOUN"),
        ("играть", "VERB"),
        (",", "PUNCT"),
        (":)", "SYM"),
    ]
    assert {"Number=Plur", "Tense=Past"} <= set(tokens[2][4].split("|"))


def test_context_resolves_ambiguity():
    assert tagged("Мы стали друзьями", "context")[1][2] == "стать"
    assert tagged("Нож сделан из прочной стали", "context")[-1][2] == "сталь"


@both
def test_tags_do_not_depend_on_the_cue(name):
    assert tagged("мыла стекло :)", name)[:2] == tagged("мыла стекло (((", name)[:2]


@both
@given(text=st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from("ая-\u200d\U00017000 ")))
def test_any_text_can_be_tagged(name, text):
    assert {part for *_, part, _ in tagged(text, name)} <= set(PARTS)
