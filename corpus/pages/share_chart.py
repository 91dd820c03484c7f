"""Shares as lines with their bands: a panel for each class, and a line for each group of the second kind."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from corpus.errors import CorpusError
from corpus.options import FilePath
from corpus.pages.figures import COLOURS, OWN_COLOURS, SIGNATURE, drawing, figure_of, svg_of
from corpus.scheme import NO_DATE
from corpus.shares.groups import PERIODS
from corpus.shares.table import UNLABELLED

Address = Callable[[str, str], str]  # of a group and a class

_FREQUENCIES = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_MOST_LINES = 10
_MOST_TICKS = 12
_SVG = "http://www.w3.org/2000/svg"


def save_chart(table: pd.DataFrame, kinds: Sequence[str], file: FilePath) -> None:
    """Writes SVG, PNG or PDF. It replaces an earlier chart, and no other file."""
    path = Path(file)
    if path.suffix.lower() not in (".svg", ".png", ".pdf"):
        raise CorpusError(f"{path}: end a chart's name in .svg, .png or .pdf")
    if path.exists() and SIGNATURE.encode() not in path.read_bytes():
        raise CorpusError(f"{path} exists and is not a chart of ours. Name another file.")
    with drawing():
        axes = _draw(table, kinds, None)
        if path.suffix.lower() == ".svg":
            path.write_text(svg_of(axes), encoding="utf-8")
        else:
            figure_of(axes).savefig(path, dpi=200, metadata={"Author": SIGNATURE})


def linked_chart(table: pd.DataFrame, kinds: Sequence[str], address: Address) -> str:
    """SVG in which each point is a link. Its styles become attributes, since the pages allow no inline style."""
    with drawing():
        root = ElementTree.fromstring(svg_of(_draw(table, kinds, address)))
    for element in root.iter():
        element.tag = element.tag.removeprefix(f"{{{_SVG}}}")
        element[:] = [child for child in element if not child.tag.endswith("}style")]
        styles = (part.partition(":") for part in element.attrib.pop("style", "").split(";") if part.strip())
        element.attrib = {name.rpartition("}")[2]: value for name, value in element.items() if name != "target"}
        element.attrib |= {name.strip(): value.strip() for name, _, value in styles}
    root.set("xmlns", _SVG)
    return ElementTree.tostring(root, encoding="unicode")


def _draw(table: pd.DataFrame, kinds: Sequence[str], address: Address | None) -> Axes:
    table = table[table["label"] != UNLABELLED]
    period = next((kind for kind in kinds if kind in PERIODS), None)
    columns = ["group", "subgroup"][: max(len(kinds), 1)]
    along = columns.pop(kinds.index(period) if period else 0)
    places = _places(list(table[along].unique()), period)
    table = table.assign(
        x=table[along].map(places),
        line=table[columns[0]] if columns else "",
        name=table["group"] + " / " + table["subgroup"] if columns else table["group"],
        is_in_time=(table[along] != NO_DATE) & bool(period),
    )
    labels = list(table["label"].unique())
    lines = table.groupby("line")["tweets"].sum().nlargest(_MOST_LINES).index
    figure = Figure(figsize=(9, 0.9 + 1.6 * len(labels)), layout="constrained")
    panels = figure.subplots(len(labels), sharex=True, squeeze=False)[:, 0]
    for axes, label in zip(panels, labels, strict=True):
        for line, colour in zip(lines, OWN_COLOURS, strict=False):
            rows = table[(table["label"] == label) & (table["line"] == line)].sort_values("x")
            _draw_line(axes, rows, line, colour if columns else COLOURS.get(label, colour), address)
        axes.set(ylabel=label, ylim=(0, None))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    ticks = list(places)[::-1][:: math.ceil(len(places) / _MOST_TICKS) if period else 1]
    panels[-1].set_xticks([places[name] for name in ticks], [name[:24] for name in ticks], rotation=30, ha="right")
    is_corrected = table["share"].notna().any()
    figure.suptitle(
        "Corrected by people, with 95% intervals; dotted: as counted" if is_corrected else "As the labeller counts",
        size=9,
    )
    if columns:
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right upper")
    last: Axes = panels[-1]
    return last


def _places(names: list[str], period: str | None) -> dict[str, float]:
    """Time is to scale, and undated posts stand apart at its end."""
    if not period:
        return {name: index for index, name in enumerate(names)}
    places: dict[str, float] = {
        name: pd.Period(name, _FREQUENCIES[period]).ordinal for name in sorted(names) if name != NO_DATE
    }
    if NO_DATE in names:
        ordinals = list(places.values()) or [0]
        places[NO_DATE] = ordinals[-1] + max(1, (ordinals[-1] - ordinals[0]) / 10)
    return places


def _draw_line(axes: Axes, rows: pd.DataFrame, name: str, colour: object, address: Address | None) -> None:
    in_time = rows[rows["is_in_time"]]
    apart = rows[~rows["is_in_time"]]
    is_corrected = rows["share"].notna().any()
    axes.plot(in_time["x"], in_time["counted"], color=colour, linestyle=":" if is_corrected else "-", linewidth=1)
    axes.plot(in_time["x"], in_time["share"], color=colour)
    axes.fill_between(in_time["x"], in_time["low"], in_time["high"], color=colour, alpha=0.18, linewidth=0)
    axes.vlines(apart["x"], apart["low"], apart["high"], color=colour, alpha=0.4, linewidth=5)
    rows = rows.assign(y=rows["share"].fillna(rows["counted"])).dropna(subset="y")
    faces = [colour if is_solid else "white" for is_solid in rows["share"].notna() | (not is_corrected)]
    size = np.clip(900 / max(len(rows), 1), 6, 30)
    points = axes.scatter(rows["x"], rows["y"], size, facecolors=faces, edgecolors=colour, label=name[:24], zorder=3)  # type: ignore[arg-type]
    if address:
        points.set_urls(list(map(address, rows["name"], rows["label"])))
