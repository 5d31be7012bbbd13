"""What the terminal does with keys that are pressed while no prompt is reading them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_echo() -> Iterator[None]:
    """An echoed key, or the ^C of Ctrl-C, would move the cursor from where a redrawing display expects it."""
    if sys.platform == "win32" or not sys.stdin.isatty():  # Windows echoes keys only while a program reads them
        yield
        return
    import termios
    import tty

    usual, quiet = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    quiet[tty.LFLAG] &= ~termios.ECHO
    termios.tcsetattr(sys.stdin, termios.TCSANOW, quiet)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, usual)


def discard_typed_input() -> None:
    """Drop keys that were typed ahead, so that they cannot answer a question that is not yet on the screen."""
    if not sys.stdin.isatty():
        return
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)
