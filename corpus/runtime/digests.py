"""Stable hashes. Stored databases depend on every bit of them."""

import hashlib
import json

from xxhash import xxh3_64_intdigest


def digest(text: str) -> int:
    """The text's XXH3, shifted to fit a signed database integer."""
    return xxh3_64_intdigest(text.encode()) - 0x8000_0000_0000_0000


def to_json(value: object) -> str:
    """JSON with sorted keys, so that equal values give equal text."""
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def fingerprint(value: object) -> str:
    """A short hash of any JSON value, which tells settings apart."""
    return hashlib.sha256(to_json(value).encode()).hexdigest()[:16]
