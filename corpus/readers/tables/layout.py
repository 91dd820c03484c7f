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
from corpus.readers.platforms.known import format_of_table
from corpus.readers.records import Contents, ParseJob
from corpus.readers.tables import keyed, label_studio, toloka
from corpus.scheme import NEGATIVE, POSITIVE, UNKNOWN

Cells = Sequence[object]

SAMPLE_ROWS = 200  # enough to tell what a column holds
ANNOTATION_TOOLS = (label_studio.FORMAT, toloka.FORMAT)
FIXED_FORMATS = ("RuTweetCorp", "SentiRuEval")  # their columns are known, and their dates are taken as they stand


@dataclass(frozen=True)
class Layout:
    """How a table is read. `fields` gives each field's column, and `meanings` the labels of a column's values."""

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
        """The header, in which a name that comes again is numbered: Mark, Mark (2)."""
        seen: Counter[str] = Counter()
        names = []
        for name in self.header:
            seen[name] += 1
            names.append(f"{name} ({seen[name]})" if name and seen[name] > 1 else name)
        return names

    @cached_property
    def known_format(self) -> Format | None:
        """The platform's format, if the table is its records, flattened."""
        return None if self.format in ANNOTATION_TOOLS else format_of_table(self.header)

    @property
    def tool_columns(self) -> set[int]:
        """The columns that describe an annotation tool's work, not the post."""
        if self.format == label_studio.FORMAT:
            return label_studio.own_columns(self.header)
        if self.format == toloka.FORMAT:
            return toloka.own_columns(self.header)
        return set()

    @property
    def extra_columns(self) -> list[int]:
        """The columns that go to `extra`. pandas' index does not."""
        if self.format in FIXED_FORMATS:
            return []
        unused = sorted(set(range(self.width)) - set(self.fields.values()))
        return [column for column in unused if not re.fullmatch(r"|Unnamed: \d+", self.name(column))]

    def consistent_with(self, sampled: "Layout") -> "Layout":
        """Gives each key the field that it had in the file's first records, since JSON records differ in their keys."""
        columns = {name: column for column, name in enumerate(self.header)}
        inherited = {
            field_name: columns[sampled.name(column)]
            for field_name, column in sampled.fields.items()
            if sampled.name(column) in columns
        }
        others = {}
        for field_name, column in self.fields.items():
            was_turned_down = field_name not in sampled.fields and self.name(column) in sampled.header
            if column not in inherited.values() and not was_turned_down:
                others[field_name] = column
        is_keyed = sampled.format == keyed.FORMAT and "text" not in others
        return replace(self, format=keyed.FORMAT if is_keyed else self.format, fields=others | inherited)


def table_contents(format: str, jobs: Iterator[ParseJob], layout: Layout) -> Contents:
    """Puts a table's jobs together with what the user is told of it: its format, and the columns taken and left."""
    if layout.known_format:
        return Contents(layout.known_format.name, jobs)
    if layout.format in FIXED_FORMATS:
        return Contents(format, jobs)
    if layout.format in (*ANNOTATION_TOOLS, youtube_takeout.FORMAT):
        format = layout.format
    taken = {name: layout.name(column) for name, column in sorted(layout.fields.items(), key=lambda pair: pair[1])}
    return Contents(format, jobs, taken, list(map(layout.name, layout.extra_columns)))


_RUTWEETCORP_COLUMNS = (
    "tweet_id created_at author text label replies retweets favourites statuses followers friends listed"
)
# The raw collection marks unlabelled rows with 2, and the column defaults to 0.
RUTWEETCORP_LABELS = {"1": POSITIVE, "-1": NEGATIVE, "0": "", "2": ""}


def rutweetcorp_layout(options: ReadOptions, shift: int = 0) -> Layout:
    fields = {name: index for index, name in enumerate(_RUTWEETCORP_COLUMNS.split(), shift)}
    meanings = RUTWEETCORP_LABELS | given_meanings(options)
    return Layout("RuTweetCorp", fields, 12 + shift, meanings=meanings, platform="x")


def filled_cells(row: Cells) -> list[object]:
    return [cell for cell in row if cell not in ("", None, [])]
