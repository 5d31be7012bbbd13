"""One reader for each type of file. Start at dispatch.py."""
