"""HTTP to one endpoint: its key, its retries, and its failures as one line each."""

import ipaddress
import itertools
import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from threading import Event
from typing import Any, TypeVar

import httpx2

from enzyme.models.endpoint import Endpoint, Json, ModelError
from enzyme.terminal import inert

T = TypeVar("T")

RETRIES = 3
FIRST_PAUSE_SECONDS = 0.5
LONGEST_BACKOFF_SECONDS = 8
LONGEST_PAUSE_SECONDS = 120  # a server that asks for more is not waited for
CONNECT_SECONDS = 10
COLD_START_SECONDS = 300
SILENCE_SECONDS = 600  # a CPU server says nothing while it reads a long prompt
LARGEST_BODY_BYTES = 64 << 20
QUOTED_CHARACTERS = 200


class Refusal(ModelError):
    """The server's own error. `detail` is what it said."""

    def __init__(self, message: str, status: int, detail: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status, self.detail, self.retry_after = status, detail, retry_after


class BrokenReply(ModelError):
    """The connection failed, or the stream ended before the reply did."""


class Connection:
    """Follows no redirect, so notes and the key go only to the host that the user named.

    `key_cure` says how to give this endpoint a key, for when it asks for one.
    """

    def __init__(self, endpoint: Endpoint, key_cure: str = "give it an API key") -> None:
        self._key_cure = key_cure
        self.base_url = endpoint.base_url
        self._key = endpoint.api_key
        try:
            url = httpx2.URL(self.base_url)
            self.host = url.host
            self._client = httpx2.Client(
                headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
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
            "GET" if body is None else "POST", url, json=body, timeout=httpx2.Timeout(timeout, connect=CONNECT_SECONDS)
        )
        try:
            response = self._client.send(request, stream=True)
            if response.is_success:
                return response
            detail = self.body_of(response).decode(errors="replace")
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise ModelError(
                f"Cannot reach {self.base_url} ({self.quotable(error)}): start the server, or correct the base URL."
            ) from None
        except httpx2.TimeoutException:
            raise ModelError(f"{self.base_url} said nothing for {timeout:.0f} s: check the server.") from None
        except httpx2.HTTPError as error:
            raise self.broken(error) from None
        wait = re.fullmatch(r"\d+(\.\d+)?", response.headers.get("retry-after", ""))
        raise self.refusal(response.status_code, detail, float(wait[0]) if wait else None)

    def fetch_json(self, url: str, body: Json | None = None, *, timeout: float = SILENCE_SECONDS) -> Any:
        response = self.send(url, body, timeout=timeout)
        try:
            return json.loads(self.body_of(response))
        except (httpx2.HTTPError, ValueError, RecursionError) as error:
            raise self.broken(error) from None

    def fetch_json_patiently(self, url: str, body: Json | None = None) -> Any:
        """As `fetch_json`, asking again after a passing failure."""
        return patiently(lambda: self.fetch_json(url, body), lambda _: None)

    def body_of(self, response: httpx2.Response) -> bytes:
        with closing(response):
            return b"".join(self.pieces_of(response))

    def pieces_of(self, response: httpx2.Response) -> Iterator[bytes]:
        """The body as it arrives, up to a limit that no real reply reaches."""
        size = 0
        for piece in response.iter_bytes():
            size += len(piece)
            if size > LARGEST_BODY_BYTES:
                raise ModelError(f"{self.base_url} sent over {LARGEST_BODY_BYTES >> 20} MB at once: check the server.")
            yield piece

    def broken(self, cause: object) -> BrokenReply:
        return BrokenReply(f"The reply from {self.base_url} broke off ({self.quotable(cause)}): try again.")

    def refusal(self, status: int, detail: str, retry_after: float | None = None) -> Refusal:
        stated = re.search(r'"(?:message|error|detail)"\s*:\s*"((?:[^"\\]|\\.)+)"', detail)
        said = self.quotable(stated[1] if stated else detail) or "no reason given"
        if status in (401, 403):
            cure = "check the API key" if self._key else self._key_cure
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
        return " ".join(inert(words).split())[:QUOTED_CHARACTERS]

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
        """Wait, with exponential backoff, if `error` may pass. Otherwise raise it."""
        attempt = next(self._attempts)
        pause = min(FIRST_PAUSE_SECONDS * 2**attempt, LONGEST_BACKOFF_SECONDS)
        if isinstance(error, Refusal) and error.retry_after is not None:
            pause = max(error.retry_after, FIRST_PAUSE_SECONDS)
        reason = self._reason_to_retry(error, attempt)
        if not reason or pause > LONGEST_PAUSE_SECONDS:
            raise error
        self._notify(f"{reason}; trying again in {pause:g} s.")
        if self._stop.wait(pause):
            raise error

    def _reason_to_retry(self, error: ModelError, attempt: int) -> str | None:
        if isinstance(error, Refusal) and error.status == 503:
            return "The server is starting or busy" if time.monotonic() - self._started < COLD_START_SECONDS else None
        if attempt >= RETRIES:
            return None
        if isinstance(error, BrokenReply):
            return "The reply broke off"
        if not isinstance(error, Refusal) or "insufficient_quota" in error.detail:
            return None
        if error.status == 429:
            return "Rate limited"
        return f"The server answered {error.status}" if error.status in (408, 409) or error.status >= 500 else None


def patiently(request: Callable[[], T], notify: Callable[[str], None]) -> T:
    retries = Retries(Event(), notify)
    while True:
        try:
            return request()
        except ModelError as error:
            retries.pause_or_raise(error)
