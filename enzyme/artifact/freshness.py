"""Whether an index is what a refresh would make now. Its header holds a fingerprint of each thing that shapes it."""

from functools import cache
from pathlib import Path

import xxhash

from enzyme.artifact.container import Container
from enzyme.artifact.migrations import FORMAT_VERSION
from enzyme.vault.scan import Scan
from enzyme.vault.settings import Settings, read_guide

_PACKAGE = Path(__file__).parent.parent
# The code that turns a file into passages, terms and columns.
_RECIPE = (
    *("vault/**/*.py", "vault/**/*.json", "text/terms.py", "text/english.py"),
    *("compiler/segment.py", "compiler/structure.py", "artifact/markup.py", "artifact/structure.py"),
)


def is_stale(index: Container, scan: Scan) -> bool:
    header, policy = index.header, scan.policy
    now = (scan.fingerprint(), recipe_fingerprint(policy.settings), guide_fingerprint(read_guide(policy.vault)))
    return index.version != FORMAT_VERSION or (header.inputs, header.recipe, header.guide) != now


def recipe_fingerprint(settings: Settings) -> str:
    """A new recipe costs a second reading of the notes. Passages whose text comes out the same keep their vectors."""
    return xxhash.xxh3_128_hexdigest(ascii(list(settings.daily_formats)).encode() + _code_fingerprint())


def guide_fingerprint(guide: str) -> str:
    return xxhash.xxh3_64_hexdigest(guide.encode()) if guide else ""


@cache
def _code_fingerprint() -> bytes:
    """Of the very source, so that no change to it can go unnoticed."""
    digest = xxhash.xxh3_128()
    for pattern in _RECIPE:
        for file in sorted(_PACKAGE.glob(pattern), key=Path.as_posix):
            digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.digest()
