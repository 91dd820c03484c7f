"""What a text alone says about whom it names, being a retweet, or being cut short."""

import re

_RETWEET = re.compile(r"RT @(\w+):? ?")
_HANDLE = re.compile(r"[@＠][A-Za-z\d_]+")
_CUT_END = re.compile(r"(?:…|(?<=\w)(?<!\.)\.\.\.(?= http))(?: ?https?://\S+)?$")
_NEAR_LENGTH_LIMIT = 125


def split_retweet(text: str) -> tuple[str | None, str]:
    """
    >>> split_retweet("RT @kot: мяу")
    ('kot', 'мяу')
    """
    prefix = _RETWEET.match(text)
    return (prefix[1], text[prefix.end() :]) if prefix else (None, text)


def mask_handles(text: str) -> str:
    return _HANDLE.sub("@user", text)


def looks_cut(text: str) -> bool:
    """An ellipsis at X's length limit, or the backslash left where a dump broke a text at a new line."""
    if text.endswith("\\"):
        return not text.endswith((":\\", ":-\\", "=\\"))
    return len(text) >= _NEAR_LENGTH_LIMIT and _CUT_END.search(text[-60:]) is not None
