"""A file's readings: the options that it was read with. A file that is read in another way is another source."""

from dataclasses import replace
from typing import Any

from corpus.options import ReadOptions
from corpus.readers.files.inputs import Opened
from corpus.runtime.digests import fingerprint
from corpus.store import Store
from corpus.text.storable import storable

_IN_FINGERPRINT = ("columns", "label_map", "dates", "encoding")
_CHANGING_IDENTITY = ("columns", "platform", "dates")  # these may give a file's tweets other ids or authors
_NOT_ABOUT_READING = ("collection", "replace_labels", "origin")


def language_of(options: ReadOptions) -> str | None:
    return options.language.lower() if options.language else None


def source_fingerprint(checksum: str, path_in_archive: str, options: ReadOptions) -> str:
    """Hashes what tells one source from another: the file, and the way it is read."""
    # Some options count only where they are given, so that stored fingerprints hold.
    reading = {name: getattr(options, name) for name in _IN_FINGERPRINT}
    if options.platform:
        reading["platform"] = options.platform
    parts = [checksum, storable(path_in_archive), reading, language_of(options)]
    if options.private_chats:
        parts.append("private")
    return fingerprint(parts)


def reading_of(options: ReadOptions) -> dict[str, Any]:
    """Returns the options that are stored with a source: those that are not at their defaults."""
    defaults = vars(ReadOptions())
    return {
        name: value
        for name, value in vars(options).items()
        if value != defaults[name] and name not in _NOT_ABOUT_READING
    }


def other_readings(store: Store, opened: Opened, options: ReadOptions) -> list[dict[str, Any]]:
    """Returns the file's earlier readings that may have given its tweets other ids or authors than this one will."""
    if not opened.checksum:
        return []
    current = reading_of(options)
    return [
        reading
        for reading in store.sources.readings_of(opened.checksum)
        if any(reading.get(name) != current.get(name) for name in _CHANGING_IDENTITY)
    ]


def with_stored_platform(store: Store, opened: Opened, options: ReadOptions) -> ReadOptions:
    """Drops --platform for a file that an earlier format stored, which would otherwise be stored twice."""
    if not (options.platform and opened.checksum):
        return options
    without_platform = replace(options, platform=None)
    earlier = store.sources.with_fingerprint(source_fingerprint(opened.checksum, opened.member.path, without_platform))
    if not (earlier and earlier.inherited):
        return options
    store.say(f"{opened.name}: its tweets are from an earlier version, and keep their platform.")
    return without_platform
