"""Finding near copies, and keeping them in one split."""

import random
from collections import Counter
from itertools import cycle, pairwise

import numpy as np
import pytest

from corpus.analysis.family_checks import highest_similarities
from corpus.identity.near_copies import find_near_copies
from corpus.identity.word_pairs import word_pairs
from corpus.runtime.columns import cells, text_column
from tests.identity.samples import QUICK
from tests.support.tweets import filler, rows, value

WORDS = list(dict.fromkeys(word for seed in range(1500) for word in filler(seed, 2).split()))


def templates(count, copies):
    """Makes copies of templates. They differ in their first word, so that their duplicate keys differ."""
    return [f"{WORDS[count * copy + seed]} {filler(seed, 14)}" for seed in range(count) for copy in range(copies)]


def labelled(texts):
    return [{"text": f"{text} {cue}"} for text, cue in zip(texts, cycle([":)", ":("]))]


def near_copies_in_train(corpus, name):
    members = rows(corpus, f"SELECT split, clean_text FROM snapshot_tweets WHERE snapshot = '{name}'")
    held = [text for split, text in members if split != "train"]
    train = [text for split, text in members if split == "train"]
    assert held and train
    return int((highest_similarities(held, train) >= 0.7).sum())


def status_of(corpus, name, check):
    return corpus.analysis.audit(name).checks.set_index("check")["status"][check]


def groups_of(texts, threshold):
    near = find_near_copies(np.array(list(map(cells, word_pairs(text_column(texts)))), object).T, threshold)
    return near.groups[near.texts[:, 0]]


@pytest.mark.parametrize("threshold", [0.4, 0.7, 0.9])
def test_what_is_found_is_what_comparing_every_two_finds(threshold):
    rng = random.Random(0)
    originals = [rng.sample(WORDS, rng.randint(4, 40)) for _ in range(150)]
    changed = [[rng.choice(WORDS) if rng.random() < 0.06 else word for word in words] for words in originals]
    groups = groups_of([" ".join(words) for words in originals + changed], threshold)
    pairs = [(set(pairwise(old)), set(pairwise(new))) for old, new in zip(originals, changed, strict=True)]
    expected = [len(old & new) / len(old | new) >= threshold for old, new in pairs]
    assert 10 < sum(expected) < 150
    assert (groups[:150] == groups[150:]).tolist() == expected
    assert len(set(groups[:150])) == 150


def test_near_copies_share_a_split_and_a_fold_and_the_audit_sees_where_they_do_not(corpus):
    corpus.build(labelled(templates(40, 5)), "tied", **QUICK)
    assert value(corpus, "SELECT count(DISTINCT duplicate_key) FROM snapshot_tweets") == 40
    assert near_copies_in_train(corpus, "tied") == 0
    assert status_of(corpus, "tied", "near copies across splits") == "ok"
    corpus.experiments.run("tied")
    assert value(corpus, "SELECT count(DISTINCT duplicate_key) FROM predictions") == 40

    corpus.snapshots.create("loose", like="tied", near_copies=0)
    assert near_copies_in_train(corpus, "loose") > 10
    assert status_of(corpus, "loose", "near copies across splits") == "leak"


def test_texts_that_differ_in_their_numbers_alone_are_near_copies(lite):
    texts = [f"{WORDS[day]} курс {day} рублей за {day + 50} евро {filler(0, 5)}" for day in range(20)]
    lite.build(labelled(texts), "rates", **QUICK)
    assert rows(lite, "SELECT count(*), count(DISTINCT duplicate_key) FROM snapshot_tweets") == [(20, 1)]


def test_a_near_copy_of_what_a_person_labelled_is_held_out(lite):
    lite.ingest(labelled(templates(6, 3)))
    lite.labellers.annotate("reader", {1: "neutral"})
    assert lite.snapshots.create("s", tagger="pymorphy").funnel.set_index("step")["all"]["held_out"] == 3


def test_a_chain_does_not_swallow_a_corpus_and_leaks_nothing_where_it_is_cut(lite):
    chain = [" ".join(WORDS[start : start + 14]) for start in range(1200)]
    built = lite.build(labelled(chain), "chain", **QUICK)
    sizes = Counter(key for (key,) in rows(lite, "SELECT duplicate_key FROM snapshot_tweets"))
    assert max(sizes.values()) < 30 and sizes.total() > 1100
    assert built.funnel.set_index("step")["all"]["chain"] == 1200 - sizes.total()
    assert near_copies_in_train(lite, "chain") == 0


def test_a_templates_many_copies_stay_one_family_in_any_order():
    texts = templates(1, 1500) + [filler(seed, 10) for seed in range(2000, 2500)]
    for ordered in (texts, texts[::-1]):
        assert Counter(groups_of(ordered, 0.7).tolist()).most_common(2)[0][1] == 1500


def test_on_the_banks_hardly_a_test_tweet_has_a_near_copy_in_train(lite, data):
    lite.build(data / "sentirueval", "banks", labels="imported", filters="default", **QUICK)
    checks = lite.analysis.audit("banks").checks.set_index("check")["value"]
    assert checks["near copies across splits"] < 0.005 and checks["largest family"] < 100
