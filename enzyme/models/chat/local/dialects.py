"""A model's tokens in, and out text in which reasoning and calls have the one markup that `MarkupFilter` reads."""

import re

from enzyme.models.chat.calls import GEMMA_QUOTE

_SAME_AS = {
    "[THINK]": "<think>",  # Mistral
    "[/THINK]": "</think>",
    "[TOOL_CALLS]": "</tool_call><tool_call>",  # nothing closes a call but the next one
    "<|channel>": "<think>",  # Gemma 4
    "<channel|>": "</think>",
    "<|tool_call>": "<tool_call>",
    "<tool_call|>": "</tool_call>",
    GEMMA_QUOTE: GEMMA_QUOTE,
    "<|tool_call_start|>": "<tool_call>",  # LFM2
    "<|tool_call_end|>": "</tool_call>",
    "<|python_tag|>": "<tool_call>",  # Llama 3, whose calls can also be bare JSON
}
CALL_OPENERS = ("<tool_call>", *(token for token, markup in _SAME_AS.items() if markup.endswith("<tool_call>")))
HARMONY_ANSWER = "<|channel|>final<|message|>"


class Dialect:
    """For families that differ only in the names of their special tokens."""

    def text(self, text: str) -> str:
        return text

    def special(self, token: str) -> str:
        return _SAME_AS.get(token, "" if token.startswith(("<|", "<｜")) else token)


class Harmony(Dialect):
    """gpt-oss writes a series of messages, each with a header that names its channel and any recipient."""

    def __init__(self, *, in_answer: bool) -> None:
        self._header: str | None = None if in_answer else ""
        self._closer = ""

    def text(self, text: str) -> str:
        if self._header is None:
            return text
        self._header += text
        return ""

    def special(self, token: str) -> str:
        if self._header is None:
            if token != "<|end|>":
                return ""
            self._header = ""
            return self._closer
        if token != "<|message|>":
            return self.text(" ")
        header, self._header = self._header, None
        if recipient := re.search(r"to=(?:functions\.)?([\w.-]+)", header):
            opener, self._closer = f"<tool_call>{recipient[1]}[ARGS]", "</tool_call>"
        elif "analysis" in header:
            opener, self._closer = "<think>", "</think>"
        else:
            opener, self._closer = "", "\n\n"
        return opener
