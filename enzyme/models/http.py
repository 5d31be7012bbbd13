"""HTTP to one endpoint: its key, its retries, and its failures as one line each."""

import ipaddress
import itertools
import re
import time
from collections.abc import Callable
from threading import Event
from typing import Any

import httpx2

from enzyme.models.chat.choice import Endpoint
from enzyme.models.chat.protocol import Json, ModelError
from enzyme.terminal import inert

RETRIES = 3
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 120
COLD_START_SECONDS = 300
SILENCE_SECONDS = 600  # a CPU server says nothing while it reads a long prompt


class Refusal(ModelError):
    """The server's own error. `detail` is what it said."""

    def __init__(self, message: str, status: int, detail: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status, self.detail, self.retry_after = status, detail, retry_after


class BrokenReply(ModelError):
    """The connection failed, or the stream ended before the reply did."""


class Connection:
    """Follows no redirect, so notes and the key go only to the host that the user named."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.base_url = endpoint.base_url
        self._key = endpoint.api_key
        try:
            url = httpx2.URL(self.base_url)
            self.host = url.host
            self._client = httpx2.Client(
                headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
                timeout=httpx2.Timeout(SILENCE_SECONDS, connect=10),
                trust_env=not self._has_address(lambda address: address.is_loopback or address.is_unspecified),
            )
        except (httpx2.InvalidURL, ValueError, ImportError) as error:
            raise ModelError(f"Cannot use {self.base_url} ({error}): check it and the proxy settings.") from None

    @property
    def is_private(self) -> bool:
        """Whether the server is on this machine or this network."""
        return self.host.endswith(".local") or self._has_address(lambda address: address.is_private)

    def send(self, url: str, body: Json | None = None, *, timeout: float = SILENCE_SECONDS) -> httpx2.Response:
        """A successful response whose body is still to be read. The caller closes it."""
        request = self._client.build_request(
            "GET" if body is None else "POST", url, json=body, timeout=httpx2.Timeout(timeout, connect=10)
        )
        try:
            response = self._client.send(request, stream=True)
            if response.is_success:
                return response
            response.read()
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise ModelError(
                f"Cannot reach {self.base_url} ({self.quotable(error)}): start the server, or correct the base URL."
            ) from None
        except httpx2.TimeoutException:
            raise ModelError(f"{self.base_url} said nothing for {timeout:.0f} s: check the server.") from None
        except httpx2.HTTPError as error:
            raise self.broken(error) from None
        wait = re.fullmatch(r"\d+(\.\d+)?", response.headers.get("retry-after", ""))
        raise self.refusal(response.status_code, response.text, float(wait[0]) if wait else None)

    def fetch_json(self, url: str, body: Json | None = None, *, timeout: float = SILENCE_SECONDS) -> Any:
        response = self.send(url, body, timeout=timeout)
        try:
            response.read()
            return response.json()
        except (httpx2.HTTPError, ValueError) as error:
            raise self.broken(error) from None
        finally:
            response.close()

    def broken(self, cause: object) -> BrokenReply:
        return BrokenReply(f"The reply from {self.base_url} broke off ({self.quotable(cause)}): try again.")

    def refusal(self, status: int, detail: str, retry_after: float | None = None) -> Refusal:
        stated = re.search(r'"(?:message|error|detail)"\s*:\s*"((?:[^"\\]|\\.)+)"', detail)
        said = self.quotable(stated[1] if stated else detail) or "no reason given"
        if status in (401, 403):
            cure = "check the API key" if self._key else "set OPENAI_API_KEY, with OPENAI_BASE_URL set to this URL"
        elif status == 402 or "insufficient_quota" in detail:
            cure = "add credit, or use another model"
        elif status == 404:
            cure = "check the model's name, and that the base URL ends in /v1"
        elif 300 <= status < 400:
            cure = "redirects are not followed, so give the final address as the base URL"
        else:
            cure = "try again later" if status == 429 or status >= 500 else "check the model and the server's log"
        return Refusal(f"{self.base_url} answered {status} ({said}): {cure}.", status, detail, retry_after)

    def quotable(self, text: object) -> str:
        """A server's words as part of one line, without the key, which some servers echo."""
        words = str(text).replace(self._key, "[key]") if self._key else str(text)
        return " ".join(inert(words).split())[:200]

    def close(self) -> None:
        self._client.close()

    def _has_address(self, test: Callable[[ipaddress.IPv4Address | ipaddress.IPv6Address], bool]) -> bool:
        try:
            return test(ipaddress.ip_address("127.0.0.1" if self.host.split(".")[-1] == "localhost" else self.host))
        except ValueError:
            return False


class Retries:
    """The patience of one request."""

    def __init__(self, stop: Event, notify: Callable[[str], None]) -> None:
        self._stop, self._notify = stop, notify
        self._attempts = itertools.count()
        self._started = time.monotonic()

    def pause_or_raise(self, error: ModelError) -> None:
        attempt = next(self._attempts)
        pause = min(FIRST_PAUSE_SECONDS * 2**attempt, 8)
        patient, reason = attempt < RETRIES, "The reply broke off"
        if isinstance(error, Refusal):
            passing = error.status in (408, 409, 429) or error.status >= 500
            patient = patient and passing and "insufficient_quota" not in error.detail
            pause = pause if error.retry_after is None else max(error.retry_after, FIRST_PAUSE_SECONDS)
            reason = "Rate limited" if error.status == 429 else f"The server answered {error.status}"
            if error.status == 503:
                patient, reason = (
                    time.monotonic() - self._started < COLD_START_SECONDS,
                    "The server is starting or busy",
                )
        elif not isinstance(error, BrokenReply):
            patient = False
        if not patient or pause > LONGEST_PAUSE_SECONDS:
            raise error
        self._notify(f"{reason}; trying again in {pause:g} s.")
        if self._stop.wait(pause):
            raise error
