"""How well a lexicon ranks people's labels, and how far it agrees with published ones."""

from collections import Counter

import numpy as np
from sklearn.metrics import roc_auc_score

from corpus.russian.tagging import Tagging
from corpus.terms.documents import documents_of
from measuring.data_sets import in_halves, labelled_rows

_TOP = 100


def polar_test_sets(half):
    """By title, pairs of a tweet's lemmas and whether people called it positive."""
    every = labelled_rows("rusentitweet/train.csv")
    rows = in_halves(every, [text for text, _ in every])[("settings", "reported").index(half)]
    return {f"RuSentiTweet's {half} half": _as_lemmas(rows)}


def _as_lemmas(rows):
    texts, labels = zip(*(row for row in rows if row[1] in ("positive", "negative")), strict=True)
    documents = documents_of(Tagging.current("context", ()), texts)
    return [(document.lemmas, label == "positive") for document, label in zip(documents, labels, strict=True)]


def auc(weights, tweets):
    """A tweet's score is the sum of its lemmas' weights, each negated after "не"."""
    scores = [
        sum(
            weights.get(lemma, 0) * (-1 if before == "не" else 1)
            for before, lemma in zip(["", *lemmas], lemmas, strict=False)
        )
        for lemmas, _ in tweets
    ]
    return roc_auc_score([is_positive for _, is_positive in tweets], scores)


def listed_signs(lexicons):
    """Each term's sign by a vote of the lexicons."""
    votes = Counter()
    for weights in lexicons:
        votes.update({term: np.sign(weight) for term, weight in weights.items()})
    return {term: np.sign(vote) for term, vote in votes.items()}


def top_agreement(weights, signs):
    """For each side, the shares of its top terms that are listed with that sign and with the opposite."""
    ranked = sorted(weights, key=weights.get)
    agreement = {}
    for side, sign, top in (("positive", 1, ranked[-_TOP:]), ("negative", -1, ranked[:_TOP])):
        products = np.array([sign * signs.get(term, 0) for term in top])
        agreement[side] = (products > 0).mean(), (products < 0).mean()
    return agreement
