"""Tells, record by record, which kind of JSON this is, and hands it to its reader."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from corpus.readers import api_v1, api_v2
from corpus.readers.api_v2 import Json
from corpus.readers.json_values import is_too_deep
from corpus.readers.labels import given_meanings, parse_label
from corpus.readers.layout import Layout, header_layout, settle
from corpus.readers.records import TOO_DEEP, Notice, ReadOptions, Record, Reject, Tweet
from corpus.readers.rows import read_rows
from corpus.readers.streams import BAD_BYTES
from corpus.readers.values import DAMAGED_ID, is_rounded_id, parse_id

_decode_status = msgspec.json.Decoder(api_v1.Status).decode
_STATUS_KEYS = frozenset({"retweeted_status", "extended_tweet", "display_text_range", "truncated"})
_NESTED_IN_ROWS = ("user", "author", "retweetedTweet")


@dataclass(frozen=True)
class Conventions:
    """What holds for a whole file."""

    options: ReadOptions
    meanings: Mapping[str, str]
    day_first: bool | None = None
    owner: Json | None = None  # an account archive names its author once, in another file


def conventions_of(sample: Iterable[bytes], options: ReadOptions, owner: Json | None) -> tuple[str, Conventions]:
    """The name of the file's format, and its conventions, from its first records."""
    objects = [value for raw in sample for value in _objects_in(raw)]
    kinds = [kind for value in objects if (kind := _kind(value, options))]
    rows = [_flat(value) for value in objects]
    header = tuple(dict.fromkeys(key for row in rows for key in row))[:1000]
    layout = header_layout(header, options)
    conventions = Conventions(options, given_meanings(options.label_map), owner=owner)
    if "text" in layout.fields:
        layout = settle(layout, [[row.get(key) for key in header] for row in rows], options)
        conventions = replace(conventions, meanings=layout.meanings or conventions.meanings, day_first=layout.day_first)
    return max(sorted(set(kinds)), key=kinds.count, default="JSON"), conventions


def _objects_in(raw: bytes) -> list[Json]:
    try:
        value = _load(raw)
    except (ValueError, RecursionError):
        return []
    inner = _unwrapped(value)
    return [item for item in (inner if isinstance(inner, list) else [inner]) if isinstance(item, dict)]


def _unwrapped(value: Any) -> Any:
    """The list inside {"statuses": [...]}, or inside {"data": [...]} where that is a table and no page of API v2."""
    if not isinstance(value, dict):
        return value
    data = value.get("data")
    first = data[0] if isinstance(data, list) and data else None
    if isinstance(first, dict) and (not isinstance(first.get("id"), str) or "label" in first) and "meta" not in value:
        return data
    return value["statuses"] if isinstance(value.get("statuses"), list) else value


def parse_values(conventions: Conventions, values: Iterable[tuple[int, bytes]]) -> list[Record]:
    records: list[Record] = []
    layouts: dict[tuple[str, ...], Layout] = {}
    for line, raw in values:
        try:
            if status := _plain_status(raw, conventions):
                records.append(api_v1.read_status(status, line))
            elif raw.strip():
                records += list(_read(_load(raw), line, conventions, layouts))
        except ValueError as error:
            records.append(Reject.of(line, error, raw))
        except RecursionError:
            records.append(Reject.of(line, TOO_DEEP, raw))
        except (TypeError, AttributeError, KeyError):
            records.append(Reject.of(line, "a field has an unexpected shape", raw))
    return records


def _plain_status(raw: bytes, conventions: Conventions) -> api_v1.Status | None:
    """The common case, decoded straight into a struct: three times as fast as going through a dict."""
    try:
        status = _decode_status(raw)
    except (ValueError, RecursionError):
        return None
    if is_too_deep(raw):
        return None
    is_plain = status.id_str and status.user and status.label is None and status.sentiment is None
    has_text = status.text or status.full_text
    return status if is_plain and has_text and status.created_at and not conventions.options.columns else None


def _load(raw: bytes) -> Any:
    if is_too_deep(raw):
        raise ValueError(TOO_DEEP)
    try:
        # Unlike msgspec, this takes lone surrogates, NaN and raw control characters.
        return json.loads(
            raw.decode(errors="surrogatepass").strip().removeprefix("\ufeff").removesuffix(","), strict=False
        )
    except UnicodeDecodeError:
        raise ValueError(BAD_BYTES) from None
    except ValueError as error:
        raise ValueError(f"not valid JSON: {getattr(error, 'msg', 'a number is too long')}") from None


