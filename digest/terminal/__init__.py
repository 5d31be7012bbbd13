"""Showing a chat, and reading its prompts and commands."""
