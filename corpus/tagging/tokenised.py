"""Tweets cut into spans, as they are carried from the pass that scanned them to the tagger."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec import Struct, msgpack

from corpus.errors import FatalError
from corpus.store.records import StoredTweet
from corpus.text.scanner import Scanner


class Tokenised(Struct, array_like=True, gc=False):
    """A tweet's spans and clean text.

    A clean text that is one piece of the tweet's text is given by its length and its start there, counted from 1.
    """

    tweet: int
    spans: bytes  # as `Scanner.serialised` gives them
    clean_text: str | None
    clean_start: int | None
    clean_length: int | None


unpack_tokenised = msgpack.Decoder(list[Tokenised]).decode


def tokenise(scanner: Scanner, tweets: Iterable[StoredTweet]) -> bytes:
    """Scans tweets into a packed list of Tokenised, which goes to another process and may wait there."""
    batch = []
    for tweet in tweets:
        spans = scanner.serialised(tweet.text)
        clean = scanner.clean(tweet.text)
        start = tweet.text.find(clean)
        if start >= 0:
            batch.append(Tokenised(tweet.id, spans, None, start + 1, len(clean)))
        else:
            batch.append(Tokenised(tweet.id, spans, clean, None, None))
    return msgpack.encode(batch)


class SpanSpool:
    """Packed batches, which wait in a file without a name until the rules have chosen the members."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._sizes: list[int] = []

    def add(self, packed: bytes) -> None:
        try:
            self._sizes.append(self._file.write(packed))
            self._file.flush()
        except OSError as error:
            raise FatalError(
                f"{tempfile.gettempdir()}: {error.strerror}. What was stored is intact: free some space there, "
                "or name another folder in TMPDIR, and run the command again."
            ) from None

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(0)
        return map(self._file.read, self._sizes)

    def close(self) -> None:
        with suppress(OSError):  # it would try again to write what did not fit
            self._file.close()
