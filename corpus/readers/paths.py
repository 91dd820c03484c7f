"""Paths into nested records: `user.screen_name`, `entities.urls.*.expanded_url`, `full_text | text`."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

Json = dict[str, Any]


def _plain(value: Any) -> Any:
    """MongoDB's exports wrap numbers and dates: {"$numberLong": "17"}."""
    while (
        type(value) is dict and len(value) == 1 and (key := next(iter(value))).startswith(("$number", "$date", "$oid"))
    ):
        value = value[key]
    return value


def _follow(value: Any, steps: list[str]) -> Any:
    for place, step in enumerate(steps):
        if type(value) is dict:
            value = value.get(step)
        elif type(value) is not list:
            return None
        elif step == "*":
            return [found for item in value if (found := _follow(item, steps[place + 1 :])) is not None] or None
        else:
            value = value[int(step)] if step.isdecimal() and int(step) < len(value) else None
    return _plain(value)


@lru_cache(maxsize=1024)
def getter(path: str) -> Callable[[Any], Any]:
    """Of several paths, the first that leads to something counts.

    >>> getter("a.b | c.*.d")({"a": 1, "c": [{"d": {"$numberInt": "4"}}]})
    ['4']
    """
    alternatives = [re.split("[./]", one.strip()) for one in path.split("|")]

    def get(record: Any) -> Any:
        for steps in alternatives:
            if (found := _follow(record, steps)) is not None and found != "":
                return found
        return None

    return get


def at(record: Any, path: str) -> Any:
    return getter(path)(record)


def objects_at(record: Any, path: str) -> list[Json]:
    found = at(record, path)
    return [one for one in (found if isinstance(found, list) else [found]) if isinstance(one, dict)]


def flattened(record: Json, prefix: str = "") -> Json:
    """Its values by their paths. Lists stay as they are."""
    flat: Json = {}
    for key, value in record.items():
        if type(value := _plain(value)) is dict:
            flat |= flattened(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat
