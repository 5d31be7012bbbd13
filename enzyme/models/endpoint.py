"""What names an endpoint, and how a request to a model fails. Importing this loads no HTTP library."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from enzyme.errors import EnzymeError

Json = dict[str, Any]


class ModelError(EnzymeError):
    """One request failed. The model can still be used."""


@dataclass(frozen=True, slots=True)
class Endpoint:
    """With no `model`, the server's only model is used."""

    base_url: str
    model: str | None = None
    api_key: str | None = field(default=None, repr=False)


def checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"[\x00-\x20\x7f]", url):
        raise EnzymeError("The base URL is not an http or https URL: write it like http://localhost:1234/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise EnzymeError("The base URL holds a user name or a query: remove it, and give any key separately.")
    return url.rstrip("/")
