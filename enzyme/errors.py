"""Failures that a user can do something about."""


class EnzymeError(Exception):
    """Its message is one line that names the cause and the cure."""
