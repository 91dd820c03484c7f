"""Tells the bare brackets that carry Russian sentiment from parentheses and list markers."""

from collections.abc import Sequence

from corpus.text.spans import Span

_LIST_LETTERS = frozenset("абвгдежabcdefАБВГДЕABC")
_ENCLOSED = frozenset({"word", "number", "hashtag", "mention", "url", "personal", "punctuation", "symbol"})

Place = tuple[int, int]


def settle_brackets(runs: Sequence[Sequence[Span]], bracketed: Sequence[int]) -> dict[Place, Span]:
    """The final span for each bracket, by the place of its run and its place in that run."""
    settled: dict[Place, Span] = {}
    unclosed: list[Place] = []
    for run_index in bracketed:
        for index, span in enumerate(run := runs[run_index]):
            place = (run_index, index)
            if span.kind == "opening":
                settled[place] = _opening(run, index)
                if len(span.text) == 1 or not settled[place].cue:
                    unclosed += [place] * span.text.count("(")
            elif span.kind == "closing":
                spare = span.text.count(")")
                while spare and unclosed:
                    opened = unclosed.pop()
                    settled[opened] = Span("bracket", settled[opened].text)
                    spare -= 1
                if spare == 1 and _is_list_marker(runs, run_index, index):
                    spare = 0
                settled[place] = _closing(span.text, spare)
    return settled


def may_number_a_list(run: Sequence[Span]) -> bool:
    """Only then do a run's brackets depend on neighbours that have none."""
    return any(span.text.isdigit() or span.text in _LIST_LETTERS for span in run)


def _opening(run: Sequence[Span], index: int) -> Span:
    text = run[index].text
    leads_text = index == 0 and len(run) > 1 and run[1].kind in _ENCLOSED and run[1].text[0] not in ".!?,…\\"
    if leads_text and len(text) <= 2:  # "смотрите (подробности ниже…": cut before it closed
        return Span("bracket", text)
    return Span("cue", text, "(" if len(text) == 1 else "((")


def _closing(text: str, spare: int) -> Span:
    if not spare:
        return Span("bracket", text)
    if text.endswith(":"):
        return Span("cue", text, "):")
    return Span("cue", text, ")" if spare == 1 and "0" not in text else "))")


def _is_list_marker(runs: Sequence[Sequence[Span]], run_index: int, index: int) -> bool:
    """`1) спать` is a marker; `мне уже 18)` is a smile."""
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
