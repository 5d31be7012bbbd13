"""What a tool is, and running a model's call of one. A failure is a result that the model reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from enzyme.errors import EnzymeError
from enzyme.models.chat.protocol import Json, ToolCall, ToolSpec
from enzyme.search.results import Excerpt

_TYPES: dict[str, type | tuple[type, ...]] = {
    "string": str,
    "integer": int,
    "number": (int, float),
    "boolean": bool,
    "array": list,
    "object": dict,
}


class ToolError(EnzymeError):
    """Raise it to tell the model why its call failed."""


class BadArguments(ToolError):
    """The model can mend this by calling again."""


@dataclass(frozen=True, slots=True)
class ToolOutput:
    """`excerpts` are numbered for citing, before the `text`. A `notice` goes to the user, not the model."""

    text: str = ""
    excerpts: Sequence[Excerpt] = ()
    notice: str = ""
    failure: ToolError | None = None


@dataclass(frozen=True, slots=True)
class Tool(ToolSpec):
    """`parameters` is a JSON Schema of an object, whose properties `run` takes as keywords."""

    run: Callable[..., str | ToolOutput]


def run_call(call: ToolCall, tools: Sequence[Tool]) -> ToolOutput:
    try:
        tool = next((tool for tool in tools if tool.name == call.name), None)
        if call.fault or tool is None:
            raise BadArguments(call.fault or f"No such tool. Use {', '.join(tool.name for tool in tools)}.")
        arguments = {name: value for name, value in call.arguments.items() if value is not None}
        _check(arguments, {"type": "object"} | tool.parameters, "arguments")
        output = tool.run(**arguments)
        return output if isinstance(output, ToolOutput) else ToolOutput(str(output))
    except Exception as error:  # a custom tool may raise anything, and the chat goes on
        # An OSError's full text would tell the model where the vault is on this machine.
        reason = (error.strerror if isinstance(error, OSError) else None) or str(error) or type(error).__name__
        return ToolOutput(f"Error: {reason}", failure=error if isinstance(error, ToolError) else ToolError(reason))


def _check(value: Any, schema: Json, name: str) -> None:
    """Checks `type`, `enum`, `items`, `properties` and `required`."""
    kind = str(schema.get("type"))
    if kind in _TYPES and (not isinstance(value, _TYPES[kind]) or (isinstance(value, bool) and kind != "boolean")):
        raise BadArguments(f"{name} must be of type {kind}.")
    if "enum" in schema and value not in schema["enum"]:
        raise BadArguments(f"{name} must be one of {', '.join(map(str, schema['enum']))}.")
    if kind == "array":
        for item in value:
            _check(item, schema.get("items", {}), f"Each of {name}")
    if kind == "object" and "properties" in schema:
        if missing := [key for key in schema.get("required", []) if key not in value]:
            raise BadArguments(f"{', '.join(missing)} is required.")
        for key, item in value.items():
            if key not in schema["properties"]:
                raise BadArguments(f"{key[:40]} is unknown. Use {', '.join(schema['properties'])}.")
            _check(item, schema["properties"][key], key)
