"""The labels, splits, platforms and origins that every stage shares."""

from collections.abc import Iterable

POSITIVE = "positive"
NEGATIVE = "negative"
NEUTRAL = "neutral"
MIXED = "mixed"
CLASSES = (POSITIVE, NEGATIVE, NEUTRAL)
SKIP = "skip"
OTHER_LABELS = (MIXED, SKIP, "speech")  # which people give, and no snapshot takes
KNOWN_LABELS = (*CLASSES, *OTHER_LABELS)
DISPUTED = "disputed"  # a task's outcome until a judge rules. Being no class, it stays out of snapshots.
SPLITS = ("train", "validation", "test")
NO_DATE = "no date"  # stands for the period of undated tweets
PERIOD_LENGTHS = {"year": 4, "month": 7}  # the characters of a date that name the period

UNKNOWN = "unknown"  # as a platform, or as the origin of labels
PLATFORMS = ("x", "telegram", "vk", "youtube", "bluesky", "mastodon", UNKNOWN)

# Who made a label.
PEOPLE = "people"
RULE = "rule"
MODEL = "model"
ORIGINS = (PEOPLE, RULE, MODEL, UNKNOWN)
COMPUTED_ORIGINS = (RULE, MODEL)
_LABELS_OF = {
    PEOPLE: "people's labels",
    RULE: "distant labels",
    MODEL: "a model's predictions",
    UNKNOWN: "given labels",
}


def listed_origins(origins: Iterable[str]) -> str:
    """Spells origins as `scores.against` has them."""
    return ", ".join(sorted(set(origins)))


def whose_labels(origins: str) -> str:
    """Puts listed origins into words, such as "people's labels and distant labels"."""
    return " and ".join(_LABELS_OF[origin] for origin in origins.split(", "))
