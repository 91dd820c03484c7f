"""What a view is given."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from corpus import Corpus, CorpusError
from corpus.pages.blocks import address
from corpus.web.jobs import Jobs, Value


@dataclass
class Visit:
    """One request. `query` holds a form's fields too."""

    corpus: Corpus
    jobs: Jobs
    origin: str
    path: str
    query: Mapping[str, str]

    def __getitem__(self, name: str) -> str:
        return self.query.get(name, "").replace("\0", "").strip()

    def number(self, name: str, usual: int) -> int:
        if self[name] and not (self[name].isdecimal() and len(self[name]) < 11):
            raise CorpusError(f"{name} must be a whole number.")
        return int(self[name] or usual)

    def changed(self, **changes: Any) -> str:
        return address(self.path, **{**self.query, **changes})

    @cached_property
    def _stamp(self) -> Hashable:
        return self.corpus.stamp()

    def slow(self, what: str, work: Callable[..., Value], *arguments: Hashable, **options: Hashable) -> Value:
        """Runs work in the background, and keeps its result until the database changes. See `Jobs.result`."""
        key = self._stamp, arguments, tuple(options.items())
        return self.jobs.result(what, key, lambda: work(*arguments, **options))
