"""The text of a tool call, in any model family's notation, to `ToolCall`s.

| Family | Notation |
| Qwen 2.5 and 3, SmolLM3, Llama 3, Mistral Nemo | {"name": "Find", "arguments": {"query": "a"}}, alone or in a list |
| Qwen 3.5 | <function=Find><parameter=query>a</parameter></function> |
| GLM | Find<arg_key>query</arg_key><arg_value>a</arg_value> |
| Gemma 4 | call:Find{query:<|"|>a<|"|>} |
| Later Mistrals | Find[ARGS]{"query": "a"} |
| LFM2 | [Find(query="a")] |
"""

import ast
import json
import os
import re
from collections.abc import Sequence
from typing import Any

from enzyme.models.chat.control_tokens import restore
from enzyme.models.chat.protocol import Json, ToolCall, ToolSpec

GEMMA_QUOTE = '<|"|>'

_QWEN_XML_ARGUMENT = re.compile(r"<parameter=([^>\n]+)>\n?(.*?)\n?</parameter>", re.DOTALL)
_GLM_ARGUMENT = re.compile(r"<arg_key>(.*?)</arg_key>\s*<arg_value>(.*?)</arg_value>", re.DOTALL)
_MISTRAL_CALL = re.compile(r"([\w.-]+)(?:\[CALL_ID\]\w*)?\[ARGS\](.*)", re.DOTALL)
_GEMMA_CALL = re.compile(r"call:([\w.-]+)(\{.*)", re.DOTALL)
_GEMMA_KEY = re.compile(r"(?<=[{,])\s*([\w-]+)\s*:")
_NEXT_OBJECT = re.compile(r"[\s,;\[]*(?=\{)")


def tool_call(name: Any, arguments: Any, call_id: str = "") -> ToolCall:
    """A call from a name and arguments as a model gave them: an object, or JSON text."""
    call_id = call_id or f"call_{os.urandom(6).hex()}"
    name = name if isinstance(name, str) and re.fullmatch(r"[\w.-]{1,64}", name) else "unknown"
    if isinstance(arguments, str):
        arguments = _json_or(arguments.strip() or "{}", None)
    try:
        if isinstance(arguments, dict):
            json.dumps(arguments, allow_nan=False)  # the call must be able to go back to the model
            return ToolCall(call_id, name, restore(arguments))
    except (ValueError, TypeError, RecursionError):
        pass
    return ToolCall(call_id, name, {}, "The arguments are not a valid JSON object.")


def parse_calls(text: str, tools: Sequence[ToolSpec]) -> list[ToolCall]:
    """At least one call. One that cannot be read carries its fault."""
    text = text.strip()
    if _NEXT_OBJECT.match(text):
        calls = _json_calls(text)
    elif text.startswith("["):
        calls = _python_calls(text)
    elif mistral := _MISTRAL_CALL.match(text):
        calls = [tool_call(mistral[1], mistral[2])]
    elif gemma := _GEMMA_CALL.match(text):
        calls = [tool_call(gemma[1], _gemma_as_json(gemma[2]))]
    else:
        calls = [_xml_call(text, tools)]
    return calls or [tool_call(None, None)]


def _json_calls(text: str) -> list[ToolCall]:
    calls, position = [], 0
    while gap := _NEXT_OBJECT.match(text, position):
        try:
            call, position = json.JSONDecoder(strict=False).raw_decode(text, gap.end())
        except (ValueError, RecursionError):
            break
        if isinstance(call.get("function"), dict):
            call = call["function"]
        calls.append(tool_call(call.get("name"), call.get("arguments", call.get("parameters", {}))))
    return calls


def _python_calls(text: str) -> list[ToolCall]:
    """The text is parsed, never run: only literals count as arguments."""
    try:
        listed = ast.parse(text, mode="eval").body
        nodes = listed.elts if isinstance(listed, ast.List) else []
        return [_python_call(node) for node in nodes if isinstance(node, ast.Call)]
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return []


def _python_call(node: ast.Call) -> ToolCall:
    def value(node: ast.expr) -> Any:
        return json.loads(node.id) if isinstance(node, ast.Name) else ast.literal_eval(node)  # true, false or null

    arguments = None if node.args else {keyword.arg: value(keyword.value) for keyword in node.keywords}
    return tool_call(ast.unparse(node.func), arguments)


def _gemma_as_json(text: str) -> str:
    """Its keys have no quotes, and its strings have a quote token and no escapes."""
    parts = text.split(GEMMA_QUOTE)
    return "".join(json.dumps(part) if at % 2 else _GEMMA_KEY.sub(r'"\1":', part) for at, part in enumerate(parts))


def _xml_call(text: str, tools: Sequence[ToolSpec]) -> ToolCall:
    if function := re.match(r"<function=([^>\n]*)>", text):
        name, pairs, opened = function[1], _QWEN_XML_ARGUMENT.findall(text), text.count("<parameter=")
    else:
        name, pairs, opened = text.partition("<")[0], _GLM_ARGUMENT.findall(text), text.count("<arg_key>")
    name = name.strip()
    if opened > len(pairs):
        return tool_call(name, None)
    # These formats do not quote or type their values, so the tool's schema says which are not strings.
    schemas: Json = next((tool.parameters.get("properties", {}) for tool in tools if tool.name == name), {})
    typed = {key for key, schema in schemas.items() if schema.get("type", "string") != "string"}
    values = {key.strip(): value for key, value in pairs}
    return tool_call(name, {key: _typed(value) if key in typed else value for key, value in values.items()})


def _typed(value: str) -> Any:
    return _json_or({"True": "true", "False": "false", "None": "null"}.get(value.strip(), value), value)


def _json_or(text: str, otherwise: Any) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return otherwise
