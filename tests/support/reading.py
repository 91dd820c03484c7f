"""Reading bytes as ingest does, without a database."""

import io

from corpus.options import ReadOptions
from corpus.readers.files.containers import chunks_of, unpack
from corpus.readers.files.formats import open_contents
from corpus.readers.files.inputs import Opened
from corpus.readers.maps import Companions
from corpus.readers.records import Reject, Tweet


def records(content, name="tweets.csv", **options):
    for member in unpack(chunks_of(io.BytesIO(content.encode() if isinstance(content, str) else content).read)):
        with open_contents(Opened(member, name, None, True, Companions()), ReadOptions(**options)) as reading:
            yield from reading.records()


def tweets(content, name="tweets.csv", **options):
    return [record for record in records(content, name, **options) if isinstance(record, Tweet)]


def texts(content, name="tweets.csv", **options):
    return [tweet.text for tweet in tweets(content, name, **options)]


def rejects(content, name="tweets.csv", **options):
    return [(record.line, record.reason) for record in records(content, name, **options) if isinstance(record, Reject)]
