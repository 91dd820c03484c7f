"""Which column of a table holds which field of a post."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from corpus.options import ReadOptions
from corpus.readers.labels import given_meanings
from corpus.readers.maps import Format
from corpus.readers.platforms import youtube_takeout
from corpus.readers.platforms.known import platform_table
from corpus.readers.records import Contents, ParseJob
from corpus.readers.tables import keyed, label_studio, toloka
from corpus.scheme import NEGATIVE, POSITIVE, UNKNOWN

Cells = Sequence[object]

SAMPLE_ROWS = 200  # enough to tell what a column holds
ANNOTATION_TOOLS = (label_studio.FORMAT, toloka.FORMAT)


@dataclass(frozen=True)
class Layout:
    format: str
    fields: Mapping[str, int]
    width: int
    header: tuple[str, ...] = ()
    first_row: int = 0  # how many rows stand above the data
    meanings: Mapping[str, str] | None = None
    day_first: bool | None = None
    id_may_be_row_number: bool = False
    is_nested: bool = False  # flattened JSON
    options: ReadOptions = field(default_factory=ReadOptions)
    platform: str = UNKNOWN
    platform_column: int | None = None  # it overrules `platform` row by row

    def name(self, column: int) -> str:
        return self._names[column] if self.header else f"column {column + 1}"

    @cached_property
    def _names(self) -> list[str]:
        """A name that comes again is numbered: Mark, Mark (2)."""
        seen: Counter[str] = Counter()
        names = []
        for name in self.header:
            seen[name] += 1
            names.append(f"{name} ({seen[name]})" if name and seen[name] > 1 else name)
        return names

    @cached_property
    def known_format(self) -> Format | None:
        """The platform's format, if the table is its records, flattened."""
        return None if self.format in ANNOTATION_TOOLS else platform_table(self.header)

    @property
    def tool_columns(self) -> set[int]:
        """The columns in which an annotation tool keeps its own books."""
        if self.format == label_studio.FORMAT:
            return label_studio.own_columns(self.header)
        return toloka.own_columns(self.header) if self.format == toloka.FORMAT else set()

    @property
    def left(self) -> list[int]:
        """The columns that go to `extra`. pandas' index does not."""
        unused = sorted(set(range(self.width)) - set(self.fields.values()))
        is_table = self.format not in ("RuTweetCorp", "SentiRuEval")
        return [column for column in unused if is_table and not re.fullmatch(r"|Unnamed: \d+", self.name(column))]

    def like(self, sampled: "Layout | None", meanings: Mapping[str, str], day_first: bool | None) -> "Layout":
        """Records of JSON differ in their keys, but a key means what it did in the first ones."""
        if sampled is None:
            return replace(self, meanings=meanings, day_first=day_first)
        places = {name: place for place, name in enumerate(self.header)}
        settled = {
            one: places[name] for one, column in sampled.fields.items() if (name := sampled.name(column)) in places
        }
        spare = {one: column for one, column in self.fields.items() if column not in settled.values()}
        spare = {
            one: column
            for one, column in spare.items()
            if one in sampled.fields or self.name(column) not in sampled.header
        }
        is_keyed = sampled.format == keyed.FORMAT and "text" not in spare
        format = keyed.FORMAT if is_keyed else self.format
        return replace(self, format=format, fields=spare | settled, meanings=meanings, day_first=day_first)


def described(format: str, parcels: Iterator[ParseJob], layout: Layout) -> Contents:
    if layout.known_format:
        return Contents(layout.known_format.name, parcels)
    if layout.format in (*ANNOTATION_TOOLS, youtube_takeout.FORMAT):
        format = layout.format
    taken = {name: layout.name(column) for name, column in sorted(layout.fields.items(), key=lambda pair: pair[1])}
    is_fixed = layout.format == "RuTweetCorp"
    return Contents(format, parcels, {} if is_fixed else taken, list(map(layout.name, layout.left)))


_RUTWEETCORP_COLUMNS = (
    "tweet_id created_at author text label replies retweets favourites statuses followers friends listed"
)
# The raw collection marks unlabelled rows with 2, and the column defaults to 0.
RUTWEETCORP_LABELS = {"1": POSITIVE, "-1": NEGATIVE, "0": "", "2": ""}


def rutweetcorp_layout(options: ReadOptions, shift: int = 0) -> Layout:
    fields = {name: index for index, name in enumerate(_RUTWEETCORP_COLUMNS.split(), shift)}
    meanings = RUTWEETCORP_LABELS | given_meanings(options.label_map)
    return Layout("RuTweetCorp", fields, 12 + shift, meanings=meanings, platform="x")


def filled_cells(row: Cells) -> list[object]:
    return [cell for cell in row if cell not in ("", None, [])]
