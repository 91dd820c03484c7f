"""The labels that texts' cues give them."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from corpus.runtime.arrays import Numbers
from corpus.runtime.columns import Column, distinct, joined, text_column
from corpus.scheme import MIXED
from corpus.text.cues import NO_POLARITY, CueTable
from corpus.text.scanner import ScannedTexts

NO_LABEL = ""


class CueLabels(NamedTuple):
    labels: Numbers  # of texts; NO_LABEL where no cue has a polarity
    evidence: Column  # each text's distinct cues that have one


def cue_labels(cues: CueTable, scanned: ScannedTexts) -> CueLabels:
    """Labels each text by the polarities of its cues.

    >>> from corpus.text.cues import default_cues
    >>> cues = default_cues()
    >>> labels, evidence = cue_labels(cues, cues.scanner.scan(["наконец-то пятница)", "сдал :) но на тройку :(", "да"]))
    >>> labels.tolist(), evidence.to_pylist()
    (['positive', 'mixed', ''], [')', ':) :(', ''])
    """
    polar = {cue: sign for cue, sign in cues.polarities.items() if sign != NO_POLARITY}
    names, sign_of_cue = np.unique(np.array(list(polar.values()), str), return_inverse=True)
    cue_ids = pc.index_in(scanned.cues.table["cue"], text_column(list(polar))).fill_null(-1).to_numpy()
    spans = scanned.cues.only(cue_ids >= 0)

    # A spelling counts once in a text, where it first stands. It can have two names, of which the last gives its sign:
    # in "(да)) нет))" the first "))" is the cue ")", and the second the cue "))".
    spellings, spelling_ids = distinct(spans.column("text"))
    in_text = spans.rows.astype(np.int64) * len(spellings) + spelling_ids
    firsts = np.sort(np.unique(in_text, return_index=True)[1])
    lasts = len(in_text) - 1 - np.unique(in_text[::-1], return_index=True)[1]

    has_sign = np.zeros((len(scanned), len(names)), bool)
    has_sign[spans.rows[lasts], sign_of_cue[cue_ids[spans.ids[lasts]]]] = True
    labels = np.full(len(scanned), NO_LABEL, object)
    for name, has_this_sign in zip(names.tolist(), has_sign.T, strict=True):
        labels[has_this_sign] = name
    labels[has_sign.sum(axis=1) > 1] = MIXED

    lengths = np.bincount(spans.rows[firsts], minlength=len(scanned))
    return CueLabels(labels, joined(spellings.take(spelling_ids[firsts]), lengths, " "))
