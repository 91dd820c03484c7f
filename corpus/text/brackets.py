"""Tells the bare brackets that carry Russian sentiment from parentheses and list markers."""

from collections.abc import Sequence

from corpus.text.spans import Span

_LIST_LETTERS = frozenset("абвгдежabcdefАБВГДЕABC")
_ENCLOSED = frozenset({"word", "number", "hashtag", "mention", "url", "personal", "punctuation", "symbol"})

Position = tuple[int, int]  # the index of a run in its text, and of a span in that run


def resolve_brackets(runs: Sequence[Sequence[Span]], bracketed: Sequence[int]) -> dict[Position, Span]:
    """Decides which brackets are cues, by pairing them. Returns the final span for each.

    `bracketed` are the indexes of the runs that hold any.
    """
    resolved: dict[Position, Span] = {}
    unclosed: list[Position] = []
    for run_index in bracketed:
        run = runs[run_index]
        for index, span in enumerate(run):
            position = (run_index, index)
            if span.kind == "opening":
                resolved[position] = _opening(run, index)
                if len(span.text) == 1 or not resolved[position].cue:
                    unclosed += [position] * span.text.count("(")
            elif span.kind == "closing":
                unmatched = span.text.count(")")
                while unmatched and unclosed:
                    opened = unclosed.pop()
                    resolved[opened] = Span("bracket", resolved[opened].text)
                    unmatched -= 1
                if unmatched == 1 and _is_list_marker(runs, run_index, index):
                    unmatched = 0
                resolved[position] = _closing(span.text, unmatched)
    return resolved


def may_number_a_list(run: Sequence[Span]) -> bool:
    """Whether a run may hold a marker like `1)`. Only then do its brackets depend on runs that have none."""
    return any(span.text.isdigit() or span.text in _LIST_LETTERS for span in run)


def _opening(run: Sequence[Span], index: int) -> Span:
    """The span for opening brackets, unless a later bracket closes them."""
    text = run[index].text
    leads_text = index == 0 and len(run) > 1 and run[1].kind in _ENCLOSED and run[1].text[0] not in ".!?,…\\"
    if leads_text and len(text) <= 2:  # "смотрите (подробности ниже…": cut before it closed
        return Span("bracket", text)
    return Span("cue", text, "(" if len(text) == 1 else "((")


def _closing(text: str, unmatched: int) -> Span:
    """The span for closing brackets, of which `unmatched` close nothing."""
    if not unmatched:
        return Span("bracket", text)
    if text.endswith(":"):
        return Span("cue", text, "):")
    return Span("cue", text, ")" if unmatched == 1 and "0" not in text else "))")


def _is_list_marker(runs: Sequence[Sequence[Span]], run_index: int, index: int) -> bool:
    """Whether a closing bracket numbers a list: `1) спать` does, and `мне уже 18)` is a smile."""
    run = runs[run_index]
    if index == 0 or run[index].text != ")" or (index == len(run) - 1 and run_index == len(runs) - 1):
        return False
    if index > 1 and run[index - 2].text not in (":", ";", ",", "."):
        return False
    marker = run[index - 1].text
    if marker.isdigit():
        opens_sentence = run_index == 0 or runs[run_index - 1][-1].kind in ("punctuation", "mention")
        return len(marker) == 1 or (len(marker) == 2 and opens_sentence)
    return marker in _LIST_LETTERS
