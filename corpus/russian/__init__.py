"""What we know of Russian: taggers, the dictionary, negation, and telling it from its neighbours."""
