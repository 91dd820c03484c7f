"""What a text alone says about whom it names, or about being a retweet."""

import re
from itertools import islice

from corpus.text.markup import VK_NAMED_HANDLE, VK_NAMED_PAGE

_RETWEET = re.compile(r"\bRT @(\w+):? ?")
_HANDLE = re.compile(r"[@＠]\w+(?:[.-][A-Za-z\d]\w*)*(?:@\w+(?:[.-]+\w+)+)?|\[(?:id|club)\d+\|[^\[\]]{0,200}\]")
_LONGEST_CHAIN = 10


def retweets_in(text: str) -> list[tuple[str, str]]:
    """Each retweeted handle with the text after it.

    >>> retweets_in("ого RT @pes: RT @kot: мяу")
    [('pes', 'RT @kot: мяу'), ('kot', 'мяу')]
    """
    return [(prefix[1], text[prefix.end() :]) for prefix in islice(_RETWEET.finditer(text), _LONGEST_CHAIN)]


def whole_retweet(cut_text: str, handle: str | None, original_text: str) -> str | None:
    """Restores a retweet's text, which X cuts at 140 characters, from the original. None if that cannot be done."""
    prefix = f"RT @{handle}" if handle else cut_text.partition(": ")[0]
    return f"{prefix}: {original_text}" if original_text and prefix.startswith("RT @") else None


def mask_handles(text: str) -> str:
    """Hides whom a text names.

    >>> mask_handles("@kot@toot.example и [id1|Анна], [anna.kim|Анна]")
    '@user и @user, @user'
    """
    for shape in (VK_NAMED_HANDLE, VK_NAMED_PAGE, _HANDLE):
        text = shape.sub("@user", text)
    return text
