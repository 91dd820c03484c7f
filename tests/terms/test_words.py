"""Splitting a batch of texts, and the steps of own vectors, against plain statements of each."""

import re
import sys

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.utils import extmath
from threadpoolctl import threadpool_limits

from corpus.terms.vectors import svd
from corpus.terms.vectors.randomized_svd import randomized_svd
from corpus.terms.words import SplitTexts

PIECES = [*"аЁz7²-_.!?… \n\0İΣ\u0301\ud800😊", "ж" * 39, "RT", "RT ", "@", "http://"]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES) | st.characters(), max_size=12).map("".join), max_size=5)


def words_in(text):
    return re.findall(r"[^\W_]{1,40}(?:-[^\W_]{1,40})?|[.!?…]+", text.lower().replace("ё", "е"))


def check_split(split, expected):
    words = [word for text in expected for word in text]
    assert split.words == list(dict.fromkeys(words))
    assert [split.words[word] for word in split.ids] == words
    assert split.lengths.tolist() == list(map(len, expected))


@given(TEXTS)
@example(["", "из-за-угла - а--б", "", "-" + "я" * 45 + "-" + "ю" * 45 + "-да", "ΟΔΟΣ", "Α...?", ""])
def test_a_batch_is_split_as_each_text_would_be(texts):
    check_split(SplitTexts.of(texts), list(map(words_in, texts)))


def test_every_letter_and_digit_continues_a_word():
    letters = "".join(filter(str.isalnum, map(chr, range(sys.maxunicode + 1))))
    check_split(SplitTexts.of([letters]), [words_in(letters)])


@given(TEXTS)
@example(["RT @kot: да", "ART @kot RT @ RT  @a_b", "http://t.co/RT @kot,да"])
def test_vectors_pass_over_links_and_handles(texts):
    expected = [words_in(re.sub(r"https?://\S+|(?:\bRT )?@\w+", " ", text)) for text in texts]
    check_split(svd._split(texts), expected)


def test_neighbours_count_by_their_distance_within_a_tweet():
    chance = np.random.default_rng(0)
    terms = chance.integers(9, size=300, dtype=np.int32)
    tweets = np.sort(chance.integers(40, size=300))
    expected = np.zeros((9, 9))
    for first, second in np.argwhere(tweets[:, None] == tweets):
        if 0 < abs(first - second) <= 3:
            expected[terms[first], terms[second]] += 1 / abs(first - second)
    assert svd._count_neighbours(terms, tweets, 9, 3).toarray() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("size", "dimensions"), [(300, 70), (12, 8)])
def test_the_svd_is_scikit_learns(size, dimensions):
    matrix = sparse.random(size, size, 0.5, "csr", np.float32, np.random.default_rng(0))
    expected_left, expected_strengths, _ = extmath.randomized_svd(matrix, dimensions, n_iter=4, random_state=5)
    left, strengths = randomized_svd(matrix, dimensions, 5)
    assert strengths == pytest.approx(expected_strengths, rel=1e-4)
    assert np.abs(left - expected_left).max() < 1e-3


def test_the_number_of_cores_changes_no_bit_of_the_svd():
    matrix = sparse.random(1000, 1000, 0.05, "csr", np.float32, np.random.default_rng(0))
    results = set()
    for threads in (1, 2):
        with threadpool_limits(threads, "blas"):
            results.add(randomized_svd(matrix, 128, 5)[0].tobytes())
    assert len(results) == 1
