"""Tagging stored tweets, and storing their tokens and clean texts."""
