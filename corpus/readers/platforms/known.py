"""The platforms whose records have a field map. Any other record is matched by the words of its keys.

To add one, write a module that ends with a `Platform`, and list it here. docs/sources.md names the other files.
"""

from corpus.readers.maps import Format
from corpus.readers.paths import Json
from corpus.readers.platforms import bluesky, mastodon, telegram, vk, x_formats, youtube

# The first format that recognises a record reads it.
PLATFORM_READERS = (
    x_formats.PLATFORM,
    telegram.PLATFORM,
    vk.PLATFORM,
    youtube.PLATFORM,
    bluesky.PLATFORM,
    mastodon.PLATFORM,
)

_FORMATS = tuple(format for platform in PLATFORM_READERS for format in platform.formats)


def format_of(record: Json) -> Format | None:
    for format in _FORMATS:
        if format.recognises(record):
            return format
    return None


def format_of_table(header: tuple[str, ...]) -> Format | None:
    """The format whose records a table holds, flattened. X's tables are matched by their columns' words instead."""
    record = dict.fromkeys(header, "")
    return next((format for format in _FORMATS if format.platform != "x" and format.recognises(record)), None)
