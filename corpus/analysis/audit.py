"""Whether a snapshot can be trusted."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from corpus.analysis.checks import LEAK, OK, WARNING, Check
from corpus.analysis.confounds import Buckets, Predictability, predictability, provenance
from corpus.analysis.family_checks import family_checks
from corpus.identity.posts import AUTHOR, author_key
from corpus.runtime.frames import to_frame
from corpus.russian.tagging import Tagging
from corpus.scheme import CLASSES, NEUTRAL
from corpus.snapshots.create import verify_snapshot
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.text.folding import fold
from corpus.text.spans import WORD_KINDS
from corpus.workspace import Workspace

_SAMPLE_PER_CLASS = 5000
_GIVEAWAY_SHARE = 0.2
_GIVEAWAY_PURITY = 0.98
_GIVEAWAY_TWEETS = 20
_TOO_GOOD = 0.95  # people's own labels give about .8
_ABOVE_CHANCE = 0.15
_PROLIFIC = 0.1
_PIECE = re.compile(r"#?\w+|[^\w\s]+")


def audit(workspace: Workspace, snapshot: Snapshot) -> list[Check]:
    store = workspace.store
    verification = verify_snapshot(store, snapshot.name)
    finding = (
        f"matches; {verification.erased:,} members are erased" if verification.intact else "does not match the members"
    )
    checks = [Check("content hash", OK if verification.intact else LEAK, verification.altered, finding)]
    if verification.intact and verification.erased + verification.deleted < verification.members:
        checks += [
            *_text_checks(store, snapshot),
            *family_checks(workspace, snapshot),
            *_trait_checks(store, snapshot),
            *_learnt_checks(store, snapshot),
        ]
        checks += [_confound(name, result, True) for name, result in provenance(store, snapshot).items()]
        checks.append(_author_check(store, snapshot))
    return checks


def _text_checks(store: Store, snapshot: Snapshot) -> Iterator[Check]:
    """Scans the stored clean text again, rather than trust it."""
    scanner = Tagging.of(snapshot.recipe["tagging"]).make_scanner()
    allowed = WORD_KINDS | {"punctuation", "symbol", "personal"}
    leftovers: Counter[str] = Counter()
    with_numbers = 0
    for rows in store.members.batches(snapshot, "clean_text"):
        for _, clean in rows:
            leftovers.update({span.text for span in scanner.spans(clean) if span.kind not in allowed})
            with_numbers += bool(scanner.personal_numbers(clean))
    shown = " ".join(text for text, _ in leftovers.most_common(8))
    finding = f"clean text holds {shown}" if leftovers else "none in clean text"
    yield Check("cue leftovers", LEAK if leftovers else OK, leftovers.total(), finding)
    if with_numbers:
        finding = f"{with_numbers:,} clean texts seem to hold a phone or card number, which exports leave out"
        yield Check("personal numbers", WARNING, with_numbers, finding)


def _trait_checks(store: Store, snapshot: Snapshot) -> Iterator[Check]:
    traits = {"length": Buckets(), "mentions": Buckets(), "links": Buckets()}
    facts = []
    for rows in store.members.batches(snapshot, "label", "duplicate_key", "text", "clean_text"):
        traits["length"].add([min(len(member.clean_text) // 10, 30) for member in rows])
        traits["mentions"].add(["@" in member.text for member in rows])
        traits["links"].add(["://" in member.text for member in rows])
        facts.append(np.array([(CLASSES.index(member.label), member.duplicate_key) for member in rows]))
    labels, keys = np.concatenate(facts).T
    for name, buckets in traits.items():
        yield _confound(name, predictability(buckets.array(), labels, keys), name == "length")


def _confound(name: str, result: Predictability, reaches_models: bool) -> Check:
    is_high = bool(result.set_apart) or result.macro_f1 >= result.chance + _ABOVE_CHANCE
    finding = f"macro-F1 {result.macro_f1:.2f} where chance is {result.chance:.2f}"
    if is_high:
        finding = f"confounded by {name}: {finding}" + (
            f"; it sets apart {', '.join(result.set_apart)}" if result.set_apart else ""
        )
        finding += "" if reaches_models else "; clean text hides them, raw text does not"
    return Check(f"class from {name} alone", WARNING if is_high else OK, round(result.macro_f1, 3), finding)


def _learnt_checks(store: Store, snapshot: Snapshot) -> Iterator[Check]:
    """A marker that the scanner does not know shows only by how well it predicts."""
    frame = pd.DataFrame(store.members.columns(snapshot, "digest", "label", "duplicate_key", "clean_text"))
    frame = frame.rename(columns={"duplicate_key": "key", "clean_text": "text"})
    sample = frame.sort_values("digest").drop_duplicates("key").groupby("label").head(_SAMPLE_PER_CLASS)
    yield _giveaways(sample)
    polar = sample[sample["label"] != NEUTRAL]
    if polar["label"].nunique() == 2 and polar["label"].value_counts().min() >= 2 * _GIVEAWAY_TWEETS:
        f1 = character_model_f1(polar["text"].tolist(), polar["label"].tolist())
        finding = f"tells positive from negative with macro-F1 {f1:.2f}; {_TOO_GOOD} or more means a leak"
        yield Check("character model", LEAK if f1 >= _TOO_GOOD else OK, round(f1, 3), finding)


def _giveaways(sample: pd.DataFrame) -> Check:
    counts = {
        str(label): Counter(piece for text in texts for piece in set(_PIECE.findall(fold(text))))
        for label, texts in sample.groupby("label")["text"]
    }
    sizes = sample["label"].value_counts().to_dict()
    found = []
    for label, own in counts.items():
        for piece, tweets in own.items():
            share = tweets / sizes[label]
            if tweets >= _GIVEAWAY_TWEETS and share >= _GIVEAWAY_SHARE and len(counts) > 1:
                elsewhere = max(counts[other][piece] / sizes[other] for other in counts if other != label)
                if share / (share + elsewhere) >= _GIVEAWAY_PURITY:
                    found.append((share, f"{piece} marks {share:.0%} of {label} and next to nothing else"))
    finding = "; ".join(text for _, text in sorted(found, reverse=True)[:3]) or "no word or mark gives a class away"
    return Check("giveaway terms", LEAK if found else OK, len(found), finding)


def character_model_f1(texts: list[str], labels: list[str]) -> float:
    """Cross-validated. It sees case and punctuation, where leftovers hide from a word tokenizer."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics import f1_score
    from sklearn.model_selection import cross_val_predict
    from sklearn.svm import LinearSVC

    # Binary, and without idf, so that nothing is learnt from the held-out rows.
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(1, 4), lowercase=False, binary=True, use_idf=False)
    features = vectorizer.fit_transform([f"^{text}$" for text in texts])
    predicted = cross_val_predict(LinearSVC(class_weight="balanced", random_state=0), features, labels, cv=5)
    return float(f1_score(labels, predicted, average="macro"))


