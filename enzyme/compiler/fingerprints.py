"""Fingerprints that tell when stored work was made by other rules than today's."""

from pathlib import Path

import xxhash

from enzyme.vault.settings import Settings

_PACKAGE = Path(__file__).parent.parent
_RECIPE = (
    "vault/**/*.py",
    "text/terms.py",
    "text/english.py",
    "compiler/segment.py",
    "compiler/structure.py",
    "artifact/markup.py",
    "artifact/structure.py",
)


def recipe_fingerprint(settings: Settings) -> str:
    """Of the very code that turns a file into passages and terms, so that no change to it can go unnoticed.

    A new recipe costs a second reading of the notes. Passages whose text comes out the same keep their vectors.
    """
    digest = xxhash.xxh3_128(ascii(settings.daily_formats).encode())
    for pattern in _RECIPE:
        for file in sorted(_PACKAGE.glob(pattern)):
            digest.update(file.read_bytes())
    return digest.hexdigest()


def guide_fingerprint(guide: str) -> str:
    return xxhash.xxh3_64_hexdigest(guide.encode()) if guide else ""
