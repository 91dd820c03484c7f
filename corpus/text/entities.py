"""The hashtags, mentions and links of texts, normalised so that they can be counted."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus.runtime.arrays import Ints, rows_of
from corpus.runtime.columns import Column, Table, as_mask, cells, split_at_spaces, text_column
from corpus.text.folded_columns import folded_words
from corpus.text.scanner import ScannedTexts

_HOST = re.compile(r"(?:[a-z]+://)?(?:[^/@]*@)?(?:www\.)?([\w-]+(?:\.[\w-]+)+)(?=[/:?#]|$)", re.IGNORECASE)
_LONGEST = 500  # PostgreSQL cannot index values of any length
_KEY = ("row", "kind", "value")


def entities_in(scanned: ScannedTexts, links: Column) -> Table:
    """Finds each text's distinct entities, less those that were cut short.

    `links` are the addresses behind each text's shortened ones, if it has any. The result's columns are a text's `row`;
    `kind`, which is h, m or l for a hashtag, mention or link; its `value`; and a link's `domain`.

    >>> from corpus.text.scanner import scanner_for
    >>> scanned = scanner_for().scan(["@Kot_1 #Ёлки &#8230; https://t.co/x1"])
    >>> entities = entities_in(scanned, text_column(["https://WWW.Example.org/A"]))
    >>> [tuple(entity.values()) for entity in entities.to_pylist()]
    [(0, 'h', 'елки', None), (0, 'l', 'https://WWW.Example.org/A', 'example.org'), (0, 'm', 'kot_1', None)]
    """
    links = links.fill_null("")
    addresses, lengths = split_at_spaces(links)
    written = scanned.spans.of_kinds(["url"])
    has_links = pc.binary_length(links).to_numpy() > 0
    is_replaced = has_links[written.rows] & as_mask(pc.match_substring(written.column("text"), "t.co/"))
    parts = [
        _named(scanned, "hashtag"),
        _named(scanned, "mention"),
        _links(rows_of(lengths), addresses),
        _links(written.rows[~is_replaced], written.column("text").filter(~is_replaced)),
    ]
    entities = pa.concat_tables(parts)
    entities = entities.take(pc.sort_indices(entities, [(name, "ascending") for name in _KEY]))
    is_new = np.ones(len(entities), bool)
    is_new[1:] = np.any([as_mask(pc.not_equal(entities[name][1:], entities[name][:-1])) for name in _KEY], axis=0)
    return pa.record_batch({name: entities[name].filter(is_new).combine_chunks() for name in entities.column_names})


def _named(scanned: ScannedTexts, kind: str) -> Table:
    spans = scanned.spans.of_kinds([kind])
    texts = spans.column("text")
    is_whole = ~as_mask(pc.ends_with(texts, "…"))
    values = folded_words(pc.utf8_slice_codeunits(texts.filter(is_whole), 1, _LONGEST))
    return _table(spans.rows[is_whole], kind[0], values, pa.nulls(len(values), pa.string()))


def _links(rows: Ints, addresses: Column) -> Table:
    domains = text_column(list(map(_domain, cells(addresses))))
    entities = _table(rows, "l", pc.utf8_slice_codeunits(addresses, 0, _LONGEST), domains)
    return entities.filter(domains.is_valid())


def _domain(address: str) -> str | None:
    is_email = "@" in address and "/" not in address
    host = _HOST.match(address)
    return host[1].lower() if host and not is_email and not address.endswith("…") else None


def _table(rows: Ints, kind: str, values: Column, domains: Column) -> Table:
    return pa.table({"row": rows, "kind": pa.repeat(kind, len(rows)), "value": values, "domain": domains})
