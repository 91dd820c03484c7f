"""The formats that have a field map. Any other record is matched by the words of its keys."""

from corpus.readers.maps import Format
from corpus.readers.paths import Json
from corpus.readers.platforms import bluesky, mastodon, telegram, vk, x_formats, youtube

_OTHER_PLATFORMS = (*telegram.FORMATS, *vk.FORMATS, *youtube.FORMATS, *bluesky.FORMATS, *mastodon.FORMATS)
FORMATS = (*x_formats.FORMATS, *_OTHER_PLATFORMS)


def format_of(record: Json) -> Format | None:
    for format in FORMATS:
        if format.recognises(record):
            return format
    return None


def platform_table(header: tuple[str, ...]) -> Format | None:
    """A table may be another platform's records, flattened."""
    return next((format for format in _OTHER_PLATFORMS if format.recognises(dict.fromkeys(header, ""))), None)
