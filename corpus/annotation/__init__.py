"""Annotation by a team: tasks, agreement and adjudication."""
