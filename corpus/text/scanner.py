"""The one scanner behind labelling, tokens and clean text. It takes a batch of texts at a time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus.runtime.arrays import Ints, Mask, offsets_of, ranges, rows_of
from corpus.runtime.columns import Column, cells, glued, is_among, joined, mapped_where, matches, rewritten, text_column
from corpus.text.anonymous import anonymous_texts
from corpus.text.markup import MAY_NEED_PREPARING, prepared, without_wrapping
from corpus.text.personal import (
    MAY_HAVE_MANY_DIGITS,
    has_many_digits,
    hide_personal_numbers,
    personal_numbers,
    without_personal_numbers,
)
from corpus.text.runs import SCANNER_VERSION, RunScanner
from corpus.text.span_table import Spans
from corpus.text.storable import storable
from corpus.text.templates import NO_HEAD, STAND_INS, WORD, Runs, cut_into_runs, with_resolved_brackets

Texts: TypeAlias = "Sequence[str] | Column"

_SPACE_BEFORE_STOP = re.compile(r" (?=[,.!?…]++(?: |$))")
_HAS_SPACE_BEFORE_STOP = " [,.!?…]+(?: |$)"
_CAPITAL_AFTER_MARK = re.compile(r"[^.!?…\s]\s+[А-ЯЁA-Z]")
_BRACKET_CUES = ("(", "((", ")", "))", "):")
_MAY_BEGIN_WITH_CAPITAL = "^[^а-яёa-z0-9]"


class Scanner:
    """Finds texts' spans, cues and clean texts, by the rules of one version.

    >>> scanned = Scanner().scan(["купил хлеб (чёрный) и торт))", "RT @kot: хлеб (чёрный) :-D http://t.co/x1"])
    >>> [[cue.text for cue in cues] for cues in scanned.cues.by_text()]
    [['))'], [':-D']]
    >>> scanned.clean_texts.to_pylist()
    ['купил хлеб чёрный и торт', 'хлеб чёрный']
    """

    def __init__(self, extra_cues: tuple[str, ...] = (), version: int = SCANNER_VERSION) -> None:
        self.is_usual = not extra_cues and version == SCANNER_VERSION
        self._version = version
        self._has_extra_cues = bool(extra_cues)
        self._run_scanner = RunScanner(extra_cues, version)

    def scan(self, texts: Texts) -> "ScannedTexts":
        written = _as_column(texts)
        needs_preparing = matches(written, MAY_NEED_PREPARING)
        changed = [prepared(text, self._version) for text in cells(written.filter(needs_preparing))]
        plain = pc.replace_with_mask(written, needs_preparing, text_column([text for text, _ in changed]))
        may_hold_numbers = np.zeros(len(written), bool)
        may_hold_numbers[needs_preparing] = [has_digits for _, has_digits in changed]
        runs = with_resolved_brackets(self.runs_of(plain))
        return ScannedTexts(written, runs, _spans_of(runs), may_hold_numbers, self._version)

    def clean_texts(self, texts: Texts) -> list[str]:
        return cells(self.scan(texts).clean_texts)

    def runs_of(self, plain: Column) -> Runs:
        """Cuts prepared texts into scanned runs."""
        return cut_into_runs(plain, self._run_scanner, by_heads=not self._has_extra_cues)


@dataclass(frozen=True)
class ScannedTexts:
    """What is known of a batch of texts. Cues and clean texts are worked out when they are first asked for."""

    texts: Column
    runs: Runs
    spans: Spans
    may_hold_numbers: Mask
    version: int

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Ints) -> "ScannedTexts":
        """The texts at these indexes."""
        return ScannedTexts(
            texts=self.texts.take(rows),
            runs=self.runs.of_texts(rows),
            spans=self.spans.of_texts(rows),
            may_hold_numbers=self.may_hold_numbers[rows],
            version=self.version,
        )

    @cached_property
    def cues(self) -> Spans:
        """Each text's faces and emoji, and after them the brackets that are cues."""
        cues = self.spans.of_kinds(["cue"])
        is_bracket = is_among(cues.column("cue"), _BRACKET_CUES)
        order = np.argsort(cues.rows * 2 + is_bracket, kind="stable")
        return Spans(cues.lengths, cues.ids[order], cues.table)

    @cached_property
    def clean_texts(self) -> Column:
        """The texts without anything that gives their label or their source away, and no trace of the cuts."""
        pieces = _clean_runs(self.runs)
        is_kept = pc.binary_length(pieces).to_numpy() > 0
        if self.version > 1:
            pieces = rewritten(pieces, self._lost_full_stops(pieces, is_kept), lambda piece: f"{piece}.")
        lengths = np.bincount(rows_of(self.runs.lengths)[is_kept], minlength=len(self))
        clean = joined(pieces.filter(is_kept), lengths, " ")
        clean = rewritten(clean, self.may_hold_numbers, without_personal_numbers)
        clean = rewritten(clean, matches(clean, _HAS_SPACE_BEFORE_STOP), lambda text: _SPACE_BEFORE_STOP.sub("", text))
        return pc.utf8_rtrim(pc.utf8_ltrim(clean, " ,.!?…"), " ,:;-–—/")

    def _lost_full_stops(self, pieces: Column, is_kept: Mask) -> Mask:
        """Marks the runs after which a cue ended a sentence: рассказ :) Это было"""
        ends_in_a_cue = np.array([bool(template.spans[-1].cue) for template in self.runs.templates], bool)
        cues_so_far = offsets_of(ends_in_a_cue[self.runs.template_ids])
        rows = rows_of(self.runs.lengths)
        kept = np.flatnonzero(is_kept)
        before = kept[:-1]
        after = kept[1:]
        has_cue_between = (cues_so_far[after] > cues_so_far[before]) & (rows[before] == rows[after])
        before = before[has_cue_between]
        after = after[has_cue_between]

        following = pieces.take(after)
        may_have_capital = matches(following, _MAY_BEGIN_WITH_CAPITAL)
        may_end = mapped_where(may_have_capital, _may_end_a_sentence, bool, pieces.take(before), following)
        is_in_question = np.bincount(rows[before[may_end]], minlength=len(self)) > 0
        has_capital_after_mark = mapped_where(is_in_question, _CAPITAL_AFTER_MARK.search, bool, self.texts)
        is_lost = np.zeros(len(pieces), bool)
        is_lost[before] = may_end & has_capital_after_mark[rows[before]]
        return is_lost


