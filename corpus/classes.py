"""The labels and splits that every stage shares."""

POSITIVE, NEGATIVE, NEUTRAL, MIXED = "positive", "negative", "neutral", "mixed"
CLASSES = (POSITIVE, NEGATIVE, NEUTRAL)
SPLITS = ("train", "validation", "test")
