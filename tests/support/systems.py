"""Marks for tests of what some systems lack. Each says why it skips."""

import ctypes
import importlib.util
import os
import sys
import tempfile
from pathlib import Path

import pytest

IS_WINDOWS = sys.platform == "win32"
IS_WINE = IS_WINDOWS and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")


def _can_make_symbolic_links():
    with tempfile.TemporaryDirectory() as folder:
        try:
            os.symlink(folder, Path(folder, "link"))
        except OSError:
            return False
        return Path(folder, "link").is_symlink()


needs_symlinks = pytest.mark.skipif(
    not _can_make_symbolic_links(), reason="symbolic links need Developer Mode on Windows, and Wine cannot make them"
)
needs_llama_cpp = pytest.mark.skipif(
    not importlib.util.find_spec("llama_cpp"), reason="llama-cpp-python, the `local` extra, is not installed"
)
needs_posix_permissions = pytest.mark.skipif(IS_WINDOWS, reason="Windows has access lists, not permission bits")
needs_posix_names = pytest.mark.skipif(IS_WINDOWS, reason="Windows does not allow this file name")
needs_posix_signals = pytest.mark.skipif(IS_WINDOWS, reason="Windows has no such signal or resource limit")
needs_pty = pytest.mark.skipif(IS_WINDOWS, reason="it drives a POSIX pseudo-terminal")
needs_special_files = pytest.mark.skipif(IS_WINDOWS, reason="Windows has no named pipes or devices among its files")
