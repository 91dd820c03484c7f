"""Pure functions of a tweet's text: the scanner, cues, cleaning and the duplicate key."""
