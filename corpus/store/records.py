"""What the store hands out. Worker processes import this, so it needs no SQLAlchemy."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from corpus.classes import Classes, classes_in, in_coding_order
from corpus.text.cues import CueTable, default_cues

if TYPE_CHECKING:
    from numpy.typing import NDArray

BATCH = 4000  # tweets in a query, a worker's task and a transaction
MIN_COUNT = 2  # of stored terms: three quarters of all bigrams occur once, and say nothing of a class
LATEST = ".latest"  # after a line's name, it stands for the last version
ERASED = "erased"  # the reason for which a forgotten tweet is withdrawn

OPEN_QUERY = "an open query or transaction still holds their old bytes. When it has ended, run: corpus db prune"

Row = Any  # a tuple whose cells have names too
PackedTweets = dict[str, bytes | str]  # each column as a JSON array: see `Tweets.packed`
Columns = Mapping[str, Any]  # many rows, as each named column's cells: a sequence, or an array of Arrow or NumPy


@dataclass(frozen=True)
class Snapshot:
    id: int
    name: str
    content_hash: str
    recipe: dict[str, Any]
    created_at: str
    tweets: int
    tagger: int
    filter_pass: int

    @property
    def classes(self) -> Classes:
        """In the order that numbers them."""
        return classes_of_recipe(self.recipe)

    @property
    def line(self) -> str:
        """The name of the snapshot that updates have led from to this one, or else its own."""
        return str(self.recipe.get("line", self.name))

    @property
    def version(self) -> int:
        return int(self.recipe.get("version", 1))


@dataclass(frozen=True)
class LineState:
    """What one update leaves for the next."""

    last_version: int = 1  # even if it has been dropped
    waiting_sources: Sequence[int] = ()  # read for the line, and in no version yet
    unfinished_since: int | None = None  # the version that an interrupted update began with
    checked_inputs: str | None = None  # a hash of all that the last filter pass depended on
    checked_hash: str | None = None  # the content hash that it gave


def classes_of_recipe(recipe: dict[str, Any]) -> Classes:
    """The classes of a snapshot's or a filter pass's labellers."""
    return in_coding_order(classes_in(recipe["labellers"][0]["settings"]))


def functions_of_recipe(recipe: dict[str, Any]) -> dict[str, str]:
    """The version of each filter rule of the user's own, by name, in the order in which they applied."""
    return {rule["name"]: rule["version"] for rule in recipe["filters"].get("functions", ())}


@dataclass(frozen=True)
class Labeller:
    name: str
    kind: str
    settings: dict[str, Any]
    labelled_through: int
    origin: str

    @property
    def classes(self) -> Classes:
        return classes_in(self.settings)

    @property
    def cues(self) -> CueTable:
        """Its own cue table, or the built-in one."""
        if "cues" not in self.settings:
            return default_cues()
        return CueTable(self.settings["cues"], tuple(self.settings["extra_cues"]))

    @property
    def news_accounts(self) -> list[str]:
        return list(self.settings.get("news_accounts", []))


def now() -> str:
    """The time in UTC, as the database stores it."""
    return f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}"


def in_batches(ids: "Sequence[int] | NDArray[Any]", size: int = BATCH) -> Iterator[list[int]]:
    """Cuts ids into lists of Python's integers."""
    for start in range(0, len(ids), size):
        part = ids[start : start + size]
        yield list(map(int, part)) if isinstance(part, Sequence) else part.tolist()


def by_column(names: str, rows: Sequence[Sequence[Any]]) -> dict[str, Sequence[Any]]:
    """Turns rows into columns, whose `names` are separated by spaces."""
    return dict(zip(names.split(), zip(*rows, strict=True), strict=False))


@dataclass(frozen=True)
class KeptModel:
    """A model is known by its content. `experiment` holds its scores, unless it was loaded from a file."""

    name: str
    content_hash: str
    experiment: int | None
    created_at: str


class Stage(StrEnum):
    """How far a vocabulary's polarities have come."""

    UNSUPPORTED = "unsupported"  # too few tweets of a side, so there are none
    COUNTED = "counted"  # they have yet to borrow from words that are used alike
    BORROWED = "borrowed"
    ALONE = "alone"  # there is too little text for vectors


@dataclass(frozen=True)
class Window:
    """Some of a query's rows. `order` names a column, after a minus if it is to descend."""

    order: str = ""
    offset: int = 0
    limit: int | None = None


def model_hash(description: str, arrays: bytes, encoder: bytes) -> str:
    content = hashlib.sha256(description.encode() + arrays)
    content.update(encoder)
    return content.hexdigest()
