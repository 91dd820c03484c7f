"""The rules for one text at a time, stated plainly, which the work in columns must agree with.

They share with the product the scanning of a whole run, and the pairing of brackets in a whole text.
"""

import re
import struct
from itertools import pairwise
from zlib import crc32

from corpus.russian.languages import is_other_language
from corpus.text.brackets import resolve_brackets
from corpus.text.folding import fold
from corpus.text.markup import prepared, without_wrapping
from corpus.text.personal import hide_personal_numbers, without_personal_numbers
from corpus.text.runs import SCANNER_VERSION, RunScanner
from corpus.text.truncation import looks_cut


class PlainScanner:
    def __init__(self, extra_cues=(), version=SCANNER_VERSION):
        self.version = version
        self.scan_run = RunScanner(extra_cues, version).scan

    def runs(self, text):
        """Each run's spans as they were scanned, its spans with the brackets resolved, and its clean text."""
        runs = [self.scan_run(run) for run in prepared(text, self.version)[0].split()]
        resolved = resolve_brackets([run.spans for run in runs], range(len(runs)))
        return [
            (run.spans, [resolved.get((index, place), span) for place, span in enumerate(run.spans)], run.clean)
            for index, run in enumerate(runs)
        ]

    def spans(self, text):
        return [span for _, spans, _ in self.runs(text) for span in spans]

    def cues(self, text):
        pairs = [pair for before, after, _ in self.runs(text) for pair in zip(before, after, strict=True)]
        return [after for before, after in pairs if before.cue] + [
            after for before, after in pairs if after.cue and not before.cue
        ]

    def clean(self, text):
        restores_stops = self.version > 1 and re.search(r"[^.!?…\s]\s+[А-ЯЁA-Z]", text)
        parts = []
        has_ended = False
        for _, spans, clean in self.runs(text):
            if clean:
                if restores_stops and has_ended and clean[0].isupper() and parts and parts[-1][-1].isalnum():
                    parts[-1] += "."
                parts.append(clean)
                has_ended = False
            has_ended = has_ended or bool(spans[-1].cue)
        joined = " ".join(parts)
        if prepared(text, self.version)[1]:
            joined = without_personal_numbers(joined)
        return re.sub(r" (?=[,.!?…]+(?: |$))", "", joined).lstrip(" ,.!?…").rstrip(" ,:;-–—/")

    def marked(self, text):
        """The text with a tab for each link and number, and a new line for each mention."""
        marks = {"mention": "\n", "url": "\t", "personal": "\t"}
        runs = map(self.scan_run, hide_personal_numbers(without_wrapping(text, SCANNER_VERSION)).split())
        return " ".join("".join(marks.get(span.kind, span.text) for span in run.spans) for run in runs)


def label(cues, polarities):
    polar = {cue.text: polarities[cue.cue] for cue in cues if polarities.get(cue.cue, "none") != "none"}
    signs = set(polar.values())
    return "mixed" if len(signs) > 1 else "".join(signs), " ".join(polar)


def entities(spans, links):
    addresses = (links or "").split()
    addresses += [span.text for span in spans if span.kind == "url" and not (links and "t.co/" in span.text)]
    found = {
        (span.kind[0], fold(span.text[1:500]), None)
        for span in spans
        if span.kind in ("hashtag", "mention") and not span.text.endswith("…")
    }
    for address in addresses:
        host = re.match(r"(?i)(?:[a-z]+://)?(?:[^/@]*@)?(?:www\.)?([\w-]+(?:\.[\w-]+)+)(?=[/:?#]|$)", address)
        is_email = "@" in address and "/" not in address
        if host and not is_email and not address.endswith("…"):
            found.add(("l", address[:500], host[1].lower()))
    return found


def word_pairs(clean_text):
    def packed(words):
        checksums = sorted({crc32((first + second).encode()) for first, second in pairwise(words)})
        return struct.pack(f"={len(checksums)}I", *checksums)

    words = re.findall(r"\w+", clean_text.casefold().replace("ё", "е"))
    others = [word for word in words if not re.fullmatch("[0-9]+", word)]
    return packed(words), packed(others) if others != words else b""


def dropping_rules(text, clean_text, lang, min_length, min_cyrillic):
    letters = re.findall(r"[^\W\d_]", clean_text)
    cyrillic = [letter for letter in letters if "\u0400" <= letter <= "\u052f"]
    return {
        "too_short": len(text) < min_length,
        "undecodable": "\ufffd" in text,
        "non_cyrillic": len(cyrillic) < min_cyrillic * max(len(letters), 1),
        "other_language": is_other_language(clean_text, lang),
        "truncated": looks_cut(text),
        "few_words": len(re.findall(r"[^\W\d_]{2,}", clean_text)) < min(min_length // 13, 3),
    }
