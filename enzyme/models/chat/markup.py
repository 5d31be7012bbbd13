"""Separating a model's visible text from its reasoning and tool calls, however the stream is split."""

import re
from collections.abc import Sequence

from enzyme.models.chat.calls import parse_calls
from enzyme.models.chat.control_tokens import restore
from enzyme.models.chat.protocol import ToolCall, ToolSpec

_CLOSERS = {
    "<think>": "</think>",
    "<tool_call>": "</tool_call>",
    "<function=": "</function>",  # some models write this block with no <tool_call> around it
}
_TAGS = (*_CLOSERS, "</think>", "</tool_call>", "<tool_response>", "</tool_response>")
_TAG = re.compile("(?<!`)(?:" + "|".join(_TAGS) + ")")  # after a backtick, a tag is being quoted
_MID_SENTENCE = re.compile(r"""(?:[\w,] | ["'(“])\Z""")
_SHORTEST_CUT_TAG = 3  # characters; fewer at the very end are more likely text, such as "<t"


class MarkupFilter:
    """Feed it the stream and show what it returns.

    `thinking` says that the prompt has opened <think>. With `verbatim`, all of the stream is visible text.
    """

    def __init__(self, tools: Sequence[ToolSpec] = (), *, thinking: bool = False, verbatim: bool = False) -> None:
        self._tools, self._verbatim = tools, verbatim
        self._bare_call = _BareCall(() if verbatim else tools)
        self.text = ""
        self.reasoning = ""
        self.began_in_thought = False
        self._call_texts: list[str] = []
        self._open = "<think>" if thinking else ""
        self._held = ""
        self._previous = " "

    def feed(self, piece: str) -> str:
        self._held += piece
        if self._verbatim:
            return self._show(len(self._held))
        shown = ""
        while True:
            if self._open:
                body, closed, rest = self._held.partition(_CLOSERS[self._open])
                if not closed:
                    return shown
                self._close(body + closed if self._open == "<function=" else body)
                self._held = rest
            elif tag := _TAG.search(self._previous + self._held, 1):
                shown += self._show(tag.start() - 1)
                if "think" in tag[0] and (_MID_SENTENCE.search(self.text[-2:]) or self._is_in_code_block()):
                    shown += self._show(len(tag[0]))  # the answer is about the tag
                    continue
                self._held, self._previous = self._held[len(tag[0]) :], " "
                if tag[0] in _CLOSERS:
                    self._open = tag[0]
                elif tag[0] == "</think>":
                    # The server's template opened the thought, so everything so far was reasoning.
                    self.began_in_thought, self.reasoning, self.text, shown = True, self.text, "", ""
            else:
                start = self._held.rfind("<")
                may_be_tag = start >= 0 and any(tag.startswith(self._held[start:]) for tag in _TAGS)
                return shown + self._show(start if may_be_tag else len(self._held))

    @property
    def is_in_thought(self) -> bool:
        return self._open == "<think>"

    @property
    def is_in_first_thought(self) -> bool:
        return self.is_in_thought and not self.reasoning and not self.text

    def end(self) -> str:
        """The last of the visible text. A block that was never closed stays hidden."""
        if self._open:
            self._close(self._held)
            self._held = ""
        shown = self._show(len(self._held)) if len(self._held) < _SHORTEST_CUT_TAG else ""
        return shown + self._add(self._bare_call.release())

    def calls(self) -> list[ToolCall]:
        texts = [*self._call_texts, self._bare_call.text] if self._bare_call.text else self._call_texts
        return [call for text in texts for call in parse_calls(text, self._tools)]

    def _is_in_code_block(self) -> bool:
        return (self.text + self._bare_call.held).count("```") % 2 == 1

    def _show(self, length: int) -> str:
        visible, self._held = self._held[:length], self._held[length:]
        restored = restore(self._previous + visible)[1:]
        self._previous = visible[-1:] or self._previous
        return self._add(self._bare_call.feed(restored))

    def _add(self, visible: str) -> str:
        visible = visible if self.text else visible.lstrip()
        self.text += visible
        return visible

    def _close(self, body: str) -> None:
        if self._open == "<think>":
            self.reasoning += body
        else:
            self._call_texts.append(body if self._open == "<tool_call>" else self._open + body)
        self._open = ""


class _BareCall:
    """Takes out a call that has no tags: a line that starts as JSON naming one of the tools, and all that follows."""

    def __init__(self, tools: Sequence[ToolSpec]) -> None:
        self.text = ""
        self.held = ""
        self._at_line_start = True
        self._openings = {
            f'{wrapper}{{{kind}"name":"{tool.name}"'
            for tool in tools
            for wrapper in ("", "[", "```", "```json")
            for kind in ("", '"type":"function",', '"type":"function","function":{')
        }

    def feed(self, text: str) -> str:
        """What is certainly not part of a call."""
        if self.text:
            self.text += text
            return ""
        passed = ""
        for at, character in enumerate(text):
            self.held += character
            compact = "".join(self.held.split())
            if self._at_line_start and compact in self._openings:
                self.text, self.held = self.held[self.held.index("{") :] + text[at + 1 :], ""
                break
            if not (self._at_line_start and compact and any(it.startswith(compact) for it in self._openings)):
                self._at_line_start = character == "\n" or (self._at_line_start and not compact)
                passed += self.release()
        return passed

    def release(self) -> str:
        held, self.held = self.held, ""
        return held
