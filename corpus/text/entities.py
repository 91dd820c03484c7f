"""The hashtags, mentions and links of a text, spelt so that they can be counted."""

import re
from collections.abc import Iterator
from itertools import filterfalse

from corpus.text.folding import fold
from corpus.text.markup import prepared
from corpus.text.scanner import scanner_for

_MAY_HOLD_ONE = re.compile(r"[@＠#/]|\.[a-z]{2}")
_HOST = re.compile(r"(?:[a-z]+://)?(?:[^/@]*@)?(?:www\.)?([\w-]+(?:\.[\w-]+)+)(?=[/:?#]|$)", re.IGNORECASE)
_LONGEST = 500  # PostgreSQL cannot index values of any length

Entity = tuple[str, str, str | None]  # h, m or l; the value; a link's domain


def entities_in(text: str, links: str | None = None) -> set[Entity]:
    """`links` are the addresses behind the text's shortened ones.

    >>> sorted(entities_in("@Kot_1 #Ёлки https://t.co/x1", "https://WWW.Example.org/A"))
    [('h', 'елки', None), ('l', 'https://WWW.Example.org/A', 'example.org'), ('m', 'kot_1', None)]
    """
    found = set(_links(links.split())) if links else set[Entity]()
    scan, runs = scanner_for().spans_of_run, (prepared(text) if "[" in text or "<" in text else text).split()
    for run in filter(_MAY_HOLD_ONE.search, filterfalse(str.isalpha, runs)):
        for kind, form, _ in scan(run):
            if kind in ("hashtag", "mention") and not form.endswith("…"):
                found.add((kind[0], fold(form[1:_LONGEST]), None))
            elif kind == "url" and not (links and "t.co/" in form):
                found.update(_links([form]))
    return found


def _links(addresses: list[str]) -> Iterator[Entity]:
    for address in addresses:
        is_email = "@" in address and "/" not in address
        if (host := _HOST.match(address)) and not is_email and not address.endswith("…"):
            yield "l", address[:_LONGEST], host[1].lower()
