"""The map of a vault, as one web page."""
