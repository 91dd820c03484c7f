"""Lemmas, Universal Dependencies parts of speech and features, from either of two taggers."""
