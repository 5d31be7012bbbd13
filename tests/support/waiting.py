"""Waiting for another thread or process."""

import time

PATIENCE_SECONDS = 60  # only a failing test waits this long


def eventually(condition, complaint="it never came true"):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, complaint
        time.sleep(0.03)
    return value
