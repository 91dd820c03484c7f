"""Plots fit for a paper: SVG, in colours that survive colour blindness and hatching that survives print."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from corpus.classes import is_sentiment
from corpus.scheme import NO_DATE

SIGNATURE = "<!-- Drawn by senticorpus. -->"
COLOURS = {"positive": "#0072b2", "negative": "#d55e00", "neutral": "#999999", "emotional": "#009e73"}
OWN_COLOURS = [colormaps[name](number) for name in ("tab10", "tab20b") for number in range(colormaps[name].N)]
_STYLE: Any = {
    "svg.hashsalt": "senticorpus",  # the same bytes on every run
    "text.parse_math": False,  # a $ in a name is a $
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "font.size": 9,
    "hatch.linewidth": 0.5,
}
_MOST_TICKS = 12
_LARGEST_ANNOTATED = 12
_one_at_a_time = Lock()


@contextmanager
def drawing() -> Iterator[None]:
    """Sets our style for one thread at a time, since matplotlib's settings are global."""
    with _one_at_a_time, rc_context(_STYLE):
        yield


def _axes(height: float = 3.0) -> Axes:
    return Figure(figsize=(7, height), layout="constrained").subplots()


def figure_of(axes: Axes) -> Figure:
    figure = axes.get_figure(root=True)
    assert figure is not None
    return figure


def svg_of(axes: Axes) -> str:
    text = io.StringIO()
    figure_of(axes).savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return f"{text.getvalue()}{SIGNATURE}\n"


def _months_to_scale(months: list[str]) -> tuple[list[str], list[int]]:
    """Every month from the first to the last, then a gap and the place of undated tweets; and where the ticks go."""
    dated = [month for month in months if month[0].isdigit()]
    span = list(pd.period_range(dated[0], dated[-1], freq="M").astype(str)) if dated else []
    step = math.ceil(len(span) / _MOST_TICKS) or 1
    ticks = list(range(0, len(span), step))
    if len(dated) < len(months):
        span += [""] * step + [NO_DATE]
        ticks.append(len(span) - 1)
    return span, ticks


def _stack_classes(axes: Axes, heights: pd.DataFrame, ticks: list[int]) -> None:
    below = np.zeros(len(heights))
    for number, label in enumerate(heights.columns):
        colour = COLOURS[label] if is_sentiment(list(heights.columns)) else OWN_COLOURS[number]
        drawn = np.flatnonzero(heights[label])
        axes.bar(drawn, heights[label].to_numpy()[drawn], bottom=below[drawn], label=label, color=colour)
        below = below + heights[label].to_numpy()
    axes.set_xticks(ticks, heights.index[ticks], rotation=30, ha="right")
    axes.set(xlim=(-1, len(heights)), ylim=(0, below.max() * 1.05))
    axes.legend(ncols=5, loc="lower center", bbox_to_anchor=(0.5, 1))


@drawing()
def classes_over_time(months: pd.DataFrame) -> str:
    """Stacks the classes by month. Empty months keep their place, and tweets without a date stand apart at the end."""
    counts = months.set_index("month")
    span, ticks = _months_to_scale(list(counts.index))
    counts = counts.drop(columns="all").reindex(span, fill_value=0)
    axes = _axes()
    _stack_classes(axes, counts, ticks)
    axes.set(ylabel="tweets")
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return svg_of(axes)


@drawing()
def growth(curve: pd.DataFrame) -> str:
    axes = _axes()
    axes.plot([0, *curve["tweets"]], [0, *curve["unique_lemmas"]], color="black", marker="o", markersize=3)
    axes.set(xlabel="tweets", ylabel="unique lemmas", xlim=(0, None), ylim=(0, None))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True))
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return svg_of(axes)


@drawing()
def parts_of_speech(shares: pd.DataFrame) -> str:
    axes = _axes()
    positions = np.arange(len(shares))
    for side, shift, hatch in zip(shares.columns[1:3], (-0.2, 0.2), ("", "////"), strict=True):
        axes.bar(
            positions + shift,
            shares[f"{side}_share"],
            0.4,
            label=side,
            color=COLOURS[side],
            hatch=hatch,
            edgecolor="white",
        )
    axes.set_xticks(positions, shares["tag"], rotation=30, ha="right")
    axes.set(ylabel="share of words")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend()
    return svg_of(axes)


@drawing()
def heat_map(matrix: pd.DataFrame, limits: tuple[float, float]) -> str:
    axes = _axes(min(1.6 + 0.35 * len(matrix), 6.5))
    values = matrix.to_numpy(float)
    # A mesh rather than an image, so that the SVG stays sharp at any size.
    mesh = axes.pcolormesh(
        np.ma.masked_invalid(values), cmap="viridis", vmin=limits[0], vmax=limits[1], edgecolor="white"
    )
    axes.figure.colorbar(mesh, label="macro-F1")
    axes.set_xticks(np.arange(matrix.shape[1]) + 0.5, matrix.columns, rotation=30, ha="right")
    axes.set_yticks(np.arange(matrix.shape[0]) + 0.5, matrix.index)
    axes.set(xlabel="tested on", ylabel="trained on", ylim=(len(matrix), 0))
    if matrix.shape[1] <= _LARGEST_ANNOTATED:
        for (row, column), value in np.ndenumerate(values):
            if not np.isnan(value):
                colour = "black" if value > sum(limits) / 2 else "white"
                axes.text(column + 0.5, row + 0.5, f"{value:.2f}", ha="center", va="center", color=colour)
    return svg_of(axes)


@drawing()
def decay(static: pd.DataFrame, updated: pd.DataFrame) -> str:
    """Draws a fixed model against an updated one, as the 2018 paper's Figure 2 does."""
    axes = _axes()
    periods = list(static.columns)
    kept_up = [static.to_numpy()[0, 0], *np.diagonal(updated.to_numpy(), 1)]
    axes.plot(periods, kept_up, color="black", marker="o", label="updated with each period")
    axes.plot(periods, static.iloc[0], color="black", marker="s", linestyle="--", label=f"trained on {periods[0]} only")
    axes.xaxis.set_major_locator(MaxNLocator(_MOST_TICKS, integer=True))
    axes.set(xlabel="tested on", ylabel="macro-F1")
    axes.legend()
    return svg_of(axes)


@drawing()
def trend(months: pd.DataFrame) -> str:
    """Stacks the classes of a term's tweets, as shares of each month's tweets."""
    counts = months.set_index("period")
    span, ticks = _months_to_scale(list(counts.index))
    shares = (
        counts.drop(columns=["tweets", "with_term", "share"]).div(counts["tweets"], axis=0).reindex(span, fill_value=0)
    )
    axes = _axes(2.6)
    _stack_classes(axes, shares.loc[:, shares.any()], ticks)
    axes.set(ylabel="share of the month's tweets")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return svg_of(axes)