def _may_end_a_sentence(before: str, after: str) -> bool:
    return after[0].isupper() and before[-1].isalnum()


def _as_column(texts: Texts) -> Column:
    return texts if isinstance(texts, pa.Array) else text_column(list(map(storable, texts)))


def _spans_of(runs: Runs) -> Spans:
    """Gives each run its template's spans, with its own head in place of the stand-in."""
    of_templates = [span for template in runs.templates for span in template.spans]
    head_kinds = text_column(list(STAND_INS)).take(runs.head_kinds)
    table = {  # the templates' spans, and then the heads
        "kind": pa.concat_arrays([text_column([span.kind for span in of_templates]), head_kinds]),
        "text": pa.concat_arrays([text_column([span.text for span in of_templates]), runs.heads]),
        "cue": pa.concat_arrays([text_column([span.cue for span in of_templates]), pa.repeat("", len(runs.heads))]),
    }

    sizes = _sizes_of(runs)
    lengths = sizes[runs.template_ids]
    ids = ranges(offsets_of(sizes)[runs.template_ids], lengths)
    starts = offsets_of(lengths)
    has_head = (runs.head_kinds != NO_HEAD)[runs.run_ids]
    ids[starts[:-1][has_head]] = len(of_templates) + runs.run_ids[has_head]
    return Spans(np.diff(starts[offsets_of(runs.lengths)]), ids, pa.record_batch(table))


def _sizes_of(runs: Runs) -> Ints:
    """How many spans each template has."""
    return np.array([len(template.spans) for template in runs.templates], np.intp)


def _clean_runs(runs: Runs) -> Column:
    """The clean text of each run. Only a word is kept of the heads."""
    template_ids = np.zeros(len(runs.heads), np.intp)
    template_ids[runs.run_ids] = runs.template_ids
    clean = [template.clean for template in runs.templates]
    tails = text_column([text.removeprefix(STAND_INS["word"]) for text in clean])
    with_words = glued(runs.heads, tails.take(template_ids))
    return pc.if_else(runs.head_kinds == WORD, with_words, text_column(clean).take(template_ids)).take(runs.run_ids)


def texts_with_cues(texts: Texts) -> list[str]:
    """The texts as an annotator judged them, each on one line: cues, brackets and punctuation stay as they are written.

    RT prefixes, handles, links, and phone and card numbers go, always by today's rules.

    >>> texts_with_cues(["RT @kot: Работаю с 3(( звони 8 900 555-01-23 http://t.co/x1"])
    ['Работаю с 3(( звони']
    """
    written = _as_column(texts)
    plain = rewritten(written, matches(written, MAY_NEED_PREPARING), _with_hidden_numbers)
    runs = scanner_for().runs_of(plain)
    anonymous = anonymous_texts(_spans_of(runs), _sizes_of(runs)[runs.template_ids], runs.lengths)
    return cells(rewritten(anonymous, matches(anonymous, MAY_HAVE_MANY_DIGITS), without_personal_numbers))


def _with_hidden_numbers(text: str) -> str:
    return hide_personal_numbers(without_wrapping(text, SCANNER_VERSION))


def personal_numbers_in(text: str) -> list[str]:
    """A text's phone and card numbers as they are written, by today's rules."""
    plain = without_wrapping(text, SCANNER_VERSION)
    return personal_numbers(plain) if has_many_digits(plain) else []


def scanner_for(extra_cues: tuple[str, ...] = (), version: int = SCANNER_VERSION) -> Scanner:
    """The scanner for these settings that the whole process shares."""
    return _shared(extra_cues, version)


_shared = lru_cache(maxsize=4)(Scanner)
