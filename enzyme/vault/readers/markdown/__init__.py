"""Markdown as Obsidian reads it. Start at note.py."""
