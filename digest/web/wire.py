"""JSON in and out of HTTP: bounded bodies, typed fields, and errors in OpenAI's shape."""

import json
from typing import Any, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from digest.web import limits
from enzyme import EnzymeError
from enzyme.models.chat.protocol import ContextOverflow, Json, ModelError

T = TypeVar("T")
_JSON_TYPES = {str: "a string", bool: "true or false", int: "a whole number", list: "an array", dict: "an object"}


class Refusal(EnzymeError):
    """A failure with an HTTP status of its own."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code


def bad_request(message: str) -> Refusal:
    return Refusal(400, "invalid_request", message)


async def read_json(request: Request) -> Json:
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > limits.REQUEST_BYTES:
            raise Refusal(413, "request_too_large", f"A request may hold {limits.REQUEST_BYTES >> 20} MB: send less.")
    try:
        parsed = json.loads(body)
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict):
        raise bad_request("The body must be one JSON object.")
    return parsed


def field(body: Json, name: str, kind: type[T], default: T) -> T:
    """The field's value, or `default` if it is missing or null."""
    value: Any = body.get(name)
    if value is None:
        return default
    if type(value) is not kind:
        raise bad_request(f"'{name}' must be {_JSON_TYPES[kind]}.")
    if isinstance(value, str):
        value = value.encode(errors="replace").decode()  # JSON can spell half a character, and tokenizers refuse it
    checked: T = value
    return checked


def json_response(value: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps(value), status, headers, media_type="application/json")


def server_event(value: object) -> str:
    return f"data: {json.dumps(value)}\n\n"


def as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case HTTPException():
            cure = "The page is at /, and the API at /v1/models and /v1/chat/completions."
            return Refusal(error.status_code, "unknown_url", f"{error.detail}. {cure}")
        case ContextOverflow():
            return Refusal(400, "context_length_exceeded", str(error))
        case ModelError():
            return Refusal(502, "model_error", str(error))
        case EnzymeError():
            return bad_request(str(error))
        case OSError():
            return Refusal(500, "file_error", f"{error}. Check the path, its permissions and free space.")
    return Refusal(500, "server_error", "The server failed. Its terminal shows the cause.")


def error_body(error: Exception) -> Json:
    refusal = as_refusal(error)
    kinds = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
    kind = kinds.get(refusal.status, "invalid_request_error" if refusal.status < 500 else "server_error")
    return {"error": {"message": str(refusal), "type": kind, "param": None, "code": refusal.code}}


def error_response(error: Exception) -> Response:
    status = as_refusal(error).status
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": str(limits.RETRY_AFTER_SECONDS)}}
    return json_response(error_body(error), status, headers.get(status))
