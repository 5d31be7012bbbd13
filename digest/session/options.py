"""The settings of one run of `digest`, as its flags give them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Options:
    vault: Path | None = None
    index_file: Path | None = None
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    enzyme_model: str | None = None
    enzyme_base_url: str | None = None
    enzyme_api_key_env: str | None = None
    max_context: int | None = None
    tool_rounds: int = 1
    allow_write: bool = False
    debug: bool = False
    folders: Sequence[str] = ()
    tags: Sequence[str] = ()

    @property
    def names_catalyst_model(self) -> bool:
        named = (self.enzyme_model, self.enzyme_base_url, os.getenv("ENZYME_MODEL"), os.getenv("ENZYME_BASE_URL"))
        return any(named)

    def catalyst_flags(self) -> list[str]:
        """The chat's key goes with them only if they name the chat's own endpoint."""
        shares_endpoint = self.enzyme_base_url is not None and self.enzyme_base_url == self.base_url
        key = self.enzyme_api_key_env or (self.api_key_env if shares_endpoint else None)
        named = {"--model": self.enzyme_model, "--base-url": self.enzyme_base_url, "--api-key-env": key}
        return [f"{flag}={value}" for flag, value in named.items() if value]
