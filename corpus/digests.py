"""Stable hashes. Stored databases depend on every bit of them."""

import hashlib
import json


def digest(text: str) -> int:
    """64 bits, signed to fit a database integer."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def fingerprint(value: object) -> str:
    """Tells settings apart."""
    return hashlib.sha256(to_json(value).encode()).hexdigest()[:16]
