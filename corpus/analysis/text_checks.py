"""The audit's checks of whether clean text gives its label away."""

import re
from collections import Counter
from collections.abc import Iterator

import pandas as pd

from corpus.analysis.checks import LEAK, OK, WARNING, Check
from corpus.classes import is_sentiment
from corpus.labels.labellers import frozen_origin
from corpus.runtime.columns import is_among
from corpus.russian.tagging import Tagging
from corpus.scheme import NEUTRAL, RULE
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.text.folding import fold
from corpus.text.scanner import personal_numbers_in
from corpus.text.spans import WORD_KINDS

_HARMLESS_KINDS = WORD_KINDS | {"punctuation", "symbol", "personal"}
_SAMPLE_PER_CLASS = 5000
# A giveaway is in this many tweets of one class, and this share of them, and hardly in any other class.
_GIVEAWAY_TWEETS = 20
_GIVEAWAY_SHARE = 0.2
_GIVEAWAY_PURITY = 0.98
_TOO_GOOD = 0.95  # as macro-F1; people's own labels give about .8
_WORD_OR_MARK = re.compile(r"#?\w+|[^\w\s]+")


def leftover_checks(store: Store, snapshot: Snapshot) -> Iterator[Check]:
    """Scans the stored clean text again for what cleaning should have removed."""
    scanner = Tagging.of(snapshot.recipe["tagging"]).make_scanner()
    leftovers: Counter[str] = Counter()
    with_numbers = 0
    for _, clean_texts in store.members.column_batches(snapshot, "clean_text"):
        spans = scanner.scan(clean_texts).spans
        for its_leftovers in spans.only(~is_among(spans.table["kind"], _HARMLESS_KINDS)).by_text():
            leftovers.update({span.text for span in its_leftovers})
        with_numbers += sum(bool(personal_numbers_in(text)) for text in clean_texts)
    if leftovers:
        commonest = " ".join(text for text, _ in leftovers.most_common(8))
        yield Check("cue leftovers", LEAK, leftovers.total(), f"clean text holds {commonest}")
    else:
        yield Check("cue leftovers", OK, 0, "none in clean text")
    if with_numbers:
        finding = f"{with_numbers:,} clean texts seem to hold a phone or card number, which exports leave out"
        yield Check("personal numbers", WARNING, with_numbers, finding)


def marker_checks(store: Store, snapshot: Snapshot) -> Iterator[Check]:
    """Looks for markers that the scanner does not know, which show only by how well they predict the class."""
    members = pd.DataFrame(store.members.columns(snapshot, "digest", "label", "duplicate_key", "clean_text"))
    sample = members.sort_values("digest").drop_duplicates("duplicate_key").groupby("label").head(_SAMPLE_PER_CLASS)
    giveaways = _giveaway_check(sample)
    is_computed = any(frozen_origin(labeller) == RULE for labeller in snapshot.recipe["labellers"])
    if giveaways.status == LEAK and not is_sentiment(snapshot.classes) and not is_computed:
        # No one word should mark a sentiment, but "боюсь" may well mark fear.
        giveaways = giveaways._replace(status=WARNING)
    yield giveaways
    polar = sample[sample["label"] != NEUTRAL]
    sizes = polar["label"].value_counts()
    if is_sentiment(snapshot.classes) and len(sizes) == 2 and sizes.min() >= 2 * _GIVEAWAY_TWEETS:
        f1 = character_model_f1(polar["clean_text"].tolist(), polar["label"].tolist())
        finding = f"tells positive from negative with macro-F1 {f1:.2f}; {_TOO_GOOD} or more means a leak"
        yield Check("character model", LEAK if f1 >= _TOO_GOOD else OK, round(f1, 3), finding)


def _giveaway_check(sample: pd.DataFrame) -> Check:
    giveaways = sorted(_giveaways(sample), reverse=True)
    if not giveaways:
        return Check("giveaway terms", OK, 0, "no word or mark gives a class away")
    return Check("giveaway terms", LEAK, len(giveaways), "; ".join(finding for _, finding in giveaways[:3]))


def _giveaways(sample: pd.DataFrame) -> Iterator[tuple[float, str]]:
    """Finds the terms that mark one class. Yields each one's share of that class, and a sentence about it."""
    sizes = sample["label"].value_counts().to_dict()
    if len(sizes) < 2:
        return
    counts = {
        str(label): Counter(term for text in texts for term in set(_WORD_OR_MARK.findall(fold(text))))
        for label, texts in sample.groupby("label")["clean_text"]
    }
    for label, term_counts in counts.items():
        for term, tweets in term_counts.items():
            share = tweets / sizes[label]
            if tweets < _GIVEAWAY_TWEETS or share < _GIVEAWAY_SHARE:
                continue
            elsewhere = max(counts[other][term] / sizes[other] for other in counts if other != label)
            if share / (share + elsewhere) >= _GIVEAWAY_PURITY:
                yield share, f"{term} marks {share:.0%} of {label} and next to nothing else"


def character_model_f1(texts: list[str], labels: list[str]) -> float:
    """The cross-validated macro-F1 of character n-grams, which see leftovers that a word tokenizer hides."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics import f1_score
    from sklearn.model_selection import cross_val_predict
    from sklearn.svm import LinearSVC

    # Binary, and without idf, so that nothing is learnt from the held-out rows.
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(1, 4), lowercase=False, binary=True, use_idf=False)
    features = vectorizer.fit_transform([f"^{text}$" for text in texts])
    predicted = cross_val_predict(LinearSVC(class_weight="balanced", random_state=0), features, labels, cv=5)
    return float(f1_score(labels, predicted, average="macro"))
