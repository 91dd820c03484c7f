"""The hashtags, mentions and links of a text, normalised so that they can be counted."""

import re
from collections.abc import Iterator

from corpus.text.folding import fold
from corpus.text.scanner import scanner_for

_HOST = re.compile(r"(?:[a-z]+://)?(?:[^/@]*@)?(?:www\.)?([\w-]+(?:\.[\w-]+)+)(?=[/:?#]|$)", re.IGNORECASE)
_LONGEST = 500  # PostgreSQL cannot index values of any length

Entity = tuple[str, str, str | None]  # h, m or l for a hashtag, mention or link; its value; a link's domain


def entities_in(text: str, links: str | None = None) -> set[Entity]:
    """Finds a text's entities, less those that were cut short. `links` are the addresses behind its shortened ones.

    >>> sorted(entities_in("@Kot_1 #Ёлки &#8230; https://t.co/x1", "https://WWW.Example.org/A"))
    [('h', 'елки', None), ('l', 'https://WWW.Example.org/A', 'example.org'), ('m', 'kot_1', None)]
    """
    entities = set(_links(links.split())) if links else set[Entity]()
    for span in scanner_for().named(text):
        if span.kind != "url" and not span.text.endswith("…"):
            entities.add((span.kind[0], fold(span.text[1:_LONGEST]), None))
        elif span.kind == "url" and not (links and "t.co/" in span.text):
            entities.update(_links([span.text]))
    return entities


def _links(addresses: list[str]) -> Iterator[Entity]:
    for address in addresses:
        is_email = "@" in address and "/" not in address
        host = _HOST.match(address)
        if host and not is_email and not address.endswith("…"):
            yield "l", address[:_LONGEST], host[1].lower()
