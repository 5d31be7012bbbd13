"""A JSON line for each step of each turn. It holds note text, and never a key or a header."""

import dataclasses
import json
import time
from pathlib import Path
from typing import Any


class DebugLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        path.touch(mode=0o600)

    def __call__(self, step: str, **details: Any) -> None:
        line = json.dumps({"time": round(time.time(), 3), "step": step, **details}, default=dataclasses.asdict)
        with self.path.open("a", encoding="utf-8") as file:
            file.write(f"{line}\n")