def prolific_authors(store: Store, snapshot: Snapshot, top: int = 10) -> pd.DataFrame:
    sizes = Counter[str]()
    counts = Counter[tuple[int, str]]()
    names: dict[int, list[str]] = {}
    for group in store.members.counts(snapshot, "label", *AUTHOR):
        sizes[group.label] += group.tweets
        if key := author_key(group.platform, group.author, group.author_id, group.account):
            counts[key, group.label] += group.tweets
            names.setdefault(key, []).append(group.author or f"user {group.account or group.author_id}")
    shares = [(max(names[key]), label, tweets, tweets / sizes[label]) for (key, label), tweets in counts.items()]
    shares = sorted(shares, key=lambda share: (-share[2], share))[:top]
    return to_frame(["author", "label", "tweets", "share_of_class"], shares)


def _author_check(store: Store, snapshot: Snapshot) -> Check:
    authors = prolific_authors(store, snapshot, 100)
    if authors.empty:
        return Check("prolific authors", OK, 0, "no author is known")
    top = authors.sort_values("share_of_class", ascending=False, kind="stable").iloc[0]
    share = float(top["share_of_class"])
    finding = f"the most prolific author wrote {share:.0%} of {top['label']}"
    if share >= _PROLIFIC:
        return Check("prolific authors", WARNING, round(share, 3), f"{finding}; see --max-per-author")
    return Check("prolific authors", OK, round(share, 3), finding)
