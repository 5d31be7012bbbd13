"""Failures that a user can do something about."""

CATALYSTS_FAILED = 3  # the exit status when the index is published, but the catalyst model failed
INTERRUPTED = 130


class EnzymeError(Exception):
    """Its message is one line that names the cause and the cure."""
