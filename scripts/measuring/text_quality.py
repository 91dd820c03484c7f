"""The labeller, the cleaner and the taggers against the shared data. Tests hold these to their bars too."""

import gzip
import json
import random
import re
from itertools import islice

import conllu

from corpus.analysis.text_checks import character_model_f1
from corpus.readers.values import parse_text
from corpus.russian.taggers import load_tagger
from corpus.text.cues import default_cues
from corpus.text.folding import fold
from measuring import DATA
from measuring.data_sets import labelled_rows

POLAR = ("positive", "negative")


def labeller_quality(*names):
    """The share of polar rows that get a polar label, and the share of those labels that agree."""
    rows = [row for name in names for row in labelled_rows(name) if row[1] in POLAR]
    verdicts = [(default_cues().label_of(text)[0], label) for text, label in rows]
    agreed = [verdict == label for verdict, label in verdicts if verdict in POLAR]
    return len(agreed) / len(rows), sum(agreed) / len(agreed)


def agreement_with_people(name):
    """Of the rows that a cue labels and people gave a class, neutral included, the share with the same class."""
    verdicts = [
        (default_cues().label_of(text)[0], label) for text, label in labelled_rows(name) if label in (*POLAR, "neutral")
    ]
    agreed = [verdict == label for verdict, label in verdicts if verdict in POLAR]
    return sum(agreed) / len(agreed), len(agreed)


def pasted_cues(count, seed=0):
    """Cue-less tweets under random labels, each with a real cue of its label pasted in: glued on or after a space."""
    rng, cues = random.Random(seed), default_cues()
    pools = {label: [] for label in POLAR}
    for text, _ in labelled_rows("rutweetcorp/sample.csv"):
        for cue in cues.scanner.cues(text):
            pools.get(cues.polarity(cue), []).append(cue.text)
    with gzip.open(DATA / "timeline" / "2019.jsonl.gz") as file:
        texts = (parse_text(status.get("full_text") or status["text"]) for status in map(json.loads, file))
        rows = []
        for text in islice((text for text in texts if not cues.scanner.cues(text)), count):
            label, words = rng.choice(POLAR), text.split(" ")
            words[rng.choice([-1, rng.randrange(len(words))])] += rng.choice(["", " "]) + rng.choice(pools[label])
            rows.append((" ".join(words), label))
    return rows


def leak_f1(rows, cleaned=True):
    clean = default_cues().scanner.clean if cleaned else str
    return character_model_f1([clean(text) for text, _ in rows], [label for _, label in rows])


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
