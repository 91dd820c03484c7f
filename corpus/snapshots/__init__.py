"""Freezing a selection, checking it, and the recipe that builds it again."""
