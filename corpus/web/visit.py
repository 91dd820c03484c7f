"""What a view is given."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from secrets import token_hex
from typing import Any, TypeVar

from corpus import Corpus, CorpusError
from corpus.pages.blocks import address
from corpus.runtime.digests import fingerprint
from corpus.web.jobs import Job, Jobs

Value = TypeVar("Value")


@dataclass
class Visit:
    """One request. `query` holds a form's fields too."""

    corpus: Corpus
    jobs: Jobs
    origin: str
    path: str
    query: Mapping[str, str]
    is_posted: bool
    _used: list[Job] = field(default_factory=list)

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

    @cached_property
    def _version(self) -> Hashable:
        return self.corpus.version()

    def slow(self, what: str, work: Callable[..., Value], *arguments: object) -> Value:
        """Runs work in the background, and keeps its result until the next write. See `Job.result`."""
        return self._result(Job(what, self._stamp, self._version), work, arguments)

    def frozen(self, what: str, work: Callable[..., Value], *arguments: object) -> Value:
        """The same for work that reads only snapshots or models, which most writes leave alone."""
        return self._result(Job(what, self._stamp, None), work, arguments)

    def act(self, what: str, work: Callable[[], object]) -> str:
        """Begins a form's work, unless the same form has been sent before. Returns the key for `outcome`."""
        key = fingerprint([self["once"] or token_hex(), sorted(self.query.items())])
        self.jobs.job(Job(what, None, None), key, work)
        return key

    def outcome(self, key: str) -> Any:
        """What the work of `act` returned, or None if that is no longer kept. See `Job.result`."""
        job = self.jobs.kept(key)
        return job and job.result(is_patient=False)

    def _result(self, wanted: Job, work: Callable[..., Value], arguments: tuple[object, ...]) -> Value:
        job = self.jobs.job(wanted, (wanted.what, repr(arguments)), lambda: work(*arguments))
        self._used.append(job)
        # A browser cannot ask again for a download, nor for a form that it has posted.
        is_patient = self.is_posted or bool(self["csv"] or self["xlsx"])
        value: Value = job.result(is_patient)
        return value

    def finish(self) -> None:
        """Says that the page is whole."""
        for job in self._used:
            job.was_shown = True
