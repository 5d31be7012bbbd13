"""Messages to tokens, through the chat template in the GGUF."""

from collections.abc import Sequence

from enzyme.models.chat.local.dialects import CALL_OPENERS
from enzyme.models.chat.local.rendering import CURE, Renderer
from enzyme.models.chat.local.vocabulary import Vocabulary
from enzyme.models.chat.protocol import Message, ModelError, ToolSpec


class ChatTemplate:
    def __init__(self, vocabulary: Vocabulary) -> None:
        if not vocabulary.chat_template:
            raise ModelError(f"The model has no chat template: {CURE}.")
        self._vocabulary = vocabulary
        special = vocabulary.special_tokens
        bos, eos = vocabulary.text_of(vocabulary.bos), vocabulary.text_of(vocabulary.eos)
        self.renderer = Renderer(vocabulary.chat_template, set(special.values()), bos, eos)
        self.call_openers = [token for token, text in special.items() if text in CALL_OPENERS]
        self.skip_to_answer = vocabulary.tokenize(self.renderer.skip_to_answer)

    def prompt(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> list[int]:
        tokens = self._vocabulary.tokenize(self.renderer.prompt(messages, tools))
        lacks_bos = self._vocabulary.needs_bos and tokens[:1] != [self._vocabulary.bos]
        return [self._vocabulary.bos, *tokens] if lacks_bos else tokens

    def after_reply(self, messages: Sequence[Message], reply_at: int, tools: Sequence[ToolSpec]) -> list[int]:
        return self._vocabulary.tokenize(self.renderer.after_reply(messages, reply_at, tools))
