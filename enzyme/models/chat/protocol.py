"""What every chat back end takes and gives."""

import json
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Literal, Self

from enzyme.models.endpoint import Json as Json
from enzyme.models.endpoint import ModelError as ModelError

# "looping" is a reply stopped for repeating itself; "filtered" is one cut by an endpoint's content filter.
Finish = Literal["stop", "length", "cancelled", "looping", "filtered"]

TEMPERATURE = 0.2  # low, because every job stays close to given text
REASONING_TOKENS = 4096  # allowed beyond a reply's own limit, for a model that cannot be stopped from reasoning


class ContextOverflow(ModelError):
    """The prompt does not fit. The model's `window` now holds what is known of its real size."""


@dataclass(frozen=True, slots=True)
class ToolSpec:
    name: str
    description: str
    parameters: Json

    def as_json(self) -> Json:
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A call that could not be read has no arguments and a `fault`, which goes back to the model."""

    id: str
    name: str
    arguments: Json
    fault: str = ""


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str = ""
    reasoning_details: tuple[Json, ...] = ()  # opaque: reasoning and signatures that a server wants back


@dataclass(frozen=True, slots=True)
class Usage:
    """`cached_tokens` is the part of `prompt_tokens` that was not evaluated again."""

    model_calls: int = 0
    prompt_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0
    estimated: bool = False

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.model_calls + other.model_calls,
            self.prompt_tokens + other.prompt_tokens,
            self.cached_tokens + other.cached_tokens,
            self.completion_tokens + other.completion_tokens,
            self.estimated or other.estimated,
        )


@dataclass(frozen=True, slots=True)
class Notice:
    """Something to tell the user that is no part of the answer."""

    text: str


@dataclass(frozen=True, slots=True)
class Reply:
    """Only a reply that finished with "stop" holds tool calls."""

    message: Message
    finish: Finish
    usage: Usage


ReplyStream = Generator[str | Notice | Reply, None, None]


def object_of(**properties: Json) -> Json:
    """A JSON Schema for a reply that has just these keys."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def object_in(reply: str) -> Json:
    """Empty if there is none. Some servers take a schema only as a hint, and wrap the object in prose."""
    found: Json = {}
    with suppress(ValueError, RecursionError):
        found = json.loads(reply[reply.find("{") : reply.rfind("}") + 1], strict=False)
    return found


class ChatModel(ABC):
    """Writes for one caller at a time. Any thread may count tokens meanwhile."""

    name: str
    window: int
    calls_tools: bool
    in_process: bool = False

    @abstractmethod
    def reply(
        self,
        messages: Sequence[Message],
        tools: Sequence[ToolSpec],
        *,
        max_tokens: int,
        may_call: bool,
        stop: Event,
        schema: Json | None = None,
    ) -> ReplyStream:
        """Visible text as it arrives, then one `Reply`. Tools stay in the prompt even when it `may_call` none.

        With a `schema`, the text is JSON. Some endpoints take the schema only as a hint, so validate the result.
        """

    @abstractmethod
    def write_json(
        self, system: str, prompts: Iterable[str], schema: Json, max_tokens: int
    ) -> Iterator[tuple[int, str]]:
        """Each prompt's position and reply, as they finish. Finished replies come before any failure is raised."""

    @abstractmethod
    def warm(self, messages: Sequence[Message], tools: Sequence[ToolSpec], user_start: str = "") -> None:
        """Read ahead, where that is free, for a prompt of `messages` and a user's turn that begins with `user_start`.

        Returns at once. A later call changes the aim, and a reply takes over from wherever the reading has got to.
        """

    def has_read(self, messages: Sequence[Message], tools: Sequence[ToolSpec], user_start: str) -> bool:
        """Whether reading ahead has got as far as `warm` would with these arguments."""
        return False

    def keep_state_in(self, folder: Path | None) -> None:  # noqa: B027 (an endpoint keeps its own state)
        """Keep the model's state for each system message in this private folder, for later processes to load."""

    def purge_state(self) -> None:  # noqa: B027
        """Delete the kept states, and abandon any that is being read ahead."""

    @abstractmethod
    def count_prompt(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> int:
        """The prompt's tokens: exact, or erring high."""

    @abstractmethod
    def count_text(self, text: str) -> int:
        """The text's tokens: exact, or a fair estimate."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
