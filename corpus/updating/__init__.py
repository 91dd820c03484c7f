"""Keeping a corpus current: a line of snapshots that share a recipe."""
