"""Finding stored tweets by their words."""
