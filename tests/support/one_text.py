"""Asking the scanner about one text, as a batch of one."""

from corpus.text.cue_labels import cue_labels
from corpus.text.cues import default_cues
from corpus.text.scanner import scanner_for, texts_with_cues

USUAL = scanner_for()


def clean_of(text, scanner=USUAL):
    return scanner.clean_texts([text])[0]


def spans_of(text, scanner=USUAL):
    return scanner.scan([text]).spans.by_text()[0]


def cues_of(text, scanner=USUAL):
    return scanner.scan([text]).cues.by_text()[0]


def with_cues(text):
    return texts_with_cues([text])[0]


def label_of(text, table=None):
    table = table or default_cues()
    labels, evidence = cue_labels(table, table.scanner.scan([text]))
    return labels[0] or None, evidence[0].as_py()
