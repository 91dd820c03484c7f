"""The labels and splits that every stage shares."""

POSITIVE, NEGATIVE, NEUTRAL, MIXED = "positive", "negative", "neutral", "mixed"
CLASSES = (POSITIVE, NEGATIVE, NEUTRAL)
KNOWN_LABELS = (*CLASSES, MIXED, "skip", "speech")
DISPUTED = "disputed"  # a task's outcome until a judge rules. Being no class, it stays out of snapshots.
SPLITS = ("train", "validation", "test")
PLATFORMS = ("x", "telegram", "vk", "youtube", "bluesky")

# What an annotator presses, or types into a table.
LABEL_KEYS = {"p": POSITIVE, "n": NEGATIVE, "u": NEUTRAL, "m": MIXED, "s": "skip"}
