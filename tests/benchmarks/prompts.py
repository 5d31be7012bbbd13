"""Prompt sizes as the default model counts them, with its vocabulary and chat template from llama.cpp's source.

No weights are loaded, so the replies are scripted: one search on another question's topic, then an answer.
"""

from statistics import median
from unittest.mock import patch

import llama_cpp

from digest import Agent
from enzyme.models.chat.local.model import LocalModel
from enzyme.models.chat.protocol import Message, Reply, ToolCall, Usage
from tests.benchmarks.timing import row


class CountingModel(LocalModel):
    def __init__(self, llama_cpp_source):
        template = (llama_cpp_source / "models/templates/Qwen3.5-4B.jinja").read_bytes()
        with (
            patch.object(llama_cpp, "llama_model_chat_template", lambda *_: template),
            patch("enzyme.models.chat.local.model.Weights"),
        ):
            super().__init__(llama_cpp_source / "models/ggml-vocab-qwen35.gguf")
        self.sizes, self.search = [], ""

    def reply(self, messages, tools, **_):
        self.sizes.append(self.count_prompt(messages, tools))
        if messages[-1].role == "user":
            call = ToolCall("call", "VaultSearch", {"query": self.search})
            yield Reply(Message("assistant", "", (call,)), "stop", Usage())
        else:
            yield Reply(Message("assistant", "Noted."), "stop", Usage())


def run(vault, queries, llama_cpp_source):
    with CountingModel(llama_cpp_source) as model:
        agent = Agent(vault, model, tool_rounds=2)  # so that the tools are always offered
        for at, query in enumerate(queries):
            agent.reset()
            model.search = queries[at - len(queries) // 2]["query"]
            list(agent.prompt(query["query"]))
        with_tools = agent.context.size([])
        agent.context.tools = ()
        fixed = agent.context.size([])
    row("fixed prompt", f"{fixed} tokens", fixed <= 300, "300")
    row("  with the tools", f"{with_tools} tokens", with_tools <= 900, "900")
    # The second call extends the first, so its size is all that is evaluated.
    for name, sizes, most in (("first answer", model.sizes[::2], 1600), ("with a search", model.sizes[1::2], 2500)):
        row(name, f"{median(sizes):,.0f} tokens, at most {max(sizes):,}", max(sizes) <= most, f"{most:,}")
