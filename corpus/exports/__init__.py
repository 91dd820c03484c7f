"""Training sets out: a module per format."""
