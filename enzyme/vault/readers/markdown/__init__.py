"""Markdown as Obsidian reads it. Start at note.py, which fills a Note; blocks.py walks the body."""
