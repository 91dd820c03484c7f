"""Words that reverse the polarity of the words after them."""

NEGATIONS = frozenset({"не", "нет", "ни", "без", "никакой", "нисколько"})
NEGATED = -0.5  # times a word's weight: "не плохо" is less than "хорошо"
