"""An index becomes one web page: a map of its entities, in which near means alike. Start at content.py."""
