"""Cutting a batch of texts into runs, so that only the few distinct shapes among those are scanned.

Most runs are a word, handle or link, their head, followed by a tail such as `,` or `!))`. How a tail is scanned depends
on the head's kind alone. So only templates are scanned, in which a stand-in takes the place of the head.
"""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from corpus.runtime.arrays import Ints, Mask, offsets_of, ranges, rows_of
from corpus.runtime.columns import Column, as_mask, cells, distinct, glued, matches, split_at_spaces, text_column
from corpus.text.brackets import may_number_a_list, resolve_brackets
from corpus.text.runs import Run, RunScanner

# Beginnings that no face can reach into, whatever follows.
_LOWER = "[а-яёіїєў]"
_TAIL = '(?:[.,!?:;)(»…"\u2600-\u27bf\U0001f300-\U0001faff].*)?'
_WITH_A_HEAD = (
    f"[А-ЯЁа-яё]{_LOWER}+(?:-[А-ФЦ-ЯЁа-фц-яё]{_LOWER}+)*{_TAIL}",
    f"[А-ЯЁ]{{2,}}[А-ГЕ-ФЦ-ЯЁ]{_TAIL}",  # УРАХД ends in a face
    "[A-Za-z][a-z]{2,},?",
    f"@[A-Za-z0-9_]*[A-Za-z]{_TAIL}",
    "@[A-Za-z0-9_]+:?",
    f"https?://t\\.co/[A-Za-z0-9]*[A-Za-z]{_TAIL}",
    "https?://t\\.co/[A-Za-z0-9]+",
)
_HAS_A_HEAD = f"^(?:{'|'.join(_WITH_A_HEAD)})$"
_FALSE_HEAD = "^(?:[хХ]д|[xX]d|htt?p[a-z]*,?$)"  # a face, or a link that was cut
_HEAD_AND_TAIL = "^(?P<head>https?://t\\.co/[A-Za-z0-9]+|@[A-Za-z0-9_]+|[A-Za-z]+|[А-ЯЁа-яёіїєў-]+|)(?P<tail>.*)"
STAND_INS = {"": "", "word": "жж", "mention": "@zz", "url": "http://t.co/zz"}  # by the kind of the head's span
NO_HEAD, WORD, MENTION, LINK = range(len(STAND_INS))


@dataclass(frozen=True)
class Runs:
    """The runs of some texts, text after text."""

    lengths: Ints  # of each text, in runs
    run_ids: Ints  # for each run, its index among the distinct ones
    template_ids: Ints  # for each run, an index into `templates`
    heads: Column  # of each distinct run
    head_kinds: Ints  # of each distinct run
    templates: list[Run]

    def of_texts(self, rows: Ints) -> "Runs":
        """The runs of the texts at these indexes."""
        lengths = self.lengths[rows]
        runs = ranges(offsets_of(self.lengths)[rows], lengths)
        return replace(self, lengths=lengths, run_ids=self.run_ids[runs], template_ids=self.template_ids[runs])


def cut_into_runs(texts: Column, scanner: RunScanner, by_heads: bool) -> Runs:
    """Cuts the texts into runs and scans those. Brackets are left unresolved.

    Without `by_heads` every run is its own template. A user's own cues need that, since any word may be one.
    """
    pieces, lengths = split_at_spaces(texts)
    runs, run_ids = distinct(pieces)
    parts = pc.extract_regex(runs, _HEAD_AND_TAIL)
    heads = parts.field("head")
    kinds = _head_kinds(runs, heads) if by_heads else np.full(len(runs), NO_HEAD)
    behind_stand_ins = glued(text_column(list(STAND_INS.values())).take(kinds), parts.field("tail"))
    template_texts, template_ids = distinct(pc.if_else(kinds == NO_HEAD, runs, behind_stand_ins))
    templates = list(map(scanner.scan, cells(template_texts)))

    # Where a tail reaches into its head, as in кот.рф, the run is scanned whole.
    keeps_its_stand_in = np.array([template.spans[0].text in STAND_INS.values() for template in templates], bool)
    is_scanned_whole = (kinds != NO_HEAD) & ~keeps_its_stand_in[template_ids]
    kinds[is_scanned_whole] = NO_HEAD
    template_ids = template_ids.copy()
    template_ids[is_scanned_whole] = len(templates) + np.arange(is_scanned_whole.sum())
    templates += map(scanner.scan, cells(runs.filter(is_scanned_whole)))
    return Runs(lengths, run_ids, template_ids[run_ids], heads, kinds, templates)


def _head_kinds(runs: Column, heads: Column) -> Ints:
    kinds = np.full(len(runs), WORD)
    kinds[as_mask(pc.starts_with(heads, "@"))] = MENTION
    kinds[as_mask(pc.starts_with(heads, "http"))] = LINK
    kinds[~matches(runs, _HAS_A_HEAD) | matches(runs, _FALSE_HEAD)] = NO_HEAD
    return kinds


def with_resolved_brackets(runs: Runs) -> Runs:
    """Decides which brackets are cues. Each run that has any gets a further template, in which they are resolved."""
    templates = list(runs.templates)
    kinds = [{span.kind for span in template.spans} for template in templates]
    opens = np.array(["opening" in its_kinds for its_kinds in kinds], bool)
    closes = np.array(["closing" in its_kinds for its_kinds in kinds], bool)
    may_number = np.zeros(len(templates), bool)

    # Most brackets mean the same wherever they stand.
    resolved_ids = np.arange(len(templates))
    for index in np.flatnonzero(opens | closes).tolist():
        may_number[index] = may_number_a_list(templates[index].spans)
        resolved_ids[index] = len(templates)
        templates += _resolved([templates[index]], [0])
    template_ids = resolved_ids[runs.template_ids]

    offsets = offsets_of(runs.lengths)
    has_brackets = (opens | closes)[runs.template_ids]
    for text in np.flatnonzero(_need_pairing(runs, opens, closes, may_number)).tolist():
        start, end = offsets[text : text + 2].tolist()
        bracketed = has_brackets[start:end].nonzero()[0]
        its_runs = [templates[index] for index in runs.template_ids[start:end].tolist()]
        template_ids[start + bracketed] = range(len(templates), len(templates) + len(bracketed))
        templates += _resolved(its_runs, bracketed.tolist())
    return replace(runs, template_ids=template_ids, templates=templates)


def _need_pairing(runs: Runs, opens: Mask, closes: Mask, may_number: Mask) -> Mask:
    """Marks the texts in which a bracket may close that of another run, or number a list. The masks are by template."""
    rows = rows_of(runs.lengths)

    def runs_that(is_marked: Mask) -> Ints:
        return np.bincount(rows[is_marked[runs.template_ids]], minlength=len(runs.lengths))

    may_pair = (runs_that(opens) > 0) & (runs_that(closes) > 0) & (runs_that(opens | closes) > 1)
    return np.asarray(may_pair | (runs_that(may_number) > 0))


def _resolved(runs: list[Run], bracketed: list[int]) -> list[Run]:
    """The runs of a text that have brackets, with those resolved."""
    resolved = resolve_brackets([run.spans for run in runs], bracketed)
    return [
        Run(
            tuple([resolved.get((index, position), span) for position, span in enumerate(runs[index].spans)]),
            runs[index].clean,
        )
        for index in bracketed
    ]
