"""Decoding the bytes of one record into JSON values."""

import json
from typing import Any

from corpus.readers.json_depth import is_too_deep
from corpus.readers.platforms import telegram
from corpus.readers.records import TOO_DEEP
from corpus.readers.streams import BAD_BYTES

_decoder = json.JSONDecoder(strict=False)  # unlike msgspec, it takes lone surrogates, NaN and raw control characters


def load(raw: bytes) -> list[Any]:
    """Decodes a record's bytes into values, with the error that ended them, if any, as the last.

    There is usually one, but a writer may have forgotten the line breaks between several, or encoded them twice.
    """
    values = _decode(raw)
    if values and isinstance(values[-1], ValueError):
        mended = telegram.mended(raw)
        if mended != raw:
            values = _decode(mended)
    loaded = []
    for value in values:
        if isinstance(value, str) and value.lstrip().startswith(("{", "[{")):
            loaded += _decode(value.encode(errors="surrogatepass"))
        else:
            loaded.append(value)
    return loaded


def _decode(raw: bytes) -> list[Any]:
    """Decodes the values that follow each other, and appends the error that ended them, if any."""
    if is_too_deep(raw):
        raise ValueError(TOO_DEEP)
    try:
        text = raw.decode(errors="surrogatepass").strip().removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise ValueError(BAD_BYTES) from None
    values = list[Any]()
    end = 0
    while end < len(text):
        try:
            value, end = _decoder.raw_decode(text, end)
        except ValueError as error:
            failure = ValueError(f"not valid JSON: {getattr(error, 'msg', 'a number is too long')}")
            return [*values, failure]
        values.append(value)
        while end < len(text) and text[end] in ", \t\r\n":
            end += 1
    return values
