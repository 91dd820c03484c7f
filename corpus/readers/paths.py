"""Paths into nested records: `user.screen_name`, `entities.urls.*.expanded_url`, `full_text | text`."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

Json = dict[str, Any]

WRAPPER = "$wrapper"  # the key that marks a record cut out of a large object, and wrapped again in that object's keys
_MONGO_TYPES = ("$number", "$date", "$oid")


def _plain(value: Any) -> Any:
    """Unwraps the numbers and dates of MongoDB's exports: {"$numberLong": "17"}."""
    while type(value) is dict and len(value) == 1:
        [key] = value
        if not key.startswith(_MONGO_TYPES):
            break
        value = value[key]
    return value


def _follow(value: Any, steps: list[str]) -> Any:
    for index, step in enumerate(steps):
        if type(value) is dict:
            value = value.get(step)
        elif type(value) is not list:
            return None
        elif step == "*":
            rest = steps[index + 1 :]
            return [end for item in value if (end := _follow(item, rest)) is not None] or None
        else:
            value = value[int(step)] if step.isdecimal() and int(step) < len(value) else None
    return _plain(value)


@lru_cache(maxsize=1024)
def getter(path: str) -> Callable[[Any], Any]:
    """Makes a function that follows a path. Of several alternatives, the first that leads to something counts.

    >>> getter("a.b | c.*.d")({"a": 1, "c": [{"d": {"$numberInt": "4"}}]})
    ['4']
    """
    alternatives = [re.split("[./]", alternative.strip()) for alternative in path.split("|")]

    def get(record: Any) -> Any:
        for steps in alternatives:
            if type(record) is dict and steps[0] not in record:  # most paths end here
                continue
            value = _follow(record, steps)
            if value is not None and value != "":
                return value
        return None

    return get


def at(record: Any, path: str) -> Any:
    """The value at a path, or None."""
    return getter(path)(record)


def objects_at(record: Any, path: str) -> list[Json]:
    """The objects at a path, whether it leads to one or to a list of them."""
    value = at(record, path)
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, dict)]


def flattened(record: Json, prefix: str = "") -> Json:
    """A record's values by their paths. Lists stay as they are."""
    flat: Json = {}
    for key, value in record.items():
        value = _plain(value)
        if type(value) is dict:
            flat |= flattened(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat
