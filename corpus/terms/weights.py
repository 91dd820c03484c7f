"""Weighting schemes, over counts of tweets."""

import numpy as np

from corpus.runtime.arrays import Numbers

SIGNIFICANT = 1.96  # standard deviations, for 95%

_PRIOR_TWEETS = 1000


def rf(a: Numbers, c: Numbers) -> Numbers:
    """Relevance frequency, from the tweets with the term inside the class (a) and outside it (c)."""
    return np.asarray(np.log2(2 + a / np.maximum(1, c)))


def idf(tweets_with_term: Numbers, tweets: int) -> Numbers:
    return np.asarray(np.log(tweets / np.maximum(tweets_with_term, 1)))


def icf(counts_by_class: Numbers) -> Numbers:
    """Inverse corpus frequency. It asks only which classes hold a term, so new tweets just add to the counts."""
    return np.asarray(np.log(1 + len(counts_by_class) / np.maximum((counts_by_class > 0).sum(axis=0), 1)))


def log_odds(a: Numbers, c: Numbers, inside: Numbers, outside: Numbers) -> Numbers:
    """The z-score of a log-odds ratio whose prior is the whole corpus (Monroe, Colaresi and Quinn, 2008)."""
    tweets = inside + outside
    weight = np.minimum(_PRIOR_TWEETS, tweets)
    prior = weight * (a + c) / (tweets + 1)
    difference = np.log((a + prior) / (inside + weight - a - prior)) - np.log(
        (c + prior) / (outside + weight - c - prior)
    )
    return np.asarray(difference / np.sqrt(1 / (a + prior) + 1 / (c + prior)))


def naive_bayes_ratio(counts_by_class: Numbers) -> Numbers:
    """A term's largest absolute log-ratio between one class and the rest (Wang and Manning, 2012)."""
    inside = counts_by_class + 1
    outside = counts_by_class.sum(0) - counts_by_class + 1
    ratios = np.log(inside / inside.sum(1, keepdims=True)) - np.log(outside / outside.sum(1, keepdims=True))
    return np.asarray(np.abs(ratios).max(0))
