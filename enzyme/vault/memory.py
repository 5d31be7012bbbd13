"""What the last build knew about a vault's exclusions, kept so that losing a file cannot loosen them.

One copy is in `.enzyme/`, and moves with the vault. One is in the user's state folder, and outlives `.enzyme/`.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from enzyme.system import write_atomically
from enzyme.vault.location import HOME, state_file

LAST_RULES, LAST_EXCLUDED = "last-rules.json", "last-excluded.json"


def recall(vault: Path, name: str) -> dict[str, Any]:
    """Empty if nothing was kept. Its content is not checked."""
    found = _load(vault / HOME / name)
    return (_load(state_file(vault, name)) or {}) if found is None else found


def remember(vault: Path, name: str, content: dict[str, Any], *, also_outside: bool) -> None:
    """Writes only what has changed. A folder that cannot be written is passed over."""
    inside = vault / HOME / name
    has_changed = _load(inside) != content
    if has_changed:
        _save(inside, content)
    if also_outside and _load(state_file(vault, name)) != content:
        _save(state_file(vault, name), content)
    elif has_changed and not also_outside:
        with suppress(OSError):
            state_file(vault, name).unlink()


def _load(file: Path) -> dict[str, Any] | None:
    try:
        found = json.loads(file.read_bytes()) if file.is_file() else None
    except (OSError, ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def _save(file: Path, content: dict[str, Any]) -> None:
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, [json.dumps(content).encode()])