def _kind(value: Json, options: ReadOptions) -> str | None:
    user = value.get("user")
    if isinstance(value.get("tweet"), dict):
        return "X archive"
    if "text" in options.columns:
        return "JSON rows"
    if "text" in value or "full_text" in value or "extended_tweet" in value:
        has_profile = isinstance(user, dict) and "username" not in user
        if has_profile or (user is None and not _STATUS_KEYS.isdisjoint(value) and "author" not in value):
            return "API v1.1"
        if isinstance(value.get("author"), dict) or not api_v2.POST_KEYS.isdisjoint(value):
            return "API v2"
    elif isinstance(value.get("delete"), dict):
        return "API v1.1"
    elif isinstance(value.get("data"), list | dict) or "meta" in value or "errors" in value:
        return None if "text" in header_layout(tuple(value), options).fields else "API v2"
    elif "action" in value and "id" in value:
        return "compliance"
    return "snscrape" if "snscrape" in str(value.get("_type")) or "renderedContent" in value else None


def _read(value: Any, line: int, conventions: Conventions, layouts: dict[tuple[str, ...], Layout]) -> Iterator[Record]:
    value = _unwrapped(value)
    if isinstance(value, list) and not any(isinstance(item, list) for item in value):
        yield from parse_values(conventions, ((line, json.dumps(item).encode()) for item in value))
        return
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    kind = _kind(value, conventions.options)
    if notice := api_v1.read_stream_message(value):
        yield notice
    elif kind == "X archive":
        yield from _archived(value["tweet"], line, conventions)
    elif kind == "API v1.1":
        yield from _labelled(api_v1.read_status(api_v1.status_of(value), line), value, conventions)
    elif kind == "API v2" and "text" in value:
        yield from _labelled(api_v2.read_post(value, line, {}, {}), value, conventions)
    elif kind == "API v2":
        yield from api_v2.read_page(value, line)
    elif kind == "compliance":
        yield api_v2.read_compliance_result(value)
    else:
        yield from _row(value, line, conventions, layouts)


def _archived(status: Json, line: int, conventions: Conventions) -> Iterator[Record]:
    tweet = api_v1.read_status(api_v1.status_of({"user": conventions.owner, **status}), line)
    edits = status.get("edit_info") or {}
    if first := (edits.get("edit") or {}).get("initialTweetId"):
        tweet.first_version = parse_id(first)
    yield Notice(tweet.tweet_id, "deleted") if "deleted_at" in status else tweet


def _labelled(tweet: Tweet, value: Json, conventions: Conventions) -> Iterator[Record]:
    column = conventions.options.columns.get("label")
    label = value.get(column) if column is not None else value.get("label", value.get("sentiment"))
    tweet.label = parse_label(label, conventions.meanings)
    yield tweet
    if tweet.tweet_id is None and is_rounded_id(value.get("id")):
        yield DAMAGED_ID


def _flat(value: Json) -> Json:
    row = {key: cell for key, cell in value.items() if not isinstance(cell, dict | list)}
    for key in _NESTED_IN_ROWS:
        if isinstance(nested := value.get(key), dict):
            row |= {f"{key}.{name}": cell for name, cell in nested.items() if not isinstance(cell, dict | list)}
    return row


def _row(value: Json, line: int, conventions: Conventions, layouts: dict[tuple[str, ...], Layout]) -> list[Record]:
    row = _flat(value)
    # snscrape cuts a retweet's text as X does, and keeps the original beside it.
    key = "rawContent" if "rawContent" in row else "content"
    if body := row.get(f"retweetedTweet.{key}"):
        row[key] = f"{str(row.get(key)).partition(': ')[0]}: {body}"
    header = tuple(row)
    if header not in layouts:
        layout = header_layout(header, conventions.options)
        layouts[header] = replace(layout, meanings=conventions.meanings, day_first=conventions.day_first, header=())
    if "text" not in layouts[header].fields:
        if isinstance(value.get("text"), dict | list):
            raise ValueError('the JSON holds columns, not records (in pandas, save with orient="records")')
        raise ValueError("no field holds a text (name it with --column text=NAME)")
    return read_rows(layouts[header], [line], [list(row.values())]) or [Reject(line, "the text is empty")]
