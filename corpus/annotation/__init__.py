"""Annotation: tasks for one person or a team, agreement, and the settling of disputes."""
