"""Text that both databases can hold."""

import re

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    """Replaces NUL, which PostgreSQL cannot store, and lone surrogates, which UTF-8 lacks."""
    return _UNSTORABLE.sub("\ufffd", text)
