"""What a tool is, and running a model's call of one. A failure is a result that the model reads."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from enzyme import EnzymeError, Excerpt
from enzyme.models.chat.protocol import Json, ToolCall, ToolSpec

LONGEST_FAULT_CHARACTERS = 200  # the library's message quotes the value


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
    notes: Sequence[str] = ()  # the paths of any notes that the `text` draws on
    found_nothing: bool = False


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
        _check(arguments, tool)
        output = tool.run(**arguments)
        return output if isinstance(output, ToolOutput) else ToolOutput(str(output))
    except Exception as error:  # a custom tool may raise anything, and the chat goes on
        # An OSError's full text would tell the model where the vault is on this machine.
        reason = (error.strerror if isinstance(error, OSError) else None) or str(error) or type(error).__name__
        return ToolOutput(f"Error: {reason}", failure=error if isinstance(error, ToolError) else ToolError(reason))


def _check(arguments: Json, tool: Tool) -> None:
    """By the tool's JSON Schema. An argument that it does not name is refused, unless it says otherwise."""
    from jsonschema import Draft202012Validator, validators
    from jsonschema.exceptions import best_match
    from referencing import Registry

    closed = {"additionalProperties": False} if "properties" in tool.parameters else {}
    schema = {"type": "object"} | closed | tool.parameters
    # With an empty registry, a $ref is never fetched from the network.
    validator = validators.validator_for(schema, default=Draft202012Validator)(schema, registry=Registry())
    if fault := best_match(validator.iter_errors(arguments)):
        place = ".".join(map(str, fault.absolute_path)) or "arguments"
        raise BadArguments(f"{place}: {textwrap.shorten(fault.message, LONGEST_FAULT_CHARACTERS)}.")
