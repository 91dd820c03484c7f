"""A format: a table from our fields to paths in a record, a test for it, and a function for its oddities."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from corpus.options import ReadOptions
from corpus.readers.fields import Parsers, extra_of, parsers_for, unreadable
from corpus.readers.lookalikes import field_by_name, unread_keys
from corpus.readers.paths import Json, at, getter
from corpus.readers.records import EMPTY_TEXT, Record, Reject, Skipped, Tweet, Unread
from corpus.readers.values import DAMAGED_ID, is_rounded_id

_IDENTIFYING = {
    "tweet_id": ("tweet_id", "post_id"),
    "author": ("author", "author_id", "account"),
    "created_at": ("created_at",),
}


@dataclass(frozen=True)
class Companions:
    """What the files beside this one say of its posts."""

    owner: Json | None = None  # an account archive names its author once
    long_texts: Mapping[str, list[str]] = field(default_factory=dict)  # and has its long posts apart, by minute
    includes: Mapping[str, Json] = field(default_factory=dict)  # API v2's users and posts, by kind and id


@dataclass(frozen=True)
class Conventions:
    """What holds for a whole file: the options, the meanings of its labels, and the order of its dates."""

    options: ReadOptions = field(default_factory=ReadOptions)
    meanings: Mapping[str, str] = field(default_factory=dict)
    day_first: bool | None = None
    companions: Companions = field(default_factory=Companions)
    _parsers: dict[str, Parsers] = field(default_factory=dict, init=False, compare=False)

    def parsers(self, platform: str) -> Parsers:
        if platform not in self._parsers:
            self._parsers[platform] = parsers_for(platform, self.meanings, self.day_first)
        return self._parsers[platform]

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out the parsers, which cannot be pickled. A worker makes its own."""
        return vars(self) | {"_parsers": {}}


Posts = Iterable[Json | Record]


@dataclass(frozen=True)
class Format:
    """One kind of JSON record, and how to read it.

    `fields` gives each of our fields its path in a post, or several as in `full_text | text`: see paths.py.
    `posts` gives the posts that a record holds, with what it has worked out under keys that begin with $. It may
    give notices and the like too.
    `extra` are the paths that are kept in `tweets.extra`.
    `known_keys` look like labels or lists of posts, but `posts` reads them or leaves them on purpose.
    `is_page` says that a record holds posts, and is none itself.
    """

    name: str
    recognises: Callable[[Json], object]
    fields: Mapping[str, str]
    posts: Callable[[Json, Conventions], Posts] = lambda record, conventions: [record]
    platform: str = "x"
    extra: Sequence[str] = ()
    known_keys: Sequence[str] = ()
    is_page: bool = False

    @cached_property
    def _keys_in_use(self) -> frozenset[str]:
        paths = [path for alternatives in self.fields.values() for path in alternatives.split(" | ")]
        return frozenset(["text", "$text", *self.known_keys, *(path for path in paths if "." not in path)])

    def unread(self, record: Json, options: ReadOptions) -> Iterator[Unread]:
        """Yields what the user has added to a record, and we do not read."""
        for unread in unread_keys(record, self._keys_in_use):
            label_key = "label" if record.get("label") is not None else "sentiment"
            if unread.name != label_key and unread.field not in options.columns and unread.name not in options.keep:
                yield unread

    def read(self, record: Json, line: int, conventions: Conventions) -> Iterator[Record]:
        """Yields a record's tweets, notices and rejects, with remarks on them."""
        paths = {"label": "label | sentiment", **self.fields, **conventions.options.columns}
        if self.is_page:
            yield from self.unread(record, conventions.options)
        for post in self.posts(record, conventions):
            if isinstance(post, dict):
                yield from self.unread(post, conventions.options)
                yield from self._tweet(post, line, paths, conventions)
            elif isinstance(post, Reject):
                yield Reject(line, post.reason, post.raw)  # `posts` does not know the line
            else:
                yield post

    def _stand_ins(self, post: Json, values: Json, options: ReadOptions) -> Iterator[Unread]:
        """Yields the keys that may hold the id, author or date that the format did not find where it belongs."""
        for wanted, spellings in _IDENTIFYING.items():
            if wanted in options.columns or any(map(values.get, spellings)):
                continue
            for key, value in post.items():
                is_spare = key not in self._keys_in_use and not key.startswith("$")
                if is_spare and value and isinstance(value, str | int) and field_by_name(key) == wanted:
                    yield Unread(key, wanted)

    def _tweet(self, post: Json, line: int, paths: Mapping[str, str], conventions: Conventions) -> Iterator[Record]:
        parsers = conventions.parsers(self.platform)
        values = {}
        text = at(post, paths["text"])
        if isinstance(text, list | dict):
            yield Reject.of(line, "the text is not a string", repr(post))
            return
        if not parsers["text"](text).strip():
            # A picture with no caption is an ordinary post, except on X, where it has a link for a text.
            yield Reject(line, EMPTY_TEXT) if self.platform == "x" else Skipped("no_text")
            return
        for name, path in paths.items():
            cell = getter(path)(post) if path else None
            if cell is not None:
                try:
                    values[name] = parsers[name](cell)
                except (ValueError, TypeError) as error:
                    yield unreadable(name, path.partition(" |")[0].lstrip("$"), error)
                if name == "tweet_id" and is_rounded_id(cell):
                    yield DAMAGED_ID
        yield from self._stand_ins(post, values, conventions.options)
        kept = {path.lstrip("$"): at(post, path) for path in (*self.extra, *conventions.options.keep)}
        yield Tweet(line, platform=self.platform, extra=extra_of(kept), **values)
