"""What the readers know of a platform. Each platform's module ends with one, and known.py lists them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from corpus.readers.maps import Format


@dataclass(frozen=True)
class Platform:
    name: str  # as in corpus.scheme.PLATFORMS
    formats: Sequence[Format]  # tried in this order
    aliases: Sequence[str] = ()  # what else a table's `platform` column may call it
    global_id: re.Pattern[str] | None = None  # a post's id that needs no chat or file to be unique
    unmistakable_id: re.Pattern[str] | None = None  # an id that shows a table to be from here
    profile_site: str | None = None  # a pattern for what stands before /HANDLE in a link to an account
    post_links: Mapping[str, str] = field(
        default_factory=dict
    )  # patterns for a user's link or id, each with its post_id
