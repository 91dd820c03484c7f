"""Word vectors: one stored kind, which either of two trainers makes or a word2vec file brings."""
