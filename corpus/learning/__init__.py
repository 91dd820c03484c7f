"""Classifiers: their features, the models that are kept for use, and the experiments that compare methods."""
