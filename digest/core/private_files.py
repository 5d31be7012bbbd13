"""Where chats, backups and logs are kept: outside the vault, readable only by the user."""

import os
from datetime import UTC, datetime
from pathlib import Path

import platformdirs
import xxhash


def private_folder(kind: str, owner: Path) -> Path:
    """`owner` is the vault, or the index file if there is no vault."""
    home = platformdirs.user_data_path("enzyme", appauthor=False) / "digest"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = home / f"{owner.stem[:40]}-{xxhash.xxh3_64_hexdigest(os.fsencode(owner.resolve()))}" / kind
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def new_private_file(kind: str, owner: Path, suffix: str) -> Path:
    return private_folder(kind, owner) / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}-{os.urandom(4).hex()}{suffix}"
