"""Messages to tokens, through the chat template in the GGUF."""

from collections.abc import Sequence
from typing import Any

import llama_cpp as llama
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from enzyme.models.chat.control_tokens import Defuser
from enzyme.models.chat.local.weights import Weights
from enzyme.models.chat.protocol import Message, ModelError, ToolSpec
from enzyme.models.chat.wire import message_json

# Stands for a message's content, to find where a template puts it. Defused text cannot hold it.
_MARK = "<|content goes here|>"
_CURE = "use an instruction-tuned GGUF, or serve this one with llama-server"


class ChatTemplate:
    def __init__(self, weights: Weights) -> None:
        source = llama.llama_model_chat_template(weights.model, None)
        if not source:
            raise ModelError(f"The model has no chat template: {_CURE}.")
        self._weights = weights
        self._source = source.decode(errors="replace")
        self._first_token = llama.llama_vocab_bos(weights.vocabulary)
        self.special_tokens = weights.special_tokens()
        self.defuse = Defuser(self.special_tokens.values())
        last_text = weights.text_of(llama.llama_vocab_eos(weights.vocabulary))
        try:
            self._format: Any = Jinja2ChatFormatter(self._source, last_text, weights.text_of(self._first_token))
        except Exception as error:
            raise ModelError(f"The model's chat template is not valid ({error}): {_CURE}.") from None

        greeting = [Message("user", "Hello")]
        probe = ToolSpec("ProbeTool", "Probes.", {"type": "object", "properties": {}, "required": []})
        self.calls_tools = "<tool_call>" in self._source and probe.name in self._render(greeting, [probe])
        self.opens_thought = self._render(greeting, ()).rstrip().endswith("<think>")

    def prompt(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> list[int]:
        tokens = self._weights.tokenize(self._render(messages, tools))
        lacks_first = llama.llama_vocab_get_add_bos(self._weights.vocabulary) and tokens[:1] != [self._first_token]
        return [self._first_token, *tokens] if lacks_first else tokens

    def after_reply(self, messages: Sequence[Message], reply_at: int, tools: Sequence[ToolSpec]) -> list[int]:
        """The part of the prompt that follows the content of `messages[reply_at]`."""
        marked = [*messages[:reply_at], Message("assistant", _MARK), *messages[reply_at + 1 :]]
        return self._weights.tokenize(self._render(marked, tools, mark_at=reply_at).partition(_MARK)[2])

    def _render(self, messages: Sequence[Message], tools: Sequence[ToolSpec], mark_at: int | None = None) -> str:
        entries = [message_json(message, self.defuse, for_template=True) for message in messages]
        if mark_at is not None:
            entries[mark_at]["content"] = _MARK
        specs = [tool.as_json() for tool in tools] or None
        try:
            return str(self._format(messages=entries, tools=specs, enable_thinking=False).prompt)
        except Exception as error:  # a template is a program, and can fail in any way
            raise ModelError(f"The model's chat template refused the conversation ({error}): {_CURE}.") from None
