"""The labeller, the cleaner and the taggers against the shared data. Tests hold these to their bars too."""

import gzip
import json
import random
import re
from itertools import compress, islice

import conllu

from corpus.analysis.text_checks import character_model_f1
from corpus.readers.values import parse_text
from corpus.russian.taggers import load_tagger
from corpus.text.cue_labels import cue_labels
from corpus.text.cues import default_cues
from corpus.text.folding import fold
from measuring import DATA
from measuring.data_sets import labelled_rows

POLAR = ("positive", "negative")


def beside_cue_labels(rows):
    """For each row, the label of its cues and its own."""
    cues = default_cues()
    by_cues = cue_labels(cues, cues.scanner.scan([text for text, _ in rows])).labels
    return list(zip(by_cues, [label for _, label in rows], strict=True))


def labeller_quality(*names):
    """The share of polar rows that get a polar label, and the share of those labels that agree."""
    rows = [row for name in names for row in labelled_rows(name) if row[1] in POLAR]
    verdicts = beside_cue_labels(rows)
    agreed = [verdict == label for verdict, label in verdicts if verdict in POLAR]
    return len(agreed) / len(rows), sum(agreed) / len(agreed)


def agreement_with_people(name):
    """Of the rows that a cue labels and people gave a class, neutral included, the share with the same class."""
    verdicts = beside_cue_labels([row for row in labelled_rows(name) if row[1] in (*POLAR, "neutral")])
    agreed = [verdict == label for verdict, label in verdicts if verdict in POLAR]
    return sum(agreed) / len(agreed), len(agreed)


def pasted_cues(count, seed=0):
    """Cue-less tweets under random labels, each with a real cue of its label pasted in: glued on or after a space."""
    rng, cues = random.Random(seed), default_cues()
    pools = {label: [] for label in POLAR}
    for spans in cues.scanner.scan([text for text, _ in labelled_rows("rutweetcorp/sample.csv")]).cues.by_text():
        for cue in spans:
            pools.get(cues.polarities.get(cue.cue), []).append(cue.text)
    with gzip.open(DATA / "timeline" / "2019.jsonl.gz") as file:
        texts = [parse_text(status.get("full_text") or status["text"]) for status in map(json.loads, file)]
        rows = []
        for text in islice(compress(texts, cues.scanner.scan(texts).cues.lengths == 0), count):
            label, words = rng.choice(POLAR), text.split(" ")
            words[rng.choice([-1, rng.randrange(len(words))])] += rng.choice(["", " "]) + rng.choice(pools[label])
            rows.append((" ".join(words), label))
    return rows


def leak_f1(rows, cleaned=True):
    texts = [text for text, _ in rows]
    return character_model_f1(
        default_cues().scanner.clean_texts(texts) if cleaned else texts, [label for _, label in rows]
    )


def tagger_accuracy(name):
    """Part of speech and lemma, on the gold tokens that are Cyrillic words."""
    scored = []
    for sentence in conllu.parse((DATA / "taiga" / "social_dev.conllu").read_text(encoding="utf-8")):
        gold = [token for token in sentence if isinstance(token["id"], int)]
        for token, (lemma, part, _) in zip(
            gold, load_tagger(name).read([token["form"] for token in gold]), strict=True
        ):
            if re.fullmatch("[а-яё]+(-[а-яё]+)*", token["form"].lower()):
                scored.append((part == token["upos"], fold(lemma) == fold(token["lemma"])))
    return tuple(sum(column) / len(scored) for column in zip(*scored, strict=True))
