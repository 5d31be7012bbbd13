"""Exact selection, with no ranking: notes by their properties, tasks by their state, and lines by their words."""
