"""Terms: n-gram counts, weighting schemes and lexicons."""
