"""Going through the files, folders and archives that were given. A file that fails does not stop the others."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from corpus.errors import CorpusError, FatalError
from corpus.ingest.bans import FORGOTTEN
from corpus.ingest.remarks import remarks_on
from corpus.ingest.tallies import Tally
from corpus.readers.files.inputs import Input, Opened, Opener
from corpus.readers.records import UnrecognisedError
from corpus.runtime.progress import Advance
from corpus.text.storable import storable

OnOpen = Callable[[Tally], None]
# Reads an opened file into the named collection, and returns its tally. It passes the tally to `OnOpen` before the
# first record, so that a file that fails halfway is accounted for too.
ReadFile = Callable[[Opened, str, OnOpen], Tally]

IsRead = Callable[[Opened], bool]  # whether a file needs no reading

_SKIPS_SHOWN = 5


class InputWalker:
    """Hands each file of the inputs to `read_file`, and gathers the tallies and the failures."""

    def __init__(
        self,
        read_file: ReadFile,
        collection: str | None,
        say: Callable[[str], None],
        advance: Advance,
        is_read: IsRead | None = None,
    ) -> None:
        self._read_file = read_file
        self._collection = collection
        self._say = say
        self._is_read = is_read
        self._read_before = 0
        self._tallies: list[Tally] = []
        self._failures: list[str] = []
        self._skipped: list[str] = []  # the current input's files that hold no tweets, each with the reason
        self._opener = Opener(self._skipped.append, advance)

    def walk(self, inputs: Iterable[Input]) -> None:
        for given in inputs:
            self._skipped.clear()
            outcomes_before = self._count_outcomes()
            self._read_input(given)
            if self._count_outcomes() > outcomes_before:
                self._say_skipped()
            else:
                # Where an input gave nothing at all, what was skipped is its failure.
                self._failures += self._skipped[:_SKIPS_SHOWN] or [f"{given.name}: it holds no files."]

    def tallies_or_error(self) -> list[Tally]:
        """Returns the tallies, or raises all the failures together with what was stored despite them."""
        if (self._tallies or self._read_before) and not self._failures:
            return self._tallies
        done = [f"{tally.source}: {tally.stored:,} stored, {tally.known:,} already known" for tally in self._tallies]
        message = "\n".join(self._failures + done)
        raise CorpusError(message or "that file holds no tweets: it completes the ones beside it.")

    def _count_outcomes(self) -> int:
        return len(self._tallies) + len(self._failures) + self._opener.companions_met + self._read_before

    def _read_input(self, given: Input) -> None:
        collection = storable(self._collection or given.stem)
        for file in given.files:
            try:
                for opened in self._opener.open(given, file):
                    self._read_member(replace(opened, name=storable(opened.name)), collection)
            except FatalError:
                raise
            except (CorpusError, OSError) as error:
                reason = getattr(error, "strerror", None) or error
                self._failures.append(storable(f"{file}: {reason}"))

    def _read_member(self, opened: Opened, collection: str) -> None:
        """Reads a plain file, or one file of an archive."""
        if self._is_read and self._is_read(opened):
            self._read_before += 1
            return
        try:
            tally = self._read_file(opened, collection, self._tallies.append)
        except FatalError:
            raise
        except UnrecognisedError as error:
            self._skipped.append(f"{opened.name}: {error}")
        except CorpusError as error:
            self._failures.append(storable(f"{opened.name}: {error}"))
        else:
            self._report(tally)

    def _report(self, tally: Tally) -> None:
        """Shows the remarks on a file, or counts it as skipped if it had nothing to read."""
        if tally.read > tally.rejected or FORGOTTEN in tally.reasons:
            for remark in remarks_on(tally):
                self._say(f"{tally.source}: {remark}")
            return
        self._tallies.remove(tally)
        if tally.read:
            [(commonest_reason, _)] = tally.reasons.most_common(1)
            self._skipped.append(f"{tally.source}: every record was rejected: {commonest_reason}.")
        else:
            self._skipped.append(f"{tally.source}: it holds no records.")

    def _say_skipped(self) -> None:
        for skipped in self._skipped[:_SKIPS_SHOWN]:
            self._say(f"Skipped {skipped.splitlines()[0]}")
        if len(self._skipped) > _SKIPS_SHOWN:
            self._say(f"Skipped {len(self._skipped) - _SKIPS_SHOWN:,} more files without tweets.")
