"""What a tagger says of one word."""

Parse = tuple[str, str, str]  # lemma, part of speech, features as CoNLL-U writes them


def format_features(features: dict[str, str]) -> str:
    """Writes features as CoNLL-U does: `Case=Nom|Number=Sing`, or `_` for none."""
    return "|".join([f"{name}={features[name]}" for name in sorted(features, key=str.lower)]) or "_"
