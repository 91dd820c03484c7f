"""The names by which a post or a person is looked up, withdrawn and banned."""

from typing import NamedTuple

from corpus.runtime.digests import digest

# The kinds of names. Stored tombstones depend on these spellings.
POST = "tweet"
USER = "user"
HANDLE = "handle"
NUMBER = "number"  # `tweets.id`, for a post that has no id of its own
NAMED_USER = "named user"  # an id and a name together, "5 anna", which one person has in every table of a site


class Name(NamedTuple):
    """What identifies a post or a person."""

    kind: str
    value: str
    platform: str = "x"  # of a person. A post's id shows its platform by its shape: see `scoped_post_id`.

    @property
    def tombstone_key(self) -> int:
        """The hash that is stored when this name is banned."""
        prefix = "" if self.platform == "x" else f"{self.platform} "
        return digest(f"{prefix}{self.kind} {self.value}")

    @property
    def after_id(self) -> str:
        """The name in a NAMED_USER's value: "anna" of "5 anna"."""
        return self.value.partition(" ")[2]
