"""Labellers, and the labels that are computed from a tweet's text."""
