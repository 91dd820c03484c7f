"""The plot of polarity against frequency. It is drawn by a template, since each of its words is a link."""

import math
from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from corpus.pages.figures import COLOURS, SIGNATURE
from corpus.pages.templating import render

MOST_POINTS = 1500

_WIDTH = 1100
_HEIGHT = 560
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, _WIDTH - 110, 16, _HEIGHT - 46
_LETTER_WIDTH = 7.2
_LINE_HEIGHT = 13
_MOST_NAMED = 170


class _Point(NamedTuple):
    term: str
    polarity: float
    tweets: int
    x: float
    y: float
    colour: str
    address: str | None

    def name_overlaps(self, other: "_Point") -> bool:
        left, right = sorted((self, other), key=lambda point: point.x)
        return abs(self.y - other.y) < _LINE_HEIGHT and right.x < left.x + (len(left.term) + 2) * _LETTER_WIDTH


def polarity_map(terms: pd.DataFrame, address_of: Callable[[str, str], str | None]) -> str:
    """The first terms get their names written first. `address_of` takes a term and its label."""
    tweets = terms["a"] + terms["c"]
    fewest = tweets.min() / 1.15
    most = tweets.max() * 1.15
    lowest = min(terms["polarity"].min(), 0) - 0.1
    highest = max(terms["polarity"].max(), 0) + 0.1

    def x_of(count: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * math.log(count / fewest) / math.log(most / fewest), 1)

    def y_of(polarity: float) -> float:
        return round(float(_BOTTOM - (_BOTTOM - _TOP) * (polarity - lowest) / (highest - lowest)), 1)

    points = [
        _Point(term, polarity, count, x_of(count), y_of(polarity), COLOURS[label], address_of(term, label))
        for term, label, polarity, count in zip(terms["term"], terms["label"], terms["polarity"], tweets, strict=True)
    ]
    counts = [step * 10**power for power in range(9) for step in (1, 2, 5)]
    halves = [half / 2 for half in range(math.ceil(2 * lowest), math.floor(2 * highest) + 1)]
    named = _with_room_for_names(points)
    plot = render(
        "polarity_map",
        width=_WIDTH,
        height=_HEIGHT,
        left=_LEFT,
        bottom=_BOTTOM,
        top=_TOP,
        x_ticks={f"{count:,}": x_of(count) for count in counts if fewest <= count <= most},
        y_ticks={f"{half:+g}" if half else "0": y_of(half) for half in halves},
        dots=[point for point in points if point not in named],
        named=named,
    )
    return f"{plot}\n{SIGNATURE}\n"


def _with_room_for_names(points: list[_Point]) -> list[_Point]:
    named: list[_Point] = []
    for point in points:
        if len(named) < _MOST_NAMED and not any(map(point.name_overlaps, named)):
            named.append(point)
    return named
